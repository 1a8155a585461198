"""Prepares the interpreter for a code block: its files, its packages, and where its figures go."""

import base64
import importlib.util
import io
import os
import sys
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any


def place_files(files: Iterable[tuple[str, bytes]]) -> None:
    """Into the working folder. A name that cannot be a file's is passed over."""
    for name, data in files:
        with suppress(OSError, ValueError):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)


class Unpacker:
    """Compiled modules cannot be imported from an archive, so a wheel is unpacked when the code first imports it."""

    def __init__(self, wheels: Iterable[str], folder: str) -> None:
        self._folder = folder
        self._wheels = {
            name.partition("/")[0].partition(".")[0]: archive
            for archive in map(zipfile.ZipFile, wheels)
            for name in archive.namelist()
        }

    def find_spec(self, name: str, *_: object) -> None:
        if archive := self._wheels.get(name):
            self._wheels = {key: other for key, other in self._wheels.items() if other is not archive}
            archive.extractall(self._folder)
            importlib.invalidate_caches()


class Figures:
    """Gives `show` each figure as a `data:` address. `chart` draws one of SymPy's plots as SVG."""

    def __init__(self, show: Callable[[str], None], chart: Callable[[Any], str]) -> None:
        self._show, self._chart = show, chart
        self._adapters = {"matplotlib.pyplot": self._adapt_pyplot, "sympy.plotting": self._adapt_sympy}
        os.environ["MPLBACKEND"] = "Agg"

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """Adapts a library as it is imported, so that code which draws nothing waits for none."""
        if name not in self._adapters:
            return None
        adapt = self._adapters.pop(name)
        if (spec := importlib.util.find_spec(name)) is None:
            return None
        loader: Any = spec.loader

        class Adapting:
            def __getattr__(self, attribute: str) -> Any:
                return getattr(loader, attribute)

            def exec_module(self, module: ModuleType) -> None:
                loader.exec_module(module)
                adapt(module)

        spec.loader = Adapting()  # type: ignore[assignment]
        return spec

    def flush(self) -> None:
        """Shows and closes matplotlib's open figures, as a notebook does at the end of a cell."""
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for figure in map(pyplot.figure, pyplot.get_fignums()):
                picture = io.BytesIO()
                pyplot.close(figure)
                figure.savefig(picture, format="png", bbox_inches="tight")
                self._send("image/png", picture.getvalue())

    def _adapt_pyplot(self, pyplot: Any) -> None:
        pyplot.show = lambda *_, **__: self.flush()

    def _adapt_sympy(self, _: ModuleType) -> None:
        """With no matplotlib, SymPy would draw with letters."""
        backend = sys.modules["sympy.plotting.backends.textbackend.text"].TextBackend
        backend.show = lambda plot: self._send("image/svg+xml", self._chart(plot).encode())

    def _send(self, media_type: str, data: bytes) -> None:
        self._show(f"data:{media_type};base64,{base64.b64encode(data).decode()}")
