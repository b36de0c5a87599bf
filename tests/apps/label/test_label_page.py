"""The labelling page in Chromium."""

import re

import polars as pl
import pytest
import xlsxwriter
from page_steps import KEYWORDS, answer, begin, downloaded, exported_answers, go_to, press
from playwright.sync_api import expect
from support import sample_reviews

import keysift

pytestmark = pytest.mark.slow


@pytest.fixture
def page(open_page, reviews):
    """At the first text, with four categories."""
    return begin(open_page(reviews, keywords=KEYWORDS))


def send_keys(page, *keys):
    """All at one moment, and as any layout would send them: each is (key, code)."""
    page.evaluate(
        """(keys) => keys.forEach(([key, code]) =>
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key, code, bubbles: true })))""",
        list(map(list, keys)),
    )


def test_one_label_from_the_start_to_the_sheet(open_page, reviews):
    page = open_page(reviews, keywords=KEYWORDS)
    begin(page)
    expected = {answer(page, "2"): "delivery"}
    slip = answer(page, "1")
    answer(page, "ArrowLeft")
    expect(page.locator("#text")).to_have_text(slip)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".reason")).to_have_count(1)
    page.keyboard.type("pra")
    expected[answer(page, "Enter")] = "praise"
    page.keyboard.type("a <b>new</b> one")
    expected[answer(page, "Enter")] = "a <b>new</b> one"
    answer(page, "ArrowRight")
    assert exported_answers(page) == expected


def test_several_labels(open_page, reviews):
    page = open_page(reviews, keywords=KEYWORDS)
    begin(page, "Several categories")
    for option in page.get_by_role("option").all():
        if (option.get_attribute("aria-checked") == "true") != (option.text_content()[0] in "13"):
            page.keyboard.press(option.text_content()[0])
    text = answer(page, "Enter")
    assert sorted(re.findall(r"\w+", exported_answers(page)[text])) == ["billing", "defect"]


def test_finding(open_page, reviews):
    page = open_page(reviews, task="find", find="parcel")
    begin(page, "Find all")
    found, other = answer(page, "y"), answer(page, "n")
    expect(page.locator(".figure")).to_have_text("1")
    answers = exported_answers(page)
    assert answers[found] == "parcel" != answers[other]


def test_a_break_tag_is_a_line_break_and_moves_no_sentence(open_page, tmp_path):
    pl.DataFrame({"text": ["👍 It came late.<br /><br />I want a refund."]}).write_csv(tmp_path / "one.csv")
    page = begin(open_page(tmp_path / "one.csv", keywords=KEYWORDS))
    expect(page.locator("#text .sentence").last).to_have_text("I want a refund.")
    assert page.locator("#text").text_content() == "👍 It came late.\n\nI want a refund."


def test_a_workbook_opens_on_its_longest_sheet_and_the_choice_can_be_changed(open_page, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        pl.DataFrame({"About": ["Export of March"], "Owner": ["Support"]}).write_excel(book, "Cover")
        pl.DataFrame({"Said": sample_reviews()[0][:40]}).with_row_index("No").write_excel(book, "March")
    page = open_page(tmp_path / "book.xlsx", keywords=KEYWORDS)
    expect(page.locator("th.is-text")).to_have_text("Said")
    expect(page.get_by_role("button", name="Continue")).to_be_in_viewport(ratio=1)
    page.locator("#sheet").select_option("Cover")
    expect(page.locator("th.is-text")).to_have_text("About")
    expect(begin(page).locator("#text")).to_have_text("Export of March")
    go_to(page, "Categories")
    press(page, "← Change the column or the job")
    page.locator("#sheet").select_option("March")
    expect(page.locator("th.is-text")).to_have_text("Said")
    expect(begin(page).locator(".underline")).to_contain_text("0 of 40")


def test_a_windows_csv_with_several_labels_in_a_cell(open_page, tmp_path):
    rows = "text,label\nZu spät für 20 €,Zeit;Preis\nZu teuer,Preis\nGröße passt nicht,\n"
    (tmp_path / "windows.csv").write_bytes(rows.encode("cp1252"))
    page = open_page(tmp_path / "windows.csv")
    expect(page.locator(".preview")).to_contain_text("Zu spät für 20 €")
    page.get_by_label("Character set").select_option("utf-8")
    expect(page.locator("form [role=alert]")).to_contain_text("text. Pick its character set from the list.")
    page.get_by_label("Character set").select_option("cp1252")
    expect(page.locator(".preview")).to_be_visible()
    page.get_by_label("Several categories").check()
    page.get_by_label("What parts the labels").select_option(";")
    expect(begin(page, "Several categories").locator("#text")).to_have_text("Größe passt nicht")
    assert sorted(page.locator(".choice .name").all_text_contents()) == ["Preis", "Zeit"]


def test_a_file_that_cannot_be_opened_says_why(open_page, tmp_path):
    (tmp_path / "empty.csv").write_text("id,text\n1,\n2,\n")
    page = open_page(tmp_path / "empty.csv")
    press(page, "Continue")
    expect(page.locator("form [role=alert]")).to_contain_text("text")


def test_proposed_categories_are_added_and_changed_and_the_answers_follow(open_page, reviews):
    page = open_page(reviews)
    press(page, "Continue")
    page.get_by_role("button", name="Add all").dblclick(timeout=120_000, delay=100)
    names = page.locator("ul.surface h2")
    expect(page.get_by_role("link", name="Start labelling")).to_be_visible()
    expect(page.locator("#toast")).to_be_empty()  # the second click has deleted nothing
    first, second, third, *_ = names.all_text_contents()
    go_to(page, "Label")
    texts = [answer(page, key) for key in "123"]
    go_to(page, "Categories")
    press(page, f"Edit {first}")
    page.get_by_label("Name", exact=True).fill("renamed")
    press(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, f"Merge {second}")
    page.get_by_label("Into").select_option("renamed")
    press(page, "Merge")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, f"Delete {third}")
    press(page, "Delete")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, "New category")
    page.keyboard.type("renamed\n")
    expect(page.locator("dialog")).to_contain_text("already")
    page.get_by_label("Name", exact=True).fill("added")
    press(page, "Add")
    expect(names.get_by_text("added", exact=True)).to_be_visible()
    assert exported_answers(page) == dict.fromkeys(texts[:2], "renamed")

    go_to(page, "Categories")
    press(page, "Split renamed")
    expect(page.get_by_label("Second part")).not_to_have_value("")
    press(page, "Split")
    expect(page.locator("#toast")).to_contain_text("Split renamed")
    go_to(page, "Label")
    expect(page.locator("#text")).to_have_text(re.compile("|".join(map(re.escape, texts))))


def test_search_hits_are_labelled_together_and_reviewed_and_give_a_model(page):
    expected = {}
    for word, label in (("parcel", "delivery"), ("charged", "billing")):
        page.keyboard.press("/")
        page.get_by_label("Words to search for").fill(word)
        expect(page.locator(".hit").first).to_have_text(word, ignore_case=True)
        expected |= dict.fromkeys(page.locator(".excerpt").all_text_contents(), label)
        page.locator(".toolbar input").check()
        page.get_by_label("Category for the selected").select_option(label)
        page.get_by_role("button", name=re.compile(r"Label \d+ selected")).click()
        expect(page.locator("#toast")).to_contain_text(f"as {label}")
    go_to(page, "Review")
    press(page, "All answers")
    expect(page.locator(".excerpt").first).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#guess")).to_contain_text("Present answer")
    expected[answer(page, "3")] = "defect"
    assert exported_answers(page) == expected
    assert "delivery" in downloaded(page, "summary").read_text("utf-8")
    model = keysift.load(downloaded(page, "model"))
    assert list(model.predict(["The parcel is late.", "I was charged twice."])) == ["delivery", "billing"]


def test_a_tab_asks_before_it_undoes_the_answer_of_another(page):
    answer(page, "1")
    other = page.context.new_page()
    other.goto(page.url)
    theirs = answer(other, "2")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("dialog")).to_contain_text("another tab")
    expect(page.locator(".underline")).to_contain_text("2 of")
    press(page, "Undo it")
    expect(page.locator("#text")).to_have_text(theirs)
    expect(page.locator("dialog")).to_have_count(0)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".underline")).to_contain_text("0 of")


def test_a_quick_correction_is_used_but_an_unseen_text_is_not_answered(page):
    slip = page.locator("#text").text_content()
    send_keys(page, ("1", "Digit1"), ("ArrowLeft", "ArrowLeft"), ("2", "Digit2"), ("3", "Digit3"))
    expect(page.locator("#toast")).to_contain_text("not used")
    expect(page.locator("#last .chip")).to_have_text("delivery")
    assert exported_answers(page) == {slip: "delivery"}


def test_other_layouts_and_an_input_method(page):
    expected = {}
    for key, label in ((("é", "Digit2"), "delivery"), (("٣", "Digit3"), "defect")):  # French, Arabic
        expected[page.locator("#text").text_content()] = label
        send_keys(page, key)
        expect(page.locator("#last .chip")).to_have_text(label)
    page.keyboard.press("Space")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.imeSetComposition", {"text": "はいそう", "selectionStart": 4, "selectionEnd": 4})
    for key in ("1", "Enter"):  # these choose among the input method's words
        devtools.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        )
    page.keyboard.insert_text("配送")
    expected[answer(page, "Enter")] = "配送"
    assert exported_answers(page) == expected


def test_with_many_categories_the_digits_go_to_the_likeliest(open_page, reviews):
    page = begin(open_page(reviews, keywords={f"kind_{number}": [] for number in range(30)} | KEYWORDS))
    runner_up = page.locator(".choice .name").nth(1).text_content()
    answer(page, "2")
    expect(page.locator("#last .chip")).to_have_text(runner_up)


def test_a_text_runs_the_way_of_most_of_its_words(open_page, tmp_path):
    (tmp_path / "arabic.csv").write_text("text\n@united ضاعت حقيبتي في المطار\n", "utf-8")
    expect(begin(open_page(tmp_path / "arabic.csv", keywords=KEYWORDS)).locator("#text")).to_have_css(
        "direction", "rtl"
    )


def test_the_key_sentence_of_a_long_text_is_in_sight(open_page, tmp_path):
    filler = "We went there on a Friday. " * 150
    texts = [f"{filler}The parcel was late.", f"{filler}The parcel was lost."]
    pl.DataFrame({"text": texts}).write_csv(tmp_path / "long.csv")
    page = begin(open_page(tmp_path / "long.csv", keywords=KEYWORDS))
    expect(page.get_by_role("button", name="Accept")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Key sentence, further down").click()
    expect(page.locator(".key-sentence")).to_be_in_viewport()


def test_axe_finds_no_fault(page, check_accessibility):
    for screen in ("Label", "Categories", "Progress", "Review", "Export"):
        go_to(page, screen)
        check_accessibility(page)


def test_an_llms_answers_are_checked_blind(open_page, reviews, tmp_path):
    truth = dict(zip(*sample_reviews(), strict=True))
    options = {"path": tmp_path / "answers", "keywords": KEYWORDS, "vectors": "none"}
    with keysift.Project.of_file(reviews, **options) as project:
        for number in project.next_texts(60):
            project.answer(number, truth[project.text(number)].replace("praise", "billing"), [(0, 5)], "llm")
    page = begin(open_page(reviews))
    go_to(page, "Progress")
    expect(page.locator("#screen")).to_contain_text("Agreement with the LLM")
    expect(page.get_by_text("Not yet")).to_have_count(2)
    page.get_by_role("button", name="Check").click()
    checked = []
    for _ in range(6):
        expect(page.locator("#guess")).to_contain_text("hidden")
        expect(page.locator(".is-chosen, .reason, .key-sentence, .choice small")).to_have_count(0)
        checked.append(truth[page.locator("#text").text_content()])
        answer(page, str(list(KEYWORDS).index(checked[-1]) + 1))
    page.get_by_role("link", name="See the results").click()
    right = 1 - checked.count("praise") / 6
    expect(page.locator("#screen")).to_contain_text(re.compile(rf"The LLM’s accuracy\s*{right:.0%}"))
    expect(page.get_by_text("judged on 6 texts")).to_have_count(2)
