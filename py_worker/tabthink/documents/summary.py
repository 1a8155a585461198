"""Reading documents that are too long for the context: in parts, several at once, into notes."""

from collections.abc import Callable, Iterable, Iterator

from tabthink.documents.budget import Counter, context_of
from tabthink.documents.tasks import reply_to, take_turns, together
from tabthink.protocol.generation import Options
from tabthink.reply.replier import Replier
from tabthink.reply.request import Message, Request

AT_ONCE = 4
PART_TOKENS = 3000
NOTE_TOKENS = 300


async def notes_on(
    texts: Iterable[str], question: str, room: int, replier: Replier, progress: Callable[[int, int], None]
) -> str:
    """Notes on all `texts`, in at most `room` tokens: notes on notes, if need be."""
    count, part_tokens = Counter(replier), min(PART_TOKENS, context_of(replier) // 2)
    note_tokens = max(1, min(NOTE_TOKENS, part_tokens // 5, room // 2))
    wish = f" The reader asks: {question[:300]}" if question.strip() else ""
    done = total = 0

    async def write(waiting: Iterator[tuple[int, str]], notes: list[str]) -> None:
        nonlocal done
        for at, part in waiting:
            asked = (
                f"{part}\n\nSummarise this part of a document in a few sentences, in its own language.{wish}"
            )
            options = Options(max_new_tokens=note_tokens, thinking_budget=0)
            written = await reply_to(Request([Message("user", asked)], options), replier)
            notes[at] = (written.content or written.reasoning).strip()
            done += 1
            progress(done, total)

    while True:
        parts = await _grouped(texts, part_tokens, count)
        total += len(parts)
        progress(done, total)
        waiting, notes = enumerate(parts), [""] * len(parts)
        await together(write(waiting, notes) for _ in range(AT_ONCE))
        joined = "\n\n".join(notes)
        # A server may ignore the limit on a note's length, and the notes would then never shrink.
        if count(joined) <= room or len(joined) >= sum(map(len, parts)) or len(notes) == 1:
            return count.cut(joined, room)
        texts = notes


async def _grouped(texts: Iterable[str], limit: int, count: Counter) -> list[str]:
    parts: list[list[str]] = []
    room = 0
    for text in texts:
        if (tokens := count(text) + 1) > room:
            parts.append([])
            room = limit
        parts[-1].append(count.cut(text, limit) if tokens > limit else text)
        room -= tokens
        await take_turns()
    return ["\n\n".join(part) for part in parts]
