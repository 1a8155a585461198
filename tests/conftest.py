import os

import pytest
from filelock import FileLock
from hypothesis import settings

import tabthink.native  # noqa: F401 (turns onnxruntime's telemetry off before any test imports it)
from tools.environment import CACHE, ROOT, digest
from tools.models import write_models

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models():
    """A folder in the hub's layout, with local/tiny-r1 and local/smollm2-135m. Tests must not change it."""
    if os.environ.get("TABTHINK_WITHOUT_HUB"):
        pytest.skip("The test models need a download from the hub.")
    recipes = sorted(path for path in (ROOT / "tools/models").rglob("*.*") if path.suffix != ".pyc")
    folder = CACHE / "models" / digest(*(path.read_bytes() for path in recipes))
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "local/smollm2-135m").exists():
            write_models(folder)
    return folder


def pytest_collection_modifyitems(items):
    """Browser tests go last: once Playwright's event loop runs in a process, async tests cannot.

    Of those, the slowest files go first, so that neither process is left to finish alone.
    """
    slowest = ("test_worker.py", "test_exports.py", "test_engine.py")
    items.sort(
        key=lambda item: ("browser" in item.path.relative_to(ROOT).parts, item.path.name not in slowest)
    )
