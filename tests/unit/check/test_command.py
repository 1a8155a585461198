import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import pytest

import tabthink
from tabthink.cli import main
from tabthink.native.checker import Checker

RIGHT = '{"question": "计算 6×7", "answer": "42"}'
WRONG = '{"question": "Solve 2x = 6", "answer": 4}'
SLOW = r"Integrate \frac{\sin(x)^{9} e^{x}}{x^{7} + \cos(x)^{5} + 3} from 0 to 1"


def verdicts(output):
    return [json.loads(line)["verdict"] for line in output.splitlines()]


def test_standard_input_with_a_bom_crlf_and_blank_lines():
    done = subprocess.run(
        [sys.executable, "-m", "tabthink", "check"],
        input=f"\ufeff{RIGHT}\r\n\r\n  \r\n{WRONG}".encode(),
        capture_output=True,
        cwd=Path(tabthink.__file__).parents[1],
    )
    assert (done.returncode, done.stderr, verdicts(done.stdout)) == (0, b"", ["confirmed", "contradicted"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "is not JSON"),
        (b"[1]", "is not an object"),
        (b'{"question": "1+1"}', 'has no text under "answer"'),
        (b'{"question": "\xd7"}', "is not UTF-8"),
        pytest.param(b"[" * 10**5, "is nested too deeply", id="deep"),
    ],
)
def test_a_bad_line_is_named_and_keeps_its_place(tmp_path, capsys, line, cause):
    path = tmp_path / "pairs.jsonl"
    path.write_bytes(b"\n" + line + b'\n{"question": "Hello", "answer": "Hi"}\n')
    assert main(["check", str(path)]) == 1
    output, errors = capsys.readouterr()
    assert verdicts(output) == ["unchecked"] * 2
    assert errors.startswith(f"tabthink: Line 2 {cause}")


def test_a_missing_file(tmp_path, capsys):
    assert main(["check", str(tmp_path / "absent")]) == 1
    assert "Cannot read" in capsys.readouterr().err


def test_the_child_is_reused_until_the_time_limit_kills_it():
    others = set(multiprocessing.active_children())
    with Checker(time_limit=3) as checker:
        assert checker.check("1 + 1", "2").verdict == "confirmed"
        [child] = set(multiprocessing.active_children()) - others
        assert checker.check("1 + 1", "3").verdict == "contradicted"
        assert child.is_alive()
        assert "time limit" in checker.check(SLOW, "1").detail
        assert not child.is_alive()
        assert checker.check("2 + 2", "4").verdict == "confirmed"
    assert set(multiprocessing.active_children()) == others
