"""What happens when the fast path, or the device, fails."""

import shutil
from importlib import resources

import numpy as np
import onnx
import pytest

from tabthink.backends import compile as compiler
from tabthink.decoder.operations import Attend
from tabthink.engine.failures import engine_failure
from tabthink.engine.port import NOT_FINITE
from tabthink.errors import TabthinkError
from tabthink.model.derived import makers_version
from tabthink.native import forward
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeRuntime
from tests.support import graphs
from tests.support.replies import ask, open_native
from tests.support.scripted import TINY, scripted_model

FRANCE, PARIS = "What is the capital of France?", "The capital of France is Paris."


def nan(logits):
    return logits * np.nan


def abort(_):
    raise RuntimeError("unreachable")


@pytest.mark.parametrize("healthy_passes", [0, 6], ids=["at load", "in mid-reply"])
@pytest.mark.parametrize(("fault", "named"), [(nan, "NaN"), (abort, "unreachable")])
async def test_a_fast_path_that_fails_gives_way_to_the_plain_path(
    models, monkeypatch, fault, named, healthy_passes
):
    real, passes = forward.FastForward.__call__, iter(range(healthy_passes))
    monkeypatch.setattr(
        forward.FastForward,
        "__call__",
        lambda *a: fault(real(*a)) if next(passes, None) is None else real(*a),
    )
    model = await open_native(models / "local/smollm2-135m")
    assert model.status.path == ("fast" if healthy_passes else "plain")
    assert (await ask(model, FRANCE)).whole == PARIS
    assert model.status.path == "plain"
    assert named in model.status.reason


async def test_a_misread_graph_fails_the_self_check(models, monkeypatch):
    real = compiler.decoder_of

    def confused(*arguments):
        decoder = real(*arguments)
        for operation in decoder.operations:
            if isinstance(operation, Attend):
                operation.cache.rotary.interleaved = True
        return decoder

    monkeypatch.setattr(compiler, "decoder_of", confused)
    model = await open_native(models / "local/smollm2-135m", self_check=True)
    assert (model.status.path, model.status.warnings) == ("plain", [])
    assert "self-check" in model.status.reason
    assert (await ask(model, FRANCE)).whole == PARIS


async def test_a_model_that_cannot_count_on_either_path_runs_with_a_warning(models):
    model = await open_native(models / TINY, self_check=True)
    assert "self-check" in model.status.warnings[0]
    assert (await ask(model, "hi", max_new_tokens=3, temperature=0)).end.tokens == 3


async def test_nan_on_both_paths_is_an_error(models):
    model = await scripted_model(models, {"": "Some words"}, faults={3: NOT_FINITE, 5: NOT_FINITE})
    with pytest.raises(TabthinkError, match="NaN"):
        await ask(model, "hi")


async def test_a_lost_device_ends_the_reply_and_the_next_one_works(models):
    lost = engine_failure("gone", lost=True)
    model = await scripted_model(models, {"": "Some words</think>Yes"}, faults={3: lost})
    with pytest.raises(TabthinkError, match="lost the GPU"):
        await ask(model, "hi")
    assert (await ask(model, "hi")).whole == "Some wordsYes"
    assert [plan.path for plan in model.runtime.plans] == ["fast", "fast"]


async def test_the_context_halves_until_memory_suffices(models):
    class Small(NativeRuntime):
        async def open_engine(self, files, graph, plan, device):
            if plan.context > 1024:
                raise engine_failure("GPUOutOfMemoryError: no room")
            return await super().open_engine(files, graph, plan, device)

    status = (await open_native(models / TINY, Small(), context=4096)).status
    assert (status.path, status.context) == ("fast", 1024)
    assert "Memory ran out" in status.warnings[0]


async def test_matrices_stay_as_stored_before_the_context_shrinks(models):
    class Small(NativeRuntime):
        async def open_engine(self, files, graph, plan, device):
            if plan.conversions:
                raise engine_failure("RangeError: Array buffer allocation failed")
            return await super().open_engine(files, graph, plan, device)

    status = (await open_native(models / TINY, Small(), memory=500_000_000)).status
    assert (status.path, status.warnings) == ("fast", [])


async def test_a_square_mask_that_is_not_understood_takes_a_long_prompt_by_the_token(models, tmp_path):
    folder = shutil.copytree(models / TINY, tmp_path / "odd")
    graph = onnx.load(folder / "onnx/model_q4.onnx")
    graphs.insert(graph, graphs.nodes(graph, "Tile")[0], 0, "Floor")
    onnx.save(graph, folder / "onnx/model_q4.onnx")
    odd, usual = await open_native(folder), await open_native(models / TINY)
    replies = [await ask(model, " the" * 300, temperature=0, max_new_tokens=8) for model in (odd, usual)]
    assert replies[0].whole == replies[1].whole
    assert "Floor" in odd.status.reason


async def test_the_compiled_graph_is_kept_by_its_settings(models, monkeypatch):
    kept, groups = {}, []

    async def keep(_, key, data):
        kept[key] = data

    async def recall(_, key):
        return kept.get(key)

    async def require(_, group):
        groups.append(group)

    monkeypatch.setattr(FolderFiles, "keep", keep)
    monkeypatch.setattr(FolderFiles, "recall", recall)
    monkeypatch.setattr(NativeRuntime, "require", require)
    for context, rewrites in ((512, 1), (512, 1), (256, 2)):
        assert (await open_native(models / TINY, context=context)).status.context == context
        assert len(groups) == rewrites
    kept = {key: data[:-9] for key, data in kept.items()}
    assert (await open_native(models / TINY)).status.path == "fast"
    assert len(groups) == 3


def test_a_bare_number_gets_a_likely_cause():
    failure = engine_failure("1174405184")
    assert "memory" in failure.message
    assert failure.details == "1174405184"


def test_derived_datas_version_follows_the_source_that_makes_it(tmp_path, monkeypatch):
    package = shutil.copytree(resources.files("tabthink"), tmp_path / "tabthink")
    monkeypatch.setattr(resources, "files", lambda _: package)
    versions = [makers_version.__wrapped__()]
    for changed in ("worker.py", "families/llama.py", "engine/plan.py"):
        (package / changed).write_text("changed")
        versions.append(makers_version.__wrapped__())
    assert versions[0] == versions[1] != versions[2] != versions[3]
