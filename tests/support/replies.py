from dataclasses import dataclass, field

from tabthink.model.model import Model
from tabthink.model.reply import Control, Corrected, Delta, Finished, Message, Request, Steered
from tabthink.model.setup import Setup
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeRuntime
from tabthink.protocol.generation import Options


@dataclass
class Reply:
    thinking: str = ""
    answering: str = ""
    notices: list = field(default_factory=list)
    corrections: list = field(default_factory=list)
    end: Finished | None = None

    @property
    def text(self):
        return self.thinking + self.answering


def chat(*texts):
    """User and assistant messages in turn."""
    return [Message(("user", "assistant")[index % 2], text) for index, text in enumerate(texts)]


async def ask(model, *texts, prefix=None, control=None, watch=lambda reply: None, **options):
    """A whole reply. `watch` sees it after each piece."""
    reply = Reply()
    async for piece in model.generate(
        Request(chat(*texts), Options(**options), prefix), control or Control()
    ):
        match piece:
            case Delta():
                setattr(reply, piece.phase, getattr(reply, piece.phase) + piece.text)
            case Corrected():
                reply.corrections.append(piece)
                setattr(reply, piece.phase, getattr(reply, piece.phase).removesuffix(piece.removed))
            case Steered():
                reply.notices.append(piece.kind)
            case Finished():
                reply.end = piece
        watch(reply)
    return reply


async def open_native(folder, runtime=None, **setup):
    setup = Setup(folder.name, "onnx/model_q4.onnx", "cpu", **{"context": 512, **setup})
    return await Model.open(FolderFiles(folder), runtime or NativeRuntime(), setup)
