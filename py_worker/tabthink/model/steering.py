"""When to close a thought, or end a reply, that the model would go on with."""

from collections.abc import Sequence

from tabthink.model.repetition import repeated_tail
from tabthink.model.reply import Control, Steered
from tabthink.protocol.generation import Options, Phase

#: Repetition may be what an answer was asked for, so it is given longer there.
_LOOP_LENGTH = {"thinking": 192, "answering": 512}
_LOOP_CHECK_EVERY = 16


class Steering:
    def __init__(self, options: Options, control: Control, *, room: int) -> None:
        """`room` is the context that is free when the reply starts."""
        self._options, self._control = options, control
        self._answer_room = min(1024, room // 4)

    def check(self, phase: Phase, said: Sequence[int], room: int) -> tuple[Steered, int] | None:
        """Why to end this phase after the tokens `said` in it, and how many of them the model should forget."""
        options = self._options
        checks_loop = options.rescue and len(said) % _LOOP_CHECK_EVERY == 0
        if checks_loop and (repeats := repeated_tail(said, _LOOP_LENGTH[phase])):
            ended = "its thinking" if phase == "thinking" else "the reply"
            return Steered("loop", f"The model was repeating itself, so {ended} was ended."), repeats
        if phase != "thinking":
            return None
        if self._control.answer_now:
            return Steered("answer_now", "Thinking was ended early, as asked."), 0
        if options.thinking_budget is not None and len(said) >= options.thinking_budget:
            return Steered(
                "thinking_budget", f"Thinking reached its budget of {options.thinking_budget:,} tokens."
            ), 0
        if options.rescue and room <= self._answer_room:
            return Steered("context_full", "The context was nearly full, so thinking was ended."), 0
        return None
