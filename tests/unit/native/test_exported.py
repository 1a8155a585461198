"""A trained model as today's onnxruntime-genai exports it, opened from a folder."""

import json

import pytest

from tabthink.native.source import Source
from tests.support.replies import ask
from tools.models import write_models


def as_the_builder_leaves_it(folder):
    ends = json.loads((folder / "generation_config.json").read_bytes())["eos_token_id"]
    settings = {"model": {"eos_token_id": ends, "decoder": {"head_size": 64}}, "search": {"do_sample": False}}
    (folder / "genai_config.json").write_text(json.dumps(settings))
    (folder / "onnx/model_q4f16.onnx").rename(folder / "model.onnx")
    for name in ("config.json", "generation_config.json"):
        (folder / name).unlink()


@pytest.mark.usefixtures("models")
@pytest.mark.parametrize(
    ("name", "arrange"), [("smollm2-135m-tied", as_the_builder_leaves_it), ("smollm2-135m-hub-tie", id)]
)
async def test_it_answers_on_the_fast_path(name, arrange, tmp_path):
    write_models(tmp_path, [name])
    arrange(tmp_path / "local" / name)
    model = await Source(models=tmp_path).open()
    reply = await ask(model, "What is the capital of France?", max_new_tokens=20)
    assert (reply.answering, reply.end.reason) == ("The capital of France is Paris.", "stop")
    assert model.status.path == "fast"
