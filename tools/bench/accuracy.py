"""How often a model is right, by one attempt and by several: `python build.py bench accuracy FILE`.

FILE is JSON Lines of `question` and `right`. The replies come from the Python API, or from a browser elsewhere.
"""

import argparse
import json
import math
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

import tabthink
from tabthink.check.vote import final_answer, same_answer
from tools.bench.records import Record, read_records

#: For 95%.
_Z = 1.96


def ways(attempts: int) -> dict[str, Record]:
    """Each way of asking, with its options. The first is the one that the others are held against."""
    one: dict[str, Record] = {"One attempt, the model's own sampling": {}}
    sampled = {"One attempt at temperature 0.6": {"temperature": 0.6, "top_p": 0.95}}
    return one | sampled | {f"{attempts} attempts": {"attempts": attempts}} if attempts > 1 else one


def ask_natively(asked: Iterable[Record], model: str | None, models: Path | None) -> list[Record]:
    replies = []
    with tabthink.load(model, models=models) as local:
        for each in asked:
            reply = local.generate(each["question"], **each["options"]).wait()
            votes = reply.consensus.votes if reply.consensus else None
            replies.append(
                {"answer": reply.answer, "reason": reply.reason, "tokens": reply.spent_tokens, "votes": votes}
            )
    return replies


def is_right(question: Record, reply: Record, *, contains: bool) -> bool:
    right = str(question["right"])
    if contains:
        return right.casefold() in reply["answer"].casefold()
    answer = final_answer(reply["answer"], question["question"]) if reply["reason"] == "stop" else None
    return answer is not None and same_answer(answer, right)


def share(marks: Sequence[bool]) -> str:
    """With Wilson's interval."""
    count, mean = len(marks), statistics.mean(marks)
    middle, scale = mean + _Z**2 / (2 * count), 1 + _Z**2 / count
    half = _Z * math.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2))
    return f"{sum(marks)} of {count} | {mean:.0%} | {max(0, middle - half) / scale:.0%} to {(middle + half) / scale:.0%}"


def report(questions: list[Record], replies: list[Record], names: list[str], *, contains: bool) -> str:
    lines, marks = ["| Way | Right | Share | 95% interval | Tokens a question |", "|---" * 5 + "|"], {}
    for index, name in enumerate(names):
        own = replies[index :: len(names)]
        marks[name] = [is_right(*pair, contains=contains) for pair in zip(questions, own, strict=True)]
        lines.append(f"| {name} | {share(marks[name])} | {statistics.mean(r['tokens'] for r in own):,.0f} |")
    *singles, several = names
    if not singles or len(questions) < 2:
        return "\n".join(lines)
    lines.append("")
    for name in singles:
        gains = [100 * (after - before) for before, after in zip(marks[name], marks[several], strict=True)]
        half = _Z * statistics.stdev(gains) / math.sqrt(len(gains))
        lines.append(
            f"Gain over “{name}”, question by question: {statistics.mean(gains):.1f} ± {half:.1f} points."
        )
    lines += ["", "| Votes for the answer | Right | Share | 95% interval |", "|---" * 4 + "|"]
    votes = [reply["votes"] for reply in replies[len(singles) :: len(names)]]
    for level in sorted(set(votes)):
        lines.append(
            f"| {level} | {share([mark for mark, v in zip(marks[several], votes, strict=True) if v == level])} |"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python build.py bench accuracy", description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--model", help="as for `tabthink chat`")
    parser.add_argument("--models", type=Path, metavar="DIR")
    parser.add_argument("--attempts", type=int, default=8)
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N questions")
    parser.add_argument("--tokens", type=int, default=2048, help="the longest reply")
    parser.add_argument("--contains", action="store_true", help="a reply is right if it holds the right text")
    parser.add_argument(
        "--export", type=Path, metavar="FILE", help="only write what tools.bench.ask_browser takes"
    )
    parser.add_argument("--replies", type=Path, metavar="FILE", help="mark what that wrote")
    options = parser.parse_args()
    questions = read_records(options.file)[: options.limit]
    chosen = ways(options.attempts)
    asked = [
        {
            "question": each["question"],
            "options": way | {"seed": 100 * number, "max_new_tokens": options.tokens},
        }
        for number, each in enumerate(questions)
        for way in chosen.values()
    ]
    if options.export:
        options.export.write_text(json.dumps(asked), encoding="utf-8")
        return
    replies = (
        json.loads(options.replies.read_bytes())
        if options.replies
        else ask_natively(asked, options.model, options.models)
    )
    print(report(questions, replies, [*chosen], contains=options.contains))


if __name__ == "__main__":
    main()
