"""The one schema that holds a model to a call of any of its tools."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from tabthink.errors import bad_schema
from tabthink.protocol.generation import LOOSE
from tabthink.reply.constraint import Constraint, Translator
from tabthink.reply.request import Tools
from tabthink.text.tools.dialect import Dialect
from tabthink.text.tools.notation import Notation
from tabthink.text.tools.spelling import NOT_ENFORCED, Spelling
from tabthink.text.tools.translator import CallTranslator

#: Keywords whose values are data, and those whose values are schemas by name.
_DATA = {"const", "enum", "default", "examples"}
_NAMED = {"properties", "$defs", "definitions"}


def constraint_of(tools: Tools, dialect: Dialect) -> Constraint:
    calls, definitions = [], {}
    for index, tool in enumerate(tools.offered):
        place = f"#/$defs/tool{index}"
        definitions[f"tool{index}"] = _moved(tool.parameters, place)
        properties = {"name": {"const": tool.name}, dialect.arguments_key: {"$ref": place}}
        calls.append(
            {
                "type": "object",
                "properties": properties,
                "required": list(properties),
                "additionalProperties": False,
            }
        )
    schema: dict[str, Any] = {"anyOf": calls}
    if dialect.listed:
        schema = {"type": "array", "items": schema, "minItems": 1} | (
            {} if tools.parallel else {"maxItems": 1}
        )
    repeats = tools.parallel and bool(dialect.opening) and not dialect.listed
    constraint = Constraint(
        schema | {"$defs": definitions},
        dialect.opening,
        dialect.closing,
        tools.required,
        repeats,
        dialect.gap,
    )
    if dialect.notation:
        constraint.translator = _translator(tools, dialect, dialect.notation, json.loads(constraint.source))
    return constraint


def _translator(
    tools: Tools, dialect: Dialect, notation: Notation, root: dict[str, Any]
) -> Callable[[], Translator]:
    schemas = {tool.name: root["$defs"][f"tool{index}"] for index, tool in enumerate(tools.offered)}
    for name, schema in schemas.items():
        if LOOSE not in schema and (refused := NOT_ENFORCED.intersection(_keywords(schema))):
            raise bad_schema(
                f"the tool {name} has `{min(refused)}`, and this model does not write its calls as JSON"
            )
    spelling = Spelling(dialect, notation, schemas, root, parallel=tools.parallel)
    return lambda: CallTranslator(spelling.start())


def _keywords(schema: Any) -> Iterator[str]:
    if isinstance(schema, list):
        for part in schema:
            yield from _keywords(part)
    elif isinstance(schema, dict):
        for key, value in schema.items():
            yield key
            if key not in _DATA:
                yield from _keywords(
                    [*value.values()] if key in _NAMED and isinstance(value, dict) else value
                )


def _moved(schema: Any, place: str) -> Any:
    """The schema, with its references mended for standing at `place` inside another."""
    if isinstance(schema, list):
        return [_moved(part, place) for part in schema]
    if not isinstance(schema, dict):
        return schema
    moved = {}
    for key, value in schema.items():
        if key == "$ref" and str(value).startswith("#"):
            moved[key] = place + value[1:]
        elif key in _NAMED and isinstance(value, dict):
            moved[key] = {name: _moved(part, place) for name, part in value.items()}
        else:
            moved[key] = value if key in _DATA else _moved(value, place)
    return moved
