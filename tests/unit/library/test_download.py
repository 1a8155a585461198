import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.errors import TabthinkError
from tabthink.library.manifest import Manifest, RemoteFile
from tabthink.library.meter import Meter
from tabthink.library.ports import Head
from tabthink.protocol.loading import LocalFile, Progress
from tools.models.weights import skeleton

GRAPH = "onnx/model_q4f16.onnx"
#: Enough failures in a row to use up the retries.
OUTAGE = [500] * 10


async def refused(world, **choice):
    with pytest.raises(TabthinkError) as caught:
        await world.obtain(**choice)
    return caught.value


@pytest.mark.parametrize("layout", ["", "resolve/main/"])
@pytest.mark.parametrize(
    "missing", [Head(404, {}), Head(403, {}), Head(200, {"content-type": "text/html"}), None], ids=str
)
async def test_a_static_mirror_works_however_it_says_that_a_file_is_missing(world, layout, missing):
    onnx = skeleton("lfm2").SerializeToString()
    world.publish({GRAPH: onnx, f"{GRAPH}_data": b"one", f"{GRAPH}_data_1": b"two"}, layout)
    world.network.missing = missing
    manifest = await world.obtain()
    assert [file.path for file in manifest.files][-3:] == [GRAPH, f"{GRAPH}_data", f"{GRAPH}_data_1"]
    assert world.weights() == [onnx]
    assert world.sleeps == []


async def test_a_stored_model_needs_no_request(world):
    first = await world.obtain()
    world.network.requests.clear()
    assert await world.obtain(device="wasm") == first
    assert (await world.library.offer(world.wanted())).complete
    assert world.network.requests == []


async def test_a_mirror_cannot_stand_in_for_another_hub(world):
    await world.obtain()
    assert (await refused(world, hub="https://other.test")).code == "model_not_found"


async def test_the_catalog_is_offered_without_a_request(world):
    offer = await world.library.offer(world.wanted(model=None, hub=None))
    assert (offer.hub, offer.total, offer.complete) == ("https://huggingface.co", 1_369_397_579, False)
    assert world.network.requests == []


async def test_waits_grow_honour_retry_after_and_start_over_after_progress(world):
    world.network.faults = [500, 503, 502, 429, 0.3, 500]
    await world.obtain()
    assert world.sleeps == [0.5, 1, 2, 7, 0.5, 1]


def test_any_faults_end_in_the_right_bytes(world, onnx):
    @settings(max_examples=60)
    @given(st.lists(st.sampled_from([429, 500]) | st.floats(0, 1), max_size=8), st.booleans())
    def check(faults, ranges):
        fresh = type(world)()
        fresh.network.faults, fresh.network.ranges = faults, ranges
        asyncio.run(fresh.obtain())
        assert fresh.weights() == [onnx]
        loaded = [event.loaded for event in fresh.events if getattr(event, "file", "") == GRAPH]
        assert loaded == sorted(loaded)

    check()


@pytest.mark.parametrize(("modified", "start"), [("Monday", 400), ("Tuesday", 0)])
async def test_an_outage_keeps_the_bytes_unless_the_file_changes(world, onnx, modified, start):
    world.network.faults = [0.35, *OUTAGE]
    assert (await refused(world)).code == "network"
    world.network.faults, world.network.modified = [], modified
    await world.obtain()
    assert (world.starts()[-1], world.weights()) == (start, [onnx])


async def test_files_of_two_commits_are_never_mixed(world, onnx):
    world.publish({}, "resolve/one/", api=True)
    world.network.faults = [0.35, *OUTAGE]
    await refused(world)
    world.network.faults = []
    newer = onnx[:5] + bytes(1000)
    world.publish({GRAPH: newer, "tokenizer.json": b"[]"}, "resolve/two/", api=True)
    manifest = await world.obtain()
    assert (manifest.commit, world.weights()) == ("two", [newer])
    assert await world.library.store.files(manifest).read("tokenizer.json") == b"[]"


async def test_a_file_that_lost_bytes_is_fetched_again(world, onnx):
    manifest = await world.obtain()
    del world.disk.files[world.library.store.files(manifest).locate(GRAPH)][500:]
    assert not (await world.library.offer(world.wanted())).complete
    await world.obtain()
    assert (world.starts(), world.weights()) == ([0, 500], [onnx])


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        (GRAPH, b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (GRAPH, b"\x08\x09\x3a\xe8\x07" + bytes(500), "not a whole ONNX file"),
        (GRAPH, bytes(1005), "not a whole ONNX file"),
        (GRAPH, b"", "not a whole ONNX file"),
        ("tokenizer.json", b"<html>", "not JSON"),
        ("tokenizer.json", b'{"a": "' + b"x" * 1_100_000, "not JSON"),
    ],
    ids=range(6),
)
async def test_a_wrong_file_with_no_hash_is_not_kept(world, onnx, path, data, cause):
    world.publish({path: data})
    assert cause in str(await refused(world))
    assert not any(name.endswith(path) for name in world.disk.files)
    world.publish({})
    await world.obtain()
    assert world.weights() == [onnx]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({GRAPH: None}, "it has no onnx/model_q4f16.onnx"),
        ({"tokenizer.json": None}, "it has no tokenizer.json"),
        ({"tokenizer_config.json": b"{}"}, "no chat template"),
        ({"config.json": b'{"architectures": ["WhisperForConditionalGeneration"]}'}, "Whisper"),
        ({"config.json": b'{"is_encoder_decoder": true}'}, "encoder"),
        ({"config.json": b"[" * 101 + b"]" * 101}, "levels deep"),
        ({"config.json": b"[]"}, "not a JSON object"),
    ],
)
async def test_what_is_no_chat_model_is_refused_by_name_before_its_weights(world, changes, cause):
    world.publish(changes)
    error = await refused(world)
    assert error.message.startswith("a/b is not a chat model")
    assert cause in error.message
    assert (world.starts(), world.disk.files) == ([], {})


def folder_of(world, *roots):
    return [
        LocalFile(root + url.partition("/a/b/")[2], url, len(data), "Monday")
        for url, data in world.network.files.items()
        for root in roots
    ]


@pytest.mark.parametrize("root", ["", "snapshots/abc/"])
async def test_a_folder_may_hold_its_model_deeper_and_be_saved_on_windows(world, onnx, root):
    world.publish({"config.json": b'\xef\xbb\xbf{\r\n"architectures": ["LlamaForCausalLM"]\r\n}\r\n'})
    manifest = await world.obtain(model="My model", files=folder_of(world, root))
    assert (manifest.weights, world.weights()) == (GRAPH, [onnx])
    assert await world.obtain(model="My model", hub="folder") == manifest


async def test_two_folders_of_one_name_are_two_models(world, onnx):
    first = await world.obtain(model="onnx", files=folder_of(world, ""))
    world.publish({"config.json": b'{"architectures": ["LlamaForCausalLM"]}'})
    offer = await world.library.offer(world.wanted(model="onnx", files=folder_of(world, "")))
    assert (offer.model, offer.complete) == ("onnx (2)", False)
    for _ in range(2):
        assert (await world.obtain(model="onnx", files=folder_of(world, ""))).id == offer.id
    assert world.weights() == [onnx, onnx]
    await world.library.delete(offer.id)
    assert await world.obtain(model="onnx", hub="folder") == first


async def test_a_torn_manifest_loses_nothing(world):
    manifest = await world.obtain()
    del world.disk.files[f"tabthink/models-v1/{manifest.id}/manifest.json"][20:]
    world.network.files.clear()
    assert await world.obtain() == manifest


async def test_a_folder_of_several_models_is_refused(world):
    assert "several models" in str(await refused(world, files=folder_of(world, "one/", "two/")))


async def test_a_browser_that_claims_more_room_than_it_grants_is_found_out(world):
    world.disk.grants = 600
    error = await refused(world)
    assert error.message == "a/b needs 1.1 kB of storage, and 599 bytes is free."
    assert world.starts() == []


async def test_a_disk_that_fills_midway_is_named(world):
    world.network.faults = ["full"]
    assert (await refused(world)).code == "no_space"


async def test_format_1_is_read(world):
    manifest = {
        "model": "a/b",
        "hub": "https://mirror.test/models",
        "dtype": "q4",
        "graph": "onnx/model_q4.onnx",
        "files": [{"path": "onnx/model_q4.onnx", "url": "https://gone.test", "size": 3, "verified": True}],
    }
    folder = "tabthink/models-v1/678e3f4071e8c9add6a6"
    world.disk.files = {
        f"{folder}/manifest.json": json.dumps(manifest).encode(),
        f"{folder}/files/onnx/model_q4.onnx": b"abc",
    }
    files = world.library.store.files(await world.obtain())
    assert await files.read("onnx/model_q4.onnx", 1) == b"bc"
    assert await files.recall("graph") is None
    await files.keep("graph", b"small")
    assert await files.recall("graph") == b"small"


def test_the_rate_is_recent_and_leaves_out_resumed_bytes():
    events, now = [], 0
    meter = Meter(events.append, lambda: now)
    meter.start(Manifest("a/b", "", "q4", "x", [RemoteFile("x", "", 10_000)]), {"x": 4000})
    loaded = 4000
    for now in range(20):
        loaded += 300 if now < 10 else 100
        meter.advance("x", loaded)
    assert events[2].rate == 300
    assert events[-1] == Progress("x", 80, 8000, 10_000, rate=100, seconds_left=20)


async def test_a_mirror_may_hold_a_folder_as_onnxruntime_genai_writes_it(world, onnx):
    world.publish({"config.json": None, GRAPH: None, "genai_config.json": b"{}", "model.onnx": onnx})
    paths = [file.path for file in (await world.obtain()).files]
    assert paths == ["genai_config.json", "tokenizer.json", "tokenizer_config.json", "model.onnx"]


async def test_a_deletion_waits_a_moment_for_the_lock(world, monkeypatch):
    manifest, answers = await world.obtain(), [None] * 12 + [lambda: None]

    async def take(*_):
        return answers.pop(0)

    monkeypatch.setattr(world.library._locks, "take", take)
    with pytest.raises(TabthinkError, match="Another tab"):
        await world.library.delete(manifest.id)
    await world.library.delete(manifest.id)
    assert world.disk.files == {}
