"""What each family's layers compute. A module here that has a `FAMILY` is found by being here."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from tabthink.decoder.operations import Decoder
from tabthink.decoder.tensors import Tensors
from tabthink.families.family import Family
from tabthink.formats.gguf.header import Header
from tabthink.formats.gguf.reader import tensors_of
from tabthink.formats.refusal import unsupported


@cache
def families() -> list[Family]:
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [module.FAMILY for module in modules if hasattr(module, "FAMILY")]


def family_of(kind: object, *, gguf: bool = False) -> Family:
    """By a config's `model_type`, or by a GGUF file's architecture."""
    for family in families():
        if kind in (family.architectures if gguf else family.model_types):
            return family
    known = ", ".join(sorted(family.title for family in families()))
    raise unsupported(
        f"its architecture is `{str(kind)[:60]}`",
        f"Choose a model of one of these families: {known}.",
        {"reason": "architecture", "name": str(kind)[:60], "known": known},
    )


def from_gguf(header: Header) -> Tensors:
    family = family_of(header.architecture, gguf=True)
    try:
        tensors = tensors_of(header, family.gguf_names)
        tensors.config |= {"model_type": family.model_types[0], **family.gguf_config(header)}
    except KeyError as error:
        raise unsupported(f"its header lacks {error}") from None
    except (ArithmeticError, IndexError, TypeError, ValueError) as error:
        raise unsupported(f"its header has a value that makes no sense ({error})") from None
    return tensors


def decoder_of(tensors: Tensors) -> Decoder:
    """Raises `unsupported_model` unless a family accounts for every tensor."""
    family = family_of(tensors.config.get("model_type"))
    tensors.config = family.defaults | {
        key: value for key, value in tensors.config.items() if value is not None
    }
    if quantised := tensors.config.get("quantization_config"):
        method = quantised.get("quant_method", "another tool") if isinstance(quantised, dict) else quantised
        raise unsupported(
            f"it was quantised by {str(method)[:40]}", "Choose the original model, or a GGUF file of it."
        )
    try:
        _check_ranges(tensors.config)
        decoder = family.build(tensors)
        if len({(cache.heads, cache.size) for cache in decoder.caches if not cache.window}) > 1:
            raise ValueError("its layers of full attention have heads of different shapes")
    except KeyError as error:
        raise unsupported(f"it lacks {error}") from None
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise unsupported(str(error)) from None
    # Leaving out a tensor would give a model that runs, and is wrong.
    if unused := sorted(tensors.named.keys() - tensors.used):
        raise unsupported(f"it has the tensor `{unused[0]}`, which {family.title} has no place for")
    return decoder


def _check_ranges(config: dict[str, Any]) -> None:
    """Of the settings that a family passes on without computing with them."""
    for name, value in config.items():
        if name in ("max_position_embeddings", "num_hidden_layers", "sliding_window"):
            sound = type(value) is int and (name != "sliding_window") <= value < 1 << 31
        else:
            sound = not name.endswith(("_eps", "_scalar")) or (
                type(value) in (int, float) and 0 <= value < 1 << 31
            )
        if not sound:
            raise ValueError(f"its `{name}` is {str(value)[:40]}")
