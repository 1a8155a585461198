"""Ends repetition without end, and leaves alone what is only regular, such as a table."""

from tabthink.generate.generation import Generation
from tabthink.reply.pieces import Steered

MAX_PERIOD = 600
MIN_REPEATS = 4
#: Repetition may be what an answer was asked for, so it is given longer there.
_LOOP_LENGTH = {"thinking": 192, "answering": 512}
_CHECK_EVERY = 16


def repeated_tail(ids: list[int], min_length: int) -> int:
    """If `ids` end in one passage said over and over for `min_length` tokens, how many of them are repeats; else 0."""
    last = len(ids) - 1
    for period in range(1, min(MAX_PERIOD, len(ids) // MIN_REPEATS) + 1):
        if ids[last] == ids[last - period]:
            length = max(min_length, MIN_REPEATS * period)
            if length <= len(ids) and ids[-length:-period] == ids[period - length :]:
                return (length // period - 1) * period
    return 0


class LoopRescue:
    def __init__(self) -> None:
        self._corrections = 0

    def watch(self, generation: Generation, text: str, *, closing: bool) -> None:
        sequence = generation.sequence
        # After a correction all the text has been tokenized afresh, so equal passages have equal tokens.
        corrected = self._corrections != len(generation.reply.corrections)
        self._corrections = len(generation.reply.corrections)
        if closing or not sequence.count or not (corrected or sequence.count % _CHECK_EVERY == 0):
            return
        if not (repeats := repeated_tail(generation.reply_tokens, _LOOP_LENGTH[generation.phase])):
            return
        if generation.phase == "thinking":
            # Left in view, the repeats would draw the answer into the same loop.
            notice = Steered("loop", "The model was repeating itself, so its thinking was ended.")
            generation.close_thought(notice, forget=repeats)
        else:
            generation.put(Steered("loop", "The model was repeating itself, so the reply was ended."))
            # JSON that is cut off must not pass for whole.
            sequence.end("length" if sequence.guide and sequence.guide.restricts else "stop")
