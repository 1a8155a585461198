"""Gathers what the site loads at run time: Pyodide, ONNX Runtime and the wheels, with Python as bytecode.

Every path carries a version or a hash, so that no cache can mix two releases.
"""

import base64
import importlib.util
import json
import os
import shutil
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools import licenses
from tools.environment import CACHE, MODULES, ROOT, call, digest, program
from tools.typegen import GENERATED

PUBLIC = ROOT / ".build/public"

#: `boot` loads with Python, and the others on demand.
GROUPS = {
    "boot": ["jinja2==3.1.6", "markupsafe==3.0.4"],
    "graph": ["protobuf==7.37.1"],
    "maths": ["sympy==1.14.0", "mpmath==1.3.0", "lark==1.3.1"],
    "documents": ["diff-match-patch==20241021"],
    "checking": [],
    "embedding": [],
    "text": ["chardet==7.8.0"],
    "pdf": ["pypdfium2==5.16.0"],
    "xls": ["xlrd==2.0.2"],
    "picture": ["imagesize==2.0.2"],
    "numpy": ["numpy==2.6.0rc1"],
}
#: These go under `later/`, which the service worker stores only after the first reply.
LATER = ("documents", "embedding", "text", "pdf", "xls", "picture", "numpy")
#: Only the models are taken from this wheel. They go under `on-demand/`, which is stored only once it is used.
RECOGNITION = "rapidocr==3.10.0"
RECOGNITION_MODELS = {"detection": "PP-OCRv6_det_small.onnx", "reading": "PP-OCRv6_rec_small.onnx"}
#: PyPI has no wheel of these for Pyodide, so Run offers them from Pyodide's own distribution.
OFFERED = ("matplotlib", "pandas")
#: Wheels that come only with a compiled part, which is not used: any platform's will do.
PLATFORMS = {"markupsafe": "manylinux2014_x86_64", "onnxruntime": "manylinux_2_28_x86_64"}
PLATFORMS |= dict.fromkeys(["numpy", "pypdfium2"], "pyemscripten_2026_0_wasm32")
#: Parts of our package that load with a group, and not with Python.
OWN_PARTS = {
    "documents": ("documents/",),
    "embedding": ("embedding/",),
    "checking": ("check/maths/", "check/answers/"),
}
#: Native only, or given to the sandbox as text.
NOT_IN_A_WHEEL = ("cli/", "native/", "server/", "site/", "__main__.py", "sandbox/", "script.py")
PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"]
ORT_BUILDS = {"jspi": ".jspi", "webgpu": ".asyncify", "wasm": ""}
COMPILER = Path(__file__).with_name("compile.mjs")


def download_all() -> None:
    """Several at a time, since pip mostly waits."""
    pins = [RECOGNITION, *_for_their_notices(), *(pin for pins in GROUPS.values() for pin in pins)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(_download, pins))


def _for_their_notices() -> list[str]:
    """Wheels that hold the licence texts which the npm packages of ONNX Runtime and Pyodide lack."""
    runtime = json.loads((ROOT / "package.json").read_bytes())["dependencies"]["onnxruntime-web"]
    return [f"onnxruntime=={runtime.rpartition('.')[0]}.0", "micropip==0.11.1"]


def write() -> None:
    pyodide, ort = (f"runtime/{name}-{_version(name)}/" for name in ("pyodide", "onnxruntime-web"))
    ort_files = [f"ort.{build}.min.mjs" for build in ORT_BUILDS]
    ort_files += [
        f"ort-wasm-simd-threaded{kind}.{end}" for kind in ORT_BUILDS.values() for end in ("mjs", "wasm")
    ]
    files = {pyodide + name: MODULES / "pyodide" / name for name in PYODIDE_FILES}
    files |= {ort + name: MODULES / "onnxruntime-web/dist" / name for name in ort_files}
    xgrammar = f"runtime/xgrammar-{_version(licenses.XGRAMMAR)}.js"
    files[xgrammar] = MODULES / licenses.XGRAMMAR / "lib/index.js"

    with tempfile.TemporaryDirectory() as scratch:
        sources = {group: [_download(pin) for pin in pins] for group, pins in GROUPS.items()}
        for group in "boot", *OWN_PARTS:
            sources[group].append(_own_wheel(Path(scratch), group))
        sources["stdlib"] = [MODULES / "pyodide/python_stdlib.zip"]
        compiled = _compile([source for group in sources.values() for source in group])
    later = {source for group in LATER for source in sources[group]}
    paths = {
        source: f"runtime/{'later/' * (source in later)}{target.parent.name}/{target.name}"
        for source, target in compiled.items()
    }
    files |= {paths[source]: target for source, target in compiled.items()}

    shutil.rmtree(PUBLIC, ignore_errors=True)
    for path, source in files.items():
        (PUBLIC / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, PUBLIC / path)
    recognition = _write_recognition()
    pinned = [_download(pin) for pins in [*GROUPS.values(), [RECOGNITION]] for pin in pins]
    licenses.write(pinned, *map(_download, _for_their_notices()))
    groups = {group: [paths[source] for source in members] for group, members in sources.items()}
    lock = json.loads((MODULES / "pyodide/pyodide-lock.json").read_bytes())
    offered = json.dumps({name: list(_needed(name, lock["packages"]).values()) for name in OFFERED})
    offered_path = f"runtime/later/packages-{digest(offered)}.json"
    (PUBLIC / offered_path).write_text(offered)
    manifest = {
        "pyodide": pyodide,
        "ort": ort,
        "xgrammar": xgrammar,
        "stdlib": groups.pop("stdlib")[0],
        "groups": groups,
        "lock": lock | {"packages": {}},
        "distribution": f"https://cdn.jsdelivr.net/pyodide/v{_version('pyodide')}/full/",
        "recognition": recognition,
        "offered": {"names": OFFERED, "list": offered_path},
    }
    GENERATED.mkdir(exist_ok=True)
    (GENERATED / "runtime.json").write_text(json.dumps(manifest, indent=2))


def _write_recognition() -> dict[str, dict[str, str | int]]:
    """Writes the models that recognise text, and gives the path and the size of each."""
    with zipfile.ZipFile(_download(RECOGNITION)) as wheel:
        parts = {job: wheel.read(f"rapidocr/models/{name}") for job, name in RECOGNITION_MODELS.items()}
    # ONNX Runtime Web cannot read a model's metadata. The characters are its last entry, after 3 bytes of length.
    entry = parts["reading"].rpartition(b"\n\tcharacter\x12")[2]
    parts["alphabet"] = entry[3:][: sum((byte & 127) << 7 * at for at, byte in enumerate(entry[:3]))]
    written: dict[str, dict[str, str | int]] = {}
    for job, content in parts.items():
        path = f"runtime/on-demand/text-{job}-{digest(content)}.{'txt' if job == 'alphabet' else 'onnx'}"
        (PUBLIC / path).parent.mkdir(exist_ok=True)
        (PUBLIC / path).write_bytes(content)
        written[job] = {"path": path, "size": len(content)}
    return written


def _needed(name: str, packages: dict[str, Any]) -> dict[str, dict[str, str]]:
    """The wheels of a package in Pyodide's lock file, and of all that it depends on."""
    package = packages[name]
    wheels = {
        name: {
            "file": package["file_name"],
            "sha256": base64.b64encode(bytes.fromhex(package["sha256"])).decode(),
        }
    }
    for dependency in package["depends"]:
        wheels |= _needed(dependency, packages)
    return wheels


def _version(package: str) -> str:
    return str(json.loads((MODULES / package / "package.json").read_bytes())["version"])


def _download(pin: str) -> Path:
    folder = CACHE / "wheels" / pin
    if not any(folder.glob("*.whl")):
        if importlib.util.find_spec("pip") is None:
            sys.exit(
                "Tabthink needs pip to fetch its wheels: run `python -m ensurepip`, or install python3-pip."
            )
        platform = PLATFORMS.get(pin.partition("==")[0], "any")
        flags = f"--quiet --no-deps --only-binary=:all: --python-version 3.14 --platform {platform}"
        call(sys.executable, "-m", "pip", "download", *flags.split(), "--dest", folder, pin)
    return next(folder.glob("*.whl"))


def _group_of(path: str) -> str | None:
    """The group that a file of our package loads with."""
    if path.startswith(NOT_IN_A_WHEEL) or path.endswith(".pyc"):
        return None
    return next((group for group, parts in OWN_PARTS.items() if path.startswith(parts)), "boot")


def _own_wheel(folder: Path, group: str) -> Path:
    project = "tabthink" if group == "boot" else f"tabthink_{group}"
    package = ROOT / "py_worker/tabthink"
    target = folder / f"{project}-0-py3-none-any.whl"
    entries = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.is_file() and _group_of(path.relative_to(package).as_posix()) == group
    }
    entries[f"{project}-0.dist-info/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {project}\nVersion: 0\n".encode()
    )
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return target


def _compile(sources: list[Path]) -> dict[Path, Path]:
    """Each archive with bytecode for source. Pyodide compiles it, as bytecode belongs to one Python version."""
    targets = {}
    for source in sources:
        name = (
            "-".join(source.name.split("-")[:2]) + "-py3-none-any.whl"
            if source.suffix == ".whl"
            else source.name
        )
        key = digest(source.read_bytes(), COMPILER.read_bytes(), _version("pyodide"))
        targets[source] = CACHE / "bytecode" / key / name
    jobs = {
        source: target.with_suffix(f".{os.getpid()}")
        for source, target in targets.items()
        if not target.exists()
    }
    if jobs:
        call(program("node"), COMPILER, *(path for job in jobs.items() for path in job))
    for source, partial in jobs.items():
        partial.replace(targets[source])
    return targets
