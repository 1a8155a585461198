"""Parses a normalised formula into a syntax tree.

Items that stand side by side, as in 2x sin x, are the children of one `chain`. `parse` then joins each function
with its argument (`applied`), and each whole number with the fraction that follows it (`mixed`).
"""

import re
from collections.abc import Iterator
from functools import cache

from lark import Lark, LarkError, Token, Tree

from tabthink.check.notation.spelling import FUNCTIONS, LETTER, is_math
from tabthink.check.verdict import Code, Unclear

Node = Tree[Token]
_MAX_DEPTH = 120
_GRAMMAR = rf"""
sum: term (SIGN term)*
term: signed (TIMES signed)*
signed: SIGN? chain
chain: (power | head)+
?power: postfix | postfix "^" exponent -> raised
exponent: SIGN? power
?postfix: atom | atom POSTFIX -> marked
head: FUNCTION ["_" atom] ["^" height]
height: SIGN? atom
?atom: NUMBER -> number
    | LETTER -> letter
    | "(" sum ")" -> group
    | "[" sum "]" -> group
    | "{{" sum "}}" -> group
    | "(" sum ("," sum)+ ")" -> tuple
    | "⌊" sum "⌋" -> floor
    | "⌈" sum "⌉" -> ceiling
    | CALL atom -> call
    | "⟨" sum "⟩" -> bars
    | COMMAND "{{" sum "}}" "{{" sum "}}" -> command
SIGN: "+" | "-"
TIMES: "*" | "/" | "÷"
POSTFIX: "!" | "%" | "°"
COMMAND: /\\(frac|repeat|root|binom)/
CALL: /\\(gcd|lcm|max|min|det|matrix)/
FUNCTION.2: /{FUNCTIONS}/
NUMBER: /[0-9]*\.[0-9]+|0|[1-9][0-9]*/
LETTER: /{LETTER}|π/
%ignore " "
"""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="sum", parser="lalr")


def parse(text: str) -> Node:
    """The tree of one expression. Raises Unclear for anything else."""
    unreadable = Unclear(f"Python could not read “{text[:80]}” as a formula.", "not_understood")
    # 2e-3 is 0.002 to some and 2e - 3 to others.
    if re.search(r"[0-9][eE][-+][0-9]", text) or not all(map(is_math, re.findall(r"\\?[A-Za-z]+", text))):
        raise unreadable
    if re.search(r"\bd[a-z]?\}? ?[/{] ?\(?d[a-z]", text):  # a derivative inside a larger formula
        raise unreadable
    text = re.sub(r"(?<![\w.^/])([0-9]+) ([0-9]+)/([0-9]+)(?![\w.^])", r"\1\\frac{\2}{\3}", text)
    # The sign of 33 1/3% belongs to the whole mixed number.
    text = re.sub(r"(?<![\w.^])([0-9]+ ?\\frac\{[0-9]+\}\{[0-9]+\}) ?(?=[%°])", r"{\1}", text)
    if "÷" in text:
        text = re.sub(r"(?<![\w.^/])([0-9]+)/([0-9]+)(?![\w.^!])", r"\\frac{\1}{\2}", text)
    try:
        tree = _parser().parse(_pair_bars(text))
    except LarkError:
        raise unreadable from None
    level, depth = [tree], 0
    while level:
        level, depth = [child for node in level for child in branches(node)], depth + 1
    if depth > _MAX_DEPTH:
        raise Unclear("The formula is nested too deeply to check.", "too_large")
    for chain in list(tree.find_data("chain")):
        chain.children = [*_joined(branches(chain))]
    return tree


def ambiguous(what: str, code: Code = "ambiguous") -> Unclear:
    return Unclear(f"The notation is ambiguous ({what}). Brackets would let Python check it.", code)


def base_of(item: Node) -> Node:
    """`item` without its powers and its signs such as ! and %."""
    return base_of(branches(item)[0]) if item.data in ("raised", "marked") else item


def unwrapped(node: Node) -> Node:
    """`node` without the layers of the tree that hold nothing else. Brackets stay."""
    wrapper = node.data in ("sum", "term", "signed", "chain", "exponent", "height") and not node.children[1:]
    return unwrapped(branches(node)[0]) if wrapper else node


def _joined(items: list[Node]) -> Iterator[Node]:
    at = 0
    while at < len(items):
        item, end = items[at], at + 1
        if item.data == "head":
            end = _argument_end(items, at)
            item = Node("applied", [*items[at:end]])
        elif item.data == "number" and items[end:] and _is_numeric_fraction(base_of(items[end])):
            if items[end].data != "command":
                raise ambiguous("a mixed number or a product?")
            end += 1
            item = Node("mixed", [*items[at:end]])
        yield item
        at = end


def _is_numeric_fraction(node: Node) -> bool:
    return tokens(node) == ["\\frac"] and all(unwrapped(side).data == "number" for side in branches(node))


def _argument_end(items: list[Node], at: int) -> int:
    """Where the argument of the function at `at` ends: sin(x) y, sin 2x, sin x cos x."""
    end = next((n for n in range(at + 1, len(items)) if items[n].data == "head"), len(items))
    kinds = [str(base_of(item).data) for item in items[at + 1 : end]]
    if kinds and kinds[0] in ("group", "bars"):
        return at + 2
    letters = [tokens(base_of(item)) for item in items[at + 1 : end]]
    scaled = kinds[1:] in (["letter"], ["letter"] * 2) and (kinds[0] != "letter" or letters[0] == ["π"])
    if len(kinds) == 1 or (scaled and ["e"] not in letters and tokens(items[at])[0] not in ("sqrt", "cbrt")):
        return end
    raise ambiguous("where does the function's argument end?")


def branches(node: Node) -> list[Node]:
    """The children of `node` that are not tokens."""
    return [child for child in node.children if isinstance(child, Tree)]


def tokens(node: Node) -> list[str]:
    """The children of `node` that are tokens."""
    return [str(child) for child in node.children if isinstance(child, Token)]


def _pair_bars(text: str) -> str:
    paired, depth = "", 0
    for char in text:
        if char == "|":
            opens = not depth or paired.rstrip()[-1] in "+-*/(⟨{"
            char, depth = ("⟨", depth + 1) if opens else ("⟩", depth - 1)
        paired += char
    return paired
