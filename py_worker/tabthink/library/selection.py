"""Which of a repository's files to use, and whether they make a chat model that can run. For any kind of host."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from tabthink.errors import Params, TabthinkError
from tabthink.files import Readable
from tabthink.library.footprint import Footprint, Room
from tabthink.library.recipe import Recipe
from tabthink.library.variants import GRAPHS, Ask, Variant, files_of, variants_in
from tabthink.nesting import parse_json

#: Unless it is a GGUF file, a model needs one of these. onnxruntime-genai's builder writes only the second.
CONFIGS = ("config.json", "genai_config.json")
TOKENIZER = "tokenizer.json"
OPTIONAL = ("generation_config.json", "tokenizer_config.json", "chat_template.jinja")
#: The most that is read into memory: a listing, a configuration file, or a graph without its weights.
SMALL_FILE = 16_000_000

#: Installs a group of packages, where they load on demand.
Require = Callable[[str], Awaitable[None]]


class Listing(Readable, Protocol):
    """A repository or a folder. Nothing of it need be on this device."""

    @property
    def paths(self) -> Collection[str]: ...

    async def measure(self, paths: Iterable[str]) -> None:
        """Finds these files' sizes, which a hub may have left out. Call it before `size`."""


@dataclass(slots=True)
class Selection:
    variant: Variant
    #: The files to fetch: those that describe the model, and those with its weights.
    small: list[str]
    large: list[str]
    footprint: Footprint
    #: For the files that are not kept as they are.
    recipes: dict[str, Recipe] = field(default_factory=dict)
    #: What the weights are, where a file's name does not say.
    holds: str | None = None


async def select(
    model: str, files: Listing, ask: Ask, room: Room, require: Require | None = None
) -> Selection:
    """Refuses what cannot run, as far as that can be told without the weights."""
    offered = variants_in(files.paths, ask.file)
    if wanted := ask.among(offered):
        return await _settled(model, files, wanted[0], ask, room, require)
    # A name that does not tell the precision may still hide the one that is asked for.
    for index, variant in enumerate(offered if ask.dtype and not (ask.file or ask.type) else ()):
        if variant.is_unnamed:
            selection = await _settled(model, files, variant, ask, room, require)
            offered[index] = replace(variant, dtype=selection.holds or variant.dtype)
            if ask.takes(offered[index]):
                return selection
    raise _none_wanted(model, files.paths, ask, offered)


async def _settled(
    model: str, files: Listing, variant: Variant, ask: Ask, room: Room, require: Require | None
) -> Selection:
    small = [] if variant.format == "gguf" else _small_files(model, files.paths)
    large = files_of(variant, files.paths)
    await files.measure([*small, *filter(files.has, large)])
    selection = Selection(variant, small, large, Footprint(sum(map(files.size, filter(files.has, large)))))
    if small:
        config = await _object(model, files, small[0])
        await _check_chat_model(model, files, config, variant)
        selection.footprint = _by_config(selection.footprint, config)
    # An ONNX graph can be read only if it is a small file apart from its weights.
    if variant.format != "onnx" or (len(large) > 1 and files.size(variant.weights) <= SMALL_FILE):
        if require:
            await require("graph")
        from tabthink.library.preview import preview

        selection = await preview(model, files, selection, room, may_shrink=not ask.dtype)
    room.require(model, selection.footprint)
    return selection


def _small_files(model: str, paths: Collection[str]) -> list[str]:
    config = next((name for name in CONFIGS if name in paths), CONFIGS[0])
    for name in (config, TOKENIZER):
        if name not in paths:
            raise lacking(model, name)
    return [name for name in (config, TOKENIZER, *OPTIONAL) if name in paths]


async def _check_chat_model(model: str, files: Listing, config: dict[str, Any], variant: Variant) -> None:
    writers: tuple[str, ...] = ("ForCausalLM", "LMHeadModel")
    if variant.format == "safetensors":
        # The text model can be taken out of one that also sees.
        writers += ("ForConditionalGeneration",)
    kinds = config.get("architectures")
    if isinstance(kinds, list) and kinds and not str(kinds[0]).endswith(writers):
        raise not_a_model(model, f"it is a {str(kinds[0])[:80]}, not a decoder that writes text")
    if config.get("is_encoder_decoder"):
        raise not_a_model(model, "it has an encoder")
    if variant.format == "safetensors":
        from tabthink.families import family_of
        from tabthink.formats.safetensors import text_config

        family_of(text_config(await files.read(next(filter(files.has, CONFIGS)))).get("model_type"))
    if files.has("chat_template.jinja"):
        return
    settings = "tokenizer_config.json"
    if not (files.has(settings) and (await _object(model, files, settings)).get("chat_template")):
        raise no_template(model)


def _by_config(footprint: Footprint, config: dict[str, Any]) -> Footprint:
    """With the cache and the context of a Llama-like model, as far as the config tells them."""
    with suppress(ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
        config = config["model"] | config["model"]["decoder"] if "model" in config else config
        trained = int(config.get("max_position_embeddings") or config["context_length"])
        footprint, heads = replace(footprint, trained=trained), int(config["num_attention_heads"])
        size = config.get("head_dim") or config.get("head_size") or config["hidden_size"] // heads
        kinds = config.get("layer_types")
        layers = sum("attention" in kind for kind in kinds) if kinds else int(config["num_hidden_layers"])
        return replace(
            footprint, cached=2 * layers * int(config.get("num_key_value_heads") or heads) * int(size)
        )
    return footprint


async def _object(model: str, files: Readable, name: str) -> dict[str, Any]:
    try:
        value = parse_json(await files.read(name))
    except ValueError as error:
        raise not_a_model(model, f"its {name} is not JSON ({error})") from None
    if not isinstance(value, dict):
        raise not_a_model(model, f"its {name} is not a JSON object")
    return value


def _none_wanted(model: str, paths: Collection[str], ask: Ask, offered: list[Variant]) -> TabthinkError:
    if ask.file or ask.type or (ask.dtype and offered):
        wanted = ask.file or (f"GGUF file of the type {ask.type}" if ask.type else f"weights in {ask.dtype}")
        names = dict.fromkeys(each.weights if ask.file else each.dtype for each in offered if each.may_run)
        others = ", ".join([*names][:12])
        return TabthinkError(
            "model_not_found",
            f"{model} has no {wanted}.",
            f"Choose one of: {others}." if others else "Check the name.",
            params={"reason": "variant", "model": model, "wanted": ask.file or ask.type or str(ask.dtype)},
        )
    if "adapter_config.json" in paths:
        return not_a_model(model, "it is an adapter, which must first be merged into its base model")
    if any(path.startswith("onnx/decoder_model") for path in paths):
        return not_a_model(model, "it is exported as several graphs, and only a single one can run")
    if any(path.startswith(("pytorch_model", "consolidated")) for path in paths):
        return not_a_model(model, "its weights are not in transformers' safetensors, but in an older format")
    graph = GRAPHS.get(ask.dtype or ask.onnx_order[0], GRAPHS["fp32"])
    return lacking(model, f"onnx/{graph} or model.safetensors or *.gguf")


def lacking(model: str, file: str) -> TabthinkError:
    params: Params = {"reason": "lacking", "model": model, "file": file.replace(" or ", ", ")}
    return not_a_model(model, f"it has no {file}", params)


def no_template(model: str) -> TabthinkError:
    return TabthinkError(
        "not_a_model",
        f"{model} is not a chat model: it has no chat template.",
        "Choose its version that was trained to chat, often named Instruct.",
        params={"reason": "template", "model": model},
    )


def not_a_model(model: str, why: str, params: Params | None = None) -> TabthinkError:
    return TabthinkError(
        "not_a_model",
        f"{model} is not a chat model that Tabthink can open: {why}.",
        "Choose a text-generation model in GGUF, safetensors or ONNX.",
        params=params or {"reason": "cause", "model": model, "cause": why},
    )
