"""The part of ONNX's message schema that is needed here: the `onnx` package has no Pyodide wheel.

Protobuf keeps the fields that are not listed, so a graph is written back whole.
"""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

#: A message of the schema below.
Proto = Any

FLOAT, UINT8, INT8, INT32, INT64, BOOL, FLOAT16, UINT4, INT4 = 1, 2, 3, 6, 7, 9, 10, 21, 22
FORMATS = {FLOAT: "f", UINT8: "B", INT32: "i", INT64: "q", BOOL: "?", FLOAT16: "e"}
EXTERNAL = 1

# name:number:type, with * for a repeated field.
_MESSAGES = {
    "Model": "ir_version:1:int64 graph:7:Graph opset_import:8:Opset* functions:25:Function*",
    "Function": "domain:10:string",
    "Opset": "domain:1:string version:2:int64",
    "Graph": "node:1:Node* name:2:string initializer:5:Tensor* input:11:Value* output:12:Value* value_info:13:Value*",
    "Node": "input:1:string* output:2:string* name:3:string op_type:4:string attribute:5:Attribute* domain:7:string",
    "Attribute": "name:1:string f:2:float i:3:int64 s:4:bytes t:5:Tensor g:6:Graph floats:7:float* ints:8:int64* "
    "type:20:int32",
    "Tensor": "dims:1:int64* data_type:2:int32 float_data:4:float* int32_data:5:int32* int64_data:7:int64* "
    "name:8:string raw_data:9:bytes external_data:13:Entry* data_location:14:int32",
    "Entry": "key:1:string value:2:string",
    "Value": "name:1:string type:2:Type",
    "Type": "tensor_type:1:TensorType",
    "TensorType": "elem_type:1:int32 shape:2:Shape",
    "Shape": "dim:1:Dimension*",
    "Dimension": "dim_value:1:int64 dim_param:2:string",
}
_CONTRIBUTED = (
    "FastGelu",
    "FusedMatMul",
    "GatherBlockQuantized",
    "GroupQueryAttention",
    "LinearAttention",
    "MatMulIntegerToFloat",
    "MatMulNBits",
    "RotaryEmbedding",
)
_ATTRIBUTE_FIELDS = {1: "f", 2: "i", 3: "s", 4: "t", 5: "g", 6: "floats", 7: "ints"}


def _model_class() -> Any:
    field_type = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="onnx_subset.proto")
    for message, fields in _MESSAGES.items():
        described = file.message_type.add(name=message)
        for name, number, kind in (field.split(":") for field in fields.split()):
            label = field_type.LABEL_REPEATED if kind.endswith("*") else field_type.LABEL_OPTIONAL
            added = described.field.add(name=name, number=int(number), label=label)
            if (kind := kind.rstrip("*")) in _MESSAGES:
                added.type, added.type_name = field_type.TYPE_MESSAGE, f".{kind}"
            else:
                added.type = getattr(field_type, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


Model = _model_class()


def attributes(node: Proto) -> dict[str, Any]:
    return {item.name: getattr(item, _ATTRIBUTE_FIELDS.get(item.type, "type")) for item in node.attribute}


def add_node(
    graph: Proto,
    operator: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    options: Mapping[str, float | list[int]],
) -> str:
    """Returns the node's first output."""
    domain = "com.microsoft" if operator in _CONTRIBUTED else ""
    node = graph.node.add(op_type=operator, domain=domain, name=outputs[0], input=inputs, output=outputs)
    for name, value in options.items():
        kind = 1 if isinstance(value, float) else 7 if isinstance(value, list) else 2
        node.attribute.add(name=name, type=kind, **{_ATTRIBUTE_FIELDS[kind]: value})
    return outputs[0]


def numbers(tensor: Proto) -> list[Any]:
    """The elements of a tensor that holds its own data."""
    raw = tensor.raw_data
    if not raw and tensor.data_type == FLOAT16:
        raw = struct.pack(f"<{len(tensor.int32_data)}H", *tensor.int32_data)
    if raw:
        return [number for (number,) in struct.iter_unpack("<" + FORMATS[tensor.data_type], raw)]
    return [*tensor.float_data, *tensor.int32_data, *tensor.int64_data]


def place_outside(tensor: Proto, location: str, length: int) -> None:
    """Makes the whole external file `location` the tensor's data."""
    del tensor.external_data[:]
    tensor.data_location = EXTERNAL
    for key, value in (("location", location), ("offset", "0"), ("length", str(length))):
        tensor.external_data.add(key=key, value=value)
