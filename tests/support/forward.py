"""A compiled graph beside the untouched one, both under native onnxruntime."""

import numpy as np
import onnx
import onnxruntime as ort

from tabthink.backends.compile import compile_model
from tabthink.backends.target import Target
from tabthink.native import forward
from tabthink.native.files import FolderFiles
from tests.support.graphs import filled
from tools.models.export import EXPORTS
from tools.models.r1 import write_text_files
from tools.models.weights import skeleton

#: The tiny exports that should take the fast path.
FORMS = [
    name
    for name, export in EXPORTS.items()
    if export.config["num_hidden_layers"] == 2 and not name.endswith("-unfused")
]
IDS = [(37 * i + 5) % 500 for i in range(18)]
OTHER = [*IDS[:6], 400, 401, 402, 403]
#: (sequence, start, stop): prefill in two chunks, decode, then a rewind with a chunk and a step.
STEPS = [(IDS, 0, 9), (IDS, 9, 16), (IDS, 16, 17), (IDS, 17, 18), (OTHER, 6, 9), (OTHER, 9, 10)]


def error(got, expected):
    return np.linalg.norm(got.astype("f") - expected) / np.linalg.norm(expected)


class Untouched:
    """The exported graph, run with nothing of ours: each sequence whole, with no cache."""

    def __init__(self, model):
        self.session = ort.InferenceSession(model.SerializeToString())
        self.precise = self.session.get_outputs()[0].type == "tensor(float)"
        self.head_size = next((t.dims[1] * 2 for t in model.graph.initializer if t.name == "cos_cache"), 0)
        self.expected = [self.logits(ids[:stop])[-1] for ids, _, stop in STEPS]

    def logits(self, ids):
        feeds = {
            "input_ids": [ids],
            "attention_mask": [[1] * len(ids)],
            "position_ids": [list(range(len(ids)))],
        }
        inputs = {}
        for given in self.session.get_inputs():
            kind = np.float16 if "float16" in given.type else np.float32
            sizes = {"batch_size": 1, "kv_cache_dim": self.head_size}
            shape = [sizes.get(size, 0) if isinstance(size, str) else size for size in given.shape]
            inputs[given.name] = np.array(feeds[given.name]) if given.name in feeds else np.zeros(shape, kind)
        return self.session.run(["logits"], inputs)[0][0].astype("f")


def exported(name):
    """An export with seeded weights, and its reference."""
    model = reference = filled(name)
    if f"{name}-unfused" in EXPORTS:
        reference, tensors = filled(f"{name}-unfused"), {t.name: t for t in model.graph.initializer}
        for tensor in reference.graph.initializer:
            tensor.CopyFrom(tensors[tensor.name])
    return model, Untouched(reference)


async def program_of(model, folder, device="cpu", **options):
    """`options` are a Target's."""
    onnx.save(model, folder / "model.onnx")
    return await compile_model(FolderFiles(folder), "model.onnx", Target(device, 64, **options))


async def open_forward(model, folder, **options):
    program = await program_of(model, folder, **options)
    opened = forward.open_forward(FolderFiles(folder), program.graph, program.plan)
    return lambda ids, position: opened([forward.Run(0, ids, position)])[0, 0], program.plan, program.problem


def worst_error(forward, untouched):
    pairs = zip(STEPS, untouched.expected, strict=True)
    return max(error(forward(ids[start:stop], start), expected) for (ids, start, stop), expected in pairs)


def write_lfm2(folder):
    """A tiny LFM2 in the hub's layout, with tiny-r1's tokenizer. Returns its reference."""
    model, untouched = exported("lfm2")
    (folder / "onnx").mkdir(parents=True)
    onnx.save(model, folder / "onnx/model_q4.onnx")
    config = {"architectures": ["Lfm2ForCausalLM"], "model_type": "lfm2"}
    write_text_files(folder, skeleton("tiny-qwen2-q4f16"), words=496, added=8, config=config)
    return untouched
