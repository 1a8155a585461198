"""`tools`, `tool_choice` and `response_format`, as a request's tools and constraint."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, Literal

from tabthink.errors import TabthinkError
from tabthink.openai.fields import Fields
from tabthink.protocol.codec import decode
from tabthink.protocol.generation import LOOSE
from tabthink.reply.constraint import Constraint
from tabthink.reply.request import Request, Tool, Tools, with_instruction

MOST_TOOLS = 128
_NAME = re.compile(r"[\w.:-]{1,128}")
_NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}
_FUNCTIONS_ONLY = "Only the caller's own functions can be tools."
#: Tools that OpenAI runs, or has trained its models for. Clients add them unasked, so they are left out quietly.
_BUILT_IN = re.compile(
    r"(web_search|file_search|tool_search|code_interpreter|image_generation|computer|mcp|local_shell)(_\w+)?"
)


@dataclass(slots=True)
class _Format:
    constraint: Constraint
    #: What the model is told. A grammar alone would leave it to guess what the fields mean.
    instruction: str


def constrained(request: Request, given: Fields, answer_format: Fields | None) -> Request:
    """Takes `tools`, `tool_choice` and `parallel_tool_calls` out of `given`.

    Chat completions nest a tool under `function` and a schema under `json_schema`; responses do not. Both are read.
    """
    tools, wanted = _read_tools(given), _read_format(answer_format) if answer_format else None
    if wanted is None or (tools and tools.required):
        return replace(request, tools=tools)
    if tools is None:
        messages = with_instruction(request.messages, wanted.instruction)
        return replace(request, messages=messages, constraint=wanted.constraint)
    # One grammar must allow either a call or the answer, so the answer is given as a call of one more tool.
    name = "final_answer"
    while any(tool.name == name for tool in tools.offered):
        name += "_"
    answer = Tool(name, "Gives the user your answer, once you need no other tool.", wanted.constraint.schema)
    return replace(request, tools=Tools([*tools.offered, answer], required=True, parallel=False, answer=name))


def _read_format(given: Fields) -> _Format | None:
    kind = given.kind("text", "json_object", "json_schema", advice="No other format is known.")
    if kind != "json_schema":
        given.refuse_rest()
        return (
            None if kind == "text" else _Format(Constraint({"type": "object"}), "Answer with a JSON object.")
        )
    named = given.optional("json_schema") or given
    schema = named.take("schema", dict[str, Any], {"type": "object"})
    constraint = _constraint(schema, named.path("schema"), _is_strict(named, given))
    purpose = named.take("description", str, "")
    for fields in named, given:
        fields.refuse_rest("name")
    shown = json.dumps(schema, ensure_ascii=False)
    return _Format(constraint, f"{purpose}\nAnswer with JSON that fits this schema:\n{shown}".lstrip())


def _is_strict(*places: Fields) -> bool:
    return True in [fields.take("strict", bool) for fields in places]


def _constraint(schema: dict[str, Any], where: str, strict: bool) -> Constraint:
    try:
        return Constraint(schema if strict else schema | {LOOSE: True})
    except TabthinkError as error:
        message = f"`{where}`: {error.message}"
        raise TabthinkError("bad_schema", message, error.advice, params=error.params) from None


def _read_tools(given: Fields) -> Tools | None:
    listed, where = [*_functions(given)], given.path("tools")
    if len(listed) > MOST_TOOLS:
        raise TabthinkError("bad_option", f"`{where}` takes up to {MOST_TOOLS} tools, not {len(listed):,}.")
    tools: dict[str, Tool] = {}
    for tool in starmap(_read_tool, listed):
        if tools.setdefault(tool.name, tool) is not tool:
            raise TabthinkError("bad_option", f"`{where}` has two tools named “{tool.name}”.")
    parallel = given.take("parallel_tool_calls", bool | int, True)
    where = given.path("tool_choice")
    mode, names = _read_choice(given.take("tool_choice", Any, "auto"), where)
    # A tool in a namespace may be chosen by its own name.
    own = {name.rpartition(".")[2]: name for name in tools} | {name: name for name in tools}
    names = names and [own.get(name, name) for name in names]
    if unknown := [name for name in names or () if name not in tools]:
        raise TabthinkError(
            "bad_option", f"`{where}` names “{unknown[0][:80]}”, which is not among the tools."
        )
    offered = [tool for tool in tools.values() if names is None or tool.name in names]
    if not offered and mode in ("required", "one"):
        raise TabthinkError("bad_option", f"`{where}` asks for a call, and there is no tool.")
    if not offered or mode == "none":
        return None
    return Tools(offered, required=mode != "auto", parallel=bool(parallel) and mode != "one")


def flat_name(namespace: str | None, name: str) -> str:
    """What the model calls a function."""
    return f"{namespace}.{name}" if namespace else name


def _functions(given: Fields, namespace: str = "", purpose: str = "") -> Iterator[tuple[Fields, str, str]]:
    """Each with the name and the description of its namespace."""
    for tool in given.each("tools"):
        if _BUILT_IN.fullmatch(tool.peek("type", str, "")):
            continue
        kinds = ("function",) if namespace else ("function", "namespace")
        if tool.kind(*kinds, default="function", advice=_FUNCTIONS_ONLY) == "function":
            yield tool, namespace, purpose
        else:
            yield from _functions(tool, _name_of(tool), tool.take("description", str, ""))
            tool.refuse_rest()


def _name_of(given: Fields) -> str:
    if not _NAME.fullmatch(name := given.require("name", str)):
        message = (
            f"`{given.path('name')}` must be 1 to 128 letters, digits, dots, colons, dashes or underscores."
        )
        raise TabthinkError("bad_option", message)
    return str(name)


def _read_tool(given: Fields, namespace: str, purpose: str) -> Tool:
    function = given.optional("function") or given
    name = flat_name(namespace, _name_of(function))
    parameters = function.take("parameters", dict[str, Any]) or _NO_ARGUMENTS
    if parameters.get("type", "object") != "object":
        raise TabthinkError("bad_option", f"`{function.path('parameters')}` must describe an object.")
    if not parameters.keys() & {"type", "$ref", "anyOf", "oneOf", "allOf"}:
        parameters = {"type": "object"} | parameters
    # A tool that lists no arguments takes none.
    if parameters.get("properties") == {} and not parameters.get("required"):
        parameters = parameters | {"additionalProperties": parameters.get("additionalProperties", False)}
    constraint = _constraint(parameters, function.path("parameters"), _is_strict(function, given))
    tool = Tool(name, function.take("description", str) or purpose, constraint.schema)
    for fields in function, given:
        fields.refuse_rest("defer_loading", "output_schema", "cache_control")
    return tool


def _read_choice(value: object, where: str) -> tuple[str, list[str] | None]:
    """`none`, `auto`, `required` or `one`; and the tools that may be called, or None for all."""
    if not isinstance(value, dict):
        return decode(Literal["none", "auto", "required"], value, where), None  # type: ignore[arg-type]
    given = Fields(value, where)
    if given.kind("function", "allowed_tools", advice=_FUNCTIONS_ONLY) == "function":
        return "one", [_name_in(given)]
    allowed = given.optional("allowed_tools") or given
    return allowed.take("mode", Literal["auto", "required"], "auto"), [*map(_name_in, allowed.each("tools"))]


def _name_in(given: Fields) -> str:
    function = given.optional("function") or given
    return flat_name(function.take("namespace", str), function.require("name", str))
