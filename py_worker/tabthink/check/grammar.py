"""Normalised notation -> a syntax tree. Juxtaposition is left flat for `formula` to resolve or refuse."""

import re
from functools import cache

from lark import Lark, LarkError, Token, Tree

from tabthink.check.notation import FUNCTIONS, LETTER, is_math
from tabthink.check.verdict import Unclear

Node = Tree[Token]
_MAX_DEPTH = 120
_GRAMMAR = rf"""
?whole: sum | sum "⊛" sum -> custom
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
    | "(" whole ")" -> group
    | "[" whole "]" -> group
    | "{{" whole "}}" -> group
    | "(" sum ("," sum)+ ")" -> tuple
    | "⌊" sum "⌋" -> floor
    | "⌈" sum "⌉" -> ceiling
    | "⟦" sum "⟧" -> norm
    | CALL atom -> call
    | "⟨" sum "⟩" -> bars
    | COMMAND "{{" sum "}}" "{{" sum "}}" -> command
SIGN: "+" | "-"
TIMES: "*" | "/" | "÷"
POSTFIX: "!" | "%" | "°"
COMMAND: /\\(frac|repeat|root|binom)/
CALL: /\\(gcd|lcm|max|min|det|matrix|overline|inverse|sum|prod|series)/
FUNCTION.2: /{FUNCTIONS}/
NUMBER: /[0-9]*\.[0-9]+|0|[1-9][0-9]*/
LETTER: /{LETTER}|π/
%ignore " "
"""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="whole", parser="lalr")


def parse(text: str) -> Node:
    """The tree of one expression. Raises Unclear for anything else."""
    unreadable = Unclear(f"Python could not read “{text[:80]}” as a formula.", "not_understood")
    # 2e-3 is 0.002 to some and 2e - 3 to others.
    if re.search(r"[0-9][eE][-+][0-9]", text) or not all(map(is_math, re.findall(r"\\?[A-Za-z]+", text))):
        raise unreadable
    if re.search(r"\bd[a-z]?\}? ?[/{] ?\(?d[a-z]", text):  # a derivative inside a larger formula
        raise unreadable
    text = re.sub(r"(?<![\w.^/])([0-9]+) ([0-9]+)/([0-9]+)(?![\w.^])", r"\1\\frac{\2}{\3}", text)
    if "÷" in text:
        text = re.sub(r"(?<![\w.^/])([0-9]+)/([0-9]+)(?![\w.^!])", r"\\frac{\1}{\2}", text)
    try:
        tree = _parser().parse(_pair_bars(re.sub("‖([^‖]+)‖", r"⟦\1⟧", text)))
    except LarkError:
        raise unreadable from None
    level, depth = [tree], 0
    while level:
        level, depth = [child for node in level for child in branches(node)], depth + 1
    if depth > _MAX_DEPTH:
        raise Unclear("The formula is nested too deeply to check.", "too_large")
    return tree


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
