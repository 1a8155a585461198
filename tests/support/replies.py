from tabthink.backends.target import Target
from tabthink.model.model import Model
from tabthink.model.setup import Setup
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeRuntime
from tabthink.protocol.generation import Options
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.request import Control, Message, Request


class Reply(Accumulator):
    thinking, answering = Accumulator.reasoning, Accumulator.content

    @property
    def kinds(self):
        return [notice.kind for notice in self.notices]

    @property
    def whole(self):
        return self.reasoning + self.content


def chat(*texts):
    """User and assistant messages in turn."""
    return [Message(("user", "assistant")[index % 2], text) for index, text in enumerate(texts)]


async def ask(model, *texts, prefix=None, control=None, watch=lambda reply: None, **options):
    """A whole reply. `watch` sees it after each piece."""
    reply = Reply()
    async for piece in model.generate(
        Request(chat(*texts), Options(**options), prefix), control or Control()
    ):
        reply.add(piece)
        watch(reply)
    return reply


async def open_native(folder, runtime=None, *, weights="onnx/model_q4.onnx", self_check=False, **target):
    setup = Setup(folder.name, weights, Target("cpu", **{"context": 512, **target}), self_check=self_check)
    return await Model.open(FolderFiles(folder), runtime or NativeRuntime(), setup)


#: smollm2-135m answers "Paris" by a wide margin at every token. After "What is the capital of France?" one of its
#: choices is close enough for the browser's 8-bit form to tip it.
FRANCE = "Name the capital of France."
