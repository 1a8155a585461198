import pytest

from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.library.catalog import DEFAULT_MODEL
from tabthink.library.device import onnx_order, setup_of, spare_memory
from tabthink.library.sizes import in_words
from tabthink.library.variants import Ask, Variant, files_of, gguf_type, variants_in
from tabthink.protocol.loading import Checked

BOTH = ["onnx/model_q4.onnx", "onnx/model_q4f16.onnx"]
GGUFS = ["mmproj-Q4_K_M.gguf", "m-IQ4_XS.gguf", "m.q8_0.gguf", "m-Q4_K_M.gguf", "m-UD-Q4_K_XL.gguf"]
SPLIT = ["BF16/m-BF16-00001-of-00002.gguf", "BF16/m-BF16-00002-of-00002.gguf"]
SINGLE = "model.safetensors"


@pytest.mark.parametrize(
    ("target", "graphs", "dtype"),
    [
        (Target("webgpu"), BOTH, "q4f16"),
        (Target("webgpu", widen=True), BOTH, "q4f16"),
        (Target("webgpu"), BOTH[:1], "q4"),
        (Target("wasm"), BOTH, "q4"),
        (Target("wasm"), BOTH[1:], "q4f16"),
        (Target("cpu"), ["model.onnx", "model_fp16.onnx"], "fp32"),
    ],
)
def test_the_precision_follows_the_device_and_the_repository(target, graphs, dtype):
    assert Ask(onnx_order(target)).among(variants_in(graphs))[0].dtype == dtype


@pytest.mark.parametrize(
    ("paths", "choice", "weights", "dtype"),
    [
        ([SINGLE, *GGUFS, *BOTH], {}, BOTH[1], "q4f16"),
        ([SINGLE, *GGUFS, *BOTH], {"dtype": "q8"}, SINGLE, "q8"),
        ([SINGLE, *BOTH], {"file": SINGLE, "dtype": "q4"}, SINGLE, "q4"),
        ([SINGLE, *GGUFS], {}, "m-Q4_K_M.gguf", "Q4_K_M"),
        (GGUFS[:3], {}, "m.q8_0.gguf", "Q8_0"),
        (GGUFS, {"dtype": "q8"}, "m.q8_0.gguf", "Q8_0"),
        (GGUFS + BOTH, {"model": "a/b:Q8_0"}, "m.q8_0.gguf", "Q8_0"),
        (GGUFS, {"model": "hf.co/a/b:ud-q4_k_xl"}, "m-UD-Q4_K_XL.gguf", "Q4_K_XL"),
        (GGUFS, {"model": "a/b:latest"}, "m-Q4_K_M.gguf", "Q4_K_M"),
        (GGUFS, {"model": "a/b:m.q8_0.gguf"}, "m.q8_0.gguf", "Q8_0"),
        (GGUFS, {"model": "https://huggingface.co/a/b?show_file_info=m.q8_0.gguf"}, "m.q8_0.gguf", "Q8_0"),
        (
            GGUFS + SPLIT,
            {"model": f"https://huggingface.co/a/b/resolve/main/{SPLIT[1]}?download=true"},
            SPLIT[0],
            "BF16",
        ),
        (GGUFS + SPLIT, {"file": SPLIT[0], "dtype": "q4"}, SPLIT[0], "BF16"),
    ],
)
def test_a_choice_finds_its_file(world, paths, choice, weights, dtype):
    assert world.wanted(**choice).ask.among(variants_in(paths))[0] == Variant(weights, dtype)


@pytest.mark.parametrize(
    ("name", "type"),
    [
        ("Qwen3.5-4B-Q4_K_M.gguf", "Q4_K_M"),
        ("qwen2.5-7b-instruct-fp16-00001-of-00004.gguf", "F16"),
        ("gemma-4-E2B_q4_0-it.gguf", "Q4_0"),
        ("Model.i1-IQ3_XXS.gguf", "IQ3_XXS"),
        ("ggml-model-f32.gguf", "F32"),
        ("QwQ-32B.gguf", "GGUF"),
    ],
)
def test_a_gguf_files_name_gives_its_type(name, type):
    assert gguf_type(name) == type


def test_only_the_chosen_graphs_data_is_taken():
    paths = [*BOTH, "onnx/model_q4.onnx_data", "onnx/model_q4f16.onnx_data", "README.md"]
    assert files_of(Variant(BOTH[0], "q4"), paths) == [BOTH[0], "onnx/model_q4.onnx_data"]


def test_catalog_models_get_their_sampling_and_the_self_check():
    known, unknown = (setup_of(model, "g", Target("cpu")) for model in (DEFAULT_MODEL, "a/b"))
    assert (known.self_check, known.sampling.temperature, known.sampling.top_p) == (True, 0.6, 0.95)
    assert (unknown.self_check, unknown.sampling.temperature) == (False, None)


@pytest.mark.parametrize(
    "typed", [" a/b.c ", "a/b.c/", "https://huggingface.co/a/b.c", "hf.co/a/b.c/tree/main/onnx", "a/b.c?x=1"]
)
def test_a_name_may_be_pasted(world, typed):
    assert world.wanted(model=typed).model == "a/b.c"


@pytest.mark.parametrize(
    ("typed", "hub"),
    [
        ("hub", "https://site.test/app/hub"),
        ("mirror.example", "https://mirror.example"),
        ("hf-mirror.example:8443/models/", "https://hf-mirror.example:8443/models"),
        ("localhost:8000/hub", "http://localhost:8000/hub"),
        ("./mirror.example", "https://site.test/app/mirror.example"),
        ("../hub", "https://site.test/hub"),
        ("models/v1.x", "https://site.test/app/models/v1.x"),
        ("/hub/", "https://site.test/hub"),
        (" https://Mirror.test/ ", "https://mirror.test"),
        ("", "https://huggingface.co"),
    ],
)
def test_a_hub_may_be_relative(world, typed, hub):
    assert world.wanted(hub=typed).hub == hub


@pytest.mark.parametrize(
    ("choice", "code"),
    [
        ({"model": "../b"}, "bad_model_name"),
        ({"model": "a b"}, "bad_model_name"),
        ({"hub": "ftp://mirror.test"}, "bad_hub"),
        ({"hub": "https://name:word@mirror.test"}, "bad_hub"),
        ({"hub": "https://mirror.test:port"}, "bad_hub"),
        ({"context": 262_145}, "bad_option"),
        ({"file": "../c/d.gguf"}, "bad_option"),
        ({"context": 0}, "bad_option"),
    ],
)
def test_a_bad_choice_is_named(world, choice, code):
    with pytest.raises(TabthinkError) as caught:
        world.wanted(**choice)
    assert caught.value.code == code


async def test_without_webgpu_only_a_small_model_goes_to_the_cpu_unasked(world):
    world.browser = Checked()
    assert (await world.library.offer(world.wanted())).device == "wasm"
    assert (await world.library.offer(world.wanted(model=None, hub=None, device="wasm", dtype="q4f16"))).total
    world.network.requests.clear()
    for choice in ({"model": None}, {"device": "webgpu"}):
        with pytest.raises(TabthinkError, match="does not offer WebGPU"):
            await world.obtain(**choice)
    assert world.network.requests == []


def test_a_page_on_plain_http_is_told_so(world):
    world.browser = Checked(secure=False)
    with pytest.raises(TabthinkError, match="HTTPS"):
        world.wanted()


def test_sizes_read_as_a_hub_gives_them():
    sizes = [0, 999, 1500, 999_600, 273_000_000, 1_369_397_579]
    assert list(map(in_words, sizes)) == ["0 bytes", "999 bytes", "1.5 kB", "1.0 MB", "273 MB", "1.4 GB"]


@pytest.mark.parametrize(
    ("browser", "title"),
    [
        (Checked(webgpu=True, f16=True), "Qwen3.5 4B"),
        (Checked(webgpu=True, memory=16 << 30), "Qwen3.5 9B"),
        (Checked(webgpu=True, memory=4 << 30), "MiniCPM5"),
        (Checked(webgpu=True, f16=True, memory=2 << 30), "LFM2.5"),
        (Checked(webgpu=True, f16=True, memory=8 << 30, phone=True), "LFM2.5"),
        (Checked(webgpu=True, f16=True, phone=True), "SmolLM2"),
        (Checked(memory=32 << 30), "SmolLM2"),
    ],
)
async def test_one_model_is_recommended_for_the_device(world, browser, title):
    listed = await world.library.models(browser)
    [entry] = [entry for entry in listed.catalog if entry.model == listed.recommended]
    assert entry.title.startswith(title)
    assert entry.fits
    assert entry.memory <= spare_memory(browser)
    assert listed.catalog[0].model == DEFAULT_MODEL


def test_the_cpu_gets_more_for_its_weights_on_a_larger_device(world):
    def memory(**device):
        world.browser = Checked(**device)
        return world.wanted().target.memory

    assert 0 < memory(phone=True) < memory(memory=4 << 30) < memory(memory=64 << 30) < 3 << 30
