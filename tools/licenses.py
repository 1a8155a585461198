"""The licences of the runtime that the site serves beside its bundle. licenses.mjs joins them to the bundle's."""

import email
import json
import re
import sys
import sysconfig
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from tools.environment import MODULES, ROOT

OUTPUT = ROOT / ".build/licenses.json"
XGRAMMAR = "@mlc-ai/web-xgrammar"
_LICENSE_FILE = re.compile(
    r"(?:.*/)?(?:LICEN[CS]E|COPYING|NOTICE|ThirdPartyNotices)[^/]*|.*\.dist-info/licenses/.*[^/]"
)


class Entry(TypedDict):
    name: str
    version: str
    license: str
    texts: list[str]


def write(wheels: Iterable[Path], ort_wheel: Path, pyodide_wheel: Path) -> None:
    """ONNX Runtime's npm package has no licence file, so its notices come from `ort_wheel`, of the same release.

    Nor has Pyodide's. `pyodide_wheel` is another of that project's packages, with the same licence.
    """
    entries = [_of_wheel(wheel) for wheel in wheels]
    entries += [
        _of_package("onnxruntime-web", _of_wheel(ort_wheel)["texts"]),
        *_pyodide([_of_wheel(pyodide_wheel)]),
    ]
    # This package has no licence file. Its licence is Apache's, which the tokenizers package has as a file.
    apache = (MODULES / "@huggingface/tokenizers/LICENSE").read_text(encoding="utf-8")
    entries.append(_of_package(XGRAMMAR, ["Source: https://github.com/mlc-ai/xgrammar", apache]))
    OUTPUT.write_text(json.dumps(entries), encoding="utf-8")


def _of_wheel(path: Path) -> Entry:
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
        metadata = email.message_from_bytes(
            wheel.read(next(n for n in names if n.endswith(".dist-info/METADATA")))
        )
        texts = [wheel.read(name).decode(errors="replace") for name in names if _LICENSE_FILE.fullmatch(name)]
    if not texts:
        sys.exit(f"{path.name} is part of the site, and has no licence file.")
    named = metadata["License-Expression"] or metadata["License"] or ""
    return Entry(
        name=metadata["Name"], version=metadata["Version"], license=named.partition("\n")[0], texts=texts
    )


def _of_package(name: str, texts: list[str]) -> Entry:
    package = json.loads((MODULES / name / "package.json").read_bytes())
    return Entry(name=name, version=package["version"], license=package["license"], texts=texts)


def _pyodide(wheels: list[Entry]) -> list[Entry]:
    """Pyodide's licence is among the texts of `wheels`, and every Python has Python's."""
    source = "Unchanged, but for Python compiled to bytecode. Source: https://github.com/pyodide/pyodide"
    mozilla = [text for each in wheels for text in each["texts"] if text.startswith("Mozilla Public License")]
    version = json.loads((MODULES / "pyodide/pyodide-lock.json").read_bytes())["info"]["python"]
    files = [Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix)]
    python = [file.read_text(encoding="utf-8") for file in files if file.exists()]
    others = (
        "Part of Pyodide. The notices of the libraries within it: https://docs.python.org/3/license.html\n"
        "Those of its compiler's runtime: https://github.com/emscripten-core/emscripten/blob/main/LICENSE"
    )
    return [
        _of_package("pyodide", [source, *mozilla[:1]]),
        Entry(name="Python", version=version, license="PSF-2.0", texts=[others, *python[:1]]),
    ]
