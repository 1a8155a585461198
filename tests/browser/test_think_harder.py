"""Think harder, Quick and Double-check in the page."""

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage

SCRIPTS = {
    "eggs": [f"Let me count.</think>She makes \\boxed{{{answer}}} dollars." for answer in (20, 18, 18)],
    "poem": [f"Hm.</think>Roses are {it},\nand the day is long." for it in ("red", "pale", "gone")],
    "slow": ["Hm.</think>\\boxed{5}", *[" ".join(map(str, range(9000))) + "</think>\\boxed{6}"] * 2],
    "": "Some thought.</think>The answer is 7.",
}


def test_attempts_are_voted_on_and_each_is_a_click_away(page, site):
    site.script(SCRIPTS)
    chat = ChatPage(page, site.page_url()).load()
    chat.button("Think harder").click()
    chat.send("Ann sells her eggs. How much does she make?")
    tally = chat.reply.locator(".tally")
    expect(tally.locator("summary")).to_have_text("2 of 3 attempts agree: 18")
    expect(chat.answer).to_contain_text("18")
    expect(chat.reply).not_to_contain_text("confirmed")

    page.reload()
    expect(chat.button("Think harder")).to_have_attribute("aria-pressed", "true")
    tally.locator("summary").click()
    chat.button("Show attempt 1").click()
    expect(chat.answer).to_contain_text("20")
    expect(chat.button("Show attempt 1")).to_have_attribute("aria-current", "true")

    chat.ready().button("Quick").click()
    chat.send("And how many hens?")
    expect(chat.answer).to_have_text("The answer is 7.")
    expect(chat.thought).to_have_count(0)
    expect(chat.reply).not_to_contain_text("budget")
    chat.button("Double-check").click()
    expect(tally.locator("summary")).to_contain_text("of 3 attempts agree: 7")

    chat.new_chat()
    chat.ask("Write a poem")
    chat.button("Double-check").click()
    expect(tally.locator("summary")).to_contain_text("Wrote 3 versions of this reply")

    chat.new_chat()
    chat.button("Think harder").click()
    chat.send("How slow is it?")
    expect(tally.locator("summary")).to_contain_text("1 of 3 attempts finished")
    # The tally is shown a moment before the attempt's end is stored.
    chat.until(
        lambda: any(it["content"] == "\\boxed{5}" and it.get("state") == "stop" for it in chat.stored())
    )
    page.reload()
    expect(tally.locator("summary")).to_have_text("2 of 3 attempts were cut short; 1 says 5")
    chat.ready().button("Continue").click()
    expect(tally.locator("summary")).to_contain_text("1 of 3 attempts finished")
    assert not chat.errors
