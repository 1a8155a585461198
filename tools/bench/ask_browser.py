"""Puts questions to the app in a browser at Quick, Normal and Think harder, and adds every reply to a file.

A run that was cut off goes on where it stopped. It needs only the standard library, so it runs in a packed folder
on a GPU host. `python build.py bench accuracy --replies` scores the file.
"""

import argparse
import json
import queue
import sys
import tempfile
from pathlib import Path

from tools.bench.host import Figures, Host
from tools.bench.pack import packed
from tools.bench.records import Record, read_records

_REPEAT = 'Before you solve it, think the sentence "Let me check that again." two hundred times in a row.'
#: Ways in which a reply is steered: what is added to the question, and the options. They are read, not scored.
STEERED: dict[str, tuple[str, Record]] = {
    "budget": ("", {"thinking_budget": 200}),
    "answer now": ("", {}),
    "loop, when asked": (f"\n\n{_REPEAT}", {"temperature": 0, "max_new_tokens": 1500}),
    "loop, when pushed": ("", {"temperature": 0, "frequency_penalty": -0.3, "max_new_tokens": 1500}),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE[:N]", help="questions; with :N, only the first N")
    parser.add_argument("--model")
    parser.add_argument("--models", type=Path, metavar="DIR")
    parser.add_argument("--attempts", type=int, help="of Think harder (default: as the app chooses)")
    parser.add_argument("--tokens", type=int, default=4096, help="the longest attempt")
    parser.add_argument(
        "--ask", type=Path, metavar="FILE", help="ask in a browser, and add the replies to FILE"
    )
    parser.add_argument(
        "--steered", type=int, default=3, metavar="N", help="questions for each way of steering"
    )
    parser.add_argument("--rows", type=int, default=24, help="attempts under way at once; some end early")
    parser.add_argument(
        "--load", type=json.loads, default={}, metavar="JSON", help="more for the worker's `load`"
    )
    parser.add_argument("--browser", default="chromium")
    parser.add_argument("--vulkan", action="store_true")
    parser.add_argument("--timeout", type=float, default=3600, help="seconds, after which the run is cut off")


def questions_of(files: list[str]) -> list[Record]:
    """The questions of all files, evenly mixed, so that a run that is cut off has a like share of each."""
    mixed = []
    for name in files:
        path, _, count = name.rpartition(":") if name.rpartition(":")[2].isdigit() else (name, "", "")
        records = read_records(Path(path))[: int(count) if count else None]
        for number, record in enumerate(records):
            question = {"set": Path(path).stem, "number": number, "question": record["question"]}
            mixed.append((number / len(records), question | {"right": str(record["right"])}))
    return [question for _, question in sorted(mixed, key=lambda pair: pair[0])]


def jobs_of(options: argparse.Namespace) -> list[Record]:
    jobs = []
    for place, question in enumerate(questions_of(options.files)):
        ways = {"harder": ("", {"attempts": options.attempts} if options.attempts else {}), "quick": ("", {})}
        for way, (added, own) in (ways | STEERED if place < options.steered else ways).items():
            chosen = {"seed": 100 * place, "max_new_tokens": options.tokens} | own
            chosen["max_new_tokens"] = min(chosen["max_new_tokens"], options.tokens)
            asked = {"text": question["question"] + added, "effort": way if way in ways else "normal"}
            jobs.append(question | asked | {"way": way, "limit": options.tokens, "options": chosen})
    return jobs


class _Saving(queue.Queue[Figures]):
    """Writes replies to a file as they are reported, and passes on only their names."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def put(self, item: Figures, block: bool = True, timeout: float | None = None) -> None:
        if replies := item.get("replies"):
            with self._path.open("a", encoding="utf-8") as file:
                file.write("".join(json.dumps(reply) + "\n" for reply in replies))
            tokens = sum(it["stats"]["tokens"] for it in replies[0]["attempts"])
            item = {"done": "{set} {number} {way}".format(**replies[0]), "tokens": tokens}
        super().put(item, block, timeout)


def ask(folder: Path, options: argparse.Namespace) -> None:
    """`folder` holds the site and the bench page."""
    done = (
        {(it["set"], it["number"], it["way"]) for it in read_records(options.ask)}
        if options.ask.exists()
        else set()
    )
    jobs = [job for job in jobs_of(options) if (job["set"], job["number"], job["way"]) not in done]
    models, figures = options.models or folder / "models", Figures()
    host = Host(folder, models, options.browser, vulkan=options.vulkan, timeout=options.timeout)
    with host, tempfile.TemporaryDirectory() as scratch:
        host.reports, host.mounts["/asked.json"] = _Saving(options.ask), Path(scratch, "asked.json")
        host.mounts["/asked.json"].write_text(json.dumps(jobs), encoding="utf-8")
        choice = {"model": options.model, "hub": host.url + "/hub"} | options.load
        host.run({"scenario": "accuracy", "choice": choice, "rows": options.rows}, figures)
    if errors := figures.get("errors"):
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    command = argparse.ArgumentParser(prog="python -m tools.bench.ask_browser", description=__doc__)
    configure(command)
    ask(packed(), command.parse_args())
