"""Starts a model's engine and checks it, falling back to a safer setup for as long as that fails."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from tabthink.engine.port import Engine
from tabthink.errors import TabthinkError
from tabthink.files import Files
from tabthink.generate.generation import Generation
from tabthink.generate.pace import Pace
from tabthink.generate.pipeline import Pipeline
from tabthink.generate.sampling import R1_SAMPLING, Sampler
from tabthink.generate.scheduler import Scheduler
from tabthink.model.program import load_program
from tabthink.model.recomputing import RecomputingEngine
from tabthink.model.runtime import Runtime
from tabthink.model.setup import Setup, Status
from tabthink.text.config import Config
from tabthink.text.prompt import Prompt, Prompter
from tabthink.text.vocabulary import Vocabulary

#: How far the self-check counts for the model: on a GPU, far enough for the kernels that long prompts use.
_COUNTED = {"webgpu": 12, "wasm": 7, "cpu": 12}
_FAST_PATH_FAULTS = ("engine_failed", "not_finite")
_SHAPE_FAULT = re.compile(r"broadcast|shape", re.IGNORECASE)
_SMALLEST_RETRY = 1024
_LEAST_MEMORY = 250_000_000


class Launcher:
    def __init__(self, files: Files, runtime: Runtime, setup: Setup, config: Config) -> None:
        self._files, self._runtime, self._setup, self._config = files, runtime, replace(setup), config
        self._prompter: Prompter | None = None
        self._asked_context = setup.context
        self._stepwise = self._converted = False
        self.status = Status(
            "plain", "The plain path was asked for." if setup.plain else "", setup.context, [], {}
        )

    async def start(self, on_stage: Callable[[str], None] = lambda _: None) -> Pipeline:
        while True:
            try:
                return await self._try_start(on_stage)
            except TabthinkError as error:
                if not self._make_safer(error):
                    raise

    async def prompter(self) -> Prompter:
        if self._prompter is None:
            self._prompter = Prompter(
                self._config, Vocabulary(await self._runtime.open_tokenizer(self._files))
            )
        return self._prompter

    def plain_twin(self) -> "Launcher":
        """Another launcher of the same model, for the plain path."""
        twin = Launcher(self._files, self._runtime, replace(self._setup, plain=True), self._config)
        twin._prompter = self._prompter
        return twin

    def avoids(self, error: TabthinkError) -> bool:
        """Learns from a failure in mid-reply. True if the next engine can go on from the same token."""
        return self._make_safer(error) and error.code in _FAST_PATH_FAULTS

    def _make_safer(self, error: TabthinkError) -> bool:
        """Changes the setup for a safer one, if there is one that may help."""
        if error.code in ("out_of_memory", "engine_failed") and self._converted:
            halved = self._setup.memory // 2
            self._setup.memory = halved if error.code == "out_of_memory" and halved >= _LEAST_MEMORY else 0
            return True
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

    async def _try_start(self, on_stage: Callable[[str], None]) -> Pipeline:
        setup, status = self._setup, self.status
        on_stage("Reading the model's graph")
        program = await load_program(self._files, self._runtime, setup)
        status.path, status.context, status.cautions = program.plan.path, program.plan.context, []
        self._converted = bool(program.plan.conversions)
        if setup.context < self._asked_context:
            message = f"Memory ran out, so the context is {status.context:,} tokens."
            status.cautions.append(
                TabthinkError("context_shrunk", message, params={"context": status.context})
            )
        if self._stepwise:
            message = "This graph reads a long prompt a token at a time, which is slow."
            status.cautions.append(TabthinkError("slow_prompt", message))
        if program.problem:
            status.reason = f"The graph is not fully understood: {program.problem}."

        on_stage("Loading the weights")
        # The tokenizer is parsed here while the engine, in its own thread, takes in the weights.
        opening = asyncio.create_task(
            self._runtime.open_engine(self._files, program.graph, program.plan, setup.device)
        )
        try:
            prompter, engine = await self.prompter(), await opening
            status.notes = engine.notes
            if forms := Counter(conversion.into for conversion in program.plan.conversions):
                status.notes["matrices"] = ", ".join(f"{count} as {into}" for into, count in forms.items())
            on_stage("Warming up")
            pace = replace(Pace.of(setup.device, status.path), stepwise=self._stepwise)
            pipeline = Pipeline(
                RecomputingEngine(engine) if program.plan.states else engine, pace, status.context
            )
            await self._warm_up(pipeline, prompter)
        except BaseException:
            opening.add_done_callback(_close_opened)
            raise
        return pipeline

    async def _warm_up(self, pipeline: Pipeline, prompter: Prompter) -> None:
        """Runs prefill and decode once. A model that is known to be able to count must do so."""
        checks, last = self._setup.self_check, _COUNTED[self._setup.device]
        text = ", ".join(map(str, range(1, last + 1))) + "," if checks else "1, 2"
        ids = prompter.vocabulary.encode(self._config.special_tokens.get("bos_token", "") + text)
        sampler, limit = (Sampler(), 2 * len(f", {last + 2}")) if checks else (Sampler.choose(R1_SAMPLING), 2)
        generation = Generation(
            prompter, Prompt(ids, "answering"), sampler, context=self.status.context, limit=limit
        )
        scheduler = Scheduler(pipeline)
        scheduler.submit(generation.sequence)
        await generation.finish()
        if scheduler.hand_over() is None:
            raise TabthinkError("engine_failed", "The model's runtime did not answer.")
        if checks and not re.match(rf"\s*{last + 1}\W+{last + 2}", generation.reply.content):
            if self.status.path == "fast":
                raise TabthinkError(
                    "engine_failed", "It did not pass the self-check, which is to go on counting."
                )
            message = "The model did not pass its self-check on this device: its answers may be wrong."
            self.status.cautions.append(TabthinkError("self_check", message))


def _close_opened(opening: asyncio.Task[Engine]) -> None:
    if not opening.cancelled() and opening.exception() is None:
        opening.result().close()
