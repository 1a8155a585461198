"""One reply: from tokens to text in two phases, with the turns that Python makes it take."""

import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

from tabthink.check.arithmetic import Slip, SlipScanner
from tabthink.model.detokenizer import Detokenizer
from tabthink.model.prompt import CLOSE, Prompter
from tabthink.model.reply import Control, Corrected, Delta, Finished, Piece, Prefix, Pulse, Request
from tabthink.model.runner import Runner
from tabthink.model.sampling import Sampler
from tabthink.model.session import Read
from tabthink.model.steering import Steering
from tabthink.protocol.generation import Phase, Reason


class Writer:
    def __init__(self, prompter: Prompter, runner: Runner, request: Request, control: Control) -> None:
        self._prompter, self._runner, self._request, self._control = prompter, runner, request, control
        self._context = runner.status.context
        prefix = request.prefix or Prefix()
        begun = sum(len(prompter.vocabulary.encode_text(text)) for text in (prefix.reasoning, prefix.answer))
        self._prompt = prompter.fit(request.messages, self._context, trim=request.trim, begun=begun)
        self._text: dict[Phase, str] = {"thinking": prefix.reasoning, "answering": prefix.answer}
        thought = prefix.reasoning and prompter.open_id is not None
        self._resume("answering" if prefix.answer else "thinking" if thought else self._prompt.phase)
        self._steering = Steering(request.options, control, room=self._context - len(self._ids))
        self._corrected: set[tuple[Phase, int]] = set()
        self._count, self._first_time, self._tps = 0, 0.0, 0.0
        self._reason: Reason | None = None
        #: The ids no longer continue those that the engine is working on.
        self._diverged = False

    async def write(self, sampler: Sampler) -> AsyncGenerator[Piece, None]:
        control, prompt_tokens, cached = self._control, len(self._ids), None
        most = self._request.options.max_new_tokens or self._context
        for piece in self._steer():
            yield piece
        while self._reason is None:
            self._diverged = False
            async with aclosing(
                self._runner.tokens(self._ids, most - self._count, sampler, control)
            ) as tokens:
                async for token in tokens:
                    if isinstance(token, Read):
                        cached = token.cached if cached is None else cached
                        yield Pulse()
                        continue
                    for piece in [*self._take(token)] or [Pulse()]:
                        yield piece
                    if self._reason or self._diverged:
                        break
                else:
                    self._reason = control.stop or "length"
        yield Finished(
            self._reason, prompt_tokens, cached or 0, self._count, self._tps, self._prompt.dropped_messages
        )

    def _resume(self, phase: Phase) -> None:
        """Takes up the text so far, exactly as a new request with that prefix would."""
        prefix = Prefix(self._text["thinking"], self._text["answering"])
        self._ids = self._prompter.resume(self._prompt, prefix, phase, self._context)
        self._enter(phase)

    def _enter(self, phase: Phase) -> None:
        self._phase = phase
        self._said: list[int] = []
        self._detokenizer = Detokenizer(self._prompter.vocabulary)
        self._scanner = None
        if self._request.options.correct_arithmetic:
            # A condition such as "modulo 7" may stand in any earlier turn.
            self._scanner = SlipScanner(
                "\n".join(m.content for m in self._request.messages if m.role != "assistant")
            )
            self._scanner.feed(self._text[phase])

    def _take(self, token: int) -> Iterator[Piece]:
        prompter, ends = self._prompter, token in self._prompter.end_ids
        self._ids.append(token)
        if not ends:
            self._tally()
        if ends or (token == prompter.close_id and self._phase == "thinking"):
            yield from self._say(self._detokenizer.rest(), last=True)
            if self._diverged:
                return
            if ends:
                self._reason = "stop"
            else:
                self._enter("answering")
        elif token == prompter.open_id and not any(self._text.values()) and not self._control.answer_now:
            self._enter("thinking")
        else:
            self._said.append(token)
            yield from self._say(self._detokenizer.push(token))
            if not self._diverged:
                yield from self._steer()

    def _tally(self) -> None:
        now = time.perf_counter()
        if self._count == 0:
            self._first_time = now
        elif now > self._first_time:
            self._tps = self._count / (now - self._first_time)
        self._count += 1

    def _say(self, text: str, *, last: bool = False) -> Iterator[Piece]:
        if not self._text[self._phase]:
            # These line breaks belong to the tag before them.
            text = text.lstrip("\n")
        if text:
            self._text[self._phase] += text
            yield Delta(text, self._phase, self._count, self._tps)
        if self._scanner:
            for slip in self._scanner.feed(text) + (self._scanner.finish() if last else []):
                # A model that spoils the same value again is left to it.
                if (self._phase, slip.start) not in self._corrected:
                    yield from self._correct(slip)
                    return

    def _correct(self, slip: Slip) -> Iterator[Piece]:
        phase, text = self._phase, self._text[self._phase]
        self._corrected.add((phase, slip.start))
        self._text[phase] = text[: slip.start] + slip.right
        self._resume(phase)
        self._diverged = True
        yield Corrected(text[slip.start :], slip.expression, slip.written, slip.right, phase)
        yield Delta(slip.right, phase, self._count, self._tps)

    def _steer(self) -> Iterator[Piece]:
        turn = self._steering.check(self._phase, self._said, self._context - len(self._ids))
        if turn is None:
            return
        notice, repeats = turn
        if self._phase == "answering":
            self._reason = "stop"
        else:
            # Left in view, the repeats would draw the answer into the same loop.
            del self._ids[len(self._ids) - repeats :]
            self._ids += self._prompter.vocabulary.encode(f"\n{CLOSE}\n\n")
            self._enter("answering")
            self._diverged = True
        yield notice
