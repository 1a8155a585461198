"""What the build asks of a machine, and what it ships beside the code."""

import json
import re
import subprocess

import pytest

from tools.environment import DIST, MODULES, ROOT, check_node
from tools.wheels import GROUPS


def test_node_is_accepted_where_vite_runs():
    ours, vite = (json.loads((folder / "package.json").read_bytes()) for folder in (ROOT, MODULES / "vite"))
    assert ours["engines"] == vite["engines"]
    for version in ("v20.19.0", "v20.20.2", "v22.12.0", "v24.0.1"):
        check_node(version)
    for version in ("v18.20.0", "v20.18.3", "v21.7.3", "v22.0.0", "v22.11.0"):
        with pytest.raises(SystemExit, match=version):
            check_node(version)


def test_a_checkout_that_asks_for_crlf_gets_lf(tmp_path):
    (tmp_path / ".gitattributes").write_bytes((ROOT / ".gitattributes").read_bytes())
    (tmp_path / "a.ts").write_bytes(b"a;\n")
    for command in ("init -q", "add .", "checkout-index --prefix=out/ a.ts"):
        subprocess.run(["git", "-c", "core.autocrlf=true", *command.split()], cwd=tmp_path, check=True)
    assert (tmp_path / "out/a.ts").read_bytes() == b"a;\n"


def test_the_workflow_uses_no_action_that_runs_on_node_20():
    first_on_node_24 = {"checkout": 5, "setup-python": 6, "setup-node": 5, "cache": 5}
    first_on_node_24 |= {"upload-pages-artifact": 5, "deploy-pages": 5}
    workflow = (ROOT / ".github/workflows/pages.yml").read_text(encoding="utf-8")
    used = re.findall(r"uses: actions/([\w-]+)\S*@v(\d+)", workflow)
    assert len(used) == workflow.count("uses:")
    assert not [name for name, version in used if int(version) < first_on_node_24[name]]


def test_the_site_ships_the_licence_of_all_that_it_holds():
    _, *sections = (DIST / "licenses.txt").read_text(encoding="utf-8-sig").split(f"\n\n{'=' * 80}\n\n")
    texts = {section.split()[0].lower(): section for section in sections}
    packages = json.loads((ROOT / "package.json").read_bytes())["dependencies"]
    wheels = [pin.partition("==")[0] for pins in GROUPS.values() for pin in pins]
    # linkify-it is there only as a dependency's dependency.
    for name in {*packages, *wheels, "linkify-it"}:
        assert re.search(
            "hereby granted|Permission to use|Redistribution and use|Version 2.0", texts[name]
        ), name
    assert "PaddleOCR" in texts["rapidocr"]
    assert "THIRD PARTY SOFTWARE NOTICES" in texts["onnxruntime-web"]
    assert "python" in texts
    assert "typescript" not in texts
