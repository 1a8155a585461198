"""GGUF and safetensors, from a hub, a mirror and a folder."""

import json
import struct
from dataclasses import replace

import pytest

from tabthink.backends.compile import read_decoder
from tabthink.errors import TabthinkError
from tabthink.protocol.loading import Checked, LocalFile
from tests.support.tiny import repository
from tools.models.tiny import FIXTURES

FIRST_PART = "model-Q4_K_M-00001-of-00002.gguf"


def whole_fetches(world):
    """The names of the weights that were asked for to their end, and not by a range."""
    return [url.rpartition("/")[2] for url in world.network.unbounded if url.endswith((".gguf", "tensors"))]


async def refusal(world, **choice):
    for attempt in (world.obtain, lambda **choice: world.library.offer(world.wanted(**choice))):
        with pytest.raises(TabthinkError) as caught:
            await attempt(**choice)
    assert (whole_fetches(world), world.disk.files) == ([], {})
    return caught.value


def changed_config(folder, **changes):
    return {"config.json": json.dumps(json.loads((folder / "config.json").read_bytes()) | changes).encode()}


@pytest.mark.parametrize(
    ("api", "ranges", "choice"),
    [
        (True, True, {}),
        (True, True, {"model": "a/b:q4_k_m"}),
        (False, False, {"file": FIRST_PART}),
    ],
)
async def test_a_split_gguf_file_is_fetched_whole_and_alone(world, tmp_path, api, ranges, choice):
    folder = repository("q4-k-m", tmp_path)
    world.publish_folder(folder, api, **{"mmproj-F16.gguf": b"GGUF", "model-Q8_0.gguf": b"GGUF"})
    world.network.ranges = ranges
    manifest = await world.obtain(**choice)
    assert whole_fetches(world) == [path.name for path in sorted(folder.iterdir())]
    assert (manifest.model, manifest.label, manifest.weights) == ("a/b", "Q4_K_M", FIRST_PART)
    world.network.files.clear()
    [listed] = (await world.library.models(world.browser)).stored
    assert await world.obtain(**choice) == await world.obtain(file=listed.file) == manifest


@pytest.mark.parametrize("api", [True, False])
@pytest.mark.parametrize(("dtype", "types"), [(None, {"Q8_0"}), ("q4", {"Q4_1", "Q8_0"})])
async def test_shards_are_stored_only_quantised_and_a_vision_tower_not_at_all(
    world, tmp_path, api, dtype, types
):
    folder = repository("qwen3.5", tmp_path, "safetensors")
    index = json.loads((folder / "model.safetensors.index.json").read_bytes())
    index["weight_map"]["model.visual.merger.weight"] = tower = "model-00004-of-00003.safetensors"
    world.publish_folder(
        folder, api, **{"model.safetensors.index.json": json.dumps(index).encode(), tower: b"."}
    )
    offer = await world.library.offer(world.wanted(dtype=dtype))
    manifest = await world.obtain(dtype=dtype)
    decoder = await read_decoder(world.library.store.files(manifest), manifest.weights)
    assert {matrix.form.type for matrix in decoder.matrices if matrix.inputs % 32 == 0} == types
    assert tower not in whole_fetches(world)
    assert offer.kept == sum(len(data) for path, data in world.disk.files.items() if "/files/" in path)
    assert offer.kept < offer.total
    [listed] = (await world.library.models(world.browser)).stored
    assert (listed.dtype, listed.loaded, listed.size) == (dtype or "q8", offer.total, offer.kept)


@pytest.mark.parametrize("case", sorted(path.parent.name for path in FIXTURES.glob("*/config.json")))
@pytest.mark.parametrize("dtype", ["q4", "fp16", "fp32"])
async def test_every_family_can_be_kept_in_every_form(world, tmp_path, case, dtype):
    world.publish_folder(repository(case, tmp_path, "safetensors"))
    manifest = await world.obtain(dtype=dtype)
    kept = await read_decoder(world.library.store.files(manifest), manifest.weights)
    types = {matrix.form.type for matrix in kept.matrices}
    assert "Q4_1" in types if dtype == "q4" else types <= {"fp16": {"F16", "BF16"}, "fp32": {"F32"}}[dtype]


async def test_the_outer_config_of_a_model_that_sees_can_tie_its_head(world, tmp_path):
    folder = repository("qwen3", tmp_path, "safetensors")
    inner = json.loads((folder / "config.json").read_bytes()) | {"tie_word_embeddings": False}
    world.publish_folder(folder, **changed_config(folder, text_config=inner, tie_word_embeddings=True))
    manifest = await world.obtain(dtype="fp32")
    operations = (await read_decoder(world.library.store.files(manifest), manifest.weights)).operations
    assert operations[-1].matrix is operations[0].table


def pretend(world, folder, hidden, layers):
    """Publishes the header of a Llama of this size, in a file that is listed as whole."""
    shapes = {"model.embed_tokens": (32000, hidden), "model.norm": (hidden,)}
    for index in range(layers):
        parts = {f"self_attn.{name}_proj": (hidden, hidden) for name in "qo"}
        parts |= {f"self_attn.{name}_proj": (hidden // 8, hidden) for name in "kv"}
        parts |= {f"mlp.{name}_proj": (4 * hidden, hidden) for name in ("gate", "up")}
        parts |= {"mlp.down_proj": (hidden, 4 * hidden)}
        parts |= dict.fromkeys(("input_layernorm", "post_attention_layernorm"), (hidden,))
        shapes |= {f"model.layers.{index}.{name}": shape for name, shape in parts.items()}
    listed, end = {}, 0
    for name, shape in shapes.items():
        length = 2 * shape[0] * (*shape, 1)[1]
        listed[f"{name}.weight"] = {
            "dtype": "BF16",
            "shape": shape,
            "data_offsets": [end, end := end + length],
        }
    header = json.dumps(listed).encode()
    config = {"model_type": "llama", "num_hidden_layers": layers, "num_attention_heads": hidden // 128}
    config |= {"max_position_embeddings": 131072}
    files = {
        "config.json": json.dumps(config).encode(),
        "model.safetensors": struct.pack("<Q", len(header)) + header,
    }
    world.publish_folder(folder, **files)
    world.network.sizes["model.safetensors"] = 8 + len(header) + end


@pytest.mark.parametrize(
    ("gibibytes", "fits"),
    [
        (16, [("q8", "fits", True), ("q4", "fits", False)]),
        (8, [("q8", "tight", False), ("q4", "fits", True)]),
    ],
)
async def test_safetensors_take_8_bits_where_those_fit(world, tmp_path, gibibytes, fits):
    pretend(world, repository("llama", tmp_path, "safetensors"), 3072, 32)
    world.browser = Checked(webgpu=True, f16=True, memory=gibibytes << 30)
    offer = await world.library.offer(world.wanted())
    assert [(file.dtype, file.fit, file.chosen) for file in offer.files] == fits


@pytest.mark.parametrize(
    ("browser", "device", "words"),
    [
        (
            Checked(webgpu=True, memory=8 << 30),
            "webgpu",
            "47 GB of memory, and this device can give it at most 34 GB",
        ),
        (Checked(webgpu=True, phone=True), None, "at most 3.2 GB"),
        (Checked(), "wasm", "a tab's CPU can hold 2.1 GB"),
    ],
)
async def test_a_model_too_large_for_the_device_is_refused_from_its_header(
    world, tmp_path, browser, device, words
):
    pretend(world, repository("llama", tmp_path, "safetensors"), 8192, 76)
    world.browser = browser
    error = await refusal(world, device=device)
    assert (error.code, words in error.message) == ("too_large", True), error.message


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({"model_type": "mixtral"}, "unsupported_model", "its architecture is `mixtral`"),
        ({"quantization_config": {"quant_method": "awq"}}, "unsupported_model", "quantised by awq"),
        ({"num_hidden_layers": 9}, "unsupported_model", "it lacks 'layers."),
        ({"architectures": ["LlamaForSequenceClassification"]}, "not_a_model", "not a decoder that writes"),
    ],
)
async def test_safetensors_that_cannot_run_are_refused_by_name(world, tmp_path, changes, code, words):
    folder = repository("llama", tmp_path, "safetensors")
    world.publish_folder(folder, **changed_config(folder, **changes))
    error = await refusal(world)
    assert (error.code, words in error.message) == (code, True), error.message


def retyped(data):
    """The embedding becomes IQ4_XS."""
    at = data.index(b"token_embd.weight") + len("token_embd.weight") + 4 + 16
    return data[:at] + struct.pack("<I", 23) + data[at + 4 :]


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (lambda data: data.replace(b"llama", b"mamba"), "unsupported_model", "its architecture is `mamba`"),
        (retyped, "unsupported_model", "tensors of the type IQ4_XS"),
        (lambda data: data.replace(b"chat_template", b"chat_tempiate"), "not_a_model", "no chat template"),
        (lambda data: data[:-100], "bad_model", "it is cut short"),
        (lambda data: b"<html>" + data, "bad_model", "it is in another format"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1", "bad_model", "Git LFS pointer"),
        (lambda data: b"", "bad_model", "it is in another format"),
    ],
)
async def test_a_gguf_file_that_cannot_run_is_refused_by_name(world, tmp_path, change, code, words):
    world.publish_folder(tmp_path, **{"m.gguf": change((FIXTURES / "llama/model.gguf").read_bytes())})
    error = await refusal(world)
    assert (error.code, words in error.message) == (code, True), error.message


async def test_a_missing_type_or_part_is_named_with_a_way_on(world, tmp_path):
    world.publish_folder(repository("q4-k-m", tmp_path), **{FIRST_PART.replace("1-", "2-"): None})
    assert str(await refusal(world, model="a/b:Q8_0")).endswith("of the type Q8_0. Choose one of: Q4_K_M.")
    assert "00002-of-00002.gguf is missing" in str(await refusal(world))


async def test_the_offer_lists_the_files_and_browsing_does_so_for_a_stored_model(world, tmp_path):
    data = (FIXTURES / "llama/model.gguf").read_bytes()
    world.publish_folder(tmp_path, **{f"m-{type}.gguf": data for type in ("Q2_K", "Q8_0", "Q4_K_M")})
    offer = await world.library.offer(world.wanted())
    assert [(file.label, file.size, file.fit, file.chosen) for file in offer.files] == [
        ("Q4_K_M", len(data), "fits", True),
        ("Q8_0", len(data), "fits", False),
        ("Q2_K", len(data), "unsupported", False),
    ]
    await world.obtain(file=offer.files[1].file)
    offer = await world.library.offer(world.wanted(), browse=True)
    assert (offer.complete, [file.chosen for file in offer.files]) == (True, [False, True, False])
    world.network.files, world.network.missing = {}, None
    offer = await world.library.offer(world.wanted(), browse=True)
    assert (offer.complete, offer.files, world.sleeps) == (True, None, [])


def picked(world):
    files = world.network.files.items()
    return [LocalFile(url.rpartition("/")[2], url, len(data), "Monday") for url, data in files]


async def test_a_dropped_file_is_listed_as_what_it_holds(world, tmp_path):
    data = (FIXTURES / "llama/model.gguf").read_bytes()
    world.publish_folder(tmp_path, api=False, **{"my model (1).GGUF": data})
    assert (await world.obtain(model="my model (1)", files=picked(world))).label in ("F16", "BF16", "F32")


async def test_two_tunings_in_folders_of_one_name_are_two_models(world, tmp_path):
    folder = repository("llama", tmp_path, "safetensors")
    data, names = (folder / "model.safetensors").read_bytes(), []
    middle = len(data) // 2
    for weights in (data, data[:middle] + bytes(8) + data[middle + 8 :], data):
        world.publish_folder(folder, api=False, **{"model.safetensors": weights})
        names.append((await world.obtain(model="merged", files=picked(world))).model)
    assert names == ["merged", "merged (2)", "merged"]


async def test_a_static_mirror_has_a_catalog_model_under_its_known_name(world):
    url = f"{world.wanted().hub}/ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf"
    world.network.files = {url: (FIXTURES / "smollm3/model.gguf").read_bytes()}
    offer = await world.library.offer(world.wanted(model="ggml-org/SmolLM3-3B-GGUF", hub=None))
    manifest = await world.obtain(model="ggml-org/SmolLM3-3B-GGUF")
    assert offer.id == replace(manifest, hub=offer.hub).id
