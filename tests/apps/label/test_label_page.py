"""`keysift label` in a process of its own, and its page in Chromium."""

import re
import subprocess
import sys
from contextlib import ExitStack

import httpx
import polars as pl
import pytest
from playwright.sync_api import expect
from support import sample_reviews

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "keysift", "label", "reviews.csv", "--vectors", "none", "--no-open"]
KEYWORDS = ("--keywords", "topics.txt")
expect.set_options(timeout=20_000)


@pytest.fixture
def launch(tmp_path):
    """Starts the command, and gives its process and its link."""
    pl.DataFrame({"text": sample_reviews()[0]}).write_csv(tmp_path / "reviews.csv")
    (tmp_path / "topics.txt").write_text(
        "billing: charged\ndelivery: parcel\ndefect: broken\npraise: great\n"
    )
    with ExitStack() as stack:

        def start(*options, port=0):
            command = [*COMMAND, "--port", str(port), *options]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process, re.search(r"http://\S+", process.stderr.readline())[0]

        yield start


def begin(page, job="One category"):
    page.get_by_label(job).check()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#guess")).to_contain_text("Guess", timeout=120_000)


def answer(page, key):
    """Gives the text that was answered, once the next is shown."""
    number, text = page.locator(".desk").get_attribute("data-text"), page.locator("#text").text_content()
    page.keyboard.press(key)
    expect(page.locator(".desk")).not_to_have_attribute("data-text", number)
    return text


def exported_answers(page):
    page.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download sheet").click()
    sheet = pl.read_csv(download.value.path()).filter(pl.col("labelled_by") == "person")
    return dict(sheet.select("text", "label").rows())


def test_one_label_from_the_start_to_the_sheet(launch, visit):
    page = visit(launch(*KEYWORDS)[1])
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


def test_several_labels(launch, visit):
    page = visit(launch(*KEYWORDS)[1])
    begin(page, "Several categories")
    for option in page.get_by_role("option").all():
        if (option.get_attribute("aria-checked") == "true") != (option.text_content()[0] in "13"):
            page.keyboard.press(option.text_content()[0])
    text = answer(page, "Enter")
    assert sorted(re.findall(r"\w+", exported_answers(page)[text])) == ["billing", "defect"]


def test_finding(launch, visit):
    page = visit(launch("--find", "parcel")[1])
    begin(page, "Find all")
    found, other = answer(page, "y"), answer(page, "n")
    expect(page.locator(".figure")).to_have_text("1")
    answers = exported_answers(page)
    assert answers[found] == "parcel" != answers[other]


def test_no_answer_is_lost_to_a_refusal_a_kill_a_reload_or_a_second_tab(launch, visit):
    process, link = launch(*KEYWORDS)
    page = visit(link)
    begin(page)
    expected = {page.locator("#text").text_content(): "billing"}
    page.route("**/api/answer", lambda route: route.fulfill(status=507, json={"detail": "The disk is full."}))
    page.keyboard.press("1")
    expect(page.locator("#connection")).to_contain_text("The disk is full.")
    page.keyboard.press("2")
    expect(page.locator("#toast")).to_contain_text("not used")
    page.reload()
    page.unroute("**/api/answer")
    expect(page.locator(".underline")).to_contain_text("1 of")

    expected[page.locator("#text").text_content()] = "defect"
    process.kill()
    process.wait()
    page.keyboard.press("3")
    expect(page.locator("#connection")).to_contain_text("connection to keysift is lost")
    second = page.context.new_page()
    second.goto(launch(port=httpx.URL(link).port)[1])
    expect(second.locator(".underline")).to_contain_text("2 of")
    assert exported_answers(second) == expected


def test_the_texts_need_the_token_and_a_second_command_gives_the_link(launch, tmp_path):
    link = launch()[1]
    url, token = httpx.URL(link).join("/api/preview"), {"Authorization": f"Bearer {link.split('=')[-1]}"}
    attempts = [{}, token | {"Origin": "http://example.org"}, token]
    statuses = [httpx.post(url, json={}, headers=one, trust_env=False).status_code for one in attempts]
    assert statuses == [401, 403, 200]
    assert link in subprocess.run(COMMAND, cwd=tmp_path, capture_output=True, text=True, timeout=60).stderr


def test_axe_finds_no_fault(launch, visit, check_accessibility):
    page = visit(launch(*KEYWORDS)[1])
    begin(page)
    for screen in ("Label", "Categories", "Progress", "Review", "Export"):
        page.get_by_role("link", name=screen, exact=True).click()
        expect(page.locator("h1")).to_have_text(screen)
        check_accessibility(page)
