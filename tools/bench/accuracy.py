"""How often a model is right at each effort: `python build.py bench accuracy FILE...`.

A FILE is JSON Lines of `question` and `right`. The replies come from the Python API, or with `--ask` from the app
in a browser. `--replies` scores a file that `--ask` wrote, here or on a GPU host.
"""

import argparse
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import tabthink
from tabthink.check.notation.spelling import NUMERAL
from tabthink.check.vote import final_answer, same_answer
from tools.bench import ask_browser
from tools.bench.pack import gather
from tools.bench.records import Record, read_records
from tools.environment import ROOT, chromium

#: For 95%.
_Z = 1.96
_NUMBER = re.compile(rf"-?(?:\\d?frac\{{\d+\}}\{{\d+\}}|{NUMERAL})")
WAYS = {"quick": "Quick", "normal": "Normal", "harder": "Think harder"}


def ask_natively(options: argparse.Namespace) -> Iterator[Record]:
    """Records like those of `ask_browser`, with only the reply that was given."""
    ways = {"normal": 1} | ({} if options.attempts == 1 else {"harder": options.attempts or 8})
    with tabthink.load(options.model, models=options.models) as local:
        for place, question in enumerate(ask_browser.questions_of(options.files)):
            for way, attempts in ways.items():
                asked = {"seed": 100 * place, "max_new_tokens": options.tokens, "attempts": attempts}
                reply = local.generate(question["question"], **asked).wait()
                message = {
                    "id": 2,
                    "content": reply.answer,
                    "state": reply.reason,
                    "stats": {"tokens": reply.spent_tokens},
                }
                yield question | {"way": way, "shown": 2, "attempts": [message]}


def shown(record: Record) -> Record:
    attempts: list[Record] = record["attempts"]
    return next(it for it in attempts if it["id"] == record["shown"])


def answer_of(record: Record) -> str | None:
    """The answer of the reply in view."""
    message = shown(record)
    # A reply that was continued had its limit anew.
    if message["state"] != "stop" or message["stats"]["tokens"] > record.get("limit", math.inf):
        return None
    stated = message.get("attempt", {}).get("stated")
    texts = message["content"], record["question"]
    return stated or final_answer(*texts) or closing_number(*texts)


def closing_number(reply: str, question: str) -> str | None:
    """For a reply that states no answer: the last new number of the last line that has a number.

    The very last number, which is usual for GSM8K, is often the question's own: "she packs 1,440 boxes in 3 days".
    """
    numbers: list[str] = next(filter(None, map(_NUMBER.findall, reversed(reply.splitlines()))), [])
    given = _NUMBER.findall(question)
    return next(reversed([number for number in numbers if number not in given] or numbers), None)


def is_right(record: Record, *, contains: bool = False) -> bool:
    if contains:
        return bool(record["right"].casefold() in shown(record)["content"].casefold())
    return same_answer(answer_of(record) or "", record["right"])


def tokens_of(record: Record) -> int:
    return sum(min(it["stats"]["tokens"], record.get("limit", math.inf)) for it in record["attempts"])


def agreement_of(record: Record) -> str:
    tally = record["tally"]
    if tally["outcome"] in ("majority", "plurality", "alone"):
        return f"{len(tally['groups'][0]['members'])} of {len(record['attempts'])} agree"
    if tally["outcome"] == "cut":
        return "cut before a majority" if tally["groups"] else "cut before any answer"
    return str(tally["outcome"])


def share(marks: Sequence[bool]) -> str:
    """With Wilson's interval."""
    count, mean = len(marks), statistics.mean(marks)
    middle, scale = mean + _Z**2 / (2 * count), 1 + _Z**2 / count
    half = _Z * math.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2))
    return f"{sum(marks)} of {count} | {mean:.0%} | {max(0, middle - half) / scale:.0%} to {(middle + half) / scale:.0%}"


def mean(values: Sequence[float], digits: int = 0) -> str:
    half = _Z * statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return f"{statistics.mean(values):,.{digits}f} ± {half:,.{digits}f}"


def report(records: list[Record], *, contains: bool) -> Iterator[str]:
    """Only questions that were asked in every way count, so that the ways can be compared."""
    sets: dict[str, dict[int, dict[str, Record]]] = defaultdict(lambda: defaultdict(dict))
    for record in (it for it in records if it["way"] in WAYS):
        sets[record["set"]][record["number"]][record["way"]] = record
    ways = [way for way in WAYS if any(it["way"] == way for it in records)]
    yield (
        "| Questions | Effort | Right | Share | 95% interval | Tokens a question | Cut at the limit |\n"
        + "|---" * 7
        + "|"
    )
    levels, gains = defaultdict(list), []
    for name, questions in sorted(sets.items()):
        whole = [it for it in questions.values() if len(it) == len(ways)]
        marks = {way: [is_right(it[way], contains=contains) for it in whole] for way in ways}
        for way in ways if whole else ():
            cut = sum(shown(it[way])["state"] != "stop" or answer_of(it[way]) is None for it in whole)
            yield f"| {name} | {WAYS[way]} | {share(marks[way])} | {mean([tokens_of(it[way]) for it in whole])} | {cut} |"
        for at, question in enumerate(whole if "harder" in ways else ()):
            gains.append(100 * (marks["harder"][at] - marks["normal"][at]))
            if question["harder"].get("tally"):
                levels[agreement_of(question["harder"])].append(marks["harder"][at])
    if gains:
        yield f"\nThink harder over Normal, question by question: {mean(gains, 1)} points."
    if levels:
        yield "\n| The tally | Right | Share | 95% interval |\n" + "|---" * 4 + "|"
        yield from (f"| {level} | {share(marks)} |" for level, marks in sorted(levels.items()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python build.py bench accuracy", description=__doc__)
    ask_browser.configure(parser)
    parser.add_argument("--replies", type=Path, metavar="FILE", help="only score what --ask wrote")
    parser.add_argument("--contains", action="store_true", help="a reply is right if it holds the right text")
    parser.add_argument("--show", action="store_true", help="print each answer that is not the right one")
    parser.set_defaults(browser=chromium())
    options = parser.parse_args()
    if options.ask:
        gather(folder := ROOT / ".build/bench")
        ask_browser.ask(folder, options)
    records = read_records(file) if (file := options.ask or options.replies) else [*ask_natively(options)]
    for record in (it for it in records if options.show and not is_right(it, contains=options.contains)):
        print("{set} {number} {way}: {right!r} is right, not".format(**record), repr(answer_of(record)))
    print(*report(records, contains=options.contains), sep="\n")


if __name__ == "__main__":
    main()
