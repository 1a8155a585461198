"""Dataclasses to and from JSON values, with errors that name the faulty field.

msgspec cannot keep the published format, in which only a field that is None is left out, and null counts as absent. It
writes nulls, or else leaves out every default, such as `tied: false`; and it refuses null for a field with a default.
"""

import sys
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from tabthink.errors import Params, TabthinkError
from tabthink.protocol.message import Event, wire_name

T = TypeVar("T")

_WORDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


@cache
def _names(cls: type) -> tuple[tuple[str, str], ...]:
    return tuple((field.name, wire_name(cls, field)) for field in fields(cls))


@cache
def _hints(cls: type) -> dict[str, Any]:
    return get_type_hints(cls)


def encode(value: Any) -> Any:
    """The JSON value of a dataclass tree. A field that is None is left out."""
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    if not is_dataclass(value):
        return value
    result = {"status": value.status} if isinstance(value, Event) else {}
    for name, wire in _names(cast(type, type(value))):
        if (item := getattr(value, name)) is not None:
            result[wire] = encode(item)
    return result


def decode(cls: type[T], value: object, where: str = "", *, code: str = "bad_message") -> T:
    """Builds `cls` from a JSON value. Unknown keys are ignored, and null counts as absent."""
    try:
        return cast(T, _decode(cls, value, where))
    except _Mismatch as mismatch:
        place, problem = mismatch.args
        if isinstance(mismatch, _OutOfRange) and code == "bad_message" and "options" in place.split("."):
            code = "bad_option"
        field = place.lstrip(".")
        params: Params = {"reason": "field", "field": field} if field else {}
        raise TabthinkError(code, f"`{field or 'The message'}` {problem}.", params=params) from None


class _Mismatch(Exception):
    pass


class _OutOfRange(_Mismatch):
    pass


def _decode(hint: Any, value: object, where: str) -> object:
    origin, args = get_origin(hint), get_args(hint)
    if hint is Any or hint is object:
        return value
    if origin in (Union, UnionType):
        return _decode_union(args, value, where)
    if origin is Literal:
        if value not in args:
            raise _Mismatch(where, "must be one of " + ", ".join(map(str, args)))
        return value
    if origin is list:
        if not isinstance(value, list):
            raise _Mismatch(where, "must be a list")
        return [_decode(args[0], item, f"{where}[{index}]") for index, item in enumerate(value)]
    if origin is dict or is_dataclass(hint):
        if not isinstance(value, dict):
            raise _Mismatch(where, "must be an object")
        if origin is dict:
            return {key: _decode(args[1], item, f"{where}.{key}") for key, item in value.items()}
        return _decode_fields(hint, value, where)
    if hint is float and type(value) in (int, float):
        # Comparing does not overflow, and fails for NaN.
        if not abs(cast(float, value)) <= sys.float_info.max:
            raise _OutOfRange(where, "must be a number of ordinary size")
    elif type(value) is not hint:
        raise _Mismatch(where, f"must be {_WORDS[hint]}")
    return value


def _decode_union(options: tuple[Any, ...], value: object, where: str) -> object:
    if value is None and NoneType in options:
        return None
    mismatches = []
    for option in options:
        if option is not NoneType:
            try:
                return _decode(option, value, where)
            except _Mismatch as mismatch:
                mismatches.append(mismatch)
    raise max(mismatches, key=lambda mismatch: len(mismatch.args[0]))


def _decode_fields(cls: Any, value: dict[str, object], where: str) -> object:
    given = {}
    for field, (name, wire) in zip(fields(cls), _names(cls), strict=True):
        hint = _hints(cls)[name]
        if value.get(wire) is not None:
            given[name] = _decode(hint, value[wire], f"{where}.{wire}")
        elif field.default is MISSING and field.default_factory is MISSING:
            if NoneType not in get_args(hint):
                raise _Mismatch(f"{where}.{wire}", "is missing")
            given[name] = None
    return cls(**given)
