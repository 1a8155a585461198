"""What the model is given of a conversation's documents for its next reply: first the scope, then the way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from tabthink.documents.budget import Counter, context_of, passage_tokens, within
from tabthink.documents.fitting import fitted
from tabthink.documents.passages import Passage, passages_in
from tabthink.documents.scope import Scope, scope_of, ticked
from tabthink.documents.search import Search
from tabthink.documents.summary import notes_on
from tabthink.documents.tasks import take_turns
from tabthink.documents.topics import topics_of
from tabthink.documents.ways import asks_for_changes, fields_of, way_of
from tabthink.documents.whole import profiles_of
from tabthink.errors import TabthinkError
from tabthink.protocol.documents import (
    Difference,
    Document,
    Excerpt,
    ReadingChoice,
    ReplySources,
    SourceFile,
    Way,
)
from tabthink.reply.replier import Replier
from tabthink.reply.request import Message
from tabthink.text.prompt import reply_room

_PASSAGES = "Passages from the attached files:"
_NOTES = "Notes on each part of {}, in order:"
_NO_MATCH = "A search of the attached files found nothing for this message. Do not guess what they say."
_NO_PAGE = "The attached files have no text on the pages that this message names."
_CHANGES = "An exact comparison of {} (old) with {} (new) found {} changes. All other text is the same."
#: Tokens for those headings, and for the blank lines between files.
_HEADINGS = 24
#: Two files with less in common than this are no versions of one another, unless the user says so.
_LEAST_LIKENESS = 0.5
#: The most changes that a reply keeps.
CHANGE_LIMIT = 500
#: Up to so many files that a question names each get their best passage.
_FEW = 8


@dataclass(slots=True)
class Attached:
    document: Document
    #: The place, among the messages, of the one that it came with.
    turn: int


async def plan_for(
    question: str,
    documents: Sequence[Document],
    choice: ReadingChoice,
    fresh: set[str],
    before: ReplySources | None,
) -> tuple[Scope, Way]:
    """`fresh` are the ids of the files that came with the question, and `before` is what the last reply read."""
    named = {each.document for each in before.scope or []} if before and before.named else set()
    scope = await scope_of(question, documents, choice, fresh=fresh, before=named)
    if choice.way == "compare" and len(scope.documents) != 2:
        raise TabthinkError("bad_comparison", "A comparison needs two files.", "Attach or tick two.")
    return scope, choice.way or way_of(question, scope.documents)


@dataclass(slots=True)
class Briefing:
    """Fills in `sources` as it goes, and calls `on_change` when it has come further. To stop it, cancel it."""

    replier: Replier
    search: Search
    sources: ReplySources
    on_change: Callable[[], None] = lambda: None
    choice: ReadingChoice = field(default_factory=ReadingChoice)
    #: What the reply before this one read.
    before: ReplySources | None = None
    #: The reply may run Python, whose calls and results will join the prompt.
    calls: bool = False
    #: The text of a reply that is being continued, which will too.
    begun: str = ""

    async def messages(
        self, messages: Sequence[Message], attached: Sequence[Attached]
    ) -> list[Message] | None:
        """`messages` with what the model is to read. None if each file was asked: the table is then the reply."""
        count, context = Counter(self.replier), context_of(self.replier)
        *earlier, question = [message.content for message in messages if message.role == "user"]
        last = max(at for at, message in enumerate(messages) if message.role == "user")
        documents, turns = [it.document for it in attached], {it.document.id: it.turn for it in attached}
        fresh = {key for key, turn in turns.items() if turn == last}
        scope, way = await plan_for(question, documents, self.choice, fresh, self.before)
        self.sources.files = len(documents)
        self._show(scope, way)
        if not scope.documents:
            return list(messages)
        if way == "each" or self.sources.table:
            await self._ask_each(question, scope, documents)
            return None

        system = "".join(message.content for message in messages if message.role == "system")
        room = context - reply_room(context) - count.frame - count(system + question) - _HEADINGS
        room -= context // 8 * self.calls
        given: dict[str, str] = {}
        if way != "compare" or (found := await self._changes(scope, room, count)) is None:
            if way == "compare":
                way = "all" if asks_for_changes(scope.rest) else "search"
            given, found = await self._read(scope, way, question, "".join(earlier[-1:]), room, count)
            if self.sources.unmatched and not self.sources.passages and scope.inherited:
                scope = Scope(ticked(documents, self.choice), scope.rest, pages=scope.pages)
                given, found = await self._read(scope, way, question, "", room, count)

        # In its own turn, a file is read once and then cached. But it must not be dropped with that turn.
        texts = [*((turns[it.id], given[it.id]) for it in documents if it.id in given), (last, found)]
        briefed = _placed(messages, texts)
        usage = self.replier.measure(briefed)
        tight = usage.prompt_tokens + count(self.begun) + reply_room(context) > context
        if usage.dropped_messages or tight or self.calls or scope.named:
            briefed = _placed(messages, [(last, text) for _, text in texts])
        return briefed

    def _show(self, scope: Scope, way: Way) -> None:
        sources = self.sources
        sources.way, sources.scope = way, [SourceFile(each.id, each.name) for each in scope.documents]
        sources.named, sources.pages = scope.named or None, scope.pages or None
        self.on_change()

    def _progress(self, done: int, total: int) -> None:
        self.sources.parts_read, self.sources.parts = done, total
        self.on_change()

    async def _read(
        self, scope: Scope, way: Way, question: str, earlier: str, room: int, count: Counter
    ) -> tuple[dict[str, str], str]:
        """The text of each file that goes whole or as a profile, and what is given of the others."""
        sources, budget = self.sources, passage_tokens(self.replier)
        sources.unmatched = None
        self._show(scope, way)
        searches = self.choice.way == "search"
        if scope.pages:
            passages = await passages_in(scope.documents, scope.pages)
            if not passages:
                sources.unmatched = True
                return {}, _NO_PAGE
            if not searches and len(within(passages, room, count)) == len(passages):
                sources.way = "all"
                return {}, self._cite(passages)
            given, long = {}, scope.documents
        else:
            fit = await fitted(scope.documents, room, budget, count, wholes=not searches)
            given, room = fit.texts, room - fit.tokens
            long = [each for each in scope.documents if each.id not in fit.whole]
            sources.whole = [each.name for each in scope.documents if each.id in fit.whole]
            sources.profiled = [each.name for each in long if each.id in given]
        if not long:
            sources.way = "all"
            return given, ""
        # "What does Maple say?" has nothing to search for. After another question, "And Maple?" has.
        aimless = not topics_of(scope.rest) and not earlier
        prose = [each for each in long if not profiles_of(each)]
        if prose and (way == "all" or (aimless and not searches and (scope.pages or scope.named))):
            sources.way = "all"
            return given, await self._notes(prose, scope.pages, question, room)
        sources.way = "search"
        ranked = (
            []
            if scope.absent
            else await self._search(long, scope, question if aimless else scope.rest, earlier)
        )
        if passages := within(ranked, min(room, budget - count(_PASSAGES + "\n\n") - 2), count):
            return given, self._cite(passages)
        # A table's profile, or a short file, may hold the answer.
        sources.unmatched = bool(prose) or None
        return given, "" if given else _NO_MATCH

    async def _search(
        self, documents: list[Document], scope: Scope, question: str, earlier: str
    ) -> list[Passage]:
        def progress(done: int, total: int) -> None:
            self.sources.preparing = True
            self._progress(done, total)

        apart = scope.named and len(documents) <= _FEW
        results = []
        try:
            for group in [[each] for each in documents] if apart else [documents]:
                results.append(await self.search.find(group, question, earlier, scope.pages, progress))
        finally:
            self.sources.preparing = None
        self.sources.by_meaning = results[-1].by_meaning
        self.sources.unmatched = all(each.loose for each in results) or None
        return [passage for passage in chain(*zip_longest(*(each.passages for each in results))) if passage]

    def _cite(self, passages: list[Passage]) -> str:
        self.sources.passages = [passage.citation for passage in passages]
        return "\n\n".join([_PASSAGES, *(passage.text for passage in passages)])

    async def _notes(self, documents: list[Document], pages: list[int], question: str, room: int) -> str:
        """Notes that `sources` has already, from a reply that is being continued, are used again."""
        sources = self.sources
        sources.summarised = [document.name for document in documents]
        heading = _NOTES.format(", ".join(sources.summarised)[:200])
        if sources.notes is None:
            texts = (passage.text for passage in await passages_in(documents, pages))
            room -= Counter(self.replier)(heading)
            sources.notes = await notes_on(texts, question, room, self.replier, self._progress)
        return f"{heading}\n\n{sources.notes}"

    async def _ask_each(self, question: str, scope: Scope, documents: list[Document]) -> None:
        """A table that `sources` has already, from a reply that is being continued, is filled further."""
        from tabthink.documents.extraction import Extraction, table_for

        sources = self.sources
        sources.table = sources.table or table_for(fields_of(question, scope.documents), scope.documents)
        self.on_change()
        await Extraction(self.replier, self.search, scope.pages).fill(
            sources.table, documents, self.on_change
        )

    async def _changes(self, scope: Scope, room: int, count: Counter) -> str | None:
        """None if a comparison was only a guess, and its result would not answer the question."""
        from tabthink.documents.difference import compare, place_of_excerpt

        def side(label: str, excerpt: Excerpt) -> str:
            return f"{label} [{place_of_excerpt(excerpt)}]: {count.cut(''.join(excerpt.parts)[:4000], room // 4)}"

        old, new = scope.documents
        comparison = await compare(old, new)
        changes = comparison.changes
        if scope.pages:
            changes = [it for it in changes if {it.old.citation.page, it.new.citation.page} & {*scope.pages}]
        texts = [_CHANGES.format(old.name, new.name, len(changes))]
        room -= count(texts[0]) + _HEADINGS
        for number, change in enumerate(changes[:CHANGE_LIMIT], 1):
            removes, adds = (any(each.parts[1::2]) for each in (change.old, change.new))
            sides = [side("Old", change.old), side("New", change.new)]
            if removes != adds and len((change.old if removes else change.new).parts[0]) == 0:
                sides = [side("Removed", change.old) if removes else side("Added", change.new)]
            text = "\n".join([f"Change {number}:", *sides])
            if (room := room - count(text) - 2) < 0:
                break
            texts.append(text)
            await take_turns()
        given = len(texts) - 1
        misses_topic = given < len(changes) and not asks_for_changes(scope.rest)
        if not self.choice.way and (comparison.likeness < _LEAST_LIKENESS or misses_topic):
            return None
        self.sources.difference = Difference(changes[:CHANGE_LIMIT], len(changes), given)
        return "\n\n".join(
            [*texts, *[f"Only the first {given} changes are shown here."] * (given < len(changes))]
        )


def _placed(messages: Sequence[Message], texts: list[tuple[int, str]]) -> list[Message]:
    """Each text goes before what was written in its turn."""
    placed = list(messages)
    for turn in {turn for turn, text in texts if text}:
        parts = [*(text for at, text in texts if at == turn), messages[turn].content]
        placed[turn] = Message(messages[turn].role, "\n\n".join(filter(None, parts)))
    return placed
