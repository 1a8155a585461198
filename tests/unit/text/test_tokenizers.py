"""Tokenizers made from GGUF headers give the ids of llama.cpp's test vectors, natively and with the browser's code."""

import json
import subprocess

import pytest
import tokenizers

from tabthink.formats.gguf.header import read_header
from tabthink.formats.gguf.text import tokenizer_of
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeTokenizer
from tabthink.text.detokenizer import Detokenizer
from tabthink.text.vocabulary import Vocabulary
from tests.support.extras import needs
from tests.support.sync import wait
from tools.environment import MODULES, ROOT, program

SEPARATOR = "\n__ggml_vocab_test__"
RUN = """
globalThis.self = { location: {} };
const [bundle, file] = process.argv.slice(1);
const { readFileSync } = await import("node:fs");
const tokenizer = await (await import(bundle)).open(readFileSync(file));
const ids = JSON.parse(readFileSync(0)).map(tokenizer.encode);
console.log(JSON.stringify([ids.map((each) => JSON.parse(each)), ids.map(tokenizer.decode), tokenizer.spacesFirst]));
"""


@pytest.fixture(scope="module")
def in_browser(tmp_path_factory):
    """Runs the worker's own tokenizer module under Node: gives each text's ids, those decoded, and `spacesFirst`."""
    folder = tmp_path_factory.mktemp("tokenizer")
    bundle, file = folder / "tokenizer.mjs", folder / "tokenizer.json"
    source = ROOT / "web/worker/host/tokenizer.ts"
    subprocess.run([program("node"), MODULES / "rolldown/bin/cli.mjs", source, "--file", bundle], check=True)

    def run(definition, texts):
        file.write_bytes(definition)
        command = [program("node"), "--input-type=module", "-e", RUN, bundle.as_uri(), file]
        return json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))

    return run


# Llama 3's is also SmolLM3's and LFM2's way of splitting, Llama 2's is Mistral's and Gemma 3's, StarCoder's is SmolLM2's.
@pytest.mark.parametrize("name", ["llama-bpe", "llama-spm", "starcoder", "qwen2", "qwen35", "gemma-4"])
def test_the_ids_are_llama_cpps(in_browser, name):
    file = needs(f"references/models/ggml-vocab-{name}.gguf")
    inputs = file.with_suffix(".gguf.inp").read_bytes().decode().removesuffix("\n").removesuffix(SEPARATOR)
    texts = inputs.split(SEPARATOR + "\n")
    expected = [[*map(int, line.split())] for line in file.with_suffix(".gguf.out").read_text().splitlines()]
    assert len(texts) == len(expected) > 40
    definition = json.dumps(tokenizer_of(wait(read_header(FolderFiles(file.parent), file.name)))).encode()

    vocabulary = Vocabulary(NativeTokenizer(definition))
    assert [*map(vocabulary.encode_text, texts)] == expected
    assert ["".join(map(Detokenizer(vocabulary).push, ids)) for ids in expected] == texts
    assert in_browser(definition, texts) == [expected, texts, False]


def test_a_space_goes_only_before_a_prompts_first_text_where_the_tokenizer_says_so(in_browser):
    step = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    definition = json.dumps(
        {
            "version": "1.0",
            "added_tokens": [{"id": 3, "content": "<s>", "special": True} | flags],
            "pre_tokenizer": step,
            "decoder": step,
            "model": {"type": "BPE", "vocab": {"▁": 0, "a": 1, "▁a": 2, "<s>": 3}, "merges": [["▁", "a"]]},
        }
        | dict.fromkeys(("truncation", "padding", "normalizer", "post_processor"))
    )
    whole = tokenizers.Tokenizer.from_str(definition).compile()
    vocabulary = Vocabulary(NativeTokenizer(definition.encode()))
    for prompt in "a<s>a a", "<s>a<s> a", " a":
        assert vocabulary.encode_prompt(prompt, "") == [*whole.encode(prompt).ids]
    ids, _, spaces_first = in_browser(definition.encode(), ["a", " a"])
    assert (ids, spaces_first) == ([[1], [2]], True)
