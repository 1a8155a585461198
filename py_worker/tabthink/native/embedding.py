"""The embedding model on the CPU, from a folder of models or from the hub."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from tabthink.embedding.graph import EXTERNAL_FILE, HEADER_LIMIT, graph_of
from tabthink.embedding.model import COMMIT, FILES, NAME, TOKENIZER, WEIGHTS, WIDTH, Embedder
from tabthink.errors import TabthinkError
from tabthink.native.runtime import NativeTokenizer


def open_embedder(models: Path | None = None) -> Embedder:
    """From `models` if that holds it. Otherwise it is downloaded, unless huggingface_hub's cache has it."""
    folder = models / NAME if models and (models / NAME).is_dir() else _fetched()
    for file in FILES:
        if not (folder / file.path).is_file() or (folder / file.path).stat().st_size != file.size:
            raise TabthinkError("load_failed", f"{folder / file.path} is missing, or is not that of {NAME}.")
    return Embedder(_Session(folder))


def _fetched() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(NAME, file.path, revision=COMMIT)) for file in FILES][0].parent  # noqa: RUF015
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        advice = f"Try again, or put it in {NAME} within the folder of `--models`."
        raise TabthinkError("load_failed", f"{NAME} could not be downloaded ({cause}).", advice) from error


class _Session:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = NativeTokenizer(folder / TOKENIZER.path)
        file = np.memmap(folder / WEIGHTS.path, np.uint8, "r")
        graph = graph_of(file[:HEADER_LIMIT].tobytes())
        self._table = file[graph.table_start : graph.table_end].view(np.float32).reshape(-1, WIDTH)
        rest = np.concatenate([file[: graph.table_start], file[graph.table_end :]])
        options = onnxruntime.SessionOptions()
        options.add_external_initializers_from_files_in_memory([EXTERNAL_FILE], [rest], [rest.size])
        self._session = onnxruntime.InferenceSession(graph.onnx, options, ["CPUExecutionProvider"])

    async def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._tokenizer.encode(text) for text in texts]

    async def run(self, rows: list[list[int]], lengths: list[int]) -> bytes:
        mask = (np.arange(len(rows[0])) < np.array(lengths)[:, None]).astype(np.float32)
        feeds = {"words": np.asarray(self._table[np.array(rows)]), "mask": mask}
        return bytes((await asyncio.to_thread(self._session.run, None, feeds))[0].tobytes())
