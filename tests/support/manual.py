"""The examples in the README and the docs, taken from their text."""

import re
import shlex

from tools.environment import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, page=None):
    """The code blocks of one page, or of all."""
    texts = (each.read_text("utf-8") for each in ([ROOT / page] if page else PAGES))
    return [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def commands_of(*program):
    """The arguments of each command that starts so, without what is piped into it or out of it."""
    found = set()
    for block in blocks("sh"):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line.partition(" > ")[0], comments=True)
            for at in range(len(words)):
                if tuple(words[at : at + len(program)]) == program and (
                    not at or re.search("[|&=]", words[at - 1])
                ):
                    found.add(tuple(words[at + len(program) :]))
    assert found
    return sorted(found)


def session_with(program):
    """Of the `console` block that runs this program: the command, and what the docs show as its output."""
    [block] = [block for block in blocks("console") if program in block.partition("\n")[0]]
    command, _, output = block.removeprefix("$ ").partition("\n")
    return command, output
