"""What a model's small files say about prompting, stopping and sampling."""

from dataclasses import dataclass
from typing import Any

from tabthink.errors import TabthinkError
from tabthink.files import Readable
from tabthink.nesting import parse_json
from tabthink.protocol.generation import Options


@dataclass(slots=True)
class Config:
    template: str
    #: Such as `bos_token`, by the names that templates use.
    special_tokens: dict[str, str]
    end_ids: set[int]
    sampling: Options


async def _json(files: Readable, path: str) -> dict[str, Any]:
    try:
        return dict(parse_json(await files.read(path))) if files.has(path) else {}
    except (TypeError, ValueError) as error:
        raise TabthinkError("bad_model", f"The model's {path} is not a JSON object ({error}).") from None


async def _genai_settings(files: Readable) -> dict[str, Any]:
    """onnxruntime-genai's builder moves what generation_config.json says into a file of its own."""
    match await _json(files, "genai_config.json"):
        case {"model": {"eos_token_id": ends}, "search": dict(search)}:
            return search | {"eos_token_id": ends}
    return {}


async def read_config(files: Readable) -> Config:
    tokenizer = await _json(files, "tokenizer_config.json")
    generation = await _json(files, "generation_config.json") or await _genai_settings(files)
    template = tokenizer.get("chat_template")
    if files.has("chat_template.jinja"):
        template = (await files.read("chat_template.jinja")).decode("utf-8-sig")
    elif isinstance(template, list):
        template = {entry["name"]: entry["template"] for entry in template}.get("default")
    if not isinstance(template, str):
        raise TabthinkError(
            "bad_model", "The model has no chat template.", "Choose one that was trained to chat."
        )

    ends = generation.get("eos_token_id", (await _json(files, "config.json")).get("eos_token_id"))
    sampling = Options()
    if generation.get("do_sample"):
        sampling = Options(
            generation.get("temperature", 1.0), generation.get("top_p"), generation.get("top_k")
        )
    return Config(
        template=template,
        special_tokens={
            name: token["content"] if isinstance(token, dict) else token
            for name, token in tokenizer.items()
            if name.endswith("_token") and isinstance(token, str | dict)
        },
        end_ids={end for end in (ends if isinstance(ends, list) else [ends]) if end is not None},
        sampling=sampling,
    )
