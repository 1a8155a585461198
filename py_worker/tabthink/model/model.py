"""A local model, ready to reply."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing

from tabthink.files import Files
from tabthink.generate.cache import pages_for
from tabthink.generate.generation import Generation, Hook
from tabthink.generate.guide import Guide
from tabthink.generate.hooks.arithmetic import ExactArithmetic
from tabthink.generate.hooks.budget import Budget
from tabthink.generate.hooks.loop import LoopRescue
from tabthink.generate.pipeline import Pipeline
from tabthink.generate.sampling import R1_SAMPLING, Sampler
from tabthink.generate.scheduler import Scheduler
from tabthink.model.launcher import Launcher
from tabthink.model.runtime import Runtime
from tabthink.model.setup import Setup, Status, check_context
from tabthink.model.text_files import read_text_files
from tabthink.protocol.generation import Options
from tabthink.reply.constraint import Constraint
from tabthink.reply.pieces import Piece
from tabthink.reply.replier import Usage
from tabthink.reply.request import Control, Message, Request
from tabthink.text.grammars import CompiledSchemas
from tabthink.text.prompt import Prompter

#: Attempts are cheap while together they take at most so many times as long as one, and fit in the cache with so
#: many tokens each. Fewer than three could not outvote each other.
_ATTEMPTS_TIME, _ATTEMPT_TOKENS = 3, 1024
_FEWEST_ATTEMPTS, _MOST_ATTEMPTS = 3, 8


class Model:
    """A Replier. After `close`, or a failure of its engine, the next reply starts it again from disk."""

    def __init__(
        self, name: str, prompter: Prompter, launcher: Launcher, scheduler: Scheduler, defaults: list[Options]
    ) -> None:
        self.name, self.prompter, self.launcher, self.scheduler = name, prompter, launcher, scheduler
        self._defaults, self._schemas = defaults, CompiledSchemas(prompter)

    @classmethod
    async def open(
        cls,
        files: Files,
        runtime: Runtime,
        setup: Setup,
        on_stage: Callable[[str], None] = lambda _: None,
        on_change: Callable[[], None] = lambda: None,
    ) -> "Model":
        """Loads and warms up. `on_change` is called when a later restart may have changed the status."""
        check_context(setup.target.context or None)
        text = await read_text_files(files, setup.weights)
        launcher = Launcher(files, runtime, setup, text)

        async def restart() -> Pipeline:
            pipeline = await launcher.start()
            on_change()
            return pipeline

        scheduler = Scheduler(await launcher.start(on_stage), restart=restart, avoids=launcher.avoids)
        prompter = await launcher.prompter()
        family = [R1_SAMPLING] if prompter.is_r1 else []
        return cls(setup.name, prompter, launcher, scheduler, [setup.sampling, text.config.sampling, *family])

    @property
    def status(self) -> Status:
        return self.launcher.status

    @property
    def sampling(self) -> Options:
        """What a request with no options gets."""
        sampler = Sampler.choose(*self._defaults)
        return Options(sampler.temperature, sampler.top_p, sampler.top_k)

    def measure(self, messages: Sequence[Message]) -> Usage:
        if not messages:
            pipeline = self.scheduler.pipeline
            return Usage(0, self.status.context, prefill_tps=pipeline.pace.prefill_tps if pipeline else 0)
        prompt = self.prompter.fit(messages, self.status.context)
        return Usage(len(prompt.ids), self.status.context, prompt.dropped_messages)

    def cheap_attempts(self, messages: Sequence[Message]) -> int:
        if (pipeline := self.scheduler.pipeline) is None:
            return _FEWEST_ATTEMPTS
        abilities, prompt = pipeline.engine.abilities, pages_for(self.measure(messages).prompt_tokens)
        by_speed = 1 + (_ATTEMPTS_TIME - 1) / abilities.row_cost
        shared = prompt if abilities.shares_pages else 0
        by_memory = (pipeline.cache.limit - shared) / (prompt - shared + pages_for(_ATTEMPT_TOKENS))
        return max(_FEWEST_ATTEMPTS, int(min(by_speed, by_memory, _MOST_ATTEMPTS)))

    async def prepare(self, request: Request) -> None:
        """Compiles the request's schema. A `bad_schema` is then raised here, and not in mid-reply."""
        if (constraint := self._constraint(request)) and not constraint.translator:
            await self._schemas.get(constraint.source)

    def _constraint(self, request: Request) -> Constraint | None:
        if request.tools is None:
            return request.constraint
        from tabthink.text.tools.schema import constraint_of

        return constraint_of(request.tools, self.prompter.dialect)

    def submit(self, request: Request, control: Control) -> Generation:
        """Starts a reply. Raises TabthinkError at once for a prompt that cannot be answered."""
        constraint, tools = self._constraint(request), request.tools.offered if request.tools else ()
        options, context = request.options, self.status.context
        sampler = Sampler.choose(options, *self._defaults)
        hooks: list[Hook] = []
        # A corrected value might not fit the schema.
        if options.correct_arithmetic and not constraint:
            hooks.append(
                ExactArithmetic("\n".join(m.content for m in request.messages if m.role != "assistant"))
            )
        if options.rescue:
            hooks.append(
                LoopRescue(next((m.content for m in request.messages[::-1] if m.role == "user"), ""))
            )
        generation = Generation(
            self.prompter,
            self.prompter.fit(
                request.messages,
                context,
                trim=request.trim,
                prefix=request.prefix,
                tools=tools,
                thinks=options.thinking_budget != 0,
            ),
            sampler.varied() if request.varied else sampler,
            context=context,
            limit=options.max_new_tokens,
            prefix=request.prefix,
            control=control,
            hooks=[*hooks, Budget(options)],
            end_ids=self.prompter.end_ids,
            guide=Guide(constraint, self.prompter, self._schemas.get) if constraint else None,
            retracts=request.retracts,
            guesses=options.guess_ahead is not False,
        )
        self.scheduler.submit(generation.sequence)
        return generation

    def read(self, generation: Generation, request: Request) -> AsyncGenerator[Piece, None]:
        """The pieces of a reply that was submitted, with its tool calls taken out of its text."""
        pieces = generation.pieces(joined=request.joined)
        if request.tools is None:
            return pieces
        from tabthink.text.tools.reader import with_calls

        return with_calls(pieces, request.tools, self.prompter.dialect)

    async def generate(self, request: Request, control: Control) -> AsyncGenerator[Piece, None]:
        await self.prepare(request)
        async with aclosing(self.read(self.submit(request, control), request)) as pieces:
            async for piece in pieces:
                yield piece

    def forget(self) -> None:
        self.scheduler.forget()

    def close(self) -> None:
        self.scheduler.close()
