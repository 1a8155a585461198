"""Walks a schema and writes its rules. The grammar gives only JSON that fits, though not every way to write it."""

import json
from fractions import Fraction
from itertools import combinations
from typing import Any
from urllib.parse import unquote

from tabthink.errors import bad_schema
from tabthink.grammar.numbers import Bound, numbers
from tabthink.grammar.text import FORMATS, any_character, either, empty_rules, literal, matching, repeated

Schema = dict[str, Any]

#: For each type, the keywords that bear on it.
_KEYWORDS = {
    "object": {"properties", "required", "additionalProperties", "minProperties", "maxProperties"},
    "array": {"items", "prefixItems", "additionalItems", "minItems", "maxItems"},
    "string": {"minLength", "maxLength", "pattern", "format"},
    "number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
    "boolean": set(),
    "null": set(),
}
_TYPES = {dict: "object", list: "array", str: "string", int: "integer", float: "number", bool: "boolean"}
_COMMA, _QUOTE = '", "', literal('"')
_MAX_RULES = 5000
#: The work that a schema may cost, in characters handled. References that multiply would else take for ever.
_MAX_WORK = 4_000_000
_STEP, _PATTERN_CHARACTER = 100, 200
_MAX_CHARACTERS = 1_000_000
#: XGrammar spells out so many repetitions, and counts any further ones.
_SPELLED_OUT = 128


def grammar_of(schema: Schema) -> str:
    """Raises TabthinkError `bad_schema`."""
    try:
        return _Writer(schema).grammar()
    except RecursionError:
        raise bad_schema("a `$ref` leads back to itself") from None
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise bad_schema(f"it is not valid ({error})") from None


def _types(schema: Schema) -> list[str]:
    hinted = [name for name, keywords in _KEYWORDS.items() if keywords & schema.keys()]
    named = schema.get("type", hinted or list(_KEYWORDS))
    return [named] if isinstance(named, str) else list(named)


def _values(schema: Schema) -> list[Any] | None:
    """All that the schema allows, if it lists them."""
    if "const" not in schema and "enum" not in schema:
        return None
    values = [schema["const"]] if "const" in schema else schema["enum"]
    types = {*_types(schema)} | ({"integer"} if "number" in _types(schema) else set())
    return [value for value in values if _TYPES.get(type(value), "null") in types]


def _merged(a: Schema, b: Schema) -> Schema:
    """A schema for what fits both."""
    if any("additionalProperties" in x and y.get("properties") for x, y in ((a, b), (b, a))):
        raise bad_schema("`additionalProperties` is combined with another schema's `properties`")
    both = a | b
    for key in a.keys() & b.keys():
        if key == "required":
            both[key] = [*dict.fromkeys(a[key] + b[key])]
        elif key == "properties":
            both[key] = a[key] | b[key] | {n: _both(a[key][n], b[key][n]) for n in a[key] if n in b[key]}
        elif a[key] != b[key]:
            raise bad_schema(f"two schemas that are combined have different `{key}`")
    return both


def _both(a: Any, b: Any) -> Schema:
    """Names each schema once, however often references lead to it."""
    lists = (each["allOf"] if isinstance(each, dict) and [*each] == ["allOf"] else [each] for each in (a, b))
    return {"allOf": [*{id(part): part for parts in lists for part in parts}.values()]}


class _Writer:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._rules: dict[str, str] = {"char": any_character()}
        #: The rule for each schema, by its JSON. That ends the walk through a schema which refers to itself.
        self._names: dict[str, str] = {}
        self._referred: dict[str, Schema] = {}
        self._branches: dict[str, list[str]] = {}
        self._work = 0

    def grammar(self) -> str:
        self._rules["root"] = self._rule(self._root)
        text = "".join(f"{name} ::= {body}\n" for name, body in self._rules.items())
        if len(text) > _MAX_CHARACTERS:
            raise bad_schema("its grammar would be too large")
        return text + empty_rules(text)

    def _spend(self, work: int) -> None:
        self._work += _STEP + work
        if self._work > _MAX_WORK:
            raise bad_schema("its parts combine in too many ways")

    def _merged(self, a: Schema, b: Schema) -> Schema:
        names = sum(len(each.get(key, ())) for each in (a, b) for key in ("properties", "required", "enum"))
        self._spend(10 * names)
        return _merged(a, b)

    def _add(self, body: str) -> str:
        if len(self._rules) > _MAX_RULES:
            raise bad_schema(f"it has more than {_MAX_RULES:,} parts")
        self._rules[name := f"r{len(self._rules)}"] = body
        return name

    def _rule(self, schema: Schema | bool) -> str:
        self._spend(len(key := json.dumps(schema)) // 4)
        if key not in self._names:
            name = self._names[key] = self._add("")
            if not (options := self._options(schema)):
                raise bad_schema(f"no value fits {key[:200]}")
            self._rules[name] = either(options)
        return self._names[key]

    def _flat(self, schema: Schema | bool) -> Schema:
        """With its `$ref` and its `allOf` merged in."""
        if isinstance(schema, bool):
            return {} if schema else {"enum": []}
        flat = {
            key: value
            for key, value in schema.items()
            if key not in ("$ref", "allOf", "$defs", "definitions")
        }
        for part in schema.get("allOf", ()):
            flat = self._merged(flat, self._flat(part))
        if (reference := schema.get("$ref")) is None:
            return flat
        if reference not in self._referred:
            self._referred[reference] = self._flat(self._target(reference))
        return self._merged(flat, self._referred[reference])

    def _target(self, reference: str) -> Any:
        target: Any = self._root
        try:
            for step in unquote(reference).replace("#", "", 1).split("/")[reference[1:2] in ("", "/") :]:
                name = step.replace("~1", "/").replace("~0", "~")
                target = target[int(name) if isinstance(target, list) else name]
        except (LookupError, ValueError):
            raise bad_schema(f"the `$ref` {reference} leads nowhere") from None
        return target

    def _options(self, given: Schema | bool) -> list[str]:
        schema = self._flat(given)
        for key in sorted(schema.keys() & {"anyOf", "oneOf"}):
            rest = {name: value for name, value in schema.items() if name != key}
            branches = [self._merged(rest, self._flat(branch)) for branch in schema[key]]
            if key == "oneOf" and not self._are_all_apart(branches):
                raise bad_schema("a value could fit two branches of a `oneOf`")
            return [*dict.fromkeys(option for branch in branches for option in self._branch(branch))]
        self._spend(_PATTERN_CHARACTER * len(schema.get("pattern", "")))
        options = self._plain(schema)
        self._spend(sum(len(option) + 10 for option in options))
        return options

    def _branch(self, schema: Schema) -> list[str]:
        if (key := json.dumps(schema)) not in self._branches:
            self._branches[key] = self._options(schema)
        self._spend(len(key) // 4 + len(self._branches[key]))
        return self._branches[key]

    def _plain(self, schema: Schema) -> list[str]:
        """The options of a schema that has no branches."""
        if (values := _values(schema)) is not None:
            if others := schema.keys() - {"type", "const" if "const" in schema else "enum"}:
                if others := others - {"enum"}:
                    raise bad_schema(f"`{min(others)}` stands beside `enum` or `const`")
                values = [value for value in values if value in schema["enum"]]
            return [literal(json.dumps(value, ensure_ascii=False)) for value in values]
        return [option for name in _types(schema) for option in self._typed(name, schema)]

    def _are_all_apart(self, branches: list[Schema]) -> bool:
        values = [branch.get("const") for branch in branches]
        # A long list of choices, each with its title, needs no comparing in pairs.
        if all(isinstance(value, str | int) for value in values) and len({*values}) == len(values):
            return True
        return all(self._are_apart(a, b) for a, b in combinations(branches, 2))

    def _are_apart(self, a: Schema, b: Schema) -> bool:
        """True only if no value fits both."""
        self._spend(10 * (len(a.get("enum", ())) + len(b.get("enum", ()))))
        if (listed := _values(a)) is not None and (others := _values(b)) is not None:
            self._spend(len(listed) * len(others) // 10)
            return not any(value in others for value in listed)
        if "type" not in a or "type" not in b:
            return False
        kinds = [{name.replace("integer", "number") for name in _types(each)} for each in (a, b)]
        shared = (
            {*a.get("required", ()), *b.get("required", ())}
            & {*a.get("properties", ())}
            & {*b.get("properties", ())}
        )
        told = (
            self._are_apart(*(self._flat(each["properties"][name]) for each in (a, b))) for name in shared
        )
        return not kinds[0] & kinds[1] or (kinds[0] & kinds[1] == {"object"} and any(told))

    def _typed(self, name: str, schema: Schema) -> list[str]:
        match name:
            case "object":
                return [f'"{{" {self._members(schema)} "}}"']
            case "array":
                return [f'"[" {self._items(schema)} "]"']
            case "string":
                return [f"{_QUOTE} {self._rest_of_string(schema)}"]
            case "integer" | "number":
                return _numbers(schema, whole=name == "integer")
            case "boolean":
                return ['"true"', '"false"']
            case "null":
                return ['"null"']
        raise bad_schema(f"{name!r} is no `type`")

    def _rest_of_string(self, schema: Schema) -> str:
        """Each rule for a character is tried against the whole vocabulary, so short strings share theirs."""
        least, most = schema.get("minLength", 0), schema.get("maxLength")
        if most is None or not least <= most <= _SPELLED_OUT or schema.keys() & {"pattern", "format"}:
            return f"{_characters(schema)} {_QUOTE}"
        # A token that runs past the end of a rule is tried anew at each step, so the last rule has the quote.
        rest = _QUOTE
        for count in range(1, most + 1):
            optional = count <= most - least
            name = f"within{count}" + ("" if optional else f"_{most - least}")
            self._rules[name], rest = f"{_QUOTE} | " * optional + f"char {rest}", name
        return rest

    def _members(self, schema: Schema) -> str:
        """An object that lists its properties gets those, in order, and no others."""
        required, other = schema.get("required", []), schema.get("additionalProperties", True)
        least, most = schema.get("minProperties", 0), schema.get("maxProperties")
        listed = {name: part for name, part in schema.get("properties", {}).items() if part is not False}
        listed |= {
            name: schema.get("properties", {}).get(name, other) for name in required if name not in listed
        }
        is_map = (
            not listed
            and other is not False
            and ("properties" not in schema or "additionalProperties" in schema)
        )
        # A map's keys might repeat.
        if least > (1 if is_map else len(required)) or (most is not None and most < len(listed)):
            raise bad_schema("it has `minProperties` or `maxProperties`")
        if is_map:
            return _list(f'{self._rule({"type": "string"})} ": " {self._rule(other)}', least, most)
        # From the last property back: all that may stand from here on, with no member before it, and after one.
        first = later = '""'
        for name, part in reversed(listed.items()):
            member = f"{literal(json.dumps(name, ensure_ascii=False) + ': ')} {self._rule(part)} {later}"
            first = self._add(member if name in required else f"{member} | {first}")
            later = self._add(f"{_COMMA} {member}" + ("" if name in required else f" | {later}"))
        return first

    def _items(self, schema: Schema) -> str:
        fixed, other = schema.get("prefixItems", []), schema.get("items", True)
        if isinstance(other, list):
            fixed, other = other, schema.get("additionalItems", True)
        least, most = schema.get("minItems", 0), schema.get("maxItems")
        if other is False:
            most = len(fixed[:most])
        if most is not None and most < least:
            raise bad_schema("`minItems` is more than an array may hold")
        if not (fixed := fixed[:most]):
            return '""' if most == 0 else _list(self._rule(other), least, most)
        left = None if most is None else most - len(fixed)
        rest = (
            '""' if left == 0 else repeated(f"{_COMMA} {self._rule(other)}", max(0, least - len(fixed)), left)
        )
        for index in reversed(range(len(fixed))):
            rest = f"({_COMMA if index else ''} {self._rule(fixed[index])} {rest}){'?' * (index >= least)}"
        return rest


def _list(item: str, least: int, most: int | None) -> str:
    if most == 0:
        return '""'
    rest = repeated(f"{_COMMA} {item}", max(0, least - 1), most and most - 1)
    return f"({item} {rest}){'?' * (not least)}"


def _characters(schema: Schema) -> str:
    least, most = schema.get("minLength", 0), schema.get("maxLength")
    if most is not None and most < least:
        raise bad_schema("`minLength` is more than `maxLength`")
    if (pattern := schema.get("pattern", FORMATS.get(schema.get("format", "")))) is None:
        return repeated("char", least, most)
    try:
        grammar, shortest, longest = matching(pattern)
    except ValueError as error:
        raise bad_schema(f"the `pattern` {pattern} is refused, as {error}") from None
    if shortest < least or (most is not None and longest > most):
        raise bad_schema("`minLength` or `maxLength` narrows a `pattern` or a `format`")
    return grammar


def _numbers(schema: Schema, *, whole: bool) -> list[str]:
    if schema.get("multipleOf", 1) != 1:
        raise bad_schema("it has `multipleOf`")

    def tightest(inclusive: str, exclusive: str, sign: int) -> Bound | None:
        given = (key for key in (inclusive, exclusive) if key in schema)
        return max(
            (Bound(sign * Fraction(str(schema[key])), key == exclusive) for key in given), default=None
        )

    low, high = tightest("minimum", "exclusiveMinimum", 1), tightest("maximum", "exclusiveMaximum", -1)
    return numbers(low, high and -high, whole=whole or "multipleOf" in schema)
