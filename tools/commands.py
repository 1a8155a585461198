"""build.py's command line."""

import argparse
import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import npm, site
from tools.environment import (
    DIST,
    MODULES,
    ROOT,
    VENV_BIN,
    call,
    chromium,
    enter_venv,
    program,
)
from tools.static import StaticServer

#: Tests often wait, so three processes keep two cores busy. Those of one file may share a page, and stay together.
_WHOLE_SUITE = ["-q", "-n", "3", "--dist", "loadfile", "--no-loadscope-reorder"]
_TEST_VARIABLES = {
    # Many containers set this. Each Python that a test starts would then compile all its imports anew.
    "PYTHONDONTWRITEBYTECODE": "",
    # NumPy's threads spin while they wait, on cores that other tests need.
    "OPENBLAS_NUM_THREADS": "1",
}


def run(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="build.py", description="With no command, writes the site to dist/."
    )
    commands = parser.add_subparsers(dest="command")
    serve = commands.add_parser("serve", help="build the site and serve it on loopback")
    serve.add_argument("--port", type=int, default=8000)
    serve.add_argument("--models", type=Path, metavar="DIR", help="also serve DIR as a hub, at /hub")
    commands.add_parser("lint", help="run the linters and the type checkers")
    commands.add_parser("test", help="lint, build and run the tests; further arguments go to pytest")
    models = commands.add_parser("models", help="write test models, as DIR/local/NAME")
    models.add_argument("folder", type=Path, metavar="DIR")
    models.add_argument("names", nargs="*", metavar="NAME", help="by default tiny-r1 and smollm2-135m")
    package = commands.add_parser("npm", help="write the npm package's tarball into DIR")
    package.add_argument("folder", type=Path, metavar="DIR")
    commands.add_parser("bench", help="measure Tabthink beside Transformers.js", add_help=False)
    options, rest = parser.parse_known_args(argv)
    if rest and options.command not in ("test", "bench"):
        parser.error("unrecognized arguments: " + " ".join(rest))
    if options.command not in (None, "serve", "npm"):
        enter_venv()
    with contextlib.suppress(KeyboardInterrupt):
        match options.command:
            case None:
                site.build()
            case "serve":
                _serve(options.port, options.models)
            case "npm":
                npm.write(options.folder)
            case "lint":
                site.prepare()
                _lint()
            case "test":
                _test(rest)
            case "models":
                from tools.models import write_models

                write_models(options.folder, options.names)
            case "bench":
                from tools.bench.command import main

                main(rest)
        return 0
    return 130


def _serve(port: int, models: Path | None) -> None:
    site.build()
    mounts = {"/": DIST} | ({"/hub/": models} if models else {})
    try:
        server = StaticServer(mounts, port)
    except OSError as error:
        raise SystemExit(
            f"Port {port} cannot be used ({error.strerror}): choose another with --port."
        ) from None
    print(f"Tabthink is at {server.url}/", flush=True)
    server.serve_forever()


def _lint() -> None:
    call(VENV_BIN / "ruff", "check", ".")
    call(VENV_BIN / "ruff", "format", "--check", ".")
    call(program("node"), MODULES / "@biomejs/biome/bin/biome", "check", "--error-on-warnings", ".")
    call(VENV_BIN / "mypy")
    call(VENV_BIN / "lint-imports", PYTHONPATH=str(ROOT / "py_worker"))
    call(program("node"), MODULES / "typescript/bin/tsc")


def _test(arguments: list[str]) -> None:
    site.prepare()
    with ThreadPoolExecutor(1) as beside:
        linting = beside.submit(_lint)
        site.bundle()
        if chromium() is None:
            call(VENV_BIN / "playwright", "install", "chromium")
        if not arguments:
            call(program("node"), MODULES / "vitest/vitest.mjs", "run")
        call(VENV_BIN / "python", "-m", "pytest", *(arguments or _WHOLE_SUITE), **_TEST_VARIABLES)
        linting.result()
