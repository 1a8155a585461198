"""`tabthink compare OLD NEW`: the passages that differ, with their pages."""

import argparse
import asyncio
import sys
from pathlib import Path

from tabthink.cli.read import read_file
from tabthink.cli.terminal import aside, use_utf8, write
from tabthink.documents.difference import compare, place_of_excerpt
from tabthink.protocol.documents import Excerpt


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD")
    parser.add_argument("new", type=Path, metavar="NEW")


def run(arguments: argparse.Namespace) -> int:
    paths = arguments.old, arguments.new
    alike = arguments.old.name == arguments.new.name
    old, new = (read_file(path, str(path) if alike else path.name) for path in paths)
    changes = asyncio.run(compare(old, new)).changes
    use_utf8()
    write(
        sys.stdout, "\n".join(_side("-", it.old, "[-{}-]") + _side("+", it.new, "{{+{}+}}") for it in changes)
    )
    aside({0: "The text is the same.\n", 1: "1 change.\n"}.get(len(changes), f"{len(changes):,} changes.\n"))
    return 0


def _side(sign: str, excerpt: Excerpt, marked: str) -> str:
    """Changed words are marked as by `git diff --word-diff`."""
    text = "".join(marked.format(part) if at % 2 and part else part for at, part in enumerate(excerpt.parts))
    return f"{sign} {place_of_excerpt(excerpt)}: {' '.join(text.split())}\n"
