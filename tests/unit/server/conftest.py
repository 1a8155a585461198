from contextlib import ExitStack

import pytest

from tests.support.server import ScriptedServer


@pytest.fixture
def serve(models):
    with ExitStack() as stack:
        yield lambda scripts, **options: stack.enter_context(ScriptedServer(models, scripts, **options))
