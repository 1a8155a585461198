"""A text model's inputs and outputs."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from tabthink.engine.plan import CacheTensor, State
from tabthink.errors import TabthinkError
from tabthink.files import Readable
from tabthink.formats.onnx.schema import FLOAT, FLOAT16, INT32, INT64, Proto, attributes
from tabthink.nesting import parse_json

PRECISIONS: dict[int, Literal["float16", "float32"]] = {FLOAT16: "float16", FLOAT: "float32"}
_INDEX_TYPES: dict[int, Literal["int32", "int64"]] = {INT32: "int32", INT64: "int64"}
_KNOWN_INPUTS = ("input_ids", "attention_mask", "position_ids", "num_logits_to_keep")
#: Where ONNX Runtime has operators of its own.
_DOMAINS = {"", "ai.onnx", "ai.onnx.ml", "com.microsoft"}
_PAST = re.compile(r"^past(_key_values)?")


@dataclass(slots=True)
class Signature:
    inputs: dict[str, Literal["int32", "int64"]]
    cache: list[CacheTensor]
    states: list[State]
    cache_type: int
    logits_type: int
    kv_heads: int
    head_size: int
    #: 0 if the graph does not say.
    vocabulary: int


def _refuse(cause: str) -> TabthinkError:
    return TabthinkError("bad_model", f"This is not a text model that Tabthink can run: {cause}.")


async def configured_head_size(files: Readable) -> int:
    """0 if the config does not say."""
    try:
        if files.has("genai_config.json"):
            return int(parse_json(await files.read("genai_config.json"))["model"]["decoder"]["head_size"])
        config = parse_json(await files.read("config.json")) if files.has("config.json") else {}
        return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
        return 0


def signature(model: Proto, head_size: int = 0) -> Signature:
    """Refuses a model that neither path can run. `head_size` is the config's, for a graph that does not show its own."""
    graph, domains = model.graph, _DOMAINS | {function.domain for function in model.functions}
    for node in graph.node:
        if node.domain not in domains:
            raise _refuse(f"it needs the operator `{node.domain}.{node.op_type}`, which ONNX Runtime lacks")
    constants = {tensor.name for tensor in graph.initializer}
    inputs = {value.name: value.type.tensor_type for value in graph.input if value.name not in constants}
    outputs = {value.name: value.type.tensor_type for value in graph.output}
    pasts = {name: inputs.pop(name) for name in list(inputs) if _PAST.match(name)}
    for name, kind in inputs.items():
        if name not in _KNOWN_INPUTS or kind.elem_type not in _INDEX_TYPES:
            raise _refuse(f"it has the input `{name}`")
    if "input_ids" not in inputs or "logits" not in outputs or not pasts:
        raise _refuse("it must take input_ids and past_key_values, and give logits")
    logits = outputs["logits"]
    if any(value.elem_type not in PRECISIONS for value in (logits, *pasts.values())):
        raise _refuse("it computes in neither float16 nor float32")

    presents = {name: _PAST.sub("present", name) for name in pasts}
    if lost := [name for name in pasts if presents[name] not in outputs]:
        raise _refuse(f"it has no output for `{lost[0]}`")
    shapes = {name: [size.dim_value for size in past.shape.dim] for name, past in pasts.items()}
    # Keys and values are [batch, heads, positions, size].
    forms = {}
    for name, shape in shapes.items():
        if name.endswith((".key", ".value")) and len(shape) == 4 and not shape[2]:
            shape[3] = shape[3] or _head_size(graph, name) or head_size
            if not shape[1] or not shape[3]:
                raise _refuse(f"neither its graph nor its config gives the shape of `{name}`")
            forms[name] = (pasts[name].elem_type, shape[1], shape[3])
    usual = max(counts := Counter(forms.values()), key=counts.__getitem__, default=(logits.elem_type, 0, 0))
    return Signature(
        inputs={name: _INDEX_TYPES[kind.elem_type] for name, kind in inputs.items()},
        cache=[CacheTensor(name, presents[name]) for name in pasts if forms.get(name) == usual],
        states=[
            State(name, presents[name], PRECISIONS[past.elem_type], [1, *shapes[name][1:]])
            for name, past in pasts.items()
            if forms.get(name) != usual
        ],
        cache_type=usual[0],
        logits_type=logits.elem_type,
        kv_heads=usual[1],
        head_size=usual[2],
        vocabulary=logits.shape.dim[-1].dim_value if logits.shape.dim else 0,
    )


def _head_size(graph: Proto, past: str) -> int:
    """By the width of the matrix that follows the attention which reads `past`; 0 if there is none."""
    attention = next((n for n in graph.node if n.op_type.endswith("Attention") and past in n.input), None)
    if attention is None or not (heads := attributes(attention).get("num_heads")):
        return 0
    for node in graph.node:
        if node.op_type == "MatMulNBits" and node.input[0] == attention.output[0]:
            return int(attributes(node)["K"] // heads)
        if node.op_type == "MatMul" and node.input[0] == attention.output[0]:
            return next((t.dims[0] // heads for t in graph.initializer if t.name == node.input[1]), 0)
    return 0
