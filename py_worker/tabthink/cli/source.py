"""The flags that choose a model, for `chat` and `serve`."""

import argparse
from pathlib import Path

from tabthink.library.catalog import DEFAULT_MODEL
from tabthink.library.device import dtypes_for
from tabthink.native.source import CPU, Source


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="ID", help=f"owner/name, or a model's folder (default: {DEFAULT_MODEL})"
    )
    parser.add_argument(
        "--models", type=Path, metavar="DIR", help="take models from DIR/owner/name, and not from the hub"
    )
    parser.add_argument("--dtype", choices=dtypes_for(CPU), help="precision (default: the first that exists)")
    parser.add_argument(
        "--context",
        type=int,
        metavar="TOKENS",
        help="room for the prompt and the reply (default: what memory allows, up to 32768)",
    )


def source_of(arguments: argparse.Namespace) -> Source:
    return Source(arguments.model, arguments.models, arguments.dtype, arguments.context)
