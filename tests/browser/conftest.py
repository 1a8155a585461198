from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.site import Site
from tools.environment import DIST, chromium
from tools.static import StaticServer

expect.set_options(timeout=60_000)

COMPILE = """async (paths) => {
    self.modules = await Promise.all(paths.map((path) => WebAssembly.compileStreaming(fetch(path))));
}"""


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    """Real Chromium, with WebGPU on SwiftShader: no GPU is needed, and there is no shader-f16."""
    flags = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--process-per-site"]
    # A test is short, so optimising WebAssembly pays only for its very hottest functions.
    flags.append("--js-flags=--wasm-tiering-budget=200000000")
    return {**browser_type_launch_args, "executable_path": chromium(), "args": flags}


@pytest.fixture(scope="session")
def borrow_context(browser):
    """Lends the browser context that tests share, and closes the pages that the borrower opened.

    Compiling Python's WebAssembly is half of a worker's start. All pages on loopback run in one process, in which V8
    reuses a module's machine code for as long as any page holds that module. So one page holds them all the time.
    Tests still share no storage, since each `Site` has a port, and so an origin, of its own.
    """
    binaries = [*DIST.glob("runtime/*/pyodide.asm.wasm"), *DIST.glob("runtime/*/ort-*-threaded.wasm")]
    with browser.new_context() as context:
        with StaticServer({"/": DIST}) as server:
            holder = context.new_page()
            holder.goto(server.url + "/licenses.txt")
            holder.evaluate(COMPILE, [path.relative_to(DIST).as_posix() for path in binaries])
        context.grant_permissions(["clipboard-read", "clipboard-write"])

        @contextmanager
        def borrow():
            before = context.pages
            try:
                yield context
            finally:
                context.unroute_all(behavior="ignoreErrors")
                for page in set(context.pages) - set(before):
                    page.close()

        yield borrow


@pytest.fixture
def context(borrow_context):
    """A test that adds listeners or scripts to a whole context takes `new_context` instead."""
    with borrow_context() as context:
        yield context


@pytest.fixture
def site(models, tmp_path):
    with Site(models, tmp_path) as server:
        yield server.boot_from_snapshots()
