"""The digest's page, in a browser."""

from datetime import date, timedelta

import pytest
from support import topic_texts

import keysift
from keysift.workflows.digest import text_cards

LONG = "It began well. " * 2_000 + "Then came a fee."
TEXTS = (
    ["A fee, and a late tax.<br />Sad."] * 70
    + ["Late."] * 9
    + ["Hello."] * 20
    + [LONG, "عمولة fee مرتفعة", ""]
)
LABELS = ["billing"] * 70 + ["shipping"] * 19 + ["billing"] * 11 + [None, "billing"]
THEMES = {"Tax": ["tax", "late tax"], "Fees": ["fee"], "Sadness": ["sad"], "Parcels": ["hello"]}


@pytest.fixture(scope="module")
def found(base_model):
    dates = [date(2025, 1, 1) + timedelta(3 * row) for row in range(len(TEXTS))]
    return keysift.digest(base_model, TEXTS, LABELS, THEMES, ["shop", "web"] * 51, dates=dates)


@pytest.fixture
def show(visit, tmp_path):
    def open_page(digest, **options):
        path = tmp_path / "digest.html"
        path.write_text(digest.to_html("mail.csv"), "utf-8")
        return visit(path, **options)

    return open_page


def lit_words(card):
    return card.locator("mark").evaluate_all(
        "marks => marks.filter(mark => getComputedStyle(mark).backgroundColor != 'rgba(0, 0, 0, 0)')"
        ".map(mark => mark.textContent).join('')"
    )


def check_every_count_opens_its_texts(page):
    counts = page.locator(".count a, .rest a").evaluate_all(
        """links => links.map(link => {
          link.click();
          return [link.textContent, document.querySelector('#found strong').textContent];
        })"""
    )
    assert counts
    assert [promised for promised, _ in counts] == [listed for _, listed in counts]


def test_a_theme_opens_its_texts_whole_and_marked(show, found, check_accessibility):
    page = show(found, viewport={"width": 390, "height": 700})
    assert "101 texts from mail.csv" in page.inner_text("h1 + p")
    lines = [line.replace("“", "").replace("”", "") for line in page.locator("#summary li").all_inner_texts()]
    assert lines[:4] == found.summary().replace("“", "").replace("”", "").splitlines()[:4]
    assert page.locator("#chart .number").all_inner_texts()[:3] == ["72", "70", "70"]
    page.locator("#chart a").first.press("Enter")
    assert page.inner_text("#found").startswith("72 texts")
    assert abs(page.locator("#browser").bounding_box()["y"]) < 50
    page.click("#more")
    first, long, last = (page.locator("#cards article").nth(place) for place in (0, 70, 71))
    assert (lit_words(first), first.locator(".text").text_content()) == (
        "fee",
        "A fee, and a late tax.\nSad.",
    )
    assert long.locator(".text").text_content() == LONG
    assert "predicted" in last.inner_text()
    assert "predicted" not in first.inner_text()
    assert last.locator(".text").evaluate("text => getComputedStyle(text).direction") == "rtl"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.click("h4 a:has(:text-is('Tax'))")
    page.reload()
    assert lit_words(first) == "late tax"
    page.click("text=Read them")
    assert page.inner_text("#found") == f"{found.texts - found.texts_with_a_theme} texts"
    check_every_count_opens_its_texts(page)
    check_accessibility(page)


def test_texts_with_several_labels_count_under_each(show, tagging_model):
    texts, labels = topic_texts(4, 40, multilabel=True)
    themes = {"one": ["a1x"], "two": ["a2x", "b2x"]}
    check_every_count_opens_its_texts(show(keysift.digest(tagging_model, texts, labels, themes)))


def test_a_full_page_holds_texts_of_every_theme_and_says_so(show, found, monkeypatch):
    monkeypatch.setattr(text_cards, "MOST_CARDS", 12)
    page = show(found)
    assert "holds 12 of the 101 texts" in page.inner_text("#texts .notice")
    page.click("h4 a:has(:text-is('Parcels'))")
    assert "the page holds only" in page.inner_text("#found")
    assert page.locator("#cards article").count() > 1


@pytest.mark.filterwarnings("ignore:The model does not know")
def test_many_labels_are_folded_on_screen_and_printed_whole_with_no_script(show, base_model):
    labels = [f"kind {number}" for number in range(77) for _ in range(1 + number // 10)]
    texts, themes = [f"About {label}x." for label in labels], {label: [f"{label}x"] for label in labels}
    page = show(keysift.digest(base_model, texts, labels, themes), java_script_enabled=False)
    assert page.locator(".label h3").first.inner_text() == "kind 70"
    assert page.locator(".theme:visible").count() == 20
    page.emulate_media(media="print")
    assert page.locator("blockquote").last.bounding_box()["height"] > 0
    assert (
        page.locator(".label").last.bounding_box()["height"]
        > page.locator(".theme").last.bounding_box()["height"]
    )
    assert page.locator("#texts").is_hidden()
