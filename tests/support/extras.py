"""Programs that only some tests need. `.ci/run` installs them; without them, those tests are skipped."""

import os
from pathlib import Path

import pytest

from tools.environment import CACHE

EXTRAS = Path(os.environ.get("TABTHINK_EXTRAS", CACHE / "extras"))


def needs(pattern):
    """The file among the extras that matches. In CI its absence is a failure."""
    found = next(EXTRAS.glob(pattern), None)
    if found is None:
        (pytest.fail if "TABTHINK_EXTRAS" in os.environ else pytest.skip)(f"{EXTRAS} has no {pattern}")
    return found


def on_lavapipe():
    """The environment in which a program finds lavapipe, a software GPU with float16."""
    return os.environ | {
        "VK_DRIVER_FILES": str(needs("share/vulkan/icd.d/lvp_icd.*.json")),
        "LD_LIBRARY_PATH": str(EXTRAS / "lib"),
        # Compiling shaders is nearly all of these tests' time, so they are not optimised.
        "GALLIVM_PERF": "nopt",
        "LP_NATIVE_VECTOR_WIDTH": "128",
    }
