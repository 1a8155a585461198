"""The commands and the Python in the README and the docs, taken from their text.

What needs no download is run, over a scripted model. The other commands go through their real argument parsers.
"""

import argparse
import importlib
import re
import shlex
import sys

import openai
import pydantic
import pytest

from tabthink import cli
from tabthink.native.source import Source
from tests.support.scripted import scripted_model
from tests.support.server import ScriptedServer
from tools import commands
from tools.environment import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = {"Ada": '</think>{"name": "Ada", "age": 36}', "": "Hm.</think>Hello"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands_of(*program):
    """The arguments of each command that starts so, without what is piped into it or out of it."""
    found = set()
    for block in (block for page in PAGES for block in blocks(page, "sh")):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line.partition(" > ")[0], comments=True)
            for at in range(len(words)):
                if tuple(words[at : at + len(program)]) == program and (
                    not at or re.search("[|&=]", words[at - 1])
                ):
                    found.add(tuple(words[at + len(program) :]))
    assert found
    return sorted(found)


class Parsed(BaseException):
    pass


@pytest.fixture
def stop_once_parsed(monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(*arguments):
        parse(*arguments)
        raise Parsed

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)


@pytest.mark.parametrize("arguments", commands_of("tabthink"), ids=" ".join)
def test_tabthink(arguments, request, models, monkeypatch, capsys, tmp_path):
    if arguments[0] != "chat" or any(word.startswith("--") for word in arguments):
        # It would not end, or needs the reader's own files.
        request.getfixturevalue("stop_once_parsed")
        with pytest.raises(Parsed):
            cli.main(arguments)
        return
    monkeypatch.setattr(Source, "open", lambda *_: scripted_model(models, SCRIPTS))
    (piped := tmp_path / "piped").write_text("Some text")
    with piped.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert (cli.main(arguments), "Hello" in capsys.readouterr().out) == (0, True)


@pytest.mark.usefixtures("stop_once_parsed")
@pytest.mark.parametrize("arguments", commands_of("python", "build.py"), ids=" ".join)
def test_build_py(arguments, monkeypatch):
    def stop(*_):
        raise Parsed

    bench = importlib.import_module("tools.bench.command")
    with pytest.raises(Parsed):
        if arguments[:1] != ("bench",):
            # Its parser comes before either of these.
            monkeypatch.setattr(commands, "enter_venv", stop)
            monkeypatch.setattr(commands.contextlib, "suppress", stop)
            commands.run(list(arguments))
        elif arguments[1:] and arguments[1] in bench.SUITES:
            monkeypatch.setattr(sys, "argv", list(arguments[1:]))
            importlib.import_module(f"tools.bench.{arguments[1]}").main()
        else:
            bench.main(list(arguments[1:]))


def test_the_python_of_the_servers_page(models, monkeypatch, capsys):
    monkeypatch.setattr(Source, "open", lambda *_: scripted_model(models, SCRIPTS))
    names = {"openai": openai, "pydantic": pydantic}
    with ScriptedServer(models, SCRIPTS) as server:
        for block in blocks(ROOT / "docs/server.md", "python"):
            exec(block.replace("http://127.0.0.1:8000", server.url), names)
    printed = capsys.readouterr().out
    assert (printed.count("Hello"), "name='Ada' age=36" in printed) == (3, True)
