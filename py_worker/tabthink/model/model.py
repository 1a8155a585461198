"""A local model, ready to reply."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing

from tabthink.errors import TabthinkError
from tabthink.model.config import read_config
from tabthink.model.prompt import Prompter
from tabthink.model.reply import Control, Message, Piece, Request, Usage
from tabthink.model.runner import Runner
from tabthink.model.sampling import R1_SAMPLING, Sampler
from tabthink.model.setup import MAX_CONTEXT, MIN_CONTEXT, Setup, Status
from tabthink.model.writer import Writer
from tabthink.ports import Files, Runtime
from tabthink.protocol.generation import Options


class Model:
    """A Replier. After `close`, or a failure of its engine, the next `generate` starts it again from disk."""

    def __init__(self, name: str, prompter: Prompter, runner: Runner, defaults: Sequence[Options]) -> None:
        self.name = name
        self._prompter, self.runner, self._defaults = prompter, runner, defaults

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
        if not MIN_CONTEXT <= setup.context <= MAX_CONTEXT:
            bounds = f"between {MIN_CONTEXT} and {MAX_CONTEXT:,} tokens"
            raise TabthinkError("bad_option", f"The context must be {bounds}, not {setup.context:,}.")
        config = await read_config(files)

        runner = Runner(files, runtime, setup, config)
        await runner.start(on_stage)
        runner.on_change = on_change
        prompter = await runner.prompter()
        family = [R1_SAMPLING] if prompter.is_r1 else []
        return cls(setup.name, prompter, runner, [setup.sampling, config.sampling, *family])

    @property
    def status(self) -> Status:
        return self.runner.status

    def measure(self, messages: Sequence[Message]) -> Usage:
        if not messages:
            return Usage(0, self.status.context)
        prompt = self._prompter.fit(messages, self.status.context)
        return Usage(len(prompt.ids), self.status.context, prompt.dropped_messages)

    async def generate(self, request: Request, control: Control) -> AsyncGenerator[Piece, None]:
        writer = Writer(self._prompter, self.runner, request, control)
        async with aclosing(writer.write(Sampler.choose(request.options, *self._defaults))) as pieces:
            async for piece in pieces:
                yield piece

    def forget(self) -> None:
        self.runner.forget()

    def close(self) -> None:
        self.runner.close()
