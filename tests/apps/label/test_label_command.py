"""`keysift label` in a process of its own."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import httpx
import polars as pl
import pytest
from page_steps import KEYWORDS, answer, begin, exported_answers
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

KEYSIFT = [sys.executable, "-m", "keysift"]
LABEL = ["label", "reviews.csv", "--vectors", "none"]


@pytest.fixture
def start(reviews, tmp_path):
    """Starts a command, and gives its process and its link."""
    with ExitStack() as stack:

        def run(*arguments, **options):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = stack.enter_context(
                subprocess.Popen([*KEYSIFT, *arguments], cwd=tmp_path, text=True, **pipes, **options)
            )
            stack.callback(process.kill)
            return process, next(
                found[0] for line in process.stderr if (found := re.search(r"http://\S+", line))
            )

        yield run


def finished(folder, *arguments):
    return subprocess.run([*KEYSIFT, *arguments], cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.mark.skipif(sys.platform != "linux", reason="another process's limits can be set only on Linux")
def test_no_answer_is_lost_to_a_full_disk_a_reload_a_kill_or_a_second_command(start, visit, tmp_path):
    import resource

    (tmp_path / "topics.txt").write_text("".join(f"{name}: {word}\n" for name, [word] in KEYWORDS.items()))
    process, link = start(*LABEL, "--keywords", "topics.txt", "--no-open", "--port", "0")
    page = begin(visit(link))
    assert link in finished(tmp_path, *LABEL, "--no-open").stderr

    expected = {page.locator("#text").text_content(): "billing"}
    limits = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))  # the system refuses each write
    page.keyboard.press("1")
    expect(page.locator("#connection")).to_contain_text("the disk is full")
    page.keyboard.press("2")
    expect(page.locator("#toast")).to_contain_text("not used")
    page.reload()
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
    expect(page.locator(".underline")).to_contain_text("1 of")

    expected[page.locator("#text").text_content()] = "defect"
    process.kill()
    process.wait()
    page.keyboard.press("3")
    expect(page.locator("#connection")).to_contain_text("connection to keysift is lost")
    process, link = start(*LABEL, "--no-open", "--port", str(httpx.URL(link).port))
    second = page.context.new_page()
    second.goto(link)
    expect(second.locator(".underline")).to_contain_text("2 of")
    expected[answer(second, "4")] = "praise"
    assert exported_answers(second) == expected

    process.terminate()
    process.wait()
    assert finished(tmp_path, *LABEL, "-o", "labelled.csv").returncode == 0
    sheet = pl.read_csv(tmp_path / "labelled.csv")
    assert dict(sheet.filter(labelled_by="person").select("text", "label").rows()) == expected
    assert sheet["label"].null_count() == 0


@pytest.mark.skipif(sys.platform == "win32", reason="echo stands in for the browser")
def test_the_demo_opens_the_browser_by_a_link_that_works_once(start, visit):
    process, link = start("demo", "--label", env=os.environ | {"BROWSER": "echo"})
    opened = process.stdout.readline().strip()
    token = link.split("=")[-1]
    assert token not in opened  # other users can read a program's arguments
    expect(visit(opened).locator(".preview td").first).to_be_visible()
    expect(visit(opened).locator("h1")).to_have_text("This page is private")

    url, bearer = httpx.URL(link).join("/api/preview"), {"Authorization": f"Bearer {token}"}
    attempts = [{}, bearer | {"Origin": "http://example.org"}, bearer]
    statuses = [httpx.post(url, json={}, headers=one, trust_env=False).status_code for one in attempts]
    assert statuses == [401, 403, 200]
