"""Replaces a result that is wrong beyond doubt with the exact one, so that the model goes on from that."""

from tabthink.check.arithmetic import SlipScanner
from tabthink.generate.generation import Generation
from tabthink.protocol.generation import Phase
from tabthink.reply.pieces import Corrected


class ExactArithmetic:
    def __init__(self, prompts: str) -> None:
        """`prompts` is all that the model was told, since a condition such as "modulo 7" may stand anywhere."""
        self._prompts = prompts
        self._scanners: dict[Phase, SlipScanner] = {}
        self._corrected: set[tuple[Phase, int]] = set()

    def watch(self, generation: Generation, text: str, *, closing: bool) -> None:
        phase, whole = generation.phase, generation.reply.text(generation.phase)
        # With the phase's first text, any earlier scanner has read what was since taken back.
        if phase not in self._scanners or whole == text:
            self._scanners[phase] = SlipScanner(self._prompts)
            self._scanners[phase].feed(whole[: len(whole) - len(text)])
        scanner = self._scanners[phase]
        for slip in scanner.feed(text) + (scanner.finish() if closing else []):
            # A model that spoils the same value again is left to it.
            if slip.certain and (phase, slip.start) not in self._corrected:
                self._corrected.add((phase, slip.start))
                del self._scanners[phase]
                generation.correct(
                    Corrected(whole[slip.start :], slip.expression, slip.written, slip.right, phase)
                )
                return
