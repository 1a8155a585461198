"""Writes the static site."""

import os

from tools import typegen, wheels
from tools.environment import MODULES, call, ensure_node_modules, program


def build() -> None:
    ensure_node_modules()
    typegen.write()
    wheels.write()
    call(program("node"), MODULES / "vite/bin/vite.js", "build", "--logLevel", "warn")
    print(f"The site is in {os.environ.get('TABTHINK_SITE', 'dist/')}.")
