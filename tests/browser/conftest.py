import pytest
from playwright.sync_api import expect

from tests.support.site import Site
from tools.environment import chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    """Real Chromium, with WebGPU on SwiftShader: no GPU is needed, and there is no shader-f16."""
    flags = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"]
    # Each test compiles Python's WebAssembly afresh, and ends before optimising much of it would pay.
    flags.append("--js-flags=--wasm-tiering-budget=200000000")
    return {**browser_type_launch_args, "executable_path": chromium(), "args": flags}


@pytest.fixture
def site(models, tmp_path):
    with Site(models, tmp_path) as server:
        yield server
