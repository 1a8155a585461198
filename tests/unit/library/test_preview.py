"""A graph that is a small file apart from its weights is read first, and refused before they are fetched."""

import onnx
import pytest

from tabthink.errors import TabthinkError
from tests.support.graphs import filled

GRAPH, DATA = "onnx/model_q4f16.onnx", "onnx/model_q4f16.onnx_data"


def takes_embeddings(model):
    model.graph.input[0].name = "inputs_embeds"


def foreign_operator(model):
    model.graph.node[-1].domain = "com.example"


def loses_state(model):
    model.graph.output.pop()


def files_of(change, folder, location="model_q4f16.onnx_data"):
    model = filled("lfm2")
    change(model)
    (folder / "onnx").mkdir()
    onnx.save(model, folder / GRAPH, save_as_external_data=True, location=location, size_threshold=0)
    return {GRAPH: (folder / GRAPH).read_bytes(), DATA: (folder / "onnx" / location).read_bytes()}


@pytest.mark.parametrize(
    ("change", "location", "named"),
    [
        (takes_embeddings, "model_q4f16.onnx_data", "`inputs_embeds`"),
        (foreign_operator, "model_q4f16.onnx_data", "`com.example.MatMulNBits`"),
        (loses_state, "model_q4f16.onnx_data", "no output for `past"),
        (id, "elsewhere.bin", "onnx/elsewhere.bin"),
    ],
)
async def test_the_browser_refuses_by_name_without_fetching_weights(world, tmp_path, change, location, named):
    world.publish(files_of(change, tmp_path, location))
    for attempt in (world.obtain(), world.library.offer(world.wanted())):
        with pytest.raises(TabthinkError, match=named):
            await attempt
    assert [url for method, url, _ in world.network.requests if method == "GET" and DATA in url] == []
    assert world.disk.files == {}


async def test_a_graph_that_can_run_is_fetched(world, tmp_path):
    world.publish(files := files_of(id, tmp_path))
    await world.obtain()
    assert files[DATA] in world.disk.files.values()


async def test_several_graphs_are_refused_as_such(world):
    world.publish({GRAPH: None, "onnx/decoder_model_merged.onnx": b"."}, "resolve/c0ffee/", api=True)
    with pytest.raises(TabthinkError, match="several graphs"):
        await world.obtain()


@pytest.mark.parametrize(("apart", "dtype"), [(True, None), (True, "q4"), (False, None)])
async def test_an_int4_model_onnx_is_listed_as_what_it_holds(world, tmp_path, apart, dtype):
    model = filled("tiny-qwen2-q4")
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=apart, location="model.onnx.data")
    world.publish({GRAPH: None} | {path.name: path.read_bytes() for path in tmp_path.iterdir()})
    manifest = await world.obtain(dtype=dtype)
    [listed] = (await world.library.models(world.browser)).stored
    assert (manifest.label, listed.dtype) == ("q4", "q4")
    world.network.files.clear()
    assert await world.obtain(dtype="q4") == await world.obtain(dtype="fp32") == manifest
