"""`tabthink check [FILE]`: JSON Lines of questions and answers in, one verdict a line out."""

import argparse
import json
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from typing import BinaryIO

from tabthink.check.verdict import Verdict
from tabthink.check.vote import Attempt, tally
from tabthink.errors import TabthinkError
from tabthink.native.checker import TIME_LIMIT, Checker

MOST_ANSWERS = 256


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        default="-",
        metavar="FILE",
        help='lines of {"question", "answer"}, or of {"question", "answers"} for a vote (default: standard input)',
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
            # In UTF-16 a line break is two bytes, so not even the count of records would be right.
            if number == 1 and (line.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in line[:4]):
                raise TabthinkError(
                    "unreadable-file", "The input is UTF-16 or binary, not UTF-8.", "Save it as UTF-8."
                )
            try:
                record = _read_record(line)
            except ValueError as error:
                status, result = 1, _fields(Verdict("unchecked", f"Line {number} {error}."))
                print(f"tabthink: {result['detail']}", file=sys.stderr)
            else:
                if record is None:
                    continue
                question, answer = record
                if isinstance(answer, list):
                    result = _vote(checker, question, answer)
                else:
                    result = _fields(checker.check(question, answer))
            print(json.dumps(result), flush=True)
    return status


def _fields(verdict: Verdict) -> dict[str, object]:
    return {"verdict": verdict.verdict, "detail": verdict.detail}


def _vote(checker: Checker, question: str, answers: list[str]) -> dict[str, object]:
    """The verdict on the reply that wins, with its index and its votes."""
    verdicts = {answer: checker.check(question, answer) for answer in dict.fromkeys(answers)}
    result = tally([Attempt(answer, verdicts[answer].verdict) for answer in answers], question)
    if result.chosen is not None:
        verdict = verdicts[answers[result.chosen]]
    elif result.tied:
        tied = "; ".join(group.answer for group in result.groups if group.votes == result.votes)
        verdict = Verdict("unchecked", f"The vote is tied between these answers: {tied}.")
    elif result.groups:
        wrong = next(it for it in verdicts.values() if it.verdict == "contradicted")
        verdict = Verdict("contradicted", f"Every final answer is contradicted. {wrong.detail}")
    else:
        verdict = Verdict("unchecked", "No reply has a final answer.")
    return _fields(verdict) | {"chosen": result.chosen, "votes": 0 if result.chosen is None else result.votes}


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 86400:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0 and up to 86400")
    return float(text)


def _open(name: str) -> BinaryIO:
    try:
        return sys.stdin.buffer if name == "-" else Path(name).open("rb")
    except OSError as error:
        raise TabthinkError("unreadable-file", f"Cannot read {name}: {error.strerror}.") from error


def _read_record(line: bytes) -> tuple[str, str | list[str]] | None:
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
    several = "answers" in record and "answer" not in record
    for key in ("question",) if several else ("question", "answer"):
        if not isinstance(record.get(key), str):
            raise ValueError(f'has no text under "{key}"')
    if not several:
        return record["question"], record["answer"]
    answers = record["answers"]
    if not isinstance(answers, list) or not all(isinstance(answer, str) for answer in answers):
        raise ValueError('has no list of texts under "answers"')
    if len(answers) > MOST_ANSWERS:
        raise ValueError(f"has more than {MOST_ANSWERS} answers")
    return record["question"], answers
