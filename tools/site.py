"""Writes the static site."""

import os

from tools import typegen, wheels
from tools.environment import MODULES, call, ensure_node_modules, program


def prepare() -> None:
    """Writes what both the bundler and the type checker read."""
    ensure_node_modules()
    typegen.write()
    wheels.write()


def bundle() -> None:
    call(program("node"), MODULES / "vite/bin/vite.js", "build", "--logLevel", "warn")
    print(f"The site is in {os.environ.get('TABTHINK_SITE', 'dist/')}.")


def build() -> None:
    prepare()
    bundle()
