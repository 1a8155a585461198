"""A bare reply as the published events, for the worker and the server alike."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from tabthink.errors import Params, TabthinkError
from tabthink.protocol.generation import (
    Complete,
    Correction,
    Function,
    FunctionCall,
    Notice,
    Start,
    Turn,
    Update,
)
from tabthink.protocol.message import Event
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.pieces import CLOSE, OPEN, Corrected, Delta, Finished, Piece, Steered
from tabthink.reply.request import Message, ToolCall

BARE_LIMIT = 2048


def messages_of(turns: Sequence[Turn], where: str = "messages") -> list[Message]:
    """Takes the reasoning off assistant turns that mark where it ends, by index or by tag."""
    messages = []
    for index, turn in enumerate(turns):
        if turn.content is None and not (turn.role == "assistant" and turn.tool_calls):
            params: Params = {"reason": "field", "field": f"{where}[{index}].content"}
            raise TabthinkError("bad_message", f"`{params['field']}` is missing.", params=params)
        content, reasoning = turn.content or "", turn.reasoning_content or ""
        if turn.role == "assistant" and turn.answer_index and turn.answer_index > 0:
            units = content.encode("utf-16-le", "surrogatepass")
            halves = units[: 2 * turn.answer_index], units[2 * turn.answer_index :]
            reasoning, content = (half.decode("utf-16-le", "ignore") for half in halves)
        elif turn.role == "assistant":
            thought, closed, answer = content.partition(CLOSE)
            # A pair of tags in mid-text is part of the answer.
            if closed and thought.lstrip().find(OPEN) <= 0:
                reasoning, content = thought.lstrip().removeprefix(OPEN), answer.lstrip("\n")
        messages.append(Message(turn.role, content, reasoning=reasoning if turn.tool_calls else ""))
    if not any(turn.tool_calls or turn.role == "tool" for turn in turns):
        return messages
    from tabthink.reply.history import with_calls_linked

    return with_calls_linked(messages, turns, where)


def function_call_of(call: ToolCall) -> FunctionCall:
    return FunctionCall(Function(call.name, call.arguments), call.id)


async def events_of(pieces: AsyncGenerator[Piece, None]) -> AsyncGenerator[Event, None]:
    """`start`, then `update`s, then `complete`."""
    yield Start()
    reply = Accumulator()
    async with aclosing(pieces):
        async for piece in pieces:
            reply.add(piece)
            match piece:
                case Delta():
                    yield Update(piece.text, piece.tps, piece.tokens, piece.phase, piece.logprobs or None)
                case Steered():
                    yield Notice(piece.kind, piece.text)
                case Corrected():
                    yield Correction(piece.removed, piece.expression, piece.wrong, piece.right, piece.phase)
                case Finished():
                    yield Complete(
                        output=[reply.reasoning + reply.content],
                        reason=piece.reason,
                        prompt_tokens=piece.prompt_tokens,
                        cached_tokens=piece.cached_tokens,
                        num_tokens=piece.tokens,
                        tps=piece.tps,
                        dropped_messages=piece.dropped_messages,
                        consensus=piece.consensus,
                        spent_tokens=piece.spent_tokens or None,
                        tool_calls=[*map(function_call_of, reply.calls)] or None,
                    )
