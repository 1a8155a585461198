"""docs/architecture.md names the folders and files that there are."""

import re
import tomllib

from tools.environment import ROOT

PACKAGE, WEB = ROOT / "py_worker/tabthink", ROOT / "web"
SECTIONS = dict(
    re.findall(r"(?ms)^## (\w+)(.*?)(?=^## |\Z)", (ROOT / "docs/architecture.md").read_text("utf-8"))
)


def column(section, index):
    """For each row of the section's table, the names in one column."""
    rows = (line.split("|")[index + 1] for line in SECTIONS[section].splitlines() if line.startswith("|"))
    return [names for cell in rows if (names := re.findall(r"`(.+?)`", cell))]


def test_every_python_package_is_listed_in_the_order_that_import_linter_holds():
    rows = [{name.removesuffix(".py") for name in row} for row in column("Python", 0)]
    present = {path.stem for path in PACKAGE.glob("*.py")} | {
        path.parent.name for path in PACKAGE.glob("*/*.py")
    }
    assert set().union(*rows) == present - {"__init__", "__main__"}
    (contract, *_) = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"][
        "contracts"
    ]
    assert rows[:-1] == [{*re.findall(r"\w+", layer)} for layer in contract["layers"]]


def test_every_typescript_folder_is_listed():
    present = {path.relative_to(WEB).parts[0] for path in WEB.glob("*/*.ts")} - {"generated"}
    assert {name for (name,) in column("TypeScript", 0)} == present


def test_the_files_on_a_tokens_way_exist():
    names = [name for row in column("One", 1) for name in row]
    assert [name for name in names if not ((PACKAGE if name.endswith(".py") else WEB) / name).is_file()] == []
    assert f"about {len(names)} files" in SECTIONS["One"]
