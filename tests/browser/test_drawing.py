"""The part of drawing that needs a browser's layout. tests/web has the rest."""

import pytest
from playwright.sync_api import expect

from tests.support.site import Site
from tests.support.stage import staged


@pytest.fixture(scope="module")
def chat(borrow_context, models, tmp_path_factory):
    with (
        Site(models, tmp_path_factory.mktemp("site")).boot_from_snapshots() as site,
        borrow_context() as context,
    ):
        chat = staged(context.new_page(), site.page_url())
        yield chat
        assert not chat.errors


def draw(chat, text, slips=()):
    chat.page.evaluate("([text, slips]) => stage.begin(text, 'stop', slips)", [text, slips])
    return chat.answer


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
