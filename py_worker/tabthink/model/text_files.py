"""A model's config and tokenizer: in files of their own, or in the header of a GGUF file."""

import json
from dataclasses import dataclass

from tabthink.files import Files, InMemory
from tabthink.formats import format_of
from tabthink.model.derived import derived
from tabthink.text.config import Config, read_config


@dataclass(slots=True)
class TextFiles:
    config: Config
    #: Where tokenizer.json is, or its contents.
    tokenizer: str | bytes


async def read_text_files(files: Files, weights: str) -> TextFiles:
    if format_of(weights) != "gguf":
        return TextFiles(await read_config(files), files.locate("tokenizer.json"))

    async def from_header() -> bytes:
        from tabthink.formats.gguf.header import read_header
        from tabthink.formats.gguf.text import configs_of, tokenizer_of

        header = await read_header(files, weights)
        return f"{json.dumps(configs_of(header))}\n{json.dumps(tokenizer_of(header), ensure_ascii=False)}".encode()

    configs, _, tokenizer = (await derived(files, "text", weights, from_header)).partition(b"\n")
    contents = {name: json.dumps(content).encode() for name, content in json.loads(configs).items()}
    return TextFiles(await read_config(InMemory(contents)), tokenizer)
