"""Every error that can reach the page has its Chinese wording."""

import ast
import json
import re

from tools.environment import ROOT

PACKAGE = ROOT / "py_worker/tabthink"
#: These do not run in the browser, or answer only programs.
NOT_FOR_THE_PAGE = ("cli", "native", "server", "openai", "openai_api.py")
CHINESE = {
    key: text
    for file in (ROOT / "web/shell/errors/zh-Hans").glob("*.json")
    for key, text in json.loads(file.read_bytes()).items()
}


def nodes():
    for file in PACKAGE.rglob("*.py"):
        if set(file.relative_to(PACKAGE).parts).isdisjoint(NOT_FOR_THE_PAGE):
            yield from ast.walk(ast.parse(file.read_bytes()))


NODES = list(nodes())


def texts_in(node):
    return {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}


def given_params(node):
    """The reasons that a dictionary of parameters may have, and its names."""
    entries = {
        key.value: value
        for key, value in zip(node.keys, node.values, strict=True)
        if isinstance(key, ast.Constant)
    }
    return texts_in(entries["reason"]) if "reason" in entries else set(), set(entries)


def test_every_code_has_a_wording_that_needs_no_values():
    codes = {"worker_crashed"}
    for node in NODES:
        if isinstance(node, ast.Call):
            if getattr(node.func, "id", "") == "TabthinkError":
                codes |= texts_in(node.args[0])
            codes |= {
                code for keyword in node.keywords if keyword.arg == "code" for code in texts_in(keyword.value)
            }
    assert len(codes) > 40
    assert {
        code for code in codes if not re.fullmatch(r"[^{]*[\u4e00-\u9fff][^{]*", CHINESE.get(code, ""))
    } == set()


def test_every_reason_has_a_wording_whose_values_are_sent():
    checked = 0
    for node in NODES:
        if isinstance(node, ast.Dict):
            reasons, names = given_params(node)
            for reason in reasons:
                wordings = [text for key, text in CHINESE.items() if key.endswith(f".{reason}")]
                assert any(set(re.findall(r"{(\w+)}", text)) <= names for text in wordings), reason
                checked += 1
    assert checked > 20
