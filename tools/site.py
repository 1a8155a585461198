"""Writes the static site."""

import os
from concurrent.futures import ThreadPoolExecutor

from tools import typegen, wheels
from tools.environment import MODULES, call, ensure_node_modules, program


def prepare() -> None:
    """Writes what both the bundler and the type checker read."""
    with ThreadPoolExecutor(1) as beside:
        downloading = beside.submit(wheels.download_all)
        ensure_node_modules()
        downloading.result()
    typegen.write()
    wheels.write()


def bundle() -> None:
    call(program("node"), MODULES / "vite/bin/vite.js", "build", "--logLevel", "warn")
    print(f"The site is in {os.environ.get('TABTHINK_SITE', 'dist/')}.")


def build() -> None:
    prepare()
    bundle()
