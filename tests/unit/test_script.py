"""A code block as a script. It takes over its interpreter, so each runs in a process of its own."""

import json
import subprocess
import sys

import pytest

from tabthink import script

DRIVER = """
import json, runpy, sys
shown, cuts, out = [], [], sys.stdout
error = runpy.run_path(sys.argv[1])["run"](sys.argv[2], shown.append, lambda: cuts.append(1), echo=len(sys.argv) > 3)
json.dump(["".join(shown), len(cuts), error], out)
out.flush()
"""


@pytest.fixture
def run(tmp_path):
    def run(code, *echo):
        command = [sys.executable, "-c", DRIVER, script.__file__, code, *echo]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))

    return run


def test_it_is_the_main_module_and_both_streams_keep_their_order(run):
    code = """
import pickle, sys
class Point: pass
if __name__ == "__main__":
    print("🧮", end="")
    print("warned", file=sys.stderr)
    print(type(pickle.loads(pickle.dumps(Point()))).__name__, sys.argv)
    sys.exit()
"""
    assert run(code) == ["🧮warned\nPoint ['main.py']\n", 0, None]


def test_a_last_expression_is_not_printed(run):
    assert run("6 * 7") == ["", 0, None]


def test_a_traceback_has_the_code_s_own_lines_and_no_others(run):
    output, _, error = run("def f(x):\n    return 1 / x\nprint('before')\nf(0)")
    assert output == "before\n"
    assert [line.strip() for line in error.splitlines() if line.strip(" ~^")] == [
        "Traceback (most recent call last):",
        'File "main.py", line 4, in <module>',
        "f(0)",
        'File "main.py", line 2, in f',
        "return 1 / x",
        "ZeroDivisionError: division by zero",
    ]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("n = int(input('n? '))", "There is no keyboard input here"),
        ("import sys; sys.stdin.read()", "There is no keyboard input here"),
        ("print(1", "SyntaxError"),
        ("import not_installed", "Only the standard library, SymPy, numpy"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("raise ValueError('x' * 10**6 + 'the end')", "the end"),
    ],
)
def test_errors_name_their_cause(run, code, said):
    error = run(code)[2]
    assert said in error
    assert "script.py" not in error
    assert len(error) < script.ERROR_LIMIT + 10


def test_output_is_cut_once_and_a_later_error_still_shows(run):
    output, cuts, error = run("for n in range(10**5): print(n)\n1 / 0")
    assert output == "".join(f"{n}\n" for n in range(10**5))[: script.OUTPUT_LIMIT]
    assert cuts == 1
    assert "ZeroDivisionError" in error


@pytest.mark.parametrize(
    ("last", "shown"), [("6 * 7", "42\n"), ("object()", ""), ("[zip(), 1]", ""), ("None", "")]
)
def test_a_calls_last_value_is_printed_unless_it_is_an_address(run, last, shown):
    assert run(last, "echo") == [shown, 0, None]
