import gc
import inspect
import os
import random
import re

import pytest
from filelock import FileLock
from hypothesis import settings

import tabthink.native  # noqa: F401 (turns onnxruntime's telemetry off before any test imports it)
from tools.environment import CACHE, ROOT, digest
from tools.models import write_models

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

#: How a test or a fixture names a model whose weights come from the hub. A name with `-q4` is only a graph.
_DOWNLOADED = re.compile(r"smollm2-135m(?!-q4)|\bTRAINED\b")


@pytest.fixture(autouse=True)
def _seeded():
    """A reply without a seed takes one from `random`, and random weights may then draw the end token at any time."""
    random.seed(0)


@pytest.fixture(autouse=True, scope="session")
def _sparing_the_cores():
    """Test processes share the cores, so none should spin while it waits, or search all its imports for garbage."""
    import onnxruntime

    class Options(onnxruntime.SessionOptions):
        def __init__(self):
            super().__init__()
            self.add_session_config_entry("session.intra_op.allow_spinning", "0")

    onnxruntime.SessionOptions = Options
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def models():
    """A folder in the hub's layout, with local/tiny-r1 and local/smollm2-135m. Tests must not change it."""
    names = ["tiny-r1"] if os.environ.get("TABTHINK_WITHOUT_HUB") else ["tiny-r1", "smollm2-135m"]
    recipes = sorted(path for path in (ROOT / "tools/models").rglob("*.*") if path.suffix != ".pyc")
    folder = CACHE / "models" / digest(*(path.read_bytes() for path in recipes))
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if missing := [name for name in names if not (folder / "local" / name).exists()]:
            write_models(folder, missing)
    return folder


def _needs_the_hub(item):
    used = item._fixtureinfo.name2fixturedefs
    # Its parameters are in its name, so that the decorators, which list those of all its cases, can be left out.
    functions = [item.function, *(used[name][-1].func for name in used if name != "models")]
    bodies = [inspect.getsource(function).partition("def ")[2] for function in functions]
    return any(map(_DOWNLOADED.search, [item.name, *bodies]))


def pytest_collection_modifyitems(items):
    """Browser tests go last: once Playwright's event loop runs in a process, async tests cannot.

    Of those, the slowest files go first, so that no process is left to finish alone.
    """
    if os.environ.get("TABTHINK_WITHOUT_HUB"):
        for item in filter(_needs_the_hub, items):
            item.add_marker(pytest.mark.skip(reason="Its model is a download from the hub."))
    slowest = [
        f"test_{name}.py"
        for name in (
            "families",
            "engine",
            "worker",
            "documents",
            "kernels",
            "webkit",
            "formats",
            "npm",
            "firefox",
            "package",
        )
    ]
    items.sort(
        key=lambda item: ("browser" in item.path.relative_to(ROOT).parts, item.path.name not in slowest)
    )
