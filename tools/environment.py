"""Finds the prerequisites, and installs the project's dependencies beside the checkout."""

import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"
DIST = ROOT / "dist"
MODULES = ROOT / "node_modules"
VENV = ROOT / ".venv"
VENV_BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
#: The versions that Vite runs on.
NODE_VERSIONS = "Node.js 20.19 or a later 20, or 22.12 or newer"


def call(*command: str | Path, **variables: str) -> None:
    """Runs a command in the checkout, with further environment variables. Ends the build if it fails."""
    if code := subprocess.call([str(part) for part in command], cwd=ROOT, env=os.environ | variables):
        sys.exit(f"`{' '.join(Path(part).name for part in command[:4])}` failed with status {code}.")


def digest(*parts: bytes | str) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part.encode() if isinstance(part, str) else part)
    return hasher.hexdigest()[:12]


def program(name: str) -> str:
    """The path of `node` or `npm`."""
    return shutil.which(name) or sys.exit(
        f"Tabthink needs `{name}`: install {NODE_VERSIONS}, from nodejs.org."
    )


def chromium() -> str | None:
    """The browser named by TABTHINK_CHROMIUM, or one on PATH. The headless shell opens a page soonest."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return os.environ.get("TABTHINK_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def _once(stamp: Path, key: str, step: Callable[[], None]) -> None:
    if not stamp.exists() or stamp.read_text() != key:
        step()
        stamp.write_text(key)


def check_node(version: str) -> None:
    """`version` is as `node --version` prints it."""
    number = tuple(map(int, version.lstrip("v").split(".")[:2]))
    if not ((20, 19) <= number < (21, 0) or number >= (22, 12)):
        sys.exit(f"Tabthink needs {NODE_VERSIONS}, and this is {version}: update it from nodejs.org.")


def _npm(*arguments: str | Path) -> None:
    # Install scripts only fetch native binaries for Node, which nothing here runs.
    call(program("npm"), *arguments, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")


def ensure_node_modules() -> None:
    check_node(subprocess.check_output([program("node"), "--version"], text=True).strip())
    _once(MODULES / ".tabthink", digest((ROOT / "package-lock.json").read_bytes()), lambda: _npm("ci"))


def install_apart(name: str, packages: tuple[str, ...]) -> Path:
    """Installs npm packages in a folder of their own, once, and gives its node_modules."""
    folder = CACHE / name
    _once(folder / ".tabthink", digest(*packages), lambda: _npm("install", "--prefix", folder, *packages))
    return folder / "node_modules"


def ensure_venv() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    requirements = [*project["project"]["dependencies"], *project["dependency-groups"]["dev"]]
    if not (VENV / "pyvenv.cfg").exists() and subprocess.call([sys.executable, "-m", "venv", VENV]):
        shutil.rmtree(VENV, ignore_errors=True)
        sys.exit("Tabthink needs Python's `venv` module: on Debian or Ubuntu, install python3-venv.")
    _once(
        VENV / ".tabthink",
        digest(*requirements),
        lambda: call(VENV_BIN / "python", "-m", "pip", "install", "--quiet", "--no-compile", *requirements),
    )


def enter_venv() -> None:
    """Returns only inside the project's virtual environment: elsewhere, it runs this command again there."""
    ensure_venv()
    if Path(sys.prefix).resolve() != VENV.resolve():
        sys.exit(subprocess.call([VENV_BIN / "python", ROOT / "build.py", *sys.argv[1:]]))
