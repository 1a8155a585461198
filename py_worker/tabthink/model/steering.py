"""When to close the thought of a model on a server."""

from collections.abc import Sequence

from tabthink.generate.hooks.budget import reason_to_answer
from tabthink.model.reply import Control, Steered
from tabthink.protocol.generation import Options, Phase


class Steering:
    def __init__(self, options: Options, control: Control, *, room: int) -> None:
        self._options, self._control = options, control

    def check(self, phase: Phase, said: Sequence[int], room: int) -> tuple[Steered, int] | None:
        notice = reason_to_answer(self._options, self._control, len(said))
        return (notice, 0) if notice else None
