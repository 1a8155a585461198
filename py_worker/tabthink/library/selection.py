"""Which of a repository's files to use, and whether they make a chat model. For any kind of host."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabthink.errors import Params, TabthinkError
from tabthink.nesting import parse_json
from tabthink.protocol.loading import Dtype

#: A model needs one of these. onnxruntime-genai's builder writes only the second.
CONFIGS = ("config.json", "genai_config.json")
TOKENIZER = "tokenizer.json"
OPTIONAL = ("generation_config.json", "tokenizer_config.json", "chat_template.jinja")
#: Those that `check_chat_model` reads.
CHECKED = (*CONFIGS, "tokenizer_config.json", "chat_template.jinja")
GRAPHS: dict[Dtype, str] = {
    "q4f16": "model_q4f16.onnx",
    "q4": "model_q4.onnx",
    "fp16": "model_fp16.onnx",
    "fp32": "model.onnx",
}


@dataclass(slots=True)
class Selection:
    dtype: Dtype
    graph: str
    #: Every file to fetch: the small ones, then the graph and its external data.
    paths: list[str]

    @property
    def small(self) -> list[str]:
        return self.paths[: self.paths.index(self.graph)]

    @property
    def has_external_data(self) -> bool:
        return self.paths[-1] != self.graph


def select_files(model: str, paths: Collection[str], dtypes: Sequence[Dtype]) -> Selection:
    """Takes the first of `dtypes` that the repository has. Raises `not_a_model` if files are lacking."""
    config = next((name for name in CONFIGS if name in paths), CONFIGS[0])
    for name in (config, TOKENIZER):
        if name not in paths:
            raise _lacking(model, name)
    small = [name for name in (config, TOKENIZER, *OPTIONAL) if name in paths]
    for dtype in dtypes:
        for graph in (f"onnx/{GRAPHS[dtype]}", GRAPHS[dtype]):
            if graph in paths:
                external = re.compile(re.escape(graph) + r"[._]data(_\d+)?")
                return Selection(dtype, graph, [*small, graph, *sorted(filter(external.fullmatch, paths))])
    if any(path.startswith("onnx/decoder_model") for path in paths):
        raise _refusal(model, "it is exported as several graphs, and only a single one can run")
    raise _lacking(model, " or ".join(f"onnx/{GRAPHS[dtype]}" for dtype in dtypes))


def check_chat_model(model: str, contents: Mapping[str, bytes]) -> None:
    """Raises `not_a_model` unless the CHECKED files, of those that it has, describe a decoder with a chat template."""
    config = next(name for name in CONFIGS if name in contents)
    settings = _object(model, config, contents[config])
    kinds = settings.get("architectures")
    if isinstance(kinds, list) and kinds and not str(kinds[0]).endswith(("ForCausalLM", "LMHeadModel")):
        raise _refusal(model, f"it is a {str(kinds[0])[:80]}, not a decoder that writes text")
    if settings.get("is_encoder_decoder"):
        raise _refusal(model, "it has an encoder")
    if "chat_template.jinja" in contents:
        return
    tokenizer = _object(model, "tokenizer_config.json", contents.get("tokenizer_config.json", b"{}"))
    if not tokenizer.get("chat_template"):
        raise _refusal(model, "it has no chat template")


def _object(model: str, name: str, data: bytes) -> dict[str, Any]:
    try:
        value = parse_json(data)
    except ValueError as error:
        raise _refusal(model, f"its {name} is not JSON ({error})") from None
    if not isinstance(value, dict):
        raise _refusal(model, f"its {name} is not a JSON object")
    return value


def _lacking(model: str, file: str) -> TabthinkError:
    return _refusal(
        model, f"it has no {file}", {"reason": "lacking", "model": model, "file": file.replace(" or ", ", ")}
    )


def _refusal(model: str, why: str, params: Params | None = None) -> TabthinkError:
    return TabthinkError(
        "not_a_model",
        f"{model} is not an ONNX chat model: {why}.",
        "Choose a text-generation model that was exported for Transformers.js.",
        params=params,
    )
