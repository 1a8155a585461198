"""Which documents go into the prompt whole, and which tables as their profiles."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tabthink.documents.budget import MOST_CHARACTERS_PER_TOKEN, Counter
from tabthink.documents.tasks import take_turns
from tabthink.documents.whole import profiles_of, whole_text
from tabthink.protocol.documents import Document


@dataclass(slots=True)
class Fitted:
    #: By each document's id: all of it, or its profiles.
    texts: dict[str, str] = field(default_factory=dict)
    whole: set[str] = field(default_factory=set)
    tokens: int = 0


async def fitted(
    documents: Sequence[Document], room: int, reserve: int, count: Counter, *, wholes: bool
) -> Fitted:
    """All the documents if they fit in `room`. If not, `reserve` tokens are left for passages or notes.

    Short files then still go whole beside long ones, but only if all the short ones fit. To give some of many files
    that read alike would have the model answer from the wrong one.
    """
    if wholes and (everything := await _whole(documents, room, count)):
        return everything
    room -= min(reserve, room // 2)
    short = [each for each in documents if wholes and _length(each) <= 2 * room]
    result = (await _whole(short, room, count) if len(short) < len(documents) else None) or Fitted()
    tables = {it.id: text for it in documents if it.id not in result.whole and (text := profiles_of(it))}
    for done, (key, profiles) in enumerate(tables.items()):
        if text := count.cut(profiles, (room - result.tokens) // (len(tables) - done)):
            result.texts[key] = text
            result.tokens += count(text)
        await take_turns()
    return result


async def _whole(documents: Sequence[Document], room: int, count: Counter) -> Fitted | None:
    if sum(map(_length, documents)) > MOST_CHARACTERS_PER_TOKEN * room:
        return None
    result = Fitted(whole={each.id for each in documents})
    for document in documents:
        text = result.texts[document.id] = whole_text(document)
        result.tokens += count(text) + 1
        if result.tokens > room:
            return None
        await take_turns()
    return result


def _length(document: Document) -> int:
    return sum(len(section.text) for section in document.sections)
