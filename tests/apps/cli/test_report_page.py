"""predict -o x.html in a real browser, and bold keywords in a sheet."""

from pathlib import Path

import fastexcel
import openpyxl
import pytest
from support import BASE_LABELS, BASE_TEXTS, HOSTILE, sample_reviews, topic_texts

import keysift
from keysift.model.explain import to_html as cards

PHONE = {"viewport": {"width": 360, "height": 700}}


def rows_shown(page):
    return page.eval_on_selector_all("#cards article", "cards => cards.map(card => card.dataset.row - 1)")


def test_the_report_filters_searches_and_sorts(run, visit, review_model):
    texts = [*sample_reviews()[0][:110], "zzz qqq", "", "Café refund"]
    review_model.save("m.keysift")
    run.write_csv("in.csv", [("text", "shop"), *((text, f"shop{row}x") for row, text in enumerate(texts))])
    assert "112 rows" in run("predict", "m.keysift", "in.csv", "-o", "out.html").stderr
    found, page = list(review_model.explain(texts)), visit(Path("out.html"))
    labelled = [row for row, text in enumerate(texts) if text]
    assert rows_shown(page) == list(range(50))
    page.click("#more")
    page.click("#more")
    assert page.locator("#cards .text").all_text_contents() == list(filter(None, texts))
    assert page.locator("#more").is_hidden()

    billing = [row for row in labelled if found[row].label == "billing"]
    page.select_option("#group", label="billing")
    assert rows_shown(page) == billing
    page.fill("#search", '"CHARGED twice" the')
    wanted = [row for row in billing if "charged twice" in texts[row].lower() and "the" in texts[row].lower()]
    assert rows_shown(page) == wanted != []
    page.click("#shares [aria-pressed=true]")
    page.check("#columns")
    for words, row in (("cafe refund", 112), ("shop77x", 77)):
        page.fill("#search", words)
        assert row in rows_shown(page)
    page.fill("#search", "")
    page.select_option("#certainty", "unsure")
    assert rows_shown(page) == [row for row in labelled if found[row].unsure] != []
    page.select_option("#certainty", "")
    page.select_option("#order", "doubtful")
    assert rows_shown(page)[:10] == sorted(labelled, key=lambda row: found[row].confidence)[:10]


SEARCHES = {
    "rat": ["A rat!", "The RAT’s tail"],
    "rat*": ["A rat!", "The RAT’s tail", "Rather great"],
    "rat, tail": ["The RAT’s tail"],
    "can": ["I can pay 5"],
    "can’t": ["I can't pay 3.5"],
    "5": ["I can pay 5"],
    "“too late”": ["Too\nlate", "too<br />late", "a too-late parcel"],
    '"too late': ["Too\nlate", "too<br />late", "a too-late parcel"],
    "br": [],
    "creme strasse": ["Cre\u0300me, Straße"],
    "干净": ["房间不干净wifi很好"],
    "wifi": ["房间不干净wifi很好"],
    "c++": ["(c++)"],
    "(": ["(c++)"],
    "billing": [],
}


def test_search_finds_whole_words_of_the_text(run, visit):
    texts = list(dict.fromkeys(text for found in SEARCHES.values() for text in found))
    run.write_csv("in.csv", [("text", "team"), *((text, "billing") for text in texts)])
    run("predict", "base.keysift", "in.csv", "-o", "out.html")
    page = visit(Path("out.html"))
    for words, wanted in SEARCHES.items():
        page.fill("#search", words)
        assert [texts[row] for row in rows_shown(page)] == wanted, words
    assert f"{len(texts)} more if the other columns" in page.inner_text("#found")
    for words, hits in [
        ("creme strasse", ["Cre\u0300me", "Straße"]),
        ("rath* 干*", []),
        ("rath*", ["Rather"]),
    ]:
        page.fill("#search", words)
        assert page.locator(".hit").all_text_contents() == hits


def test_the_count_says_when_a_text_was_searched_only_in_part(run, visit):
    run.write_csv("in.csv", [("text",), ("Refund it. " + "So so. " * 3000 + "Zebra. " + "So so. " * 3000,)])
    run("predict", "base.keysift", "in.csv", "-o", "out.html")
    page = visit(Path("out.html"))
    assert "1 unsure: too long. The text is far longer" in page.inner_text("#reasons")
    for words in ("zebra", "characters"):
        page.fill("#search", words)
        assert page.inner_text("#found") == "0 texts; 1 long text could be searched only in part"
    page.fill("#search", "refund")
    assert page.inner_text("#found") == "1 text"


def test_a_long_text_is_folded_around_its_hit_but_printed_whole(run, visit, check_accessibility):
    lines = "So so.\n" * 60
    run.write_csv("in.csv", [("text",), (f"{lines}Zebra.\n{lines}",), ("@shop أين الطرد الآن",)])
    run("predict", "base.keysift", "in.csv", "-o", "out.html")
    page = visit(Path("out.html"))
    assert page.locator("#cards .text").last.get_attribute("dir") == "rtl"
    assert page.locator("#columns").is_hidden()
    page.fill("#search", "zebra")
    text = page.locator("#cards .text")
    folded, hit = text.bounding_box(), page.locator(".hit").bounding_box()
    assert 0 < hit["y"] - folded["y"] < folded["height"] < 400
    check_accessibility(page)
    page.emulate_media(media="print")
    assert text.bounding_box()["height"] > 2_000
    page.emulate_media(media="screen")
    page.get_by_text("Show the whole text").press("Enter")
    assert page.locator(".text:focus").bounding_box()["height"] > 2_000


def test_filters_add_up_and_outlast_reload_and_back(run, visit):
    run("predict", "base.keysift", "base.csv", "-o", "out.html")
    page = visit(Path("out.html"))

    def state():
        return [page.input_value(name) for name in ("#search", "#certainty", "#group")], rows_shown(page)

    states = [state()]
    page.locator("#search").press_sequentially("the")
    states.append(state())
    page.select_option("#certainty", "sure")
    states.append(state())
    page.locator("#shares button").first.click()
    filters, rows = state()
    assert filters == ["the", "sure", "label0"]
    assert set() < set(rows) < set(states[-1][1])
    page.reload()
    assert state() == (filters, rows)
    for earlier in reversed(states):
        page.go_back()
        assert state() == earlier


def test_the_two_sides_differ_without_colour_or_scripts(run, visit, review_model):
    review_model.save("m.keysift")
    text = "My parcel came. They owe me a refund.\n"
    run("predict", "m.keysift", "-", "-o", "out.html", stdin=text)
    page = visit(Path("out.html"), java_script_enabled=False)
    assert page.locator("#cards em").all_text_contents() == ["They owe me a refund."]
    assert page.locator("#cards mark").is_visible()
    page = visit(Path("out.html"))
    shape = "mark => ['fontStyle', 'textDecorationStyle'].map(name => getComputedStyle(mark)[name]).join(' ')"
    assert [page.locator(f"#cards {tag}").first.evaluate(shape) for tag in ("mark", "em", "b", "i")] == [
        "normal solid",
        "italic solid",
        "normal solid",
        "italic wavy",
    ]


def test_markup_stays_text_and_fits_a_phone(run, visit):
    keysift.train(BASE_TEXTS, [label + HOSTILE for label in BASE_LABELS]).save("m.keysift")
    texts = ["שלום, refund בבקשה.", *[f"</template>{HOSTILE} refund " + "x" * 300] * 60]
    run.write_csv("<i>.csv", [("text", HOSTILE), *((text, HOSTILE) for text in texts)])
    run("predict", "m.keysift", "<i>.csv", "--text", "text", "--top", 2, "-o", "out.html")
    page = visit(Path("out.html"), **PHONE)
    page.click("#more")
    assert page.locator("#cards .text").all_text_contents() == texts
    assert set(page.locator("dt, dd").all_text_contents()) == {HOSTILE}
    assert page.locator("#cards strong").first.text_content() == f"billing{HOSTILE}"
    assert page.locator("#shares bdi").first.text_content() == f"billing{HOSTILE}"
    assert page.locator("img").count() == 0
    assert page.locator("#cards .text").first.evaluate("text => text.matches(':dir(rtl)')")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(("limit", "size"), [("MOST_CARDS", 10), ("MOST_CHARACTERS", 5_000)])
def test_a_page_that_holds_only_part_says_so_and_counts_all(run, visit, monkeypatch, limit, size):
    monkeypatch.setattr(cards, limit, size)
    said = run("predict", "base.keysift", "base.csv", "-o", "out.html").stderr
    page = visit(Path("out.html"))
    held = len(rows_shown(page))
    assert f"shows the first {held}" in said
    assert f"first {held} of 36 texts" in page.inner_text(".partial")
    assert page.locator("#shares .number").all_text_contents() == ["12 · 33.3%"] * 3


def test_a_text_is_found_under_each_of_its_labels(visit, tagging_model, tmp_path):
    texts = topic_texts(4, 10, seed=1, multilabel=True)[0]
    texts.append(" ".join(texts * 3))  # unsure, since it is too long
    (tmp_path / "out.html").write_text(tagging_model.explain(texts).to_html(), "utf-8")
    page = visit(tmp_path / "out.html")
    page.select_option("#group", label="0")
    assert rows_shown(page) == [row for row, labels in enumerate(tagging_model.predict(texts)) if 0 in labels]
    page.click("#clear")
    beside = page.locator("#cards article:has(.verdict ~ .verdict) .unsure").evaluate_all(
        """all => all.map(chip => {
          const shares = [...chip.closest('article').querySelectorAll('strong + small')];
          return [chip.previousElementSibling, ...shares].map(share => parseFloat(share.textContent));
        })"""
    )
    assert beside
    assert all(own == min(shares) for own, *shares in beside)  # "unsure" stands by the weakest label


def test_a_file_of_no_rows_gives_a_page_and_a_bad_place_is_refused(run):
    run.write_csv("none.csv", [("text",)])
    run("predict", "base.keysift", "none.csv", "-o", "out.html")
    assert "0 texts" in Path("out.html").read_text("utf-8")
    assert "no folder" in run.refusal("predict", "base.keysift", "base.csv", "-o", "nowhere/out.html")
    Path("link.html").symlink_to("base.csv")
    assert "replace the input" in run.refusal("predict", "base.keysift", "base.csv", "-o", "link.html")


@pytest.mark.parametrize("multilabel", [False, True])
def test_keywords_are_bold_inside_the_key_sentence_of_a_sheet(run, tagging_model, multilabel):
    texts = ["refund", "👍 My <r>refund</r>\n& the fee, =1.", "zzz", "Refund it. Also the invoice fee."]
    if multilabel:
        tagging_model.save("base.keysift")
        texts = topic_texts(4, 3, seed=1, multilabel=True)[0]
    run.write_csv("in.csv", [("text", "keywords"), *((text, "mine") for text in texts)])
    for name in ("out.xlsx", "out.csv"):
        run("predict", "base.keysift", "in.csv", "--sentences", 2, "-o", name)
    header, *sheet = openpyxl.load_workbook("out.xlsx", rich_text=True).active.iter_rows()
    column = [cell.value for cell in header].index("key_sentences")
    rows = run.rows("predict", "base.keysift", "in.csv", "--sentences", 2)
    for cells, plain, row in zip(sheet, run.read_csv("out.csv")[1:], rows, strict=True):
        cell = cells[column]
        assert str(cell.value or "") == plain[column]
        runs = cell.value if isinstance(cell.value, list) else []
        bold = (
            [cell.value]
            if cell.font.b
            else [part.text for part in runs if getattr(part, "font", 0) and part.font.b]
        )
        assert sorted(bold) == sorted(
            word["text"]
            for word in row["keysift_keywords"]
            for sentence in row["key_sentences"]
            if sentence["start"] <= word["start"] < sentence["end"]
            and word.get("label") == sentence.get("label")
        )


def test_bold_never_changes_the_text_of_a_cell(run):
    run.write_csv("in.csv", [("text",), ("My \x01 refund _x0041_ fee",)])
    run("predict", "base.keysift", "in.csv", "-o", "out.xlsx")
    (row,) = fastexcel.read_excel("out.xlsx").load_sheet(0).to_polars().to_dicts()
    assert row["key_sentences"] == row["text"]
