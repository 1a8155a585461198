"""Parses the words of a question into every tree that the grammar allows for all of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from tabthink.check.notation.spelling import LETTER, RELATION, skeleton
from tabthink.check.question.grammar import RULES
from tabthink.check.verdict import Unclear

_MAX_WORDS = 80
_MAX_TREES = 300
CARDINALS = re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
_ORDINALS = re.findall(r"\w+", "zeroth first second third fourth fifth sixth seventh eighth ninth tenth")
_CHINESE_ORDINALS = list("零一二三四")


@dataclass(frozen=True, slots=True)
class Phrase:
    """A rule's label and its parts. A formula has the label "text", and no parts."""

    label: str
    parts: tuple["Phrase", ...] = ()
    text: str = ""
    #: The words as they were typed, with None in the place of each part that is present.
    words: tuple[str | None, ...] = field(default=(), compare=False)

    @property
    def formulas(self) -> str:
        """The text of all its formulas."""
        return " ".join(it.text for it in self.walk() if it.text)

    def has(self, *labels: str) -> bool:
        return any(it.label in labels for it in self.walk())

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


#: How far a rule has matched: its parts and words so far, and the position after them.
_State = tuple[tuple[Phrase, ...], tuple[str | None, ...], int]


def _stem(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


def _run(alternative: str) -> tuple[str, ...]:
    """Each Chinese character counts as a word."""
    return tuple(map(_stem, re.findall(r"[\u4e00-\u9fff]|[^_\u4e00-\u9fff]+", alternative)))


@cache
def _rules(category: str) -> list[tuple[str, list[_Item]]]:
    rules = []
    for line in RULES[category]:
        label, _, pattern = line.rpartition(":")
        items = []
        for item in pattern.split():
            name = item.removesuffix("?")
            runs = () if name[0] == "<" else tuple(map(_run, name.split("|")))
            items.append(_Item("" if runs else name[1:-1], runs, name != item))
        rules.append((label.strip(), items))
    return rules


def parse_question(text: str) -> tuple[Phrase, ...]:
    """The trees of the normalised `text`; none unless every word of it has a place."""
    text = re.sub(r"(?<=\w)-(?=digit|number)|(?<=non)-", " ", text)
    text = re.sub(r"\((inclusive|exclusive)\)", r" \1 ", text)
    text = re.sub(r"([0-9]+) ?(?:st|nd|rd|th|\^\{ ?(?:st|nd|rd|th) ?\})(?![a-z])", r"\1 th ", text)
    text = re.sub(r"(?<=integer )([a-z]) ?, (?=[^,]*[<≤])", r"\1 with ", text)
    words, formulas = skeleton(text)
    words = re.sub(r"\b(?:the|this|these|following|below(?= *[:.]))\b|[.,:;?]", " ", words.lower())
    parser = _Parser(re.sub("[\u4e00-\u9fff]", r" \g<0> ", words).split(), formulas)
    if len(parser.words) > _MAX_WORDS:
        return ()
    return tuple(tree for tree, end in parser.parse("question", 0) if end == len(parser.words))


class _Parser:
    """Top-down, remembering what each category made of each position. No rule may be left-recursive."""

    def __init__(self, words: list[str], formulas: dict[str, str]) -> None:
        self.words = words
        self._formulas = formulas
        # These words look like formulas.
        spelled = {slot: it.lower() for slot, it in formulas.items() if it in ("a", "A", "log", "lim")}
        self._typed = tuple(spelled.get(word, word) for word in words)
        self._stems = tuple(map(_stem, self._typed))
        self._found: dict[tuple[str, int], list[tuple[Phrase, int]]] = {}

    def parse(self, category: str, start: int) -> list[tuple[Phrase, int]]:
        """Each tree of `category` that begins at `start`, with its end."""
        if start >= len(self.words):
            return []
        if category not in RULES:
            return self._formula(category, start)
        if (category, start) not in self._found:
            found = [
                (Phrase(label, parts, words=words) if label else parts[0], end)
                for label, items in _rules(category)
                for parts, words, end in self._match(items, start)
            ]
            self._found[category, start] = list(dict.fromkeys(found))
        return self._found[category, start]

    def _match(self, items: list[_Item], start: int) -> list[_State]:
        states: list[_State] = [((), (), start)]
        for item in items:
            following: list[_State] = []
            for parts, words, at in states:
                if item.optional:
                    # A part that is left out keeps its place, as a phrase with no label.
                    following.append(((*parts, Phrase("")) if item.category else parts, words, at))
                if item.category:
                    found = self.parse(item.category, at)
                    following += [((*parts, tree), (*words, None), end) for tree, end in found]
                for run in item.runs:
                    typed = self._typed[at : at + len(run)]
                    if run == self._stems[at : at + len(run)] or run == ("".join(typed) + "!",):
                        following.append((parts, words + typed, at + len(run)))
            if len(following) > _MAX_TREES:
                raise Unclear("The question can be read in too many ways.", "ambiguous")
            if not (states := following):
                break
        return states

    def _formula(self, category: str, at: int) -> list[tuple[Phrase, int]]:
        word, end = self.words[at], at + 1
        text = str(CARDINALS.index(word)) if word in CARDINALS else self._formulas.get(word, "")
        relation = bool(re.search(f"{RELATION}|[≡∈]", text))
        if category == "ordinal":
            for names in (_ORDINALS, _CHINESE_ORDINALS):
                if word in names:
                    return [(Phrase("text", text=str(names.index(word))), end)]
            fits, end = text.isdigit() and self.words[end : end + 1] == ["th"], end + 1
        elif category == "letters":
            fits = bool(re.fullmatch(f"{LETTER}(?:, ?{LETTER})*", text))
        else:
            fits = bool(text) and relation == (category == "relation")
        return [(Phrase("text", text=text), end)] if fits else []
