"""Keeps a working engine: starts it, checks it, and falls back or starts again when it fails."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from tabthink.errors import TabthinkError
from tabthink.model.config import Config
from tabthink.model.pace import Pace
from tabthink.model.program import load_program
from tabthink.model.prompt import Prompter
from tabthink.model.reply import Control
from tabthink.model.sampling import R1_SAMPLING, Sampler
from tabthink.model.session import Read, Session
from tabthink.model.setup import Setup, Status
from tabthink.model.vocabulary import Vocabulary
from tabthink.ports import Files, Runtime

#: How far the self-check counts for the model: on a GPU, far enough for the kernels that long prompts use.
_COUNTED = {"webgpu": 12, "wasm": 7, "cpu": 12}
_FAST_PATH_FAULTS = ("engine_failed", "not_finite")
_SHAPE_FAULT = re.compile(r"broadcast|shape", re.IGNORECASE)
_SMALLEST_RETRY = 1024


class Runner:
    def __init__(self, files: Files, runtime: Runtime, setup: Setup, config: Config) -> None:
        self._files, self._runtime, self._setup, self._config = files, runtime, replace(setup), config
        self._prompter: Prompter | None = None
        self._asked_context = setup.context
        self._stepwise = False
        self._session: Session | None = None
        self.status = Status(
            "plain", "The plain path was asked for." if setup.plain else "", setup.context, [], {}
        )
        #: Called after a restart, which may have changed the status.
        self.on_change: Callable[[], None] = lambda: None

    async def start(self, on_stage: Callable[[str], None] = lambda _: None) -> Session:
        while True:
            try:
                return await self._try_start(on_stage)
            except TabthinkError as error:
                self.close()
                if not self._retreat(error):
                    raise

    async def prompter(self) -> Prompter:
        if self._prompter is None:
            self._prompter = Prompter(
                self._config, Vocabulary(await self._runtime.open_tokenizer(self._files))
            )
        return self._prompter

    def plain_twin(self) -> "Runner":
        """Another runner of the same model, on the plain path and not yet started."""
        twin = Runner(self._files, self._runtime, replace(self._setup, plain=True), self._config)
        twin._prompter = self._prompter
        return twin

    def forget(self) -> None:
        if self._session:
            self._session.forget()

    def close(self) -> None:
        """Frees the engine. The next `tokens` starts another."""
        if self._session:
            self._session.engine.close()
            self._session = None

    async def tokens(
        self, prompt: Sequence[int], limit: int, sampler: Sampler, control: Control
    ) -> AsyncGenerator[int | Read, None]:
        """As Session.tokens. If the fast path fails, the plain path goes on from the same token."""
        ids, end = list(prompt), len(prompt) + limit
        while not control.stop:
            idle = self._session is not None and len(ids) == len(prompt)
            session = self._session or await self._restart()
            if (limit := min(end, self.status.context) - len(ids)) <= 0:
                return
            try:
                async with aclosing(session.tokens(ids.copy(), limit, sampler, control)) as tokens:
                    async for token in tokens:
                        idle = False
                        if isinstance(token, int):
                            ids.append(token)
                        yield token
                return
            except TabthinkError as error:
                if session is self._session:
                    self.close()
                retreated = self._retreat(error) and error.code in _FAST_PATH_FAULTS
                # A device that was lost between replies cost nothing, so nobody need hear of it.
                if not retreated and not (idle and error.code == "device_lost"):
                    raise

    async def _restart(self) -> Session:
        session = await self.start()
        self.on_change()
        return session

    def _retreat(self, error: TabthinkError) -> bool:
        """Changes the setup for a safer one, if there is one that may help."""
        if error.code == "out_of_memory" and self.status.context > _SMALLEST_RETRY:
            self._setup.context = max(_SMALLEST_RETRY, self.status.context // 2)
            return True
        if error.code in _FAST_PATH_FAULTS and self.status.path == "fast":
            self._setup.plain = True
            self.status.reason = f"The fast path failed. {error.message} {error.details[:300]}".strip()
            return True
        if error.code == "engine_failed" and not self._stepwise and _SHAPE_FAULT.search(error.details):
            self._stepwise = True
            return True
        return False

    async def _try_start(self, on_stage: Callable[[str], None]) -> Session:
        setup, status = self._setup, self.status
        on_stage("Reading the model's graph")
        program = await load_program(self._files, self._runtime, setup)
        status.path, status.context, status.warnings = program.plan.path, program.plan.context, []
        if setup.context < self._asked_context:
            status.warnings.append(f"Memory ran out, so the context is {status.context:,} tokens.")
        if self._stepwise:
            status.warnings.append("This graph reads a long prompt a token at a time, which is slow.")
        if program.problem:
            status.reason = f"The graph is not fully understood: {program.problem}."

        on_stage("Loading the weights")
        pace = replace(Pace.of(setup.device, status.path), stepwise=self._stepwise)
        # The tokenizer is parsed here while the engine, in its own thread, takes in the weights.
        opening = asyncio.create_task(
            self._runtime.open_engine(self._files, program.graph, program.plan, setup.device)
        )
        try:
            await self.prompter()
        finally:
            session = self._session = Session(await opening, pace)
        status.notes = session.engine.notes

        on_stage("Warming up")
        if not await self._warm_up(session):
            if status.path == "fast":
                raise TabthinkError(
                    "engine_failed", "It did not pass the self-check, which is to go on counting."
                )
            status.warnings.append(
                "The model did not pass its self-check on this device: its answers may be wrong."
            )
        return session

    async def _warm_up(self, session: Session) -> bool:
        """Runs prefill and decode once. False if the model should be able to count, and does not."""
        vocabulary, begin = (
            (await self.prompter()).vocabulary,
            self._config.special_tokens.get("bos_token", ""),
        )
        if not self._setup.self_check:
            await _run(session, vocabulary.encode(begin + "1, 2"), 2, Sampler.choose(R1_SAMPLING))
            return True
        last = _COUNTED[self._setup.device]
        prompt = vocabulary.encode(begin + ", ".join(map(str, range(1, last + 1))) + ",")
        text = vocabulary.decode(await _run(session, prompt, 2 * len(f", {last + 2}"), Sampler()))
        return re.match(rf"\s*{last + 1}\W+{last + 2}", text) is not None


async def _run(session: Session, prompt: list[int], limit: int, sampler: Sampler) -> list[int]:
    tokens = [
        token async for token in session.tokens(prompt, limit, sampler, Control()) if isinstance(token, int)
    ]
    session.forget()
    return tokens
