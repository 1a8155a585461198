"""Drawing never hides or changes what was written."""

import random
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.support.site import Site
from tests.support.stage import staged


@pytest.fixture(scope="module")
def chat(browser, models, tmp_path_factory):
    with (
        Site(models, tmp_path_factory.mktemp("site")) as site,
        browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context,
    ):
        chat = staged(context.new_page(), site.page_url())
        yield chat
        assert not chat.errors


def draw(chat, text, slips=()):
    chat.page.evaluate("([text, slips]) => stage.begin(text, 'stop', slips)", [text, slips])
    return chat.answer


#: Each reply as text: a typeset formula in ⟦ ⟧, a cell before ¦, and emphasis in tags.
OUTLINES = """async texts => {
    const outlines = [];
    for (const text of texts) {
        await stage.begin(text, "stop");
        const prose = stage.prose.cloneNode(true);
        for (const each of prose.querySelectorAll(".katex"))
            each.replaceWith(`⟦${each.querySelector(".katex-html").textContent.replace(/[\\s\\u200b]/g, "")}⟧`);
        for (const each of prose.querySelectorAll("button")) each.remove();
        for (const each of prose.querySelectorAll("th, td")) each.append("¦");
        for (const each of prose.querySelectorAll("ol > li")) each.prepend(`${each.value}. `);
        for (const each of prose.querySelectorAll("em, strong, del, a, code")) {
            each.prepend(`<${each.localName}>`);
            each.append("</>");
        }
        outlines.push(prose.textContent);
    }
    return outlines;
}"""

AS_WRITTEN = [
    "π*r*r",
    "x²*y²*z and then 3*-2*-1",
    "a*b*c, (a+b)*(c+d)*2, 5%*3*.5, √2*√3*√6, |a|*|b|*|c|",
    "2**n + 3**n and 10**-3 + 10**-2",
    "2 * 3 * 4 and 2 *3* 4",
    "x^* and y^*, COUNT(*) or SUM(*), *.py,*.js",
    "体积是长*宽*高。总价=单价*数量*折扣",
    "{a}_{i} + {b}_{j} in __init__.py",
    "5$, or 7$",
    "5$/kg or 7$/kg, $ 5 or $ 6, 5 $ + 7 $ = 12 $",
    "$5 and then 7$; 价格$5，或者6$",
    "in ($) and out ($), $a,$b",
    "f[x](y), [0,1](2,3), handlers[0]()",
    "a stray \\) and \\]",
    "\\(\\href{https://example.org}{kept}\\)",
]
DRAWN = {
    "\\[ p = 20% \\times 50 = 10 \\]": "⟦p=20%×50=10⟧",
    "\\boxed{25%} \\(5\\% + 6%\\) $7% + 8$": "⟦25%⟧ ⟦5%+6%⟧ ⟦7%+8⟧",
    "\\[ \\text{Profit} = $500 - $300 \\]": "⟦Profit=$500−$300⟧",
    "\\(\\text{from $5 to $6} \\text{ if $x$ is}\\)": "⟦from$5to$6ifxis⟧",
    "\\(\\text{# of a_b & c} = 2\\)": "⟦#ofa_b&c=2⟧",
    "\\(\\ce{2H2 + O2}\\)": "⟦2HX2+OX2⟧",
    "\\[ a \\label{eq:a} \\] \\(b \\tag{1}\\)": "⟦a⟧ ⟦b(1)⟧",
    "$ a + b $, the $n$th and the $2^k$th": "⟦a+b⟧, the ⟦n⟧th and the ⟦2k⟧th",
    "\\[\\begin{array}{@{}r@{\\,}l@{}} 1 & 2 \\\\ \\cline{1-2} \\end{array}\\]": "⟦12⟧",
    "\\(\\begin{align*} a &= 1 \\end{align*}\\)": "⟦a=1⟧",
    "So:\n\n    \\[\n    a + b\n    \\]\n\n    then \\(c\\)": "So:⟦a+b⟧then ⟦c⟧",
    "So:\n\n    re.match(r'\\(a\\)')": "So:<code>re.match(r'\\(a\\)')</>",
    "1. So \\[\na\n- b\n\n+ c\n\\]\n2. d": "1. So ⟦a−b+c⟧2. d",
    "\\(a\\)*\\(b\\)*\\(c\\), open \\(x and \\(y\\)": "⟦a⟧*⟦b⟧*⟦c⟧, open \\(x and ⟦y⟧",
    "| A | B | C |\n|-|-|-|\n| Conditional | P(A|B) | 0.25 |": "A¦B¦C¦Conditional¦P(A|B)¦0.25¦",
    "| |x| | P(A | B) |\n|-|-|\n|`a|b`|$|x|$|\n| 1 | 2 | 3 |": "|x|¦P(A | B)¦<code>a|b</>¦⟦∣x∣⟧¦1¦2¦3¦",
    "| Cost ($) | Tax ($) |\n|-|-|\n| $5 | 6$ |\n|$|$|": "Cost ($)¦Tax ($)¦$5¦6$¦$¦$¦",
    "*斜体（注）*后面，~~删除（注）~~后面": "<em>斜体（注）</>后面，<del>删除（注）</>后面",
    "这是*重点*和**「粗体」**文字": "这是<em>重点</>和<strong>「粗体」</>文字",
    "*a*, **2*3*4**, ***b***, _c_, *well*-known": (
        "<em>a</>, <strong>2*3*4</>, <em><strong>b</></>, <em>c</>, <em>well</>-known"
    ),
    "|**a**| |**b**|": "|<strong>a</>| |<strong>b</>|",
    "100\n+ 26\n- 5\n\n+ 7\n\n- 1\n- 2\n\n+ word": "100+ 26- 5+ 712word",
    "3. a\n7. b\n7. c": "3. a7. b7. c",
    "```text and more\nx\n```": "text and more<code>x</>",
    '[a](https://example.org "b")': "<a>a (b)</>",
}


def test_what_is_typeset_and_what_stays_as_written(chat):
    cases = {text: text for text in AS_WRITTEN} | DRAWN
    assert dict(zip(cases, chat.page.evaluate(OUTLINES, list(cases)), strict=True)) == cases


class Writer:
    """Replies that mix what is easily mistaken for something else. `sloppy` ones have marks with no partner."""

    PHRASES = (
        *("W W", "W, W.", "$N", "$N.N", "N$", "\\$N", "($)", "N%", "P(V|V)", "|V|", "V_N", "[V](V)", "<W>"),
        *("N*N*N", "V*V*V", "π*V²*-N", "V**N", "*W*", "**W N**", "**W:**", "~~W~~", "`W|N*N`", "答案*是*N"),
        *("\\(T\\)", "$T$", "$ T $", "\\[T\\]", "$$T$$", "\\boxed{T}"),
    )
    TERMS = ("N", "V^N", "N%", "N\\%", "\\frac{N}{V}", "|V|", "V*V", "\\text{W N% W}", "\\sqrt{N}", "V_{N}")
    STRAYS = (
        "*",
        "**",
        "$",
        "$$",
        "|",
        "`",
        "_",
        "~~",
        "%",
        "\\(",
        "\\)",
        "\\[",
        "\\]",
        "{",
        "}",
        "\\boxed{",
    )

    def __init__(self, seed, sloppy):
        self.dice = random.Random(seed)
        self.phrases = self.PHRASES + self.STRAYS * sloppy

    def some(self, make, most, between):
        return between.join(make() for _ in range(self.dice.randint(1, most)))

    def fill(self, pattern):
        dice = self.dice
        fillers = {
            "W": lambda: dice.choice(["cost", "of", "each", "总共", "الجواب"]),
            "N": lambda: str(dice.randrange(1000)),
            "V": lambda: dice.choice("abnxy"),
            "T": lambda: self.some(lambda: self.fill(dice.choice(self.TERMS)), 3, " + "),
            "L": lambda: self.some(lambda: self.fill(dice.choice(self.phrases)), 4, " "),
            "R": lambda: "| " + self.some(lambda: self.fill("L"), 4, " | ") + " |",
        }
        return re.sub("[WNVTLR]", lambda found: fillers[found[0]](), pattern)

    def reply(self, blocks):
        kinds = (
            *("L L", "L\nL", "## L", "- L\n- L", "N. L\nN. L\n   - L", "> L\n> L", "R\n|-|-|\nR\nR"),
            *("L\n\\[\nT\n- T\n\\]", "    \\[ T \\]", "\\[ $N - $N = T \\]", "```\nL\n```"),
        )
        return self.some(lambda: self.fill(self.dice.choice(kinds)), blocks, "\n\n")

    def split(self, text, longest):
        parts = []
        while text:
            size = self.dice.randint(1, longest)
            parts, text = [*parts, text[:size]], text[size:]
        return parts


#: What shows of a reply: whole, just before its stream ends, and after.
THREE_WAYS = """async parts => {
    await stage.begin(parts.join(""), "stop");
    const whole = stage.shown();
    await stage.begin("");
    for (const part of parts) await stage.add(part);
    const growing = stage.shown();
    await stage.become("stop");
    return [whole, growing, stage.shown()];
}"""


def letters(text):
    return Counter(filter(str.isalnum, re.sub(r"\\(?:frac|sqrt|text|boxed)", "", text)))


def test_every_letter_and_digit_shows_whole_or_streamed(chat):
    for seed in range(60):
        sloppy, long = seed % 2 == 1, seed % 30 < 2
        writer = Writer(seed, sloppy)
        text = writer.reply(80 if long else 5) + "\n\nEnd."
        whole, growing, streamed = chat.page.evaluate(THREE_WAYS, writer.split(text, 60 if long else 16))
        assert not letters(text) - letters(whole), text
        assert streamed == whole, text
        if not sloppy:
            assert growing == whole, text
            products = re.findall(r"\d+\*\d+\*\d+|[a-z]\*[a-z]\*[a-z]|π\*.²\*-|[a-z]\*\*\d", text)
            assert all(product in whole.replace("∗", "*") for product in products), text


LONG_BLOCKS = {
    "table": "| n | square |\n|-|-|\n" + "".join(f"| {n} | {n * n} |\n" for n in range(1000)),
    "list": "".join(f"{n}. item {n}\n" for n in range(1, 1000)),
    "code": "```\n" + "".join(f"value = {n}*2*3\n" for n in range(800)) + "```\n",
    "lines": "".join(f"line {n} of many\r\n" for n in range(800)),
    "one line": "".join(f"word {n} of so many " for n in range(800)),
    "quotation": "".join(f"> line {n} of many\n>\n" for n in range(800)),
}


@pytest.mark.parametrize("kind", LONG_BLOCKS)
def test_a_long_block_grows_in_parts_and_ends_whole(chat, kind):
    text = LONG_BLOCKS[kind]
    whole = draw(chat, text + "\n\nAnd then some more words follow.").inner_html()
    grow = "async text => { for (const part of text.match(/.{1,397}/gs)) await stage.add(part) }"
    chat.page.evaluate("stage.begin('')")
    chat.page.evaluate(grow, text)
    assert chat.answer.locator(".continued").count() > 0
    assert not letters(text) - letters(chat.page.evaluate("stage.shown()"))
    chat.page.evaluate(grow, "\n\nAnd then some more words follow.")
    assert chat.answer.inner_html() == whole


def test_a_slip_that_is_found_late_is_marked_in_a_settled_piece(chat):
    text = "Some words.\r\n\r\n" * 300 + "So 6 × 7 = 41.\n\n" + "More words.\n\n" * 400
    slip = {"phase": "answering", "index": text.index("41"), "expression": "", "written": "41", "right": "42"}
    chat.page.evaluate("text => stage.begin(text)", text)
    chat.page.evaluate("slips => stage.become('running', slips)", [slip])
    assert chat.answer.locator("p:has(.slip)").all_text_contents() == ["So 6 × 7 = 41 42."]
    assert chat.answer.locator("p").count() == 701


def test_marks_and_bars_never_flash(chat):
    text = "So **bold *and* more** or *this* and ~~that~~.\n\n| a | **b** |\n|:--|--:|\n| 1 | **2** |\n\n"
    text += "## Next\nCompare:\n| c | d |\n| - | - |\n| 3 | 4 |\n\n- **答案：**是"
    frames = chat.page.evaluate(
        """async text => {
            const frames = [];
            await stage.begin("");
            for (const character of text) frames.push(await stage.add(character).then(stage.shown));
            return frames;
        }""",
        text,
    )
    assert not [frame for frame in frames if set(frame) & set("*|~#-")]
    assert "So bol" in frames
    assert frames[-1].endswith("cd34答案：是")


def test_text_that_is_hard_to_parse_is_shown_whole(chat):
    """Each of these has taken some parser exponential or quadratic time."""
    texts = [
        "\n".join(f"{mark * (depth - n)}w{n}" for n in range(depth))
        for mark in (">", "> - ")
        for depth in (30, 99)
    ]
    texts += [
        unit * 3000 for unit in ("[a", "*a ", "\\(a", "\\boxed{a", "$a ", "![a](", "`a``", "*a **a ", "|a")
    ]
    texts += ["*a " * 3000 + "a* " * 3000, "\n".join(f"{'    ' * n}\\(a\\)" for n in range(1, 120))]
    for text in texts:
        draw(chat, text)
        assert not letters(text) - letters(chat.page.evaluate("stage.shown()")), text[:20]


def test_each_paragraph_has_its_direction_and_formulas_run_left_to_right(chat):
    answer = draw(chat, "الجواب هو \\(x = 5 - 3\\) في `a - b` اليوم.\n\nIn English.\n\n- \\(x\\) שלום")
    directions = "all => all.map(each => getComputedStyle(each).direction)"
    assert answer.locator("> *").evaluate_all(directions) == ["rtl", "ltr", "rtl"]
    assert answer.locator(".katex, code").evaluate_all(directions) == ["ltr"] * 3
    symbols = answer.locator(".katex-html").first.locator(".mord").all()
    assert [
        each.text_content() for each in sorted(symbols, key=lambda each: each.bounding_box()["x"])
    ] == list("x53")


def test_a_selection_is_copied_as_it_was_written(chat):
    text = "So \\(\\frac{a}{2} = 3\\) and 6 × 7 = 41, or $2 + 2 = 5$.\n\\[\nx^2\n\\]\nDone."
    slips = [
        {
            "phase": "answering",
            "index": text.index(written),
            "expression": "",
            "written": written,
            "right": right,
        }
        for written, right in (("41", "42"), ("5", "4"))
    ]
    answer = draw(chat, text, slips)
    expect(answer.locator(".slip-right")).to_have_text(["42", "4"])

    def copied(target):
        target.evaluate("element => getSelection().selectAllChildren(element)")
        chat.page.keyboard.press("ControlOrMeta+c")
        return chat.page.evaluate("navigator.clipboard.readText()")

    answer.click()
    assert copied(answer) == text
    assert copied(answer.locator(".mfrac").first) == "\\(\\frac{a}{2} = 3\\)"


def test_a_tag_stays_clear_of_a_long_formula(chat):
    size = chat.page.viewport_size
    chat.page.set_viewport_size({"width": 375, "height": 700})
    answer = draw(chat, "\\[" + " + ".join(f"a_{n}" for n in range(9)) + " = 0 \\tag{12}\\]")
    last, tag = (answer.locator(".katex-html > *").nth(at).bounding_box() for at in (-2, -1))
    chat.page.set_viewport_size(size)
    assert last["x"] + last["width"] <= tag["x"]


def test_a_long_chat_is_drawn_as_far_as_it_is_read(chat):
    page, scroller = chat.page, chat.page.get_by_role("region", name="Conversation")
    page.evaluate("stage.taken = false")
    chat.bring([{"role": ("user", "assistant")[n % 2], "content": f"turn{n}."} for n in range(500)])
    expect(chat.articles.nth(199)).to_be_attached()
    expect(page.get_by_text("turn499.")).to_be_in_viewport()
    drawn = chat.articles.count()
    assert drawn < 250

    top = page.get_by_text(f"turn{500 - drawn}.")
    scroller.evaluate("element => { element.scrollTop = 0 }")
    expect(chat.articles.nth(drawn)).to_be_attached()
    expect(top).to_be_in_viewport()

    page.keyboard.press("ControlOrMeta+f")
    expect(chat.articles).to_have_count(500)
    expect(top).to_be_in_viewport()
