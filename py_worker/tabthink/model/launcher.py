"""Starts a model's engine and checks it, falling back to a safer setup for as long as that fails."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from tabthink.engine.port import Engine
from tabthink.errors import TabthinkError
from tabthink.files import Files
from tabthink.formats import format_of
from tabthink.generate.generation import Generation
from tabthink.generate.pace import Pace
from tabthink.generate.pipeline import Pipeline
from tabthink.generate.sampling import R1_SAMPLING, Sampler
from tabthink.generate.scheduler import Scheduler
from tabthink.model.program import load_program
from tabthink.model.runtime import Runtime
from tabthink.model.setup import Setup, Status
from tabthink.model.text_files import TextFiles
from tabthink.text.prompt import Prompt, Prompter
from tabthink.text.vocabulary import Vocabulary

#: How far the self-check counts for the model: on a GPU, far enough for the kernels that long prompts use.
_COUNTED = {"webgpu": 12, "wasm": 7, "cpu": 12}
_FAST_PATH_FAULTS = ("engine_failed", "not_finite")
_WASM_FORMS = ("float32", "int8")
_SHAPE_FAULT = re.compile(r"broadcast|shape", re.IGNORECASE)
_SMALLEST_RETRY = 1024
_LEAST_MEMORY = 250_000_000


class Launcher:
    def __init__(self, files: Files, runtime: Runtime, setup: Setup, text: TextFiles) -> None:
        self._files, self._runtime, self._setup, self._config = files, runtime, setup, text.config
        #: Given up once it has been read, since a GGUF file's is several megabytes.
        self._tokenizer = text.tokenizer
        self._prompter: Prompter | None = None
        #: The setup's, made safer after each failure.
        self._target = setup.target
        self._stepwise = self._converted = self._shrunk = False
        self.uses_kernels = False
        self._kernels_fault = ""
        reason = "The plain path was asked for." if setup.target.plain else ""
        self.status = Status("plain", reason, setup.target.context, [], {})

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
                self._config, Vocabulary(await self._runtime.open_tokenizer(self._tokenizer))
            )
            self._tokenizer = ""
        return self._prompter

    def reference(self) -> "Launcher | None":
        """A launcher of the same model to compare with: of an ONNX file's own nodes, or else without our kernels."""
        if self.status.path == "plain" or not (self._has_graph or self.uses_kernels):
            return None
        setup = replace(self._setup, target=replace(self._target, kernels=False, plain=self._has_graph))
        other = Launcher(self._files, self._runtime, setup, TextFiles(self._config, ""))
        other._prompter = self._prompter
        return other

    def avoids(self, error: TabthinkError) -> bool:
        """Learns from a failure in mid-reply. True if the next engine can go on from the same token."""
        return self._make_safer(error) and error.code in _FAST_PATH_FAULTS

    @property
    def _has_graph(self) -> bool:
        return format_of(self._setup.weights) == "onnx"

    def _make_safer(self, error: TabthinkError) -> bool:
        """Changes the target for a safer one, if there is one that may help."""
        target = self._target
        if error.code in ("out_of_memory", "engine_failed") and self._converted:
            halved = target.memory // 2
            self._target = replace(
                target, memory=halved if error.code == "out_of_memory" and halved >= _LEAST_MEMORY else 0
            )
            return True
        if error.code == "out_of_memory" and self.status.context > _SMALLEST_RETRY:
            self._target, self._shrunk = (
                replace(target, context=max(_SMALLEST_RETRY, self.status.context // 2)),
                True,
            )
            return True
        if error.code in _FAST_PATH_FAULTS and self.uses_kernels:
            self._target, self._kernels_fault = (
                replace(target, kernels=False),
                error.details[:300] or error.message,
            )
            return True
        if error.code in _FAST_PATH_FAULTS and self.status.path == "fast" and self._has_graph:
            self._target = replace(target, plain=True)
            self.status.reason = f"The fast path failed. {error.message} {error.details[:300]}".strip()
            return True
        if (
            error.code == "engine_failed"
            and self._has_graph
            and not self._stepwise
            and _SHAPE_FAULT.search(error.details)
        ):
            self._stepwise = True
            return True
        return False

    async def _try_start(self, on_stage: Callable[[str], None]) -> Pipeline:
        target, status = self._target, self.status
        on_stage("Reading the model's structure")
        program = await load_program(self._files, self._runtime, self._setup.weights, target)
        status.path, status.context, status.cautions = program.plan.path, program.plan.context, []
        self._converted = any(each.into in _WASM_FORMS for each in program.plan.conversions)
        self.uses_kernels = program.plan.kernels is not None
        if self._shrunk:
            message = f"Memory ran out, so the context is {status.context:,} tokens."
            status.cautions.append(
                TabthinkError("context_shrunk", message, params={"context": status.context})
            )
        if self._stepwise:
            message = "This graph reads a long prompt a token at a time, which is slow."
            status.cautions.append(TabthinkError("slow_prompt", message))
        if program.problem and status.path == "plain":
            status.reason = f"The graph is not fully understood: {program.problem}."

        on_stage("Loading the weights")
        # The tokenizer is parsed here while the engine, in its own thread, takes in the weights.
        opening = asyncio.create_task(
            self._runtime.open_engine(self._files, program.graph, program.plan, target.device)
        )
        try:
            prompter, engine = await self.prompter(), await opening
            status.notes = engine.notes
            if forms := Counter(each.into for each in program.plan.conversions if each.into in _WASM_FORMS):
                status.notes["matrices"] = ", ".join(f"{count} as {into}" for into, count in forms.items())
            if target.device == "webgpu" and status.path == "fast" and not self.uses_kernels:
                status.notes["decode"] = (
                    f"ONNX Runtime, not our kernels: {program.problem or self._kernels_fault}"
                )
            on_stage("Warming up")
            pace = replace(Pace.of(target.device, program.plan), stepwise=self._stepwise)
            pipeline = Pipeline(engine, pace, status.context)
            await self._warm_up(pipeline, prompter)
        except BaseException:
            opening.add_done_callback(_close_opened)
            raise
        return pipeline

    async def _warm_up(self, pipeline: Pipeline, prompter: Prompter) -> None:
        """Runs prefill and decode once. A model that is known to be able to count must do so."""
        checks, last = self._setup.self_check, _COUNTED[self._target.device]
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
            if self.uses_kernels or (self.status.path == "fast" and self._has_graph):
                raise TabthinkError(
                    "engine_failed", "It did not pass the self-check, which is to go on counting."
                )
            message = "The model did not pass its self-check on this device: its answers may be wrong."
            self.status.cautions.append(TabthinkError("self_check", message))


def _close_opened(opening: asyncio.Task[Engine]) -> None:
    if not opening.cancelled() and opening.exception() is None:
        opening.result().close()
