"""The CPU time of the checks: `python build.py bench checking`."""

import re
import statistics
import time
from pathlib import Path

from tabthink.check.arithmetic import SlipScanner
from tabthink.check.gate import refusal

CORPUS = Path(__file__).parents[2] / "tests/unit/check/corpus.txt"


def main() -> None:
    text = "".join(
        f"Next, {n} × {n + 37} = {n * (n + 37)}, and {n} + 19 = {n + 19}.\n" for n in range(100, 600)
    )
    tokens = re.findall(r"[0-9]| ?[A-Za-z]+| ?\S|\s", text)  # as the model's: one digit a token
    scanner = SlipScanner()
    start = time.process_time()
    for token in tokens:
        scanner.feed(token)
    print(f"arithmetic: {(time.process_time() - start) / len(tokens) * 1e6:.1f} µs a token")

    lines = CORPUS.read_text(encoding="utf-8").splitlines()
    pairs = [line.replace("⏎", "\n").split(" :: ")[1:] for line in lines if line and line[0] != "#"]
    start = time.process_time()
    from tabthink.check.answers import check_answer

    print(f"import of SymPy and the parser: {time.process_time() - start:.1f} s")
    for check in (refusal, check_answer):
        times = []
        for question, reply in pairs:
            start = time.process_time()
            check(question, reply)
            times.append((time.process_time() - start) * 1e3)
        print(f"{check.__name__}: median {statistics.median(times):.1f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
