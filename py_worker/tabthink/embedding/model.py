"""Which embedding model, and what runs it.

It is sentence-transformers' paraphrase-multilingual-MiniLM-L12-v2 (Apache 2.0), at one commit.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
COMMIT = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
WIDTH, HEADS, LAYERS = 384, 12, 12
#: It was trained on texts of up to so many tokens, with its start and end marks. Of a longer one, it reads the start.
TOKEN_LIMIT = 128
START, PADDING, END = 0, 1, 2


class ModelFile(NamedTuple):
    path: str
    size: int
    sha256: str


TOKENIZER = ModelFile(
    "tokenizer.json", 9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"
)
WEIGHTS = ModelFile(
    "model.safetensors", 470_641_600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"
)
FILES = (TOKENIZER, WEIGHTS)
SIZE = sum(file.size for file in FILES)


class Session(Protocol):
    """The tokenizer and the graph, in ONNX Runtime."""

    async def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Without start and end marks."""

    async def run(self, rows: list[list[int]], lengths: list[int]) -> bytes:
        """The float32 vectors of rows that are padded to one length."""


class Embedder:
    """Gives a float32 vector of length 1 for each text."""

    #: Tokens in one run, with padding. A run cannot be interrupted.
    _RUN_TOKENS = 512
    #: Characters of a text that are tokenized: more than its first tokens can have.
    _CHARACTERS = 32 * TOKEN_LIMIT

    def __init__(self, session: Session) -> None:
        self._session = session

    async def embed(self, texts: Sequence[str]) -> tuple[bytes, list[int]]:
        """The vectors, end to end; and each text's tokens, of which those past TOKEN_LIMIT were not read."""
        cleaned = [
            " ".join(text.split())[: self._CHARACTERS].encode("utf-8", "replace").decode() for text in texts
        ]
        tokens = await self._session.tokenize(cleaned)
        rows = [[START, *ids[: TOKEN_LIMIT - 2], END] for ids in tokens]
        waiting, vectors = sorted(range(len(rows)), key=lambda at: -len(rows[at])), dict[int, bytes]()
        while waiting:
            width = len(rows[waiting[0]])
            count = self._RUN_TOKENS // width
            batch, waiting = waiting[:count], waiting[count:]
            padded = [rows[at] + [PADDING] * (width - len(rows[at])) for at in batch]
            data = await self._session.run(padded, [len(rows[at]) for at in batch])
            vectors |= {at: data[4 * WIDTH * place :][: 4 * WIDTH] for place, at in enumerate(batch)}
        return b"".join(vectors[at] for at in range(len(rows))), [len(ids) + 2 for ids in tokens]
