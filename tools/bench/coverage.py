"""How the checker does on outside data: `python build.py bench coverage FILE...`.

A file is JSON Lines of {"question", "right"}, with an optional list of a model's "replies". Each right answer is
checked, and so are altered copies of it. The exit status is 1 if a verdict is wrong.
"""

import argparse
import re
from collections import Counter
from pathlib import Path
from typing import Any

from tabthink.check.arithmetic import SlipScanner
from tabthink.check.vote import final_answer, same_answer
from tabthink.native.checker import Checker
from tools.bench.records import read_records


def altered(right: str) -> list[str]:
    """`right` with its first number one more, and with its last number one more."""
    numbers = list(re.finditer(r"(?<![_0-9])(?<!_\{)[0-9]+", right))
    changed = [
        f"{right[: it.start()]}{int(it[0]) + 1:0{len(it[0])}}{right[it.end() :]}"
        for it in numbers[:1] + numbers[-1:]
    ]
    return list(dict.fromkeys(changed))


def _measure(record: dict[str, Any], checker: Checker, counts: Counter[str], *, show: bool) -> None:
    question, right = record["question"], str(record["right"])

    def judge(kind: str, reply: str, wrong: tuple[str, ...]) -> None:
        found = checker.check(question, reply)
        counts[kind] += 1
        counts[f"{kind}, {found.verdict}"] += 1
        counts["WRONG VERDICTS"] += found.verdict in wrong
        if found.verdict in wrong or (show and kind != "altered answers" and found.verdict != "unchecked"):
            print(
                f"{'WRONG ' * (found.verdict in wrong)}{found.verdict}: {question!r} {reply[-80:]!r}: {found.detail}"
            )

    judge("right answers", f"\\boxed{{{right}}}", ("contradicted",))
    for answer in altered(right):
        judge("altered answers", f"\\boxed{{{answer}}}", ("confirmed",))
    for reply in record.get("replies", []):
        finished = "</think>" in reply and re.search(r"(?:[.!$]|\\[\])]|\*\*|\\boxed\{.*\})\s*$", reply)
        # As in the page, the thought and the answer are scanned apart, and a last number that was cut is left alone.
        thought, closed, answer = reply.partition("</think>")
        for text, is_whole in (thought, closed), (answer, finished):
            scanner = SlipScanner(question)
            for slip in scanner.feed(text) + (scanner.finish() if is_whole else []):
                counts["marks"] += 1
                if show:
                    print(f"mark: {text[max(0, slip.start - 80) : slip.end + 30]!r} should be {slip.right}")
        if finished:
            read = final_answer(reply, question)
            is_right = read is not None and same_answer(read, right)
            counts["finished replies, with a final answer read"] += read is not None
            counts["finished replies, whose final answer is the right one"] += is_right
            if show and not is_right:
                print(f"read {read!r}, where {right!r} is right, from {reply[-80:]!r}")
            judge("finished replies", reply, ("contradicted",) if is_right else ("confirmed",))


def main() -> None:
    parser = argparse.ArgumentParser(prog="build.py bench coverage", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument(
        "--show",
        action="store_true",
        help="print every verdict, mark and answer that is not the right one, to be looked at",
    )
    options = parser.parse_args()
    wrong = 0
    with Checker() as checker:
        for path in options.files:
            counts: Counter[str] = Counter()
            for record in read_records(path):
                _measure(record, checker, counts, show=options.show)
            print(path.name)
            for name, count in sorted(counts.items()):
                total = counts[name.partition(",")[0]]
                print(f"  {name}: {count}" + (f" ({count / total:.1%})" if "," in name else ""))
            wrong += counts["WRONG VERDICTS"]
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
