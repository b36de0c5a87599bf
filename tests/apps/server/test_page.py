from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import HOSTILE

pytestmark = pytest.mark.slow

TOKEN = "a-token-that-is-long-enough"


@pytest.fixture(autouse=True)
def patience():
    expect.set_options(timeout=30_000)


def test_typing_shows_the_label_and_asks_why_not_by_keyboard(server, visit):
    page = visit(server.url)
    expect(page.locator("#about")).to_contain_text("3 labels")
    page.keyboard.type("👍🏽😀 Hello. Refund the invoice. It is a parcel.")
    expect(page.locator("#highlights .text")).to_contain_text("It is a parcel.")
    expect(page.locator("#highlights strong")).to_have_text("billing")
    expect(page.locator("#highlights mark")).to_have_text("Refund the invoice.")
    assert {"Refund", "invoice"} <= set(page.locator("#highlights b").all_inner_texts())
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#question")).to_contain_text("Why not shipping?")
    expect(page.locator("#highlights mark")).to_have_text("It is a parcel.")
    expect(page.locator("#highlights em")).to_have_text("Refund the invoice.")
    expect(page.locator("button:focus")).to_contain_text("shipping")


def test_markup_stays_text_at_phone_width(server, visit):
    page = visit(server.url, viewport={"width": 360, "height": 700})
    page.fill("#text", f"Reset my password {HOSTILE}")
    expect(page.locator("#highlights strong")).to_have_text(HOSTILE)
    expect(page.locator("#highlights .text")).to_have_text(f"Reset my password {HOSTILE}")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_dropped_file_comes_back_once_its_column_is_named(server, visit):
    page = visit(server.url)
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.csv')); return data }",
        "one,<b>two\n1,My parcel is late\n",
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#outcome")).to_contain_text("'<b>two'")
    page.fill("[name=text]", "<b>two")
    with page.expect_download(timeout=60_000) as download:
        page.click("#again")
    assert download.value.suggested_filename == "a-labelled.csv"
    assert "1,My parcel is late,shipping," in Path(download.value.path()).read_text("utf-8")


def test_the_page_asks_for_the_token(serving, served_model, visit):
    with serving(served_model, KEYSIFT_TOKEN=TOKEN) as server:
        page = visit(server.url)
        expect(page.locator("#token")).to_be_focused()
        page.keyboard.type(f"{TOKEN}\n")
        expect(page.locator("#unlock")).to_be_hidden()
        page.keyboard.type("late parcel")
        expect(page.locator("#highlights strong")).to_have_text("shipping")
