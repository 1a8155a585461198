"""Ends repetition without end. It leaves alone what is only regular, such as a table, and what was asked for."""

import math
import re

from tabthink.generate.generation import Generation
from tabthink.generate.repeats import MIN_LENGTH, MIN_REPEATS, repeated_tail
from tabthink.reply.pieces import Steered

#: An answer may have a reason to repeat itself that its request does not show, so it is given longer.
_LOOP_LENGTH = {"thinking": MIN_LENGTH, "answering": 512}
_CHECK_EVERY = 16
#: A request to produce something, as opposed to a question.
_REQUEST = re.compile(
    r"(?:^|[.,:!?\n] *|\b(?:please|you|and|need|want) )(?:repeat|write|print|say|type|output|show|give|make|create"
    r"|generate|draw|list|fill|copy|produce|display|build|an? [0-9])|\b(?:grid|matrix|array|digits|decimal places)\b"
    r"|重复|写|输出|打印|生成|画",
    re.IGNORECASE,
)
_COUNTS = {
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "hundred": 100,
    "thousand": 1000,
    "百": 100,
    "千": 1000,
}


def repeats_asked(request: str) -> int:
    """How often `request` may want something said: 900 for "Print a 30 by 30 grid of zeros"."""
    if not _REQUEST.search(request):
        return 0
    counts = [
        int(it.replace(",", ""))
        for it in re.findall(r"\b[0-9][0-9,]{0,6}|(?<=[x×\u4e00-\u9fff])[0-9]{1,6}", request)
    ]
    counts += [count for word, count in _COUNTS.items() if word in request.lower()]
    # "Five hundred" is five times a hundred.
    return (
        math.prod(sorted(filter(None, counts))[-2:])
        * (1 if re.search("[0-9]", request) else 10)
        * bool(counts)
    )


class LoopRescue:
    def __init__(self, request: str) -> None:
        """`request` is the user's last message."""
        self._corrections = 0
        self._repeats = {"thinking": MIN_REPEATS, "answering": MIN_REPEATS + repeats_asked(request)}

    def watch(self, generation: Generation, text: str, *, closing: bool) -> None:
        sequence, phase = generation.sequence, generation.phase
        # After a correction all the text has been tokenized afresh, so equal passages have equal tokens.
        corrected = self._corrections != len(generation.reply.corrections)
        self._corrections = len(generation.reply.corrections)
        if closing or not sequence.count or not (corrected or sequence.count % _CHECK_EVERY == 0):
            return
        if not (repeats := repeated_tail(generation.reply_tokens, _LOOP_LENGTH[phase], self._repeats[phase])):
            return
        if phase == "thinking":
            # Left in view, the repeats would draw the answer into the same loop.
            notice = Steered("loop", "The model was repeating itself, so its thinking was ended.")
            generation.close_thought(notice, forget=repeats)
        else:
            generation.put(Steered("loop", "The model was repeating itself, so the reply was ended."))
            # The reply is not whole, so it can be continued, and it has no vote.
            sequence.end("length")
