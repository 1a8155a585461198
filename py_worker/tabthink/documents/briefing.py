"""What the model is given of a conversation's documents, for its next reply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tabthink.documents.budget import MOST_CHARACTERS_PER_TOKEN, PASSAGE_TOKENS, Counter, context_of, within
from tabthink.documents.index import Index
from tabthink.documents.passages import passages_of
from tabthink.documents.summary import asks_for_summary, notes_on
from tabthink.documents.whole import profiles_of, whole_text
from tabthink.protocol.documents import Document, ReplySources
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Message
from tabthink.text.prompt import reply_room

_PASSAGES = "Passages from the attached files:"
_NOTES = "Notes on each part of {}, in order:"
#: Tokens for those headings, and for the blank lines between files.
_HEADINGS = 16


@dataclass(slots=True)
class Attached:
    document: Document
    #: The place, among the messages, of the one that it came with.
    turn: int


@dataclass(slots=True)
class Briefing:
    """Fills in `sources` as it goes, and calls `on_change` when a summary has come further."""

    replier: Replier
    index: Index
    sources: ReplySources
    control: Control
    on_change: Callable[[], None] = lambda: None
    #: The reply may run Python, whose calls and results will join the prompt.
    calls: bool = False
    #: The text of a reply that is being continued, which will too.
    begun: str = ""
    _whole_ids: set[str] = field(default_factory=set, init=False)

    async def messages(self, messages: Sequence[Message], attached: Sequence[Attached]) -> list[Message]:
        """`messages` with each document whole if it fits, and else with passages, or notes for a summary."""
        count, context = Counter(self.replier), context_of(self.replier)
        *earlier, question = [message.content for message in messages if message.role == "user"]
        system = "".join(message.content for message in messages if message.role == "system")
        room = context - reply_room(context) - count.frame - count(system + question) - _HEADINGS
        room -= context // 8 * self.calls
        given = self._fitting(attached, room, count)
        room -= sum(count(text) for _, text in given)
        long = [each.document for each in attached if each.document.id not in self._whole_ids]
        prose = [document for document in long if not profiles_of(document)]
        if prose and asks_for_summary(question):
            found = await self._notes(prose, question, room)
        elif long:
            found = await self._passages(
                long, question, "".join(earlier[-1:]), min(room, PASSAGE_TOKENS - _HEADINGS), count
            )
        else:
            found = ""
        # In its own turn, a file is read once and then cached. But it must not be dropped with that turn.
        last = max(at for at, message in enumerate(messages) if message.role == "user")
        briefed = _placed(messages, [*given, (last, found)])
        usage = self.replier.measure(briefed)
        tight = usage.prompt_tokens + count(self.begun) + reply_room(context) > context
        if usage.dropped_messages or tight or self.calls:
            briefed = _placed(messages, [(last, text) for _, text in [*given, (last, found)]])
        return briefed

    def _fitting(self, attached: Sequence[Attached], room: int, count: Counter) -> list[tuple[int, str]]:
        """The whole documents, and the profiles of the other tables, each with its turn."""
        wholes = _shortest([each.document for each in attached], room, count)
        if len(wholes) < len(attached):
            room -= min(PASSAGE_TOKENS, room // 2)
        texts: dict[int, str] = {}
        tables = {at: text for at, each in enumerate(attached) if (text := profiles_of(each.document))}
        for at, profiles in tables.items():
            texts[at] = count.cut(profiles, room // (len(tables) - len(texts)))
            room -= count(texts[at])
        for at, (text, size) in wholes.items():
            if (more := size - (count(texts[at]) if at in texts else 0)) <= room:
                texts[at], room = text, room - more
                self._whole_ids.add(attached[at].document.id)
        for at in sorted(texts):
            if (document := attached[at].document).id in self._whole_ids:
                self.sources.whole.append(document.name)
            elif texts[at]:
                self.sources.profiled.append(document.name)
        return [(attached[at].turn, texts[at]) for at in sorted(texts)]

    async def _passages(
        self, documents: list[Document], question: str, earlier: str, room: int, count: Counter
    ) -> str:
        for document in documents:
            await self.index.add(document)
        passages = within(self.index.search(documents, question, earlier), room, count)
        self.sources.passages = [passage.citation for passage in passages]
        return "\n\n".join([_PASSAGES, *(passage.text for passage in passages)]) if passages else ""

    async def _notes(self, documents: list[Document], question: str, room: int) -> str:
        """Notes that `sources` has already, from a reply that is being continued, are used again."""
        sources = self.sources
        sources.summarised = [document.name for document in documents]
        heading = _NOTES.format(", ".join(sources.summarised)[:200])

        def progress(done: int, total: int) -> None:
            sources.parts_read, sources.parts = done, total
            self.on_change()

        if sources.notes is None:
            texts = [passage.text for document in documents for passage in passages_of(document)]
            room -= Counter(self.replier)(heading)
            notes = await notes_on(texts, question, room, self.replier, self.control, progress)
            sources.notes = None if self.control.stop else notes
        return f"{heading}\n\n{sources.notes or ''}"


def _shortest(documents: list[Document], room: int, count: Counter) -> dict[int, tuple[str, int]]:
    """The whole text and the tokens of those that fit in `room` together, by place. The rest are not counted."""
    lengths = [sum(len(section.text) for section in document.sections) for document in documents]
    wholes = {}
    for at in sorted(range(len(documents)), key=lengths.__getitem__):
        if lengths[at] > MOST_CHARACTERS_PER_TOKEN * room:
            break
        text = whole_text(documents[at])
        if (room := room - (size := count(text))) < 0:
            break
        wholes[at] = text, size
    return wholes


def _placed(messages: Sequence[Message], texts: list[tuple[int, str]]) -> list[Message]:
    """Each text goes before what was written in its turn."""
    placed = list(messages)
    for turn in {turn for turn, text in texts if text}:
        parts = [*(text for at, text in texts if at == turn), messages[turn].content]
        placed[turn] = Message(messages[turn].role, "\n\n".join(filter(None, parts)))
    return placed
