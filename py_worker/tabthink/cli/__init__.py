"""The `tabthink` command.

Each subcommand is a module here with `configure(parser)` and `run(arguments) -> exit status`. Only the one
that was asked for is imported.
"""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from tabthink.errors import TabthinkError

_SUBCOMMANDS = {
    "serve": "serve the site, and a model on the CPU over HTTP",
    "chat": "chat with a model in the terminal, on the CPU",
    "read": "print a file as the model would get it, with text recognition for scans and pictures",
    "extract": "ask each file for each field, and print a table as CSV",
    "compare": "print the passages in which two files differ, with their pages",
    "check": "check the answers in a JSON Lines file with SymPy",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand and returns the exit status."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="tabthink", description="A reasoning model, checked by Python.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            module = importlib.import_module(f"{__name__}.{name}")
            module.configure(subparser)
            subparser.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except TabthinkError as error:
        print(f"tabthink: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
