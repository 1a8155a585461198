from types import SimpleNamespace

import pytest

from tabthink.generate import pipeline
from tests.support.chat_tabs import clock


@pytest.fixture(scope="module")
def pipeline_on_the_loops_clock():
    """Steps then take as long as a test's engine says, on any machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "time", SimpleNamespace(perf_counter=clock))
        yield
