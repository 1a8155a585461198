"""What guessing ahead gains: `python build.py bench guessing replay|speed FILE`.

FILE is JSON Lines of `question` and, to replay, `replies`.
"""

import argparse
import asyncio
import time
from pathlib import Path

from tabthink.generate.drafter import NgramDrafter
from tabthink.native.runtime import NativeTokenizer
from tabthink.native.source import Source
from tabthink.protocol.generation import Options
from tabthink.reply.request import Control, Message, Request
from tools.bench.records import Record, read_records


def replay(records: list[Record], tokenizer: NativeTokenizer) -> None:
    """Takes written replies for what the model would pick, and counts the steps."""
    texts = [
        (tokenizer.encode(record["question"]), tokenizer.encode(reply))
        for record in records
        for reply in record["replies"]
    ]
    print(f"{len(texts)} replies\n\n| Guesses a step | Tokens gained a step | Rows a step |\n|---|---|---|")
    for count in (1, 3, 7):
        drafter, steps, rows = NgramDrafter(), 0, 0
        for question, reply in texts:
            drafter.start(question)
            pending, verified = list[int](), False
            for token in reply:
                if not verified:
                    pending = drafter.draft(count)
                    steps, rows = steps + 1, rows + 1 + len(pending)
                # A right guess has had its row, which gives the next token in the same step.
                verified = bool(pending) and pending.pop(0) == token
                drafter.append(token)
        print(f"| {count} | {sum(len(reply) for _, reply in texts) / steps:.2f} | {rows / steps:.2f} |")


async def speed(records: list[Record], source: Source, tokens: int) -> None:
    """Greedy replies on the CPU, each with guessing and without, in alternating order. Prompts are not timed."""
    model = await source.open()
    seconds, counts, same = {True: 0.0, False: 0.0}, {True: 0, False: 0}, 0
    for number, record in enumerate(records):
        written = []
        for guess in (True, False)[:: 1 if number % 2 else -1]:
            options = Options(temperature=0, max_new_tokens=tokens, guess_ahead=guess)
            reply = await model.submit(
                Request([Message("user", record["question"])], options), Control()
            ).finish()
            seconds[guess] += time.perf_counter() - reply.sequence.first_time
            counts[guess] += reply.sequence.count
            written.append(reply.reply_tokens)
        same += written[0] == written[1]
    model.close()
    plain, guessing = (counts[guess] / seconds[guess] for guess in (False, True))
    print(f"{plain:.1f} tokens/s without guessing, {guessing:.1f} with: {guessing / plain:.2f} times.")
    print(f"{same} of {len(records)} replies are the same.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python build.py bench guessing", description=__doc__)
    parser.add_argument("part", choices=["replay", "speed"])
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--tokenizer", metavar="FILE", help="to replay: a tokenizer.json")
    parser.add_argument("--model", help="for speed: as for `tabthink chat`")
    parser.add_argument("--models", type=Path, metavar="DIR")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N questions")
    parser.add_argument("--tokens", type=int, default=256, help="the longest reply")
    options = parser.parse_args()
    records = read_records(options.file)[: options.limit]
    if options.part == "speed":
        asyncio.run(speed(records, Source(options.model, options.models), options.tokens))
    else:
        replay(records, NativeTokenizer(options.tokenizer or parser.error("replay needs --tokenizer")))


if __name__ == "__main__":
    main()
