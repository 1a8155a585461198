"""Exported Markdown, as a CommonMark renderer with GitHub's tables reads it."""

import html
import json
import random
import re

import pytest
from markdown_it import MarkdownIt

from tabthink.chat.conversation import Conversation
from tabthink.chat.exports import to_markdown
from tabthink.chat.notebook import to_notebook
from tabthink.protocol.conversation import ChatSettings

RENDERER = MarkdownIt().enable(["table", "strikethrough"])


def chat(answer, thought=None, question="Ask"):
    conversation = Conversation.start(ChatSettings())
    conversation.add(0, "user", question)
    conversation.add(1, "assistant", answer).reasoning = thought
    conversation.add(2, "user", "Next")
    conversation.name()
    return [conversation]


def exported(answer):
    return to_markdown(chat(answer)).split("## Assistant\n\n")[1].removesuffix("\n\n## You\n\nNext\n")


WHOLE = """Plan <!-- note
```python
a = 1
```
1. Then:

   ````md
   ```
   ````
   - ~~~
     b
     ~~~
2. Open:
   ```
   c
Out of the list. <pre>

> ```
> d
> ```

  ```
e
     ```
  ```

    ```
\\[ f \\] $$ g $$ <script>
"""


def test_a_message_stands_alone_wherever_it_was_stopped():
    for length in range(1, len(WHOLE)):
        cut = WHOLE[:length]
        page = RENDERER.render(to_markdown(chat(cut, cut)))
        assert "</details>" in page and page.endswith("<h2>You</h2>\n<p>Next</p>\n"), cut
        cells = json.loads(to_notebook(chat("The answer.", cut)))["cells"]
        assert RENDERER.render("".join(cells[2]["source"])).endswith("<p>The answer.</p>\n"), cut


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            "So \\( a_1 \\), $ b + c $ and \\boxed{\\frac{1}{2}}.",
            "So $a_1$, $b + c$ and $\\boxed{\\frac{1}{2}}$.",
        ),
        (
            "So:\n\\[\na\n- b\n\n= 20% \\\\[2pt] c\n\\]\nDone.",
            "So:\n\n$$\na - b = 20\\% \\\\[2pt] c\n$$\n\nDone.",
        ),
        (
            "1. So \\[ a*b \\] holds\n2. $$c$$",
            "1. So \n\n   $$\n   a{\\ast}b\n   $$\n\n   holds\n2. $$\n   c\n   $$",
        ),
        ("> \\[\n> a > b\n> \\]", "> $$\n> a > b\n> $$"),
        ("So\n\n    \\[ a \\]", "So\n\n$$\na\n$$"),
        ("\\begin{align*} a \\end{align*}", "$$\n\\begin{align*} a \\end{align*}\n$$"),
        (
            "$5 or $6. Or 5$ or 7$, ($) ($), \\$8, $n$th",
            "\\$5 or \\$6. Or 5\\$ or 7\\$, (\\$) (\\$), \\$8, $n$th",
        ),
        ("| \\(|x|\\) | P(A|B) |\n|-|-|", "| $\\vert x\\vert$ | P(A\\|B) |\n|-|-|"),
        ("`\\(a\\) $5 2*3`\n\n    2*3 <b>\n\n```\n\\[a\\]\n```", None),
        ("**Bold**, *it*, **2**nd, *well*-known, 这是*重点*啊, ~~no~~, <https://example.org/~a>", None),
        ("Above\n---\nBelow", "Above\n\n---\nBelow"),
    ],
)
def test_formulas_get_dollars_and_all_else_keeps_its_meaning(written, expected):
    assert exported(written) == (expected or written)


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4",
        "100\n+ 26\n= 126",
        "100\n- 26",
        "π*r*r, 3*-2*-1",
        "x**2 + y**n**2",
        "长*宽*高",
        "List<int> <b>a</b>",
        "[1]: kept",
        "open \\(x",
    ],
)
def test_text_reads_as_it_was_written(text):
    assert html.unescape(re.sub("<.*?>", "", RENDERER.render(exported(text)))).strip() == text


def shown(markdown):
    """The text that a reader shows, with a line for each break."""
    page = re.sub(
        r"(?s)<pre>.*?</pre>|(?<!>)\n",
        lambda found: found[0].replace("\n</code>", "").strip("\n") or " ",
        RENDERER.render(markdown),
    )
    return html.unescape(re.sub("<.*?>", "", page)).strip()


@pytest.mark.parametrize(
    "typed",
    [
        "x + y = 10\nx - y = 2",
        "- x + y = 2\n+ 3\n1. one\n2) two",
        "def f(x):\n    return x*2*y  # __init__",
        "## Assistant\nI agree\n===\n> so\n---",
        "| |x| | 2 |\n|-|-|",
        "![p](http://a/p.png) <img src=//a/b> &amp; `code` \\( x \\) $5 $6 _a_ ~~b~~",
        "```\nleft open <b>",
    ],
)
def test_a_question_is_shown_as_it_was_typed(typed):
    conversations = chat("Answer", question=typed)
    cell = json.loads(to_notebook(conversations))["cells"][1]
    assert shown("".join(cell["source"])) == f"You\n{typed}"
    assert (
        shown(to_markdown(conversations))
        == f"{conversations[0].head.title}\nYou\n{typed}\nAssistant\nAnswer\nYou\nNext"
    )


@pytest.mark.parametrize(
    "answer",
    ["x + y = 10\nx - y = 2", "x = 1\n+ y = 2", "100.", "a ` b\nc ` d", "f[x](y) and 5![x]", "You\n-"],
)
def test_an_answers_lines_and_signs_are_kept(answer):
    assert shown(exported(answer)) == answer


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| |x| | 2 |", ["|x|", "2"]),
        ("| 1 | 2 | 3 |", ["1", "2", "3"]),
        ("`a|b` | P(A|B)", ["<code>a|b</code>", "P(A|B)"]),
    ],
)
def test_a_table_loses_no_cell(row, cells):
    page = RENDERER.render(exported(f"| A | B |\n|-|-|\n{row}\nAfter"))
    assert re.findall("<td>(.*)</td>", page) == cells
    assert page.endswith("<p>After</p>\n")


PARTS = [
    *(
        "![p](http://a/p.png)",
        "![p][r]",
        "[r]: http://a/p.png",
        "<img src=http://a/p>",
        "## Assistant",
        "# You",
    ),
    *(
        "\\(",
        "\\)",
        "\\[",
        "\\]",
        "$",
        "$$",
        "\\boxed{",
        "}",
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "[a](",
        ")",
        "!",
        "<",
    ),
    *(
        "\n",
        "\n",
        "\n",
        "\n\n",
        "    ",
        "\t",
        " ",
        "- ",
        "1. ",
        "> ",
        "|",
        "|-|-|",
        "---",
        "=",
        "You",
        "http://a/",
    ),
]


def test_no_export_fetches_anything_or_shows_a_false_speaker():
    dice = random.Random(1)
    for _ in range(2000):
        text = "".join(dice.choices(PARTS, k=dice.randint(2, 12)))
        conversations = chat(text, text, text)
        cells = ["".join(cell["source"]) for cell in json.loads(to_notebook(conversations))["cells"]]
        for page in RENDERER.render(to_markdown(conversations)), "".join(map(RENDERER.render, cells)):
            assert "<img" not in page, text
            assert re.findall("<h2>(.*)</h2>", page) == ["You", "Assistant", "You"], text
            assert page.count("<h1>") == 1, text
