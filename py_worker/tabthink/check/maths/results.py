"""The types of result. An answer is compared with a result only as that type, by the module of `answers` for it."""

from dataclasses import dataclass, field
from typing import Literal

from sympy import Expr

from tabthink.check.maths.compare import Point
from tabthink.check.maths.relations import Relation
from tabthink.check.maths.values import Numbers

#: Whether solutions that are not real are needed, may be left out, may be needed, or were not looked for.
Complex = Literal["needed", "optional", "perhaps", "unknown"]


@dataclass(frozen=True, slots=True)
class Number:
    value: Expr
    #: It is one of the numbers that the question lists, so a rounding of it may be another of them.
    option: bool = False
    #: It is a probability, which may be written as a percentage.
    share: bool = False
    #: Other values that the question may mean, and moduli by which an answer may differ from it.
    alike: tuple[Expr, ...] = ()
    moduli: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Limit:
    """The limits from the left and from the right. An improper integral is one too."""

    left: Expr
    right: Expr
    #: False if nothing but SymPy backs it. An answer that differs is then not faulted.
    firm: bool = True


@dataclass(frozen=True, slots=True)
class Ordered:
    """A point, a vector or a matrix; or with `coefficients`, those of a polynomial from the highest power down."""

    matrix: Expr
    coefficients: bool = False


@dataclass(frozen=True, slots=True)
class Primes:
    """The prime factors of a number, with their repeats."""

    factors: list[Expr]
    #: The question wants them as a product, as a list, or ("Factor 12") does not say that they are to be prime.
    wanted: Literal["product", "list", "any"]


@dataclass(frozen=True, slots=True)
class Formula:
    """An expression with letters, which is defined where `guards` hold."""

    value: Expr
    guards: list[tuple[Expr, str]]
    letters: set[Expr]
    #: The label of what was asked, such as "factor", which decides on the shape. Empty if any shape will do.
    verb: str = ""
    #: False if the question may mean something else, as "What is x + 2?" may. An answer is then never faulted.
    firm: bool = True


@dataclass(frozen=True, slots=True)
class Antiderivative:
    integrand: Expr
    variable: Expr
    guards: list[tuple[Expr, str]]
    #: All antiderivatives are asked for, so the answer needs its constant.
    general: bool


@dataclass(frozen=True, slots=True)
class Solutions:
    """A finite set, in no order. A repeated root is in `points` as often as it is repeated."""

    points: list[Point]
    #: The unknowns that each solution must give, in the order of a tuple. A dummy for a set of plain numbers.
    asked: list[Expr]
    relations: list[Relation] = field(default_factory=list)
    complex: Complex = "needed"
    #: False if one member may be enough, as for "the factor of 12".
    all: bool = True


@dataclass(frozen=True, slots=True)
class Region:
    """The real values of `letter` that are in `numbers`. Membership changes only at the `edges`."""

    letter: Expr
    numbers: Numbers
    edges: list[Expr]


Result = Number | Limit | Ordered | Primes | Formula | Antiderivative | Solutions | Region
