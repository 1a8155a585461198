"""A reasoning model in a browser tab, driven and checked by Python.

with tabthink.load("HuggingFaceTB/SmolLM2-360M-Instruct") as model:
    for delta in model.generate("Why is the sky blue?"):
        print(delta.text, end="")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tabthink.errors import TabthinkError

if TYPE_CHECKING:
    from tabthink.native.api import LocalModel, Reply, load

__all__ = ["LocalModel", "Reply", "TabthinkError", "load"]


def __getattr__(name: str) -> object:
    # On demand: the browser imports this package too, and has no `native`.
    if name in __all__:
        return getattr(import_module("tabthink.native.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
