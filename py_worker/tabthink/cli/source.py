"""The flags that choose a model, for `chat` and `serve`."""

import argparse
from pathlib import Path

from tabthink.library.catalog import DEFAULT_MODEL
from tabthink.native.source import DTYPES, Source


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="ID",
        help=f"owner/name, owner/name:Q4_K_M, a model's folder, or a GGUF file (default: {DEFAULT_MODEL})",
    )
    parser.add_argument(
        "--models", type=Path, metavar="DIR", help="take models from DIR/owner/name, and not from the hub"
    )
    parser.add_argument(
        "--dtype",
        choices=DTYPES,
        help="precision (default: for ONNX, the first that exists; for safetensors, q8 if it fits)",
    )
    parser.add_argument(
        "--context",
        type=int,
        metavar="TOKENS",
        help="room for the prompt and the reply (default: what memory allows, up to 32768)",
    )


def source_of(arguments: argparse.Namespace) -> Source:
    return Source(arguments.model, arguments.models, arguments.dtype, arguments.context)
