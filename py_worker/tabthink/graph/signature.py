"""A text model's inputs and outputs."""

from dataclasses import dataclass
from typing import Literal

from tabthink.errors import TabthinkError
from tabthink.graph.schema import FLOAT, FLOAT16, INT32, INT64, Proto
from tabthink.ports import CacheTensor

PRECISIONS: dict[int, Literal["float16", "float32"]] = {FLOAT16: "float16", FLOAT: "float32"}
_INDEX_TYPES: dict[int, Literal["int32", "int64"]] = {INT32: "int32", INT64: "int64"}
_KNOWN_INPUTS = ("input_ids", "attention_mask", "position_ids", "num_logits_to_keep")


@dataclass(slots=True)
class Signature:
    inputs: dict[str, Literal["int32", "int64"]]
    cache: list[CacheTensor]
    cache_type: int
    logits_type: int
    kv_heads: int
    head_size: int
    #: 0 if the graph does not say.
    vocabulary: int


def _refuse(cause: str) -> TabthinkError:
    return TabthinkError("bad_model", f"This is not a text model that Tabthink can run: {cause}.")


def signature(graph: Proto) -> Signature:
    constants = {tensor.name for tensor in graph.initializer}
    inputs = {value.name: value.type.tensor_type for value in graph.input if value.name not in constants}
    outputs = {value.name: value.type.tensor_type for value in graph.output}
    cache = [
        CacheTensor(name, name.replace("past_key_values", "present"))
        for name in inputs
        if name.startswith("past_key_values.")
    ]
    if "input_ids" not in inputs or "logits" not in outputs or not cache:
        raise _refuse("it must take input_ids and past_key_values, and give logits")
    pasts = [inputs.pop(tensor.past) for tensor in cache]
    for name, kind in inputs.items():
        if name not in _KNOWN_INPUTS or kind.elem_type not in _INDEX_TYPES:
            raise _refuse(f"it has the input `{name}`")
    shapes = {
        (past.elem_type, *(dimension.dim_value for dimension in past.shape.dim[1::2])) for past in pasts
    }
    cache_type, *sizes = shapes.pop()
    if shapes or len(sizes) != 2 or 0 in sizes or any(tensor.present not in outputs for tensor in cache):
        raise _refuse("its cache is not a key and a value of one shape for each layer")
    logits = outputs["logits"]
    if cache_type not in PRECISIONS or logits.elem_type not in PRECISIONS:
        raise _refuse("it computes in neither float16 nor float32")
    return Signature(
        inputs={name: _INDEX_TYPES[kind.elem_type] for name, kind in inputs.items()},
        cache=cache,
        cache_type=cache_type,
        logits_type=logits.elem_type,
        kv_heads=sizes[0],
        head_size=sizes[1],
        vocabulary=logits.shape.dim[-1].dim_value if logits.shape.dim else 0,
    )
