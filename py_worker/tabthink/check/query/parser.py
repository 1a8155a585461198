"""The words of a question -> every tree that the grammar allows for all of them. No SymPy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from tabthink.check.notation import LETTER, RELATION, skeleton
from tabthink.check.query.grammar import RULES
from tabthink.check.verdict import Unclear

_MAX_WORDS = 80
_MAX_TREES = 300
_CARDINALS = re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
_ORDINALS = re.findall(r"\w+", "zeroth first second third fourth fifth sixth seventh eighth ninth tenth")


@dataclass(frozen=True, slots=True)
class Phrase:
    """A rule's label and its parts. A formula has the label "text", and no parts."""

    label: str
    parts: tuple["Phrase", ...] = ()
    text: str = ""

    def walk(self) -> Iterator["Phrase"]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(frozen=True, slots=True)
class _Item:
    """One place in a pattern: a category of the grammar, or some runs of words."""

    category: str
    runs: tuple[tuple[str, ...], ...]
    optional: bool


def _stem(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


@cache
def _rules(category: str) -> list[tuple[str, list[_Item]]]:
    rules = []
    for line in RULES[category].strip().splitlines():
        label, _, pattern = line.rpartition(":")
        items = []
        for item in pattern.split():
            name = item.removesuffix("?")
            runs = () if name[0] == "<" else tuple(tuple(map(_stem, it.split("_"))) for it in name.split("|"))
            items.append(_Item("" if runs else name[1:-1], runs, name != item))
        rules.append((label.strip(), items))
    return rules


def parse_query(text: str) -> tuple[Phrase, ...]:
    """The trees of the normalised `text`; none unless every word of it has a place."""
    text = re.sub(r"(?<=[a-z]{2}[a-z0-9]|.[ (][0-9])-(?=[a-z]{3})", " ", text)
    text = re.sub(r"\((inclusive|exclusive)\)", r" \1 ", text)
    text = re.sub(r"([0-9]+) ?(?:st|nd|rd|th|\^\{ ?(?:st|nd|rd|th) ?\})(?![a-z])", r"\1 th ", text)
    text = re.sub(r"(?<=integer )([a-z]) ?, (?=[^,]*[<≤])", r"\1 with ", text)
    words, formulas = skeleton(text)
    words = re.sub(r"\b(?:the|this|these|following)\b|[.,:;?]", " ", words.lower())
    parser = _Parser([_stem(word) for word in words.split()], formulas)
    if len(parser.words) > _MAX_WORDS:
        return ()
    return tuple(tree for tree, end in parser.parse("question", 0) if end == len(parser.words))


class _Parser:
    """Top-down, remembering what each category made of each position. No rule may be left-recursive."""

    def __init__(self, words: list[str], formulas: dict[str, str]) -> None:
        self.words = words
        self._formulas = formulas
        # The article "a" looks like a formula.
        self._plain = tuple("a" if formulas.get(word) in ("a", "A") else word for word in words)
        self._found: dict[tuple[str, int], list[tuple[Phrase, int]]] = {}

    def parse(self, category: str, start: int) -> list[tuple[Phrase, int]]:
        """Each tree of `category` that begins at `start`, with its end."""
        if start >= len(self.words):
            return []
        if category not in RULES:
            return self._formula(category, start)
        if (category, start) not in self._found:
            found = [
                (Phrase(label, parts) if label else parts[0], end)
                for label, items in _rules(category)
                for parts, end in self._match(items, start)
            ]
            self._found[category, start] = list(dict.fromkeys(found))
        return self._found[category, start]

    def _match(self, items: list[_Item], start: int) -> list[tuple[tuple[Phrase, ...], int]]:
        states: list[tuple[tuple[Phrase, ...], int]] = [((), start)]
        for item in items:
            # A part that is left out keeps its place, as a phrase with no label.
            following = [
                ((*parts, Phrase("")) if item.category else parts, at)
                for parts, at in states
                if item.optional
            ]
            for parts, at in states:
                if item.category:
                    following += [((*parts, tree), end) for tree, end in self.parse(item.category, at)]
                following += [
                    (parts, at + len(run)) for run in item.runs if self._plain[at : at + len(run)] == run
                ]
            if len(following) > _MAX_TREES:
                raise Unclear("The question can be read in too many ways.", "ambiguous")
            if not (states := following):
                break
        return states

    def _formula(self, category: str, at: int) -> list[tuple[Phrase, int]]:
        word, end = self.words[at], at + 1
        text = str(_CARDINALS.index(word)) if word in _CARDINALS else self._formulas.get(word, "")
        relation = bool(re.search(f"{RELATION}|≡", re.sub(r"[ΣΠ] ?_ ?\{[a-z] ?=", "", text)))
        if category == "ordinal":
            if word in _ORDINALS:
                return [(Phrase("text", text=str(_ORDINALS.index(word))), end)]
            fits, end = text.isdigit() and self.words[end : end + 1] == ["th"], end + 1
        elif category == "letters":
            fits = bool(re.fullmatch(f"{LETTER}(?:, ?{LETTER})*", text))
        else:
            fits = bool(text) and relation == (category == "relation")
        return [(Phrase("text", text=text), end)] if fits else []
