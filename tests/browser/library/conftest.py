import pytest

from tests.support.hub import FaultyHub


@pytest.fixture
def hub(models):
    with FaultyHub(models) as server:
        yield server


@pytest.fixture
def address(site, hub):
    """The page, set to take tiny-r1 from the faulty hub."""
    return f"{site.url}/?model=local/tiny-r1&hub={hub.url}&device=wasm"
