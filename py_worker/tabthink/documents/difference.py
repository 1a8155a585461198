"""The exact difference between two documents, word by word, with diff-match-patch (Myers's algorithm).

That takes time in proportion to the length times the number of edits. So the texts are first cut at runs of words
that occur once in each, as in patience diff.
"""

import re
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from diff_match_patch import diff_match_patch

from tabthink.documents.flow import Flow, flows_of
from tabthink.documents.passages import Passage, place_of
from tabthink.documents.tasks import take_turns
from tabthink.protocol.documents import Document, Excerpt, TextChange

#: Tokens in a run at which the texts may be cut.
_ANCHOR = 12
#: Seconds for one stretch between cuts. One that takes longer has been rewritten, and is reported as replaced.
_DEADLINE = 0.4
#: Edits with no more tokens between them are one change, as are those of one sentence within `_CONTEXT`.
_NEAR = 3
#: The most tokens that are shown on each side of a change.
_CONTEXT = 25
_SHORT_LINE = 30
_SENTENCE_ENDS = frozenset(".!?。！？")
_BULLET = re.compile(r"(?:^|\n)[ \t]*[-*] \Z")


class _Edit(NamedTuple):
    """The old tokens from `old` to `old_end` became the new ones from `new` to `new_end`."""

    old: int
    old_end: int
    new: int
    new_end: int


@dataclass(slots=True)
class Comparison:
    changes: list[TextChange]
    #: The share of the shorter document's tokens that lie outside the changes.
    likeness: float


async def compare(old: Document, new: Document) -> Comparison:
    one, other = await flows_of(old, new)
    edits: list[_Edit] = []
    for stretch in await _stretches(one.keys[: one.body], other.keys[: other.body]):
        edits += _edits_in(stretch, one.keys, other.keys)
        await take_turns()
    real = []
    for edit in _aligned(edits, one, other):
        if not _is_layout(edit, one, other):
            real.append(edit)
        await take_turns()
    groups = _grouped(real, one)
    margins = _Edit(one.body, len(one.keys), other.body, len(other.keys))
    groups += _grouped(list(_edits_in(margins, one.keys, other.keys)), one)
    changes = []
    for group in groups:
        sides = _excerpt(one, [it[:2] for it in group]), _excerpt(other, [it[2:] for it in group])
        changes.append(TextChange(*sides))
        await take_turns()
    kept = len(one.keys) - sum(group[-1].old_end - group[0].old for group in groups)
    return Comparison(changes, kept / max(1, min(len(one.keys), len(other.keys))))


def place_of_excerpt(excerpt: Excerpt) -> str:
    return place_of(excerpt.citation) + (f" to {excerpt.last_page}" if excerpt.last_page else "")


async def _stretches(old: list[str], new: list[str]) -> list[_Edit]:
    """What lies between the runs that occur once in each text, and in the same order."""
    before, after = await _unique_runs(old), await _unique_runs(new)
    # The longest sequence that rises in both, by patience sorting. Each link has the link before it.
    tails: list[int] = []
    links: list[tuple[int, int, int]] = []
    tail_links: list[int] = []
    for count, (run, at) in enumerate(before.items()):
        if at >= 0 and (there := after.get(run, -1)) >= 0:
            pile = bisect_left(tails, there)
            links.append((at, there, tail_links[pile - 1] if pile else -1))
            tails[pile : pile + 1], tail_links[pile : pile + 1] = [there], [len(links) - 1]
        if not count % 1000:
            await take_turns()
    stretches, old_end, new_end = [], len(old), len(new)
    link = tail_links[-1] if links else -1
    while link >= 0:
        at, there, link = links[link]
        # In text that repeats itself, a run can be unique by chance. One that goes on for as long again is not.
        if link >= 0 and links[link][0] - links[link][1] == at - there and old[at] == new[there]:
            if (at + 1, there + 1) != (old_end, new_end):
                stretches.append(_Edit(at + 1, old_end, there + 1, new_end))
            old_end, new_end = at, there
        if not link % 1000:
            await take_turns()
    return [_Edit(0, old_end, 0, new_end), *reversed(stretches)]


async def _unique_runs(keys: list[str]) -> dict[int, int]:
    """By the hash of each run, its middle; or -1 if it occurs again."""
    runs: dict[int, int] = {}
    for at in range(len(keys) - _ANCHOR + 1):
        run = hash(tuple(keys[at : at + _ANCHOR]))
        runs[run] = -1 if run in runs else at + _ANCHOR // 2
        if not at % 1000:
            await take_turns()
    return runs


def _edits_in(stretch: _Edit, old: list[str], new: list[str]) -> Iterator[_Edit]:
    sides = old[stretch.old : stretch.old_end], new[stretch.new : stretch.new_end]
    if sides[0] == sides[1]:
        return
    # The library compares characters, so each distinct token becomes one.
    letters: dict[str, str] = {}
    texts = [
        "".join([letters.setdefault(key, chr(len(letters) % 0x110000)) for key in side]) for side in sides
    ]
    differ = diff_match_patch()
    differ.Diff_Timeout = 0  # This turns off a shortcut that can give a longer difference.
    at, there = stretch.old, stretch.new
    start = at, there
    for kind, text in [*differ.diff_main(*texts, False, time.time() + _DEADLINE), (0, "")]:
        if not kind and start != (at, there):
            yield _Edit(start[0], at, start[1], there)
        at, there = at + len(text) * (kind <= 0), there + len(text) * (kind >= 0)
        if not kind:
            start = at, there


def _aligned(edits: list[_Edit], one: Flow, other: Flow) -> Iterator[_Edit]:
    """An insertion or a deletion can often be shifted. It is put where it is a whole sentence, if there is such a place."""
    floor = 0
    for count, edit in enumerate(edits):
        ceiling = edits[count + 1].old if count + 1 < len(edits) else one.body
        if edit.old == edit.old_end or edit.new == edit.new_end:
            keys, (start, end) = (other.keys, edit[2:]) if edit.old == edit.old_end else (one.keys, edit[:2])
            least = most = 0
            while edit.old + least > floor and keys[start + least - 1] == keys[end + least - 1]:
                least -= 1
            while edit.old_end + most < ceiling and keys[start + most] == keys[end + most]:
                most += 1
            ends = (by for by in range(most, least - 1, -1) if keys[end + by - 1] in _SENTENCE_ENDS)
            shift = next(ends, 0)
            edit = _Edit(*(each + shift for each in edit))
        floor = edit.old_end
        yield edit


def _is_layout(edit: _Edit, one: Flow, other: Flow) -> bool:
    """A word or a number that a line break has split, or a bullet that only one format spells out."""
    if edit.old_end - edit.old + edit.new_end - edit.new > _CONTEXT:
        return False
    sides = [(one, range(edit.old, edit.old_end)), (other, range(edit.new, edit.new_end))]
    old, new = ([it for it in tokens if not _is_bullet(flow, it)] for flow, tokens in sides)
    if "".join(one.keys[at] for at in old) != "".join(other.keys[at] for at in new):
        return False
    return all(
        "\n" in (gap := flow.text[flow.ends[at] : flow.starts[at + 1]]) or not gap
        for flow, tokens in ((one, old), (other, new))
        for at in tokens[:-1]
    )


def _is_bullet(flow: Flow, at: int) -> bool:
    return flow.keys[at] in "-*" and bool(
        _BULLET.search(flow.text[max(0, flow.starts[at] - 20) : flow.ends[at] + 1])
    )


def _grouped(edits: list[_Edit], old: Flow) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    for edit in edits:
        between = old.keys[groups[-1][-1].old_end : edit.old] if groups else []
        one_sentence = len(between) <= _CONTEXT and _SENTENCE_ENDS.isdisjoint(between)
        if groups and (len(between) <= _NEAR or one_sentence):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _excerpt(flow: Flow, spans: list[tuple[int, int]]) -> Excerpt:
    """The changed `spans` of tokens, within their sentences."""
    keys, (first, _), (_, last) = flow.keys, spans[0], spans[-1]
    if not keys:
        return Excerpt([""], Passage(flow.document, 0, 0, 0).citation)
    lowest, highest = (flow.body, len(keys)) if first >= flow.body < last else (0, flow.body or len(keys))
    # Where this side has nothing, the sentence before shows the place.
    start = end = min(first, highest)
    if first == last and start > lowest:
        start -= 1
    while start > max(lowest, first - _CONTEXT) and keys[start - 1] not in _SENTENCE_ENDS:
        start -= 1
    end = min(max(last, start + 1), highest)
    while end < min(highest, last + _CONTEXT) and keys[end - 1] not in _SENTENCE_ENDS:
        end += 1
    cuts = [start, *(min(at, end) for span in spans for at in span), end]
    parts = [
        "".join(_spelt(flow, at, start) for at in range(*cuts[it : it + 2])) for it in range(len(cuts) - 1)
    ]
    for at in range(1, len(parts), 2):
        if parts[at][:1].isspace():
            parts[at - 1], parts[at] = parts[at - 1] + parts[at][0], parts[at][1:]
    anchor = min(first, end - 1)
    section, last_section = (
        bisect_right(flow.offsets, flow.starts[at]) - 1 for at in (anchor, max(anchor, min(last, end) - 1))
    )
    offset, sections = flow.offsets[section], flow.document.sections
    bounds = (
        max(0, flow.starts[start] - offset),
        min(len(sections[section].text), flow.ends[end - 1] - offset),
    )
    last_page = sections[last_section].page if last_section > section else None
    return Excerpt(parts, Passage(flow.document, section, *bounds).citation, last_page)


def _spelt(flow: Flow, at: int, first: int) -> str:
    """A token as it is written, after the space before it. Only the break after a short line, such as a heading, stays."""
    start, end = flow.starts[at], flow.ends[at]
    word = flow.keys[at] if "\n" in flow.text[start:end] else flow.text[start:end]
    if at == first or start == (before := flow.ends[at - 1]):
        return word
    gap = flow.text[before:start]
    if "\n" in gap and (before < _SHORT_LINE or "\n" in flow.text[before - _SHORT_LINE : before]):
        return "\n" + word
    return (" | " if "|" in gap else " ") + word
