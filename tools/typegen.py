"""Derives the TypeScript types of the messages and of the engine's port from their Python definitions."""

import importlib
import json
import pkgutil
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from tabthink import protocol
from tabthink.decoder.weights import BLOCK_TYPES, BlockType
from tabthink.engine import plan, port
from tabthink.protocol.codec import encode
from tabthink.protocol.message import Command, Event, wire_name
from tools.environment import ROOT

GENERATED = ROOT / "web/generated"
_ENGINE_CONSTANTS = ("PAGE", "MAX_ROWS", "MAX_SLOTS", "MAX_CHUNK", "NOT_FINITE", "PICKED")
_PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", Any: "unknown", object: "unknown"}
_PLAIN[bytes] = "Uint8Array<ArrayBuffer>"


class _Writer:
    def __init__(self) -> None:
        self.interfaces: dict[type, str] = {}

    def type(self, hint: Any) -> str:
        origin, args = get_origin(hint), get_args(hint)
        if origin in (Union, UnionType):
            return " | ".join(self.type(arg) for arg in args if arg is not NoneType)
        if origin is Literal:
            return " | ".join(map(json.dumps, args))
        if origin is list:
            return f"Array<{self.type(args[0])}>"
        if origin is dict:
            return f"Record<string, {self.type(args[1])}>"
        return self.interface(hint) if is_dataclass(hint) else _PLAIN[hint]

    def interface(self, cls: Any) -> str:
        # An interface named Error would hide JavaScript's.
        name = "WorkerError" if cls.__name__ == "Error" else str(cls.__name__)
        if cls in self.interfaces:
            return name
        self.interfaces[cls] = ""
        hints, members, required = get_type_hints(cls), [], False
        for field in fields(cls):
            has_default = field.default is not MISSING or field.default_factory is not MISSING
            optional = NoneType in get_args(hints[field.name]) or (has_default and issubclass(cls, Command))
            required |= not optional
            members.append(f"{wire_name(cls, field)}{'?' * optional}: {self.type(hints[field.name])};")
        if issubclass(cls, Event):
            members.insert(0, f'status: "{cls.status}";')
        elif issubclass(cls, Command):
            if members and not cls.flat:
                members = [f"data{'?' * (not required)}: {{ {' '.join(members)} }};"]
            members.insert(0, f'type: "{cls.type}"; requestId?: string | number;')
        self.interfaces[cls] = f"export interface {name} {{ {' '.join(members)} }}"
        return name


def write() -> None:
    writer = _Writer()
    modules = [
        importlib.import_module(f"{protocol.__name__}.{m.name}")
        for m in pkgutil.iter_modules(protocol.__path__)
    ]
    classes = [
        c for m in modules for c in vars(m).values() if isinstance(c, type) and c.__module__ == m.__name__
    ]
    names = {
        cls: writer.interface(cls) for cls in classes if is_dataclass(cls) and cls not in (Command, Event)
    }
    if len(set(names.values())) != len(names):
        raise SystemExit("Two dataclasses in protocol/ share a name, and TypeScript needs them apart.")
    unions = [
        f"export type {base.__name__} = {' | '.join(name for c, name in names.items() if issubclass(c, base))};"
        for base in (Command, Event)
    ]
    engine = _Writer()
    engine.interface(plan.Plan)
    engine.interface(port.Row)
    engine.interface(port.Scored)
    limits = [f"export const {name} = {getattr(port, name)};" for name in _ENGINE_CONSTANTS]
    limits.append(f"export const REFERENCE_TOKENS = {plan.REFERENCE_TOKENS};")
    block_type = engine.interface(BlockType)
    limits.append(
        f"export const BLOCK_TYPES: Record<string, {block_type}> = {json.dumps(encode(BLOCK_TYPES))};"
    )
    GENERATED.mkdir(exist_ok=True)
    for file, lines in (
        ("protocol", [*writer.interfaces.values(), *unions]),
        ("engine", [*engine.interfaces.values(), *limits]),
    ):
        (GENERATED / f"{file}.ts").write_text(
            "\n".join(["// Written by build.py.", *lines, ""]), encoding="utf-8"
        )
