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
