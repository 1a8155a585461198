"""Ask each file: a table with a row for each file, in which Python checks every cell's quotation.

A file is first given as the passages that a search finds for the fields. A field that those do not settle is asked
again with much more of the file: all of it, unless it is long.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from tabthink.documents.budget import Counter, context_of, passage_tokens, within
from tabthink.documents.index import Index
from tabthink.documents.passages import Passage, passages_in
from tabthink.documents.quotations import find_quotation, supports
from tabthink.documents.search import Search
from tabthink.documents.tasks import reply_to, take_turns, together
from tabthink.errors import TabthinkError
from tabthink.protocol.documents import Document, FileTable, TableCell, TableRow
from tabthink.protocol.generation import Options
from tabthink.reply.constraint import Constraint
from tabthink.reply.replier import Replier
from tabthink.reply.request import Message, Request

#: Files that are asked together. A browser keeps only six connections open to a server.
AT_ONCE, AT_ONCE_ON_A_SERVER = 8, 4
FIELD_LIMIT, FIELD_LENGTH = 30, 300
#: Fields in one request, and the tokens that the answer to each may take.
_FIELDS_TOGETHER, _CELL_TOKENS = 6, 160
_PASSAGES_FOR_A_FIELD = 3
#: The second reading has so many times the budget of the first.
_SECOND_READING = 6
_NOTHING = re.compile(
    r"\W*(?:|n/?a|null|unknown|not (?:found|specified|stated|mentioned|provided|given|available)\b.*|未找到|未提及)\W*",
    re.IGNORECASE,
)
_TASK = """\
From the document above, find each of these:
{fields}

Answer in JSON. For each, give "quote", the one sentence of the document that states it, copied exactly; and then \
"value", the answer alone, as short as possible, in the document's own words. If the document does not state it, \
give "" as the quote and "not found" as the value. The form is:
{form}"""
#: A cell is replaced by one from the second reading only if that stands earlier here.
_BEST_FIRST = ("found", "unsupported", "absent", "unquoted", "unseen", "failed")


def table_for(fields: Sequence[str], documents: Sequence[Document]) -> FileTable:
    if len(fields) > FIELD_LIMIT or any(len(field) > FIELD_LENGTH for field in fields):
        message = f"A table takes at most {FIELD_LIMIT} fields, of {FIELD_LENGTH} characters each."
        params: dict[str, str | float] = {"reason": "table", "limit": FIELD_LIMIT, "length": FIELD_LENGTH}
        raise TabthinkError("bad_fields", message, "Ask for fewer, or shorten them.", params=params)
    return FileTable(list(fields), [TableRow(each.id, each.name) for each in documents])


@dataclass(slots=True)
class Extraction:
    replier: Replier
    search: Search
    #: If there are any, only these pages are read.
    pages: Sequence[int] = ()

    async def fill(self, table: FileTable, documents: Sequence[Document], on_row: Callable[[], None]) -> None:
        """Asks the files whose rows are empty. If this is cancelled, the rows that were finished stay."""
        by_id = {document.id: document for document in documents}
        waiting = iter([row for row in table.rows if row.cells is None and row.document in by_id])

        async def work() -> None:
            for row in waiting:
                row.cells = await self._cells(by_id[row.document], table.fields)
                on_row()

        count = AT_ONCE if self.replier.measure([]).context else AT_ONCE_ON_A_SERVER
        await together(work() for _ in range(count))

    async def _cells(self, document: Document, fields: list[str]) -> list[TableCell]:
        # An index of its own keeps the cost of a file the same, however many others there are.
        search = replace(self.search, keywords=Index(), patience=None)
        everything = await passages_in([document], self.pages)
        if not everything:
            return [TableCell("absent") for _ in fields]
        context, count = context_of(self.replier), Counter(self.replier)
        size = max(1, min(_FIELDS_TOGETHER, context // 3 // _CELL_TOKENS))
        cells: dict[str, TableCell] = {}
        for at in range(0, len(fields), size):
            group = fields[at : at + size]
            found = {each: (await search.find([document], each, pages=self.pages)).passages for each in group}
            room = context - count.frame - count(_task(group)) - self._answer_tokens(group) - 16
            # The opening says whose document it is, and of when.
            ranked = _in_turn([everything[:1], *(each[:_PASSAGES_FOR_A_FIELD] for each in found.values())])
            # A short file costs little more to read whole.
            if sum(each.end - each.start for each in everything) < 2 * passage_tokens(self.replier):
                ranked = _in_turn([ranked + everything])
            given = within(ranked, min(room, passage_tokens(self.replier)), count)
            cells |= await self._ask(group, given, whole=len(given) == len(everything))
            if (open_ := [each for each in group if cells[each].state != "found"]) and (
                len(given) < len(everything) or len(open_) < len(group)
            ):
                await take_turns()
                best = _in_turn([everything[:1], *(found[each] for each in open_)])
                ranked = _in_turn([best + everything])
                given = within(ranked, min(room, _SECOND_READING * passage_tokens(self.replier)), count)
                for field, cell in (
                    await self._ask(open_, given, whole=len(given) == len(everything))
                ).items():
                    cells[field] = min(cells[field], cell, key=lambda each: _BEST_FIRST.index(each.state))
        return [cells[field] for field in fields]

    def _answer_tokens(self, fields: list[str]) -> int:
        return min(
            _CELL_TOKENS * len(fields) + Counter(self.replier)("".join(fields)), context_of(self.replier) // 3
        )

    async def _ask(self, fields: list[str], given: list[Passage], *, whole: bool) -> dict[str, TableCell]:
        if not given:
            message, advice = (
                "The context has no room for a passage.",
                "Load the model with a larger context.",
            )
            raise TabthinkError("prompt_too_long", message, advice)
        given = sorted(given, key=lambda passage: passage.place)
        options = Options(temperature=0, thinking_budget=0, max_new_tokens=self._answer_tokens(fields))
        request = Request([Message("user", f"{_text_of(given)}\n\n{_task(fields)}")], options)
        # A server is not sent a schema. It is only asked for the form.
        if self.replier.measure([]).context:
            request.constraint = Constraint(_object(dict.fromkeys(fields, _CELL)))
        answer = (await reply_to(request, self.replier)).content
        return {field: _cell_of(field, answer, given, whole=whole) for field in fields}


def _object(properties: dict[str, object]) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


#: The quotation comes first, so that the model takes the value from it.
_CELL = _object({"quote": {"type": "string"}, "value": {"type": "string"}})


def _task(fields: list[str]) -> str:
    form = json.dumps({field: {"quote": "...", "value": "..."} for field in fields}, ensure_ascii=False)
    return _TASK.format(fields="\n".join(f"- {field}" for field in fields), form=form)


def _text_of(passages: list[Passage]) -> str:
    """Prose has no line breaks here: a JSON string cannot hold one, so a model would end its quotation there."""
    texts = [f"Document: {passages[0].document.name}"]
    for passage in passages:
        is_table = passage.document.sections[passage.section].profile or "\n|" in passage.body
        texts.append(passage.text.partition("\n")[2] if is_table else " ".join(passage.body.split()))
    return "\n\n".join(texts)


def _in_turn(rankings: Iterable[list[Passage]]) -> list[Passage]:
    """The best of each ranking, then the second best of each, and so on; each passage once."""
    return list({each.place: each for each in chain(*zip_longest(*rankings)) if each}.values())


def _cell_of(field: str, answer: str, given: list[Passage], *, whole: bool) -> TableCell:
    if (said := _said(field, answer)) is None:
        return TableCell("failed")
    quotation, value = (" ".join(each.split()) for each in said)
    if _NOTHING.fullmatch(value):
        return TableCell("absent" if whole else "unseen")
    if (place := find_quotation(quotation, given[0].document, given)) is None:
        return TableCell("unquoted", value, quotation)
    holds = supports(quotation, value, free=field.endswith(("?", "？")))
    return TableCell("found" if holds else "unsupported", value, quotation, place.citation)


def _said(field: str, answer: str) -> tuple[str, str] | None:
    """A field's quotation and value. Each is read by itself, so that an answer which was cut short loses only its end."""
    for name in {json.dumps(field, ensure_ascii=False), json.dumps(field)}:
        for key in re.finditer(rf"{re.escape(name)}\s*:\s*", answer, re.IGNORECASE):
            with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
                cell = json.JSONDecoder(strict=False).raw_decode(answer, key.end())[0]
                return str(cell.get("quote") or ""), "" if cell["value"] is None else str(cell["value"])
    return None
