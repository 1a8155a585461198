"""Closes the thought: when the user asks, at its budget, or while there is still room to answer."""

from tabthink.generate.generation import Generation
from tabthink.protocol.generation import Options
from tabthink.reply.pieces import Steered
from tabthink.reply.request import Control


def reason_to_answer(options: Options, control: Control, thought_tokens: int) -> Steered | None:
    """Why a thought of so many tokens must end now, if it must."""
    if control.answer_now:
        return Steered("answer_now", "Thinking was ended early, as asked.")
    if (budget := options.thinking_budget) is not None and thought_tokens >= budget:
        return Steered("thinking_budget", f"Thinking reached its budget of {budget:,} tokens.")
    return None


class Budget:
    def __init__(self, options: Options) -> None:
        self._options = options

    def watch(self, generation: Generation, text: str, *, closing: bool) -> None:
        if closing or generation.phase != "thinking":
            return
        sequence = generation.sequence
        notice = reason_to_answer(self._options, sequence.control, generation.thought_count)
        answer_room = min(1024, (sequence.context - sequence.prompt_tokens) // 4)
        if not notice and self._options.rescue and sequence.context - len(sequence.tokens) <= answer_room:
            notice = Steered("context_full", "The context was nearly full, so thinking was ended.")
        if notice:
            generation.close_thought(notice)
