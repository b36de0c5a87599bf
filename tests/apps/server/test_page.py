import io
import re
import signal
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect
from support import FROZEN_MODELS, HOSTILE, topic_texts

import keysift

pytestmark = pytest.mark.slow

TOKEN = "a-token-that-is-long-enough"
MIXED = "Refund the invoice. It is a parcel."
PHONE = {"viewport": {"width": 390, "height": 700}}


@pytest.fixture(autouse=True)
def patience():
    expect.set_options(timeout=30_000)


def drop(page, files):
    dropped = page.evaluate_handle(
        """files => {
            const data = new DataTransfer();
            for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
            return data;
        }""",
        [[name, list(content)] for name, content in files.items()],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})


def downloaded(page, act):
    with page.expect_download(timeout=60_000) as download:
        act()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def test_typing_shows_the_label_and_asks_why_not_by_keyboard(server, visit, check_accessibility):
    page = visit(server.url)
    expect(page.locator("#about")).to_contain_text("3 labels")
    page.keyboard.type(f"👍🏽😀 Hello. {MIXED}")
    expect(page.locator("#highlights .text")).to_contain_text("It is a parcel.")
    expect(page.locator("#highlights strong")).to_have_text("billing")
    expect(page.locator("#highlights mark")).to_have_text("Refund the invoice.")
    assert {"Refund", "invoice"} <= set(page.locator("#highlights b").all_inner_texts())
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#question")).to_contain_text("Why not shipping? This is what made billing win")
    expect(page.locator("#highlights mark")).to_have_text("Refund the invoice.")
    expect(page.locator("#highlights em")).to_have_text("It is a parcel.")
    expect(page.locator(".legend:visible")).to_contain_text("For shipping")
    expect(page.locator("button:focus")).to_contain_text("shipping")
    check_accessibility(page)
    page.select_option("#why-not", "billing")
    expect(page.locator("#question")).to_contain_text("the runner-up, shipping")
    page.fill("#text", "Zzyzx qwfp")
    expect(page.locator("#why-unsure")).to_contain_text("confidence")
    page.fill("#text", "@shop أين الطرد الآن")
    expect(page.locator("#highlights .text")).to_have_attribute("dir", "rtl")
    page.emulate_media(media="print")
    assert "أين الطرد الآن" in page.inner_text("main")
    assert page.locator("textarea:visible, select:visible, #drop:visible").count() == 0


def test_markup_stays_text_and_a_file_is_seen_at_phone_width(server, visit, check_accessibility):
    page = visit(server.url, **PHONE)
    page.fill("#text", f"Reset my password<br />{HOSTILE}")
    expect(page.locator("#highlights strong")).to_have_text(HOSTILE)
    assert page.locator("#highlights .text").text_content() == f"Reset my password\n{HOSTILE}"
    drop(page, {"a.csv": b"one,<b>two\n1,My parcel<br /><br />is late\n"})
    expect(page.get_by_label("Column with the text")).to_have_value("<b>two")
    assert page.inner_text("td.is-text") == "My parcel\nis late"
    expect(page.locator(".file .notice")).to_be_in_viewport()
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    check_accessibility(page)
    name, content = downloaded(page, lambda: page.get_by_text("Label this file").press("Enter"))
    assert name == "a-labelled.csv"
    assert b"1,My parcel<br /><br />is late,shipping," in content
    expect(page.locator(".file .notice.good")).to_be_in_viewport()


def test_each_file_is_read_in_its_own_encoding(server, visit):
    page = visit(server.url)
    drop(page, {"old.csv": "text\nПосылка parcel late\n".encode("cp1251")})
    page.get_by_label("Character set").select_option("cp1251")
    expect(page.locator(".preview")).to_contain_text("Посылка")
    assert downloaded(page, page.get_by_text("Label this file").click)[0] == "old-labelled.csv"
    _, content = downloaded(page, lambda: drop(page, {"new.csv": "text\nCafé parcel late\n".encode()}))
    assert "Café parcel late,shipping" in content.decode()


def test_two_files_at_once_a_long_name_and_a_sheet_in_doubt(server, visit):
    book, file, stem = openpyxl.Workbook(), io.BytesIO(), "Q3, all regions & " + "long " * 15 + "end"
    for sheet, text in ((book.active, "late parcel"), (book.create_sheet("New"), "refund the invoice")):
        sheet.append(["text"])
        sheet.append([text])
    book.save(file)
    page = visit(server.url)
    files = {"book.xlsx": file.getvalue(), f"{stem}.csv": b"text\nlate parcel\n"}
    assert downloaded(page, lambda: drop(page, files))[0] == f"{stem}-labelled.csv"
    page.get_by_label(re.compile("^Sheet")).select_option("New")
    expect(page.locator(".preview")).to_contain_text("refund the invoice")
    _, content = downloaded(page, page.get_by_text("Label this file").click)
    assert openpyxl.load_workbook(io.BytesIO(content))["New"]["B2"].value == "billing"


def test_a_failure_gives_its_true_cause_and_no_option(server, visit, tmp_path):
    page, path = visit(server.url), tmp_path / "a.csv"
    path.write_text('text,n\n"late parcel,1\n')
    page.set_input_files("#file", path)
    expect(page.locator(".file .notice.danger")).to_contain_text("a.csv")
    assert "--" not in page.locator("main").inner_text()
    path.unlink()
    page.get_by_text("Try again").click()
    expect(page.locator(".file .notice.danger")).to_contain_text("changed or moved")
    session = page.context.new_cdp_session(page)  # a script cannot make a folder to drop
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 5, "y": 100, "data": data})
    expect(page.locator(".file .notice.danger").first).to_contain_text("This is a folder")


def test_the_page_follows_a_server_that_pauses_stops_and_returns_with_another_model(
    serving, served_model, tagging_model, visit
):
    with serving(served_model) as first:
        page = visit(first.url)
        page.fill("#text", MIXED)
        page.select_option("#why-not", "shipping")
        expect(page.locator("#question")).to_contain_text("Why not shipping?")
        first.process.send_signal(signal.SIGSTOP)
        try:
            expect(page.locator("#connection")).to_contain_text("does not answer")
            expect(page.locator("#answer")).to_be_hidden()
        finally:
            first.process.send_signal(signal.SIGCONT)
        expect(page.locator("#answer")).to_be_visible()
        expect(page.locator("#connection")).to_be_empty()
    expect(page.locator("#connection")).to_contain_text("does not answer")
    with serving(tagging_model, port=first.port, KEYSIFT_TOKEN=TOKEN):
        expect(page.locator("#token")).to_be_focused()
        for wrong, cause in ((f"“{TOKEN}", "This one has “"), ("wrong", "not the token")):
            page.fill("#token", wrong)
            page.keyboard.press("Enter")
            expect(page.locator("#token-problem")).to_contain_text(cause)
        page.fill("#token", TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#swap")).to_contain_text("another model")
        expect(page.locator("#text")).to_be_focused()
        expect(page.locator("#why-not option")).to_have_text(
            ["Pick a label", *map(str, tagging_model.labels)]
        )
        expect(page.locator("#question")).to_contain_text("The model")
        expect(page.locator("#problem")).to_be_hidden()
        lost = next(label for label in tagging_model.labels if label not in tagging_model.predict(MIXED))
        page.select_option("#why-not", str(lost))
        expect(page.locator("#question")).to_contain_text("Each label is decided by itself")


def test_an_attention_model_shows_where_it_looked_and_weighs_why_not(serving, visit):
    model, text = keysift.load(FROZEN_MODELS / "format-1-han.keysift"), topic_texts(3, 1)[0][0]
    rival = next(label for label in model.labels if label != model.predict(text))
    decisive = [one.text for one in model.explain(text, why_not=rival).sentences if one.weight > 0]
    assert decisive
    with serving(model) as server:
        page = visit(server.url)
        page.fill("#text", text)
        expect(page.locator(".legend:visible")).to_contain_text("Where the model looked")
        page.select_option("#why-not", str(rival))
        expect(page.locator(".legend:visible")).to_contain_text(f"For {rival}")
        expect(page.locator("#highlights mark")).to_have_text(decisive)
