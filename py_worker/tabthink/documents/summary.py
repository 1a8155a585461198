"""Reading documents that are too long for the context: in parts, several at once, into notes."""

import asyncio
from collections.abc import Callable, Sequence

from tabthink.documents.budget import Counter, context_of
from tabthink.documents.tasks import reply_to, take_turns, together
from tabthink.protocol.generation import Options
from tabthink.reply.replier import Replier
from tabthink.reply.request import Message, Request

AT_ONCE = 4
PART_TOKENS = 3000
NOTE_TOKENS = 300


async def notes_on(
    texts: Sequence[str],
    question: str,
    room: int,
    replier: Replier,
    progress: Callable[[int, int], None],
) -> str:
    """Notes on all `texts`, in at most `room` tokens: notes on notes, if need be."""
    count, part_tokens = Counter(replier), min(PART_TOKENS, context_of(replier) // 2)
    note_tokens = max(1, min(NOTE_TOKENS, part_tokens // 5, room // 2))
    wish = f" The reader asks: {question[:300]}" if question.strip() else ""
    turns, done, total = asyncio.Semaphore(AT_ONCE), 0, 0

    async def note(part: str) -> str:
        nonlocal done
        asked = f"{part}\n\nSummarise this part of a document in a few sentences, in its own language.{wish}"
        request = Request([Message("user", asked)], Options(max_new_tokens=note_tokens, thinking_budget=0))
        async with turns:
            written = await reply_to(request, replier)
        done += 1
        progress(done, total)
        return (written.content or written.reasoning).strip()

    while True:
        parts = await _grouped(texts, part_tokens, count)
        total += len(parts)
        progress(done, total)
        notes = await together(map(note, parts))
        joined = "\n\n".join(notes)
        # A server may ignore the limit on a note's length, and the notes would then never shrink.
        if count(joined) <= room or len(joined) >= sum(map(len, texts)) or len(notes) == 1:
            return count.cut(joined, room)
        texts = notes


async def _grouped(texts: Sequence[str], limit: int, count: Counter) -> list[str]:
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
