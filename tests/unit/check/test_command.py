import json
import subprocess
import sys
from pathlib import Path

import psutil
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
        (b'{"question": "1+1", "answers": "2"}', 'has no list of texts under "answers"'),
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


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_utf_16_gets_one_message_and_no_verdicts(tmp_path, capsys, encoding):
    path = tmp_path / "pairs.jsonl"
    path.write_text(f"{RIGHT}\r\n{WRONG}\r\n", encoding=encoding)
    assert main(["check", str(path)]) == 1
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n"), "UTF-16" in errors) == ("", 1, True)


def test_several_answers_are_put_to_the_vote(tmp_path, capsys):
    records = [
        ("How much does Ann earn?", ["$20", "\\boxed{18}", "The answer is 18 dollars."]),
        ("What is 6 * 7?", [41, 41, 42]),
        ("What is 6 * 7?", [41, 43]),
        ("How much does Ann earn?", [18, 20]),
        ("Write a poem", []),
    ]
    path = tmp_path / "votes.jsonl"
    path.write_text("\n".join(json.dumps({"question": q, "answers": a}) for q, a in records))
    assert main(["check", str(path)]) == 0
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(it["verdict"], it["chosen"], it["votes"]) for it in lines] == [
        ("unchecked", 1, 2),
        ("confirmed", 2, 1),
        ("contradicted", None, 0),
        ("unchecked", None, 0),
        ("unchecked", None, 0),
    ]


def test_a_missing_file(tmp_path, capsys):
    assert main(["check", str(tmp_path / "absent")]) == 1
    assert "Cannot read" in capsys.readouterr().err


def test_the_child_is_reused_until_the_time_limit_kills_it():
    others = set(psutil.Process().children())
    with Checker(time_limit=3) as checker:
        assert checker.check("1 + 1", "2").verdict == "confirmed"
        [child] = set(psutil.Process().children()) - others
        assert checker.check("1 + 1", "3").verdict == "contradicted"
        assert child.is_running()
        assert "time limit" in checker.check(SLOW, "1").detail
        assert not child.is_running()
        assert checker.check("2 + 2", "4").verdict == "confirmed"
    assert set(psutil.Process().children()) == others
