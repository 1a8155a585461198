"""The one schema that holds a model to a call of any of its tools."""

from typing import Any

from tabthink.reply.request import Tools
from tabthink.reply.shape import Shape
from tabthink.text.tools.dialect import Dialect

#: Keywords whose values are data, and those whose values are schemas by name.
_DATA = {"const", "enum", "default", "examples"}
_NAMED = {"properties", "$defs", "definitions"}


def shape_of(tools: Tools, dialect: Dialect) -> Shape:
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
    return Shape(
        schema | {"$defs": definitions},
        dialect.opening,
        dialect.closing,
        tools.required,
        repeats,
        dialect.gap,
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
