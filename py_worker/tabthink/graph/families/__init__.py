"""The kinds of decoder that the fast path knows. Each module here has a `layer`, and is found by being here."""

import importlib
import pkgutil
from collections.abc import Callable

from tabthink.graph.operations import Operation

#: From the residual stream before a layer to the stream after it.
Family = Callable[[Operation], Operation]


def families() -> list[Family]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [importlib.import_module(f"{__name__}.{name}").layer for name in names]
