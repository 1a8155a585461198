#!/usr/bin/env python3
"""Builds, serves, tests and measures Tabthink. `python build.py --help` lists the commands."""

import os
import subprocess
import sys


def main() -> int:
    if __spec__ is not None:
        # `python -m build` found this file ahead of the `build` package: hand over to that.
        return subprocess.call([sys.executable, "-P", "-m", "build", *sys.argv[1:]])
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Tabthink needs Python 3.11 or newer: install it from python.org.")
    sys.path.insert(1, os.path.join(os.path.dirname(os.path.abspath(__file__)), "py_worker"))  # noqa: PTH100, PTH118, PTH120
    from tools.commands import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
