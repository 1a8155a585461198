"""The wrong arithmetic of a reply, found as its text grows."""

from collections.abc import Sequence

from tabthink.check.arithmetic import Slip, SlipScanner
from tabthink.protocol.conversation import ChatMessage, ReplyCheck, ReplySlip
from tabthink.protocol.generation import Phase

#: Raise this when a release judges some text otherwise: stored checks are then made again.
RULES = 3
#: A model in a loop can write the same slip thousands of times.
MOST_SLIPS = 50
PHASES: tuple[Phase, Phase] = ("thinking", "answering")


def text_in(message: ChatMessage, phase: Phase) -> str:
    return (message.reasoning or "") if phase == "thinking" else message.content


class Marker:
    """Keeps `check.slips` up to date with the scanned text of `message`. `prompts` are all the messages before it
    but the model's own, any of which may call for another arithmetic."""

    def __init__(self, message: ChatMessage, prompts: Sequence[str]) -> None:
        self.check = ReplyCheck(RULES)
        self._message = message
        self._prompts = prompts
        self._scanners: dict[Phase, SlipScanner] = {}
        self._read = dict.fromkeys(PHASES, 0)

    def behind(self, phase: Phase) -> bool:
        return self._read[phase] < len(text_in(self._message, phase))

    def read(self, phase: Phase, most: int | None = None) -> bool:
        """Reads the new text of `phase`, or `most` characters of it. True if that found a slip."""
        text, start = text_in(self._message, phase), self._read[phase]
        end = self._read[phase] = len(text) if most is None else min(len(text), start + most)
        if phase not in self._scanners:
            self._scanners[phase] = SlipScanner("\n".join(self._prompts))
        return self._note(phase, self._scanners[phase].feed(text[start:end]))

    def finish(self, phase: Phase) -> bool:
        """Call only where the text is whole: the last number of a reply that was cut may lack digits."""
        return phase in self._scanners and self._note(phase, self._scanners[phase].finish())

    def rewind(self, phase: Phase) -> None:
        """Scans `phase` from its start again, after text was removed."""
        self._scanners.pop(phase, None)
        self._read[phase] = 0
        self.check.slips = [slip for slip in self.check.slips if slip.phase != phase]
        self.read(phase)

    def _note(self, phase: Phase, slips: list[Slip]) -> bool:
        slips = slips[: MOST_SLIPS - len(self.check.slips)]
        for slip in slips:
            before = text_in(self._message, phase)[: slip.start]
            index = len(before.encode("utf-16-le", "surrogatepass")) // 2
            self.check.slips.append(ReplySlip(phase, index, slip.expression, slip.written, slip.right))
        return bool(slips)
