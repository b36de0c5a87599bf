"""What a user does in the labelling page."""

import polars as pl
from playwright.sync_api import expect

KEYWORDS = {"billing": ["charged"], "delivery": ["parcel"], "defect": ["broken"], "praise": ["great"]}
expect.set_options(timeout=20_000)


def press(page, name):
    """A button, in the dialog if one is open."""
    within = page.locator("dialog") if page.locator("dialog[open]").count() else page
    within.get_by_role("button", name=name, exact=True).click()


def go_to(page, screen):
    page.get_by_role("link", name=screen, exact=True).click()
    expect(page.locator("h1")).to_have_text(screen)


def begin(page, job="One category"):
    page.get_by_label(job).check()
    press(page, "Continue")
    expect(page.locator("#guess")).to_contain_text("Guess", timeout=120_000)
    return page


def answer(page, key):
    """Gives the text that was answered, once the next is shown."""
    number, text = page.locator(".desk").get_attribute("data-text"), page.locator("#text").text_content()
    page.keyboard.press(key)
    expect(page.locator(".desk")).not_to_have_attribute("data-text", number)
    return text


def downloaded(page, kind):
    go_to(page, "Export")
    with page.expect_download(timeout=120_000) as download:
        press(page, f"Download {kind}")
    return download.value.path()


def exported_answers(page, by="person"):
    sheet = pl.read_csv(downloaded(page, "sheet")).filter(pl.col("labelled_by") == by)
    return dict(sheet.select("text", "label").rows())
