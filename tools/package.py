"""Hatchling's build hook: puts the built site into the wheel and the sdist, so that neither needs Node."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SITE = "tabthink/site"


class SiteHook(BuildHookInterface):  # type: ignore[type-arg]
    _scratch: tempfile.TemporaryDirectory[str] | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if version == "editable":
            # `tabthink serve` finds the checkout's dist/.
            return
        if (root / "PKG-INFO").exists():
            site = root / "py_worker" / SITE
        else:
            # Not into dist/, where the packages themselves are being written.
            self._scratch = tempfile.TemporaryDirectory()
            site = Path(self._scratch.name)
            if subprocess.call(
                [sys.executable, "build.py"], cwd=root, env=os.environ | {"TABTHINK_SITE": str(site)}
            ):
                sys.exit("The site could not be built: the cause is above. A wheel installs without Node.js.")
        if not (site / "worker.js").is_file():
            sys.exit(f"{site} does not hold the built site.")
        build_data["force_include"][str(site)] = SITE if self.target_name == "wheel" else f"py_worker/{SITE}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self._scratch is not None:
            self._scratch.cleanup()
