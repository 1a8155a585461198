"""Every way to spell a call of some tools in a notation, as states of the automaton."""

import json
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any
from urllib.parse import unquote

from tabthink.text.tools.automaton import END, Bound, Literal, Number, State, String, Then
from tabthink.text.tools.dialect import Dialect
from tabthink.text.tools.notation import COMMAS, Notation, Values

Schema = dict[str, Any]

#: Keywords that only a grammar library can enforce.
NOT_ENFORCED = {
    *("pattern", "format", "multipleOf", "allOf", "oneOf"),
    *("minProperties", "maxProperties", "additionalItems"),
}
#: Strings come last, since where they have no quotes, any text is one.
_TYPES = ("null", "boolean", "integer", "number", "array", "object", "string")
_CONSTANTS = {"null": ("null", "None"), "true": ("true", "True"), "false": ("false", "False")}
#: The most schemas that are visited to find the branches of one. References that multiply would take for ever.
_MAX_VISITS = 200


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _field(schema: Schema, key: str, kind: Any, default: Any) -> Any:
    """A schema that is not strict may hold anything. What is of the wrong kind is left out."""
    value = schema.get(key)
    is_finite = not isinstance(value, float) or math.isfinite(value)
    return value if isinstance(value, kind) and is_finite else default


def _branches(schema: Any, root: Schema) -> list[Schema]:
    """The alternatives of a schema, each without references or alternatives of its own."""
    found: list[Schema] = []
    waiting: list[tuple[Schema, list[Any]]] = [({}, [schema])]
    for _ in range(_MAX_VISITS):
        if not waiting:
            break
        merged, parts = waiting.pop()
        if not parts:
            found.append(merged)
            continue
        part, rest = parts[0] if isinstance(parts[0], dict) else {}, parts[1:]
        both = {
            "properties": _field(merged, "properties", dict, {}) | _field(part, "properties", dict, {}),
            "required": _field(merged, "required", list, []) + _field(part, "required", list, []),
        }
        merged = part | merged | {key: value for key, value in both.items() if value}
        rest = [
            *rest,
            *_field(part, "allOf", list, []),
            *([_target(part["$ref"], root)] if "$ref" in part else []),
        ]
        choices = _field(part, "anyOf", list, []) or _field(part, "oneOf", list, [])
        waiting += [(merged, [*rest, each]) for each in reversed(choices)] or [(merged, rest)]
    return found if found and not waiting else [{}]


def _target(reference: Any, root: Schema) -> Any:
    target: Any = root
    try:
        for step in unquote(reference).split("/")[1:]:
            name = step.replace("~1", "/").replace("~0", "~")
            target = target[int(name) if isinstance(target, list) else name]
    except (LookupError, TypeError, ValueError):
        return {}
    return target


def _types(schema: Schema) -> list[str]:
    named = schema.get("type", "object" if "properties" in schema else None)
    return [it for it in _TYPES if it in (named if isinstance(named, list) else [named])] or [*_TYPES]


def _bound(schema: Schema, name: str, sign: int, *, whole: bool) -> Bound | None:
    """The tighter of `minimum` and `exclusiveMinimum`; or, with a sign of -1, of the two maximums."""
    given = [
        (_field(schema, key, int | float, None), key != name) for key in (name, f"exclusive{name.title()}")
    ]
    bounds = [(sign * Fraction(str(value + 0)), exclusive) for value, exclusive in given if value is not None]
    if not bounds:
        return None
    value, exclusive = max(bounds)
    if whole:
        return Bound(Fraction(sign * (math.floor(value) + 1 if exclusive else math.ceil(value))))
    return Bound(sign * value, exclusive)


class Spelling:
    """`tools` has each tool's schema, whose references lead into `root`."""

    def __init__(
        self, dialect: Dialect, notation: Notation, tools: Schema, root: Schema, *, parallel: bool
    ) -> None:
        self._dialect, self._notation = dialect, notation
        self._tools, self._root, self._parallel = tools, root, parallel

    def start(self) -> Iterable[State]:
        """What follows the dialect's opening, up to the end of its closing."""
        closing = self._dialect.closing
        if not self._dialect.listed:
            return self._call(lambda: [Literal(closing, closing, lambda: [END])])

        def after() -> Iterator[State]:
            yield Literal(f"]{closing}", f"]{closing}", lambda: [END])
            yield from (Literal(comma, ", ", lambda: self._call(after)) for comma in COMMAS if self._parallel)

        return [Literal("[", "[", lambda: self._call(after))]

    def _call(self, then: Then) -> Iterator[State]:
        notation = self._notation
        for name, schema in self._tools.items():

            def arguments(schema: Any = schema) -> Iterator[State]:
                end = Literal(notation.end, "}}", then)
                for branch in _branches(schema, self._root):
                    yield from self._members(branch, end, outermost=True)

            yield Literal(name.join(notation.name), f'{{"name": {_json(name)}, "arguments": {{', arguments)

    def _members(
        self, schema: Schema, end: Literal, *, outermost: bool, given: frozenset[str] | None = None
    ) -> Iterator[State]:
        """The rest of an object, in any order. One that lists its properties gets no others."""
        notation, other = self._notation, schema.get("additionalProperties", True)
        required = [*map(str, _field(schema, "required", list, []))]
        listed = dict.fromkeys(required, other) | _field(schema, "properties", dict, {})
        left = {key: part for key, part in listed.items() if part is not False and key not in (given or ())}
        if left.keys().isdisjoint(required):
            yield end
        values, after = (notation.argument, notation.after_value) if outermost else (notation.nested, "")

        def value(key: str, part: Any) -> Iterator[State]:
            rest = partial(
                self._members, schema, end, outermost=outermost, given=frozenset({key, *(given or ())})
            )
            return self._value(part, values, after, rest)

        def free_key(before: str, closer: str) -> Iterable[State]:
            colon = Literal("", ": ", partial(value, "", other))
            return [String(closer, lambda: [colon], bare=not before, least=1)]

        comma = "" if given is None else ", "
        for separator in ("",) if given is None else notation.separators if outermost else COMMAS:
            for before, closer in [notation.key] if outermost else notation.nested.keys:
                for key, part in left.items():
                    text = separator + before + key + closer
                    yield Literal(text, f"{comma}{_json(key)}: ", partial(value, key, part))
                if not listed and other is not False:
                    yield Literal(separator + before, f'{comma}"', partial(free_key, before, closer))

    def _items(self, schema: Schema, end: Literal, count: int = 0) -> Iterator[State]:
        fixed = _field(schema, "prefixItems", list, None) or _field(schema, "items", list, [])
        item = fixed[count] if count < len(fixed) else schema.get("items", True)
        more = item is not False and count < _field(schema, "maxItems", int, math.inf)
        if not more or count >= _field(schema, "minItems", int, 0):
            yield end
        value = partial(
            self._value, item, self._notation.nested, "", partial(self._items, schema, end, count + 1)
        )
        for comma in (COMMAS if count else ("",)) if more else ():
            yield Literal(comma, comma and ", ", value)

    def _value(self, schema: Any, values: Values, after: str, then: Then) -> Iterator[State]:
        """A value, and the text `after` it."""
        branches = _branches(schema, self._root)
        for branch in sorted(
            branches, key=lambda it: "string" in _types(it) and not it.keys() & {"enum", "const"}
        ):
            listed = [branch["const"]] if "const" in branch else _field(branch, "enum", list, [])
            for each in listed:
                yield from (Literal(text + after, _json(each), then) for text in _spellings(each, values))
            for kind in () if listed else _types(branch):
                yield from self._typed(kind, branch, values, after, then)

    def _typed(self, kind: str, schema: Schema, values: Values, after: str, then: Then) -> Iterator[State]:
        if kind == "string":
            most = max(0, _field(schema, "maxLength", int, math.inf))
            least = min(most, _field(schema, "minLength", int, 0))
            for before, closer in values.quotes:
                rest = String(closer + after, then, values.escapes, least=least, most=most)
                yield Literal(before, '"', partial(list, [rest]))
        elif kind == "object":
            yield Literal(
                "{", "{", partial(self._members, schema, Literal("}" + after, "}", then), outermost=False)
            )
        elif kind == "array":
            yield Literal("[", "[", partial(self._items, schema, Literal("]" + after, "]", then)))
        elif kind in ("integer", "number"):
            whole = kind == "integer"
            low, high = _bound(schema, "minimum", 1, whole=whole), _bound(schema, "maximum", -1, whole=whole)
            if low and high and low.value > high.value:
                low = high = None
            yield Number(lambda: [Literal(after, "", then)], whole, low, high)
        else:
            for name in ("null",) if kind == "null" else ("true", "false"):
                yield from (Literal(text + after, name, then) for text in _CONSTANTS[name])


def _spellings(value: Any, values: Values) -> Iterable[str]:
    if not isinstance(value, str):
        return _CONSTANTS.get(_json(value), [_json(value)])
    if values.escapes:
        return [_json(value), repr(value)]
    return [value.join(quotes) for quotes in values.quotes]
