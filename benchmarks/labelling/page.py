"""This part times the labelling page on 100,000 numbered copies of banking77's texts, with its 77 labels.

**In the browser.** `keysift label` is started, and its page is driven in Chromium. Enter is pressed 60 times,
up to eight times a second, while the encoder reads and the model retrains. After every tenth key the
benchmark waits for guesses that know all the answers. The kernels are already compiled.

**Retraining.** The same pile gets up to 100 answers from Python. The figure is the CPU time of the thread
that retrains, from an answer to guesses that know it. It includes the rest of any work that was under way.
"""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np
import polars as pl
from playwright.sync_api import Page, sync_playwright

from benchmarks.bench import Bench
from benchmarks.data import Split
from benchmarks.labelling import rounds
from benchmarks.labelling.piles import NUMBERED_SET, bare_names, numbered_pile
from benchmarks.markdown import Row, print_table
from benchmarks.measuring import temporary_folder
from benchmarks.pages import NothingMeasuredError

# From a key to the frame that shows the next text, in milliseconds.
PRESS = """async () => {
  const desk = document.querySelector(".desk"), start = performance.now();
  const shown = new Promise((done) => new MutationObserver(done).observe(desk, { attributes: true }));
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  await shown;
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""
# Until a round that began after the last answer has ended, in milliseconds.
LEARN = """async () => {
  const { call } = await import("/assets/label/server.js"), start = performance.now();
  while (!(await call("state")).state.project.is_current) await new Promise((go) => setTimeout(go, 50));
  return performance.now() - start;
}"""
KEYS, PATIENCE_MS = 60, 300_000
KEY_GAP_MS = 125  # between the keys of a fast typist


def row_of(start: str, end: str, measured: str) -> Row:
    return {"from": start, "to": end, "measured": measured}


def usual_and_slow(milliseconds: list[float]) -> str:
    return "median {:.0f} ms, 95% within {:.0f} ms".format(*np.percentile(milliseconds, [50, 95]))


def measure(page: Page, link: str, start: float) -> Iterator[Row]:
    page.goto(link)
    page.wait_for_selector(".preview td", timeout=PATIENCE_MS)
    yield row_of("the command", "the first screen, with its preview", f"{time.perf_counter() - start:.1f} s")
    start = time.perf_counter()
    page.get_by_role("button", name="Continue").click()
    page.wait_for_selector("#guess:has-text('likely')", timeout=PATIENCE_MS)
    yield row_of("Continue", "the first guess", f"{time.perf_counter() - start:.1f} s")
    waits, lessons = [], []
    for key in range(1, KEYS + 1):
        waits.append(page.evaluate(PRESS))
        if key % 10 == 0:
            lessons.append(page.evaluate(LEARN))
        page.wait_for_timeout(max(0, KEY_GAP_MS - waits[-1]))
    late = f"{sum(wait > KEY_GAP_MS for wait in waits)} of {KEYS} over {KEY_GAP_MS} ms"
    yield row_of("a key", "the frame with the next text", f"{usual_and_slow(waits)}, {late}")
    yield row_of("an answer", "guesses that know it", usual_and_slow(lessons))


def browser_rows(pile: Split, chromium: str) -> list[Row]:
    command = [sys.executable, "-m", "keysift", "label", "pile.csv", "--keywords", "names.txt"]
    command += ["--no-open", "--port", "0"]
    with temporary_folder() as folder, sync_playwright() as driver:
        pl.DataFrame({"text": pile.texts}).write_csv(folder / "pile.csv")
        (folder / "names.txt").write_text("".join(f"{name}:\n" for name in bare_names(pile)))
        page = driver.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                return list(measure(page, re.search(r"http://\S+", server.stderr.readline())[0], start))
            finally:
                server.terminate()


def run(bench: Bench) -> None:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise NothingMeasuredError("it needs Chromium")
    if NUMBERED_SET in bench.sets:
        pile = numbered_pile(bench.data)
        retraining = rounds.rows(pile)  # first, since it also compiles the kernels
        print_table("In the browser:", browser_rows(pile, chromium))
        print_table("CPU seconds from an answer to guesses that know it:", retraining)
