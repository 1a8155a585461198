"""Reading documents that are too long for the context: in parts, several at once, into notes."""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import aclosing

from tabthink.documents.budget import Counter, context_of
from tabthink.protocol.generation import Options
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Message, Request

AT_ONCE = 4
PART_TOKENS = 3000
NOTE_TOKENS = 300

_ASKS = re.compile(
    r"\bsummari[sz]e\b|\b(?:a|an|short|brief|quick|executive) (?:summary|overview)\b|^\W*summary\W*$"
    r"|\bsummary (?:of|please)\b|\btl;?dr\b|\bsum (?:it |this )?up\b|\b(?:main|key) (?:points|takeaways)\b"
    r"|zusammenfass|\bfasse?\b.{0,80}\bzusammen\b|\bresum(?:en|ir)\b|\brésume[rz]?\b|要約|요약"
    # In Chinese these are common verbs, so they count only as a request.
    r"|(?:^|[请請帮幫你，。]\S{0,6}?)(?:总结|總結|概括|概述)(?![了过])|(?:总结|總結|概括|概述|摘要)(?:一下|[吧。\s]*$)|[写寫给給成].{0,6}摘要",
    re.IGNORECASE,
)


def asks_for_summary(question: str) -> bool:
    """A file that is sent with no words asks for one too."""
    return not question.strip() or bool(_ASKS.search(question))


async def notes_on(
    texts: Sequence[str],
    question: str,
    room: int,
    replier: Replier,
    control: Control,
    progress: Callable[[int, int], None],
) -> str:
    """Notes on all `texts`, in at most `room` tokens: notes on notes, if need be. Stop leaves them unfinished."""
    count, part_tokens = Counter(replier), min(PART_TOKENS, context_of(replier) // 2)
    note_tokens = max(1, min(NOTE_TOKENS, part_tokens // 5, room // 2))
    wish = f" The reader asks: {question[:300]}" if question.strip() else ""
    turns, done, total = asyncio.Semaphore(AT_ONCE), 0, 0

    async def note(part: str) -> str:
        nonlocal done
        asked = f"{part}\n\nSummarise this part of a document in a few sentences, in its own language.{wish}"
        request = Request([Message("user", asked)], Options(max_new_tokens=note_tokens, thinking_budget=0))
        written, own = Accumulator(), Control()
        async with turns:
            if control.stop:
                return ""
            async with aclosing(replier.generate(request, own)) as pieces:
                async for piece in pieces:
                    written.add(piece)
                    own.stop = own.stop or control.stop
        done += 1
        progress(done, total)
        return (written.content or written.reasoning).strip()

    while True:
        parts = await _grouped(texts, part_tokens, count)
        total += len(parts)
        progress(done, total)
        tasks = [asyncio.ensure_future(note(part)) for part in parts]
        try:
            notes = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        joined = "\n\n".join(notes)
        # A server may ignore the limit on a note's length, and the notes would then never shrink.
        if control.stop or count(joined) <= room or len(joined) >= sum(map(len, texts)) or len(notes) == 1:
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
        await asyncio.sleep(0)
    return ["\n\n".join(part) for part in parts]
