"""The grammars that the browser enforces, read here as regular expressions over bytes."""

import json
import random
import re
from fractions import Fraction

import pytest

from tabthink.errors import TabthinkError
from tabthink.grammar.schema import grammar_of
from tests.support.schemas import forking, multiplying, record_of


def accepts(schema):
    """For a schema that does not refer to itself."""
    rules = dict(line.split(" ::= ", 1) for line in grammar_of(schema).splitlines())

    def piece(found):
        text = found[0]
        if text[0] == '"':
            return f"(?:{re.escape(json.loads(text))})"
        return {"(": "(?:", " ": ""}.get(text, pattern(text) if text in rules else text)

    def pattern(name):
        return "(?:" + re.sub(r'"(?:\\.|[^"])*"|\[.*?]|[a-z_]\w*|[( ]', piece, rules[name]) + ")"

    compiled = re.compile(pattern("root"))
    return lambda text: bool(compiled.fullmatch(text.encode(errors="surrogatepass").decode("latin-1")))


@pytest.mark.parametrize("seed", range(40))
def test_a_number_is_allowed_exactly_if_it_is_within_its_bounds(seed):
    chance = random.Random(seed)

    def number(decimals):
        return f"{chance.choice([1, 1, 10, 1000]) * chance.uniform(-2, 2):.{decimals}f}"

    low, high = sorted((number(chance.randrange(3)) for _ in range(2)), key=float)
    high, whole = f"{float(high) + 2:.2f}", seed % 2
    names = chance.choice(["minimum", "exclusiveMinimum"]), chance.choice(["maximum", "exclusiveMaximum"])
    allowed = accepts({"type": "integer" if whole else "number", names[0]: float(low), names[1]: float(high)})
    for text in [low, high, *(number(chance.randrange(4)) for _ in range(300))]:
        value = Fraction(text)
        edges = [Fraction(edge) for edge, name in zip((low, high), names, strict=True) if "exclusive" in name]
        within = Fraction(low) <= value <= Fraction(high) and value not in edges
        if value or text[0] != "-":
            assert allowed(text) == (within and not (whole and "." in text)), (low, high, names, text)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "string", "maxLength": 2}, ["é🙂", '"\n', "\ud7ff\ue000"], ["abc", "\ud800", "\x01"]),
        ({"type": "string", "minLength": 2, "maxLength": 3}, ["ab", "é🙂c"], ["", "🙂", "abcd"]),
        ({"pattern": r"^[一-龥]{2}\d?$"}, ["数学", "一龥7"], ["数", "ab", "数学x", "龦一"]),
        ({"pattern": r'^[^\s"]+(\.|\\)$'}, ["añ.", "a\\"], ["a b.", 'a".', "a\u2003.", "a"]),
        ({"format": "date"}, ["2024-02-29", "1999-12-31"], ["2023-02-29", "1900-02-29", "2024-04-31"]),
        ({"format": "email"}, ["a.b@c-d.org"], ["a@b", "a..b@c.org"]),
        ({"type": "integer", "minimum": -(2**53), "maximum": 2**53}, [0, -(2**53)], [2**53 + 1, 1.5]),
        (
            {"properties": {"a": {"const": 1}, "b": {"const": 2}}},
            [{}, {"b": 2}, {"a": 1, "b": 2}],
            [{"c": 1}],
        ),
        ({"additionalProperties": {"type": "null"}, "minProperties": 1}, [{"x": None}], [{}, {"x": 1}]),
        (
            {"prefixItems": [{"const": 1}], "items": {"const": 2}, "maxItems": 2},
            [[], [1, 2]],
            [[2], [1, 2, 2]],
        ),
        ({"type": "string", "enum": ["ña", 1]}, ["ña"], [1]),
        (
            {
                "allOf": [{"$ref": "#/$defs/a~1b"}, {"required": ["x"]}],
                "$defs": {"a/b": {"properties": {"x": {"const": 0}}}},
            },
            [{"x": 0}],
            [{}],
        ),
    ],
)
def test_keywords(schema, good, bad):
    allowed = accepts(schema)
    assert [value for value in good + bad if allowed(json.dumps(value, ensure_ascii=False))] == good


@pytest.mark.parametrize(
    ("schema", "named"),
    [
        ({"pattern": "(?!a)b"}, "pattern"),
        ({"pattern": "a+", "maxLength": 3}, "maxLength"),
        ({"multipleOf": 3}, "multipleOf"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, "oneOf"),
        ({"anyOf": [{"$ref": "#"}, {"type": "null"}]}, "$ref"),
        ({"$ref": "#/$defs/missing"}, "missing"),
        ({"type": "integer", "minimum": 3, "maximum": 2}, "no value fits"),
        ({"type": "text"}, "type"),
        ({"type": "string", "maxLength": "3"}, "not valid"),
    ],
)
def test_what_cannot_be_enforced_is_refused_by_name(schema, named):
    with pytest.raises(TabthinkError, match=re.escape(named)):
        grammar_of(schema)


def test_references_that_multiply_are_merged_once_or_refused_quickly():
    allowed = accepts(
        multiplying("allOf", lambda side: record_of({"minimum": 1} if side == "a" else {"maximum": 2}))
    )
    assert [allowed(f'{{"v": {n}}}') for n in range(4)] == [False, True, True, False]
    assert accepts(multiplying("anyOf", lambda side: {"const": side}))('"b"')
    assert accepts({"oneOf": [{"const": n} for n in range(500)]})("499")
    for costly in forking(), {"pattern": "." * 90_000}, {"oneOf": [{"enum": [n]} for n in range(5000)]}:
        with pytest.raises(TabthinkError, match=r"too many ways|5,000 parts"):
            grammar_of(costly)
