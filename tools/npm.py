"""Writes the npm package: the client, the workers, and the runtime that a model needs."""

import json
import shutil
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

from tools import licenses, site, typegen, wheels
from tools.environment import MODULES, ROOT, call, program

#: The groups of wheels that a model needs, and the parts of our own wheel that it does not.
_GROUPS = ("boot", "graph", "embedding")
_PAGE_ONLY = {"chat", "remote"}
_TYPED = ("index", "types", "errors")


def write(folder: Path) -> Path:
    """Gives the tarball, which it puts in `folder`."""
    site.prepare()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    folder.mkdir(parents=True, exist_ok=True)
    tarball = folder / f"tabthink-{project['version']}.tgz"
    with tempfile.TemporaryDirectory() as temporary:
        scratch, package = Path(temporary), Path(temporary, "package")
        call(program("node"), ROOT / "tools/npm.mjs", package, _runtime_licenses(scratch))
        workers = {file.name: file.rename(scratch / file.name) for file in [*package.glob("files/*.js")]}
        _add_files(package, workers | _runtime(scratch))
        _add_types(package, scratch)
        shutil.copyfile(ROOT / "docs/package.md", package / "README.md")
        manifest = {
            "name": "tabthink",
            "version": project["version"],
            "description": "Language models in a browser tab, on WebGPU, behind OpenAI's API",
            "type": "module",
            "sideEffects": False,
            "main": "./index.js",
            "types": "./index.d.ts",
            "exports": {
                ".": {"types": "./index.d.ts", "default": "./index.js"},
                "./package.json": "./package.json",
            },
        }
        (package / "package.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        with tarfile.open(tarball, "w:gz", compresslevel=4) as archive:
            for file in sorted(package.rglob("*.*")):
                archive.add(file, file.relative_to(scratch))
    print(f"The package is {tarball}.")
    return tarball


def _runtime(scratch: Path) -> dict[str, Path]:
    """The files that the workers load, by their paths in the site."""
    runtime = json.loads((typegen.GENERATED / "runtime.json").read_bytes())
    paths = [
        runtime["stdlib"],
        runtime["xgrammar"],
        *(path for group in _GROUPS for path in runtime["groups"][group]),
    ]
    for folder in runtime["pyodide"], runtime["ort"]:
        paths += [folder + file.name for file in (wheels.PUBLIC / folder).iterdir()]
    files = {path: wheels.PUBLIC / path for path in paths}
    own = next(path for path in paths if Path(path).name.startswith("tabthink-"))
    with zipfile.ZipFile(files[own]) as whole, zipfile.ZipFile(scratch / "own.whl", "w") as kept:
        for entry in whole.infolist():
            if entry.filename.split("/")[1] not in _PAGE_ONLY:
                kept.writestr(entry, whole.read(entry))
    return files | {own: scratch / "own.whl"}


def _runtime_licenses(scratch: Path) -> Path:
    left_out = {
        pin.partition("==")[0] for name, pins in wheels.GROUPS.items() if name not in _GROUPS for pin in pins
    }
    left_out.add(wheels.RECOGNITION.partition("==")[0])
    entries = [
        each for each in json.loads(licenses.OUTPUT.read_bytes()) if each["name"].lower() not in left_out
    ]
    (kept := scratch / "licenses.json").write_text(json.dumps(entries), encoding="utf-8")
    return kept


def _add_files(package: Path, files: dict[str, Path]) -> None:
    """Bundlers copy a file that is named as `new URL(..., import.meta.url)`, and leave a `.txt` as it is."""
    lines = []
    for path, source in sorted(files.items()):
        name = "files/" + Path(path).name + ".txt" * path.endswith((".js", ".mjs"))
        shutil.copyfile(source, package / name)
        lines.append(f'  "{path}": new URL("./{name}", import.meta.url).href,')
    (package / "files.js").write_text(
        "\n".join(["export const files = {", *lines, "};", ""]), encoding="utf-8"
    )


def _add_types(package: Path, scratch: Path) -> None:
    client = ROOT / "web/client"
    options = {
        "noEmit": False,
        "declaration": True,
        "emitDeclarationOnly": True,
        "noCheck": True,
        "types": [],
    }
    settings = {
        "extends": str(ROOT / "tsconfig.json"),
        "compilerOptions": options | {"rootDir": str(client.parent), "outDir": "types"},
        "include": [str(client / "index.ts")],
    }
    (scratch / "tsconfig.json").write_text(json.dumps(settings), encoding="utf-8")
    call(program("node"), MODULES / "typescript/bin/tsc", "--project", scratch)
    for name in _TYPED:
        text = (scratch / f"types/client/{name}.d.ts").read_text(encoding="utf-8")
        # Node's way of resolving modules wants the extension.
        for other in _TYPED:
            text = text.replace(f'"./{other}"', f'"./{other}.js"')
        (package / f"{name}.d.ts").write_text(text, encoding="utf-8")
