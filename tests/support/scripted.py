"""A real Model over an engine that says given texts.

    model = await scripted_model(models, {"2+2": "Let me add.</think>4", "": "Hm.</think>Hello"})

The engine says the text of the first key that the last user message holds. It finds its place in that text by
the length of what its cache holds, in bytes and on either side of `</think>`, so Continue and rewinds work.
It heeds a mask only if that allows a single token.
tests/support/scripted-engine.js does the same in the browser.
"""

import asyncio
import json
from dataclasses import dataclass, field

from tabthink.backends.target import Target
from tabthink.engine.failures import engine_closed
from tabthink.engine.port import MAX_ROWS, Abilities
from tabthink.model.model import Model
from tabthink.model.setup import Setup
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeRuntime
from tools.models.vocabulary import END, byte_symbols

TINY = "local/tiny-r1"


def token_bytes(folder):
    """The bytes of each token of a byte-level tokenizer, by id."""
    definition = json.loads((folder / "tokenizer.json").read_bytes())
    byte = {symbol: value for value, symbol in byte_symbols().items()}
    table = {i: bytes(byte[symbol] for symbol in text) for text, i in definition["model"]["vocab"].items()}
    table |= {token["id"]: token["content"].encode() for token in definition["added_tokens"]}
    return [table[i] for i in range(len(table))]


@dataclass
class ScriptedRuntime(NativeRuntime):
    scripts: dict
    table: list
    #: Seconds for each call.
    delay: float = 0
    #: One byte a token, but for markers.
    bytewise: bool = False
    #: By the count of tokens picked so far: an exception to raise, a token to give, or "hang". Each fires once.
    faults: dict = field(default_factory=dict)
    picked: int = 0
    #: The most rows in a step.
    rows: int = MAX_ROWS
    #: Every prefill, as (ids, position), and every plan opened.
    prefills: list = field(default_factory=list)
    plans: list = field(default_factory=list)
    engine: object = None

    async def open_engine(self, files, graph, plan, device):
        self.plans.append(plan)
        self.engine = ScriptedEngine(self)
        return self.engine


class ScriptedEngine:
    """Changes its slots when called, as calls take effect in order, and answers later."""

    def __init__(self, runtime):
        self.runtime, self.notes, self.slots, self.cache = runtime, {}, {}, []
        self.abilities = Abilities(pages=10_000, rows=runtime.rows)
        self.closed = asyncio.Event()
        usable = enumerate(runtime.table)
        self.ids = {
            text: i for i, text in usable if not runtime.bytewise or len(text) == 1 or text[:1] == b"<"
        }

    def text(self):
        """Of `cache`, the slot that was written last."""
        return b"".join(self.runtime.table[i] for i in self.cache)

    async def grow(self, pages):
        return True

    def enable_batching(self):
        pass

    def arrange(self, slot, pages, source, length):
        self.slots[slot] = self.slots.get(source, [])[:length]

    def feed(self, slot, ids, position):
        self.cache = self.slots[slot]
        assert position <= len(self.cache)
        self.cache[position:] = ids
        return self.text()

    def prefill(self, slot, ids, position):
        self.runtime.prefills.append((list(ids), position))
        self.feed(slot, ids, position)
        return asyncio.sleep(self.runtime.delay)

    def step(self, rows):
        return self.answer([self.feed(row.slot, [row.token], row.position) for row in rows], rows)

    async def answer(self, texts, rows):
        await asyncio.sleep(self.runtime.delay)
        masks = [int.from_bytes(row.draw.mask or b"", "little") for row in rows]
        picks = [await self.pick(text) for text in texts]
        return [
            mask.bit_length() - 1 if mask.bit_count() == 1 else pick
            for mask, pick in zip(masks, picks, strict=True)
        ]

    async def pick(self, text):
        asked, found, said = text.rpartition("<｜Assistant｜>".encode())
        if not found:  # the warm-up
            return 0
        fault = self.runtime.faults.pop(self.runtime.picked, None)
        self.runtime.picked += 1
        if fault == "hang":
            await self.closed.wait()
        if self.closed.is_set():
            raise engine_closed()
        if isinstance(fault, Exception):
            raise fault
        question = asked.rpartition("<｜User｜>".encode())[2].decode(errors="replace")
        script = next(text for key, text in self.runtime.scripts.items() if key in question).encode()
        said = said.removeprefix(b"<think>\n")
        if b"</think>" in said:
            said, script = (text.partition(b"</think>")[2].lstrip(b"\n") for text in (said, script))
        rest = script[len(said) : len(said) + 40] or END.encode()
        token = next(self.ids[rest[:n]] for n in range(len(rest), 0, -1) if rest[:n] in self.ids)
        return token if fault is None else fault

    def close(self):
        self.closed.set()


async def scripted_model(models, scripts, *, context=4096, folder=None, **options):
    """`model.runtime` is the ScriptedRuntime, which takes `options`."""
    folder = folder or models / TINY
    runtime = ScriptedRuntime(scripts, token_bytes(folder), **options)
    setup = Setup(TINY, "onnx/model_q4.onnx", Target("cpu", context))
    model = await Model.open(FolderFiles(folder), runtime, setup)
    model.runtime = runtime
    return model
