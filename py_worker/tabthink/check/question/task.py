"""What a question asks, and how it wants the answer written."""

from dataclasses import dataclass

from tabthink.check.question.parser import Phrase

#: The labels of the grammar that say what is asked. Every tree has exactly one.
ASKS = [
    "ask",
    "ask_all",
    "rounded",
    "solve",
    "domain_of",
    "derivative",
    "integral",
    "antiderivative",
    "limit",
]
ASKS += ["simplify", "single_fraction", "expand", "factor", "prime_factorisation"]


@dataclass(frozen=True, slots=True)
class Form:
    """How the answer is to be written. An empty field was not stated."""

    #: decimal, percent, fraction, improper, mixed, radians or interval.
    name: str = ""
    places: int | None = None
    figures: int | None = None
    #: In lowest terms, or simplest radical form.
    simplest: bool = False
    #: Not rounded.
    exact: bool = False
    base: int | None = None

    @property
    def rounded(self) -> bool:
        return self.places is not None or self.figures is not None


@dataclass(frozen=True, slots=True)
class Task:
    #: The question in normalised notation, without its courtesies and the words that gave `form`.
    text: str
    #: Each way in which the grammar fits all of its words.
    trees: tuple[Phrase, ...]
    form: Form
    #: Its formulas are between LaTeX's delimiters, so their writer has seen to the brackets.
    typeset: bool

    @property
    def kind(self) -> str:
        return ask_of(self.trees[0]).label

    @property
    def lists(self) -> bool:
        """Whether it asks for a set, so that the answer may be several values."""
        return self.kind in ("solve", "ask_all", "domain_of")

    @property
    def formulas(self) -> list[str]:
        return [phrase.text for phrase in self.trees[0].walk() if phrase.text]


def ask_of(tree: Phrase) -> Phrase:
    """The part of a question that asks, as opposed to those that give facts."""
    return next(phrase for phrase in tree.walk() if phrase.label in ASKS)
