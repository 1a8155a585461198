"""`tabthink check [FILE]`: JSON Lines of questions and answers in, one verdict a line out."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from tabthink.check.verdict import Verdict
from tabthink.errors import TabthinkError
from tabthink.native.checker import TIME_LIMIT, Checker


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help='lines of {"question", "answer"} (default: standard input)',
    )
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=TIME_LIMIT,
        metavar="SECONDS",
        help="limit for each check (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    """A bad line makes the status 1. It is reported, and gets a verdict too, to keep the output in step."""
    status = 0
    with _open(arguments.file) as lines, Checker(arguments.timeout) as checker:
        for number, line in enumerate(lines, 1):
            try:
                record = _read_record(line)
            except ValueError as error:
                status, verdict = 1, Verdict("unchecked", f"Line {number} {error}.")
                print(f"tabthink: {verdict.detail}", file=sys.stderr)
            else:
                if record is None:
                    continue
                verdict = checker.check(*record)
            print(json.dumps(asdict(verdict)), flush=True)
    return status


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 86400:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0 and up to 86400")
    return float(text)


def _open(name: str) -> BinaryIO:
    try:
        return sys.stdin.buffer if name == "-" else Path(name).open("rb")
    except OSError as error:
        raise TabthinkError("unreadable-file", f"Cannot read {name}: {error.strerror}.") from error


def _read_record(line: bytes) -> tuple[str, str] | None:
    """None for a blank line. The ValueError for a bad one completes the sentence "Line 3 ..."."""
    try:
        text = line.decode("utf-8-sig").strip()
        if not text:
            return None
        # An answer may be a bare number, whose digits must stay as written.
        record = json.loads(text, parse_int=str, parse_float=str)
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text. Save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise ValueError(
            f"is not JSON ({error.msg}, column {error.colno}). Put one object on each line"
        ) from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    if not isinstance(record, dict):
        raise ValueError('is not an object with "question" and "answer"')
    for key in ("question", "answer"):
        if not isinstance(record.get(key), str):
            raise ValueError(f'has no text under "{key}"')
    return record["question"], record["answer"]
