"""Lets the model run Python. Each call becomes a code block of the reply's text, and the page runs it."""

import json
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from tabthink.chat.fences import blocks_of
from tabthink.chat.history import fenced, result_of, turns
from tabthink.chat.sandbox import Sandbox
from tabthink.protocol.conversation import ChatMessage, CodeRun, ReplyCall
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.pieces import CallDelta, Delta, Finished, Piece
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Message, Prefix, Request, Tool, ToolCall, Tools

CALL_LIMIT = 5
PYTHON = Tool(
    "python",
    "Runs Python code and returns what it prints. Each call starts anew. It has numpy, sympy and the attached "
    "files, and no network.",
    {
        "type": "object",
        "properties": {"code": {"type": "string"}},
        "required": ["code"],
        "additionalProperties": False,
    },
)
_NO_MORE = "That was the last call. Now answer in words."


@dataclass(slots=True)
class PythonCalls:
    """For the replies that follow `path` in `chat`."""

    sandbox: Sandbox
    chat: str
    path: Sequence[ChatMessage]

    async def generate(
        self,
        message: ChatMessage,
        on_change: Callable[[], None],
        replier: Replier,
        request: Request,
        control: Control,
    ) -> AsyncGenerator[Piece, None]:
        """As a Replier's, over as many turns as the calls take. Each piece must be added to `message` at once."""
        said = turns(self.path)
        history = request.messages[: len(request.messages) - len(said)]
        for each, plain in zip(said, request.messages[len(history) :], strict=True):
            history += _with_calls(each) if each.calls else [plain]
        limit, spent = request.options.max_new_tokens, 0
        while True:
            asked = _next_request(request, history, message)
            asked.options = replace(request.options, max_new_tokens=limit and limit - spent)
            turn = Accumulator()
            async with aclosing(replier.generate(asked, control)) as pieces:
                async for piece in pieces:
                    turn.add(piece)
                    if isinstance(piece, CallDelta):
                        _mark(message, True, on_change)
                    elif isinstance(piece, Delta):
                        if piece.phase == "answering":
                            _mark(message, None, on_change)
                        yield replace(piece, tokens=spent + piece.tokens)
                    elif not isinstance(piece, Finished):
                        yield piece
            spent += turn.tokens
            end = replace(turn.end or Finished("interrupted"), tokens=spent)
            if turn.calls and not control.stop:
                code = re.sub(r"\r\n?", "\n", json.loads(turn.calls[0].arguments)["code"]).strip("\n")
                if message.reasoning:
                    yield Delta("\n\n", "thinking", spent, turn.tps)
                yield Delta(_opening(message.content), "answering", spent, turn.tps)
                start, calls = len(message.content), message.calls or []
                yield Delta(
                    f"{fenced(code, f'python call {len(calls) + 1}')}\n\n", "answering", spent, turn.tps
                )
                run = CodeRun(code, "stopped")
                call = ReplyCall(start, len(message.content), len(message.reasoning or ""), run)
                message.calls = [*calls, call]
                on_change()
                keep = partial(_keep, call, on_change)
                await self.sandbox.run(self.chat, message.id, code, self.path, control, keep)
                if not control.stop and not (limit and spent >= limit):
                    continue
                end.reason = "length"
            message.calling = None
            yield replace(end, reason=control.stop or end.reason)
            return


def _keep(call: ReplyCall, on_change: Callable[[], None], run: CodeRun) -> None:
    call.run = run
    on_change()


def _mark(message: ChatMessage, calling: bool | None, on_change: Callable[[], None]) -> None:
    if message.calling != calling:
        message.calling = calling
        on_change()


def _next_request(request: Request, history: list[Message], message: ChatMessage) -> Request:
    """Goes on from the reply's last result, and from any text that was cut short after it."""
    calls = message.calls or []
    *done, rest = _with_calls(message)
    thought = (message.reasoning or "")[calls[-1].thought if calls else 0 :]
    return replace(
        request,
        messages=[*history, *done],
        # Calls are stored by their places in the answer.
        retracts=False,
        prefix=Prefix(thought, rest.content) if thought or rest.content else None,
        tools=Tools([PYTHON], parallel=False) if len(calls) < CALL_LIMIT else None,
    )


def _with_calls(message: ChatMessage) -> list[Message]:
    """A reply as the model wrote it: each call, then its result; and last, the words that follow them."""
    parts, at, thought_at = [], 0, 0
    for number, each in enumerate(message.calls or [], 1):
        arguments = json.dumps({"code": each.run.code}, ensure_ascii=False)
        call = ToolCall(f"call_{message.id}_{number}", PYTHON.name, arguments)
        result = result_of(each.run) + (f"\n\n{_NO_MORE}" if number == CALL_LIMIT else "")
        words = message.content[at : each.start].rstrip()
        thought = (message.reasoning or "")[thought_at : each.thought]
        parts += [Message("assistant", words, [call], reasoning=thought), Message("tool", result, call=call)]
        at, thought_at = each.end, each.thought
    return [*parts, Message("assistant", message.content[at:])]


def _opening(text: str) -> str:
    """What must follow `text` so that a code block can: the end of a block that was left open, and a blank line."""
    if not text.strip():
        return "\n" if text else ""
    last = blocks_of(text)[-1]
    if last.kind == "fenced" and not last.closed:
        return f"\n{last.closer}\n\n"
    return "" if text.endswith("\n\n") else "\n\n"
