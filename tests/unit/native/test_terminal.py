"""`tabthink chat`, in a terminal and in pipes."""

import os
import select
import signal
import subprocess
import sys

import pytest

from tests.support.server import COMMAND, ENVIRONMENT
from tools.environment import ROOT

#: The command, over a scripted engine.
SCRIPTED = """
import signal, sys
from tabthink.cli import main
from tabthink.native.source import Source
from tests.support.scripted import scripted_model

scripts = {
    "long": "</think>" + " ".join(map(str, range(900))),
    "Sum up\\n\\nfirst\\nsecond é": "</think>Both came",
    "- fee": '</think>{"fee": {"quote": "The fee is 5 euros.", "value": "5 euros"}}',
    "eggs": "</think>\\\\boxed{18}",
    "bell": "</think>a\\x1b]0;title\\x07b",
    "": "Let me see.</think>Hello 🧮",
}
Source.open = lambda source: scripted_model(source.models, scripts, delay=0.02, bytewise=True)
# Tests that are run as a background job inherit a Ctrl-C that is ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main())
"""


def command(models, *flags):
    return [sys.executable, "-c", SCRIPTED, "chat", "--models", models, "--model", "local/tiny-r1", *flags]


def chat(models, *flags, piped=b""):
    done = subprocess.run(
        command(models, *flags), input=piped, capture_output=True, env=ENVIRONMENT, cwd=ROOT
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_smollm2_answers_a_pipe(models):
    flags = ["chat", "--model", models / "local/smollm2-135m", "--dtype", "q4f16", "--temperature", "0"]
    answer = subprocess.check_output(
        [*COMMAND, *flags], input=b"What is the capital of France?", env=ENVIRONMENT
    )
    assert b"Paris" in answer


def test_only_the_answer_goes_to_standard_output(models):
    assert chat(models, "hi") == (0, "Hello 🧮\n", "Let me see.\n\n")
    assert chat(models, "--max-tokens", "3", "hi") == (0, "", "Let\n[Cut short at 3 tokens.]\n")


def test_a_pipe_follows_the_prompt_however_it_was_saved(models):
    piped = "\ufefffirst\r\nsecond é\r\n".encode()
    assert chat(models, "Sum", "up", piped=piped) == (0, "Both came\n", "")


@pytest.mark.parametrize(
    ("piped", "cause"),
    [
        (b" \n", "empty"),
        ("hi".encode("utf-16"), "UTF-8"),
        (b"x" * 2_000_000, "longer than"),
        (b"x" * 9000, "no room"),
    ],
    ids=["empty", "utf-16", "huge", "long"],
)
def test_bad_input_is_named(models, piped, cause):
    status, answer, error = chat(models, piped=piped)
    assert (status, answer) == (1, "")
    assert error.startswith("tabthink: ")
    assert cause in error


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_conversation_dims_thinking_and_survives_ctrl_c(models):
    ours, theirs = os.openpty()
    env = ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": ""}
    process = subprocess.Popen(command(models), stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=ROOT)

    def until(text, typed=""):
        os.write(ours, typed.encode())
        seen = b""
        while text.encode() not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 1)
        return seen.decode()

    try:
        until("\n> ")
        until("0 1 2", "long\n")
        process.send_signal(signal.SIGINT)
        assert "[Stopped.]" in until("\n> ")
        shown = until("\n> ", "hi\n")
        assert "\x1b[2mL\x1b[0m" in shown
        assert "\x1b[0mHello 🧮\r\n" in shown
        assert "a]0;titleb" in until("\n> ", "bell\n")
        os.write(ours, b"\x04")
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def test_attempts_put_the_tally_on_standard_error(models):
    status, answer, notes = chat(models, "--attempts", "3", "eggs")
    assert (status, answer) == (0, "\\boxed{18}\n")
    assert "[2 of 3 attempts agree on 18.]" in notes


def test_files_are_searched_and_their_pages_named(models, tmp_path):
    (tmp_path / "notes.txt").write_text("Boats come and go with the tide.\n\n" * 3000)
    pdf = ROOT / "tests/fixtures/documents/report.chromium.pdf"
    code, out, err = chat(models, "--file", pdf, "--file", tmp_path / "notes.txt", "Which tide?")
    assert (code, out) == (0, "Hello 🧮\n")
    assert err.splitlines()[:3] == [f"{pdf.name}, page 1", f"{pdf.name}, page 2", "notes.txt"]
    code, out, err = chat(models, "--file", pdf.with_name("encrypted.pdf"), "What?")
    assert code and not out and "encrypted.pdf is encrypted" in err


def test_extract_prints_a_row_for_each_file(models, tmp_path):
    (tmp_path / "a.txt").write_text("The fee is 5 euros.")
    (tmp_path / "=b.txt").write_text("The fee is 6 euros.")
    arguments = command(models, "--field", "fee", tmp_path)
    arguments[arguments.index("chat")] = "extract"
    assert subprocess.check_output(arguments, env=ENVIRONMENT, cwd=ROOT, text=True).splitlines() == [
        "File,fee,fee: page,fee: quotation",
        "'=b.txt,5 euros [unverified: the quotation is not in the file],,The fee is 5 euros.",
        "a.txt,5 euros,,The fee is 5 euros.",
    ]
