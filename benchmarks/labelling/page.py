"""Measure how quickly the labelling page starts, shows the next text, and learns from an answer."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import Page, sync_playwright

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
PATIENCE_MS = 300_000
KEY_GAP_MS = 125  # between the keys of a fast typist


def write_pile(data: Path, count: int, folder: Path) -> None:
    """Distinct texts, made by numbering those of banking77."""
    rows = pl.read_ndjson(data / "banking77" / "train.jsonl.gz")
    texts = rows["text"].to_list()
    pile = [f"{texts[number % len(texts)]} Case {number}." for number in range(count)]
    pl.DataFrame({"text": pile}).write_csv(folder / "pile.csv")
    (folder / "names.txt").write_text("".join(f"{name}:\n" for name in sorted(set(rows["label"]))))


def measure(page: Page, link: str, start: float, keys: int) -> None:
    page.goto(link)
    page.wait_for_selector(".preview td", timeout=PATIENCE_MS)
    print(f"first screen: {time.perf_counter() - start:.1f} s after the command")
    if not keys:
        return
    start = time.perf_counter()
    page.get_by_role("button", name="Continue").click()
    page.wait_for_selector("#guess:has-text('likely')", timeout=PATIENCE_MS)
    print(f"first guess: {time.perf_counter() - start:.1f} s after Continue")
    waits, lessons = [], []
    for key in range(1, keys + 1):
        waits.append(page.evaluate(PRESS))
        if key % 10 == 0:
            lessons.append(page.evaluate(LEARN))
        page.wait_for_timeout(max(0, KEY_GAP_MS - waits[-1]))
    for name, times in (("next text", waits), ("new guesses", lessons)):
        print("{}: median {:.0f} ms, 95% within {:.0f} ms".format(name, *np.percentile(times, [50, 95])))
    print(f"too slow for a fast typist: {sum(wait > KEY_GAP_MS for wait in waits)} of {keys} keys")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.labelling.page", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--keys", type=int, default=100, help="0 measures the first screen only")
    parser.add_argument("--cold", action="store_true", help="start with an empty kernel cache")
    given = parser.parse_args()
    command = [sys.executable, "-m", "keysift", "label", "pile.csv", "--keywords", "names.txt", "--no-open"]
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        write_pile(given.data, given.texts, Path(folder))
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        environment = os.environ | ({"NUMBA_CACHE_DIR": str(Path(folder, "kernels"))} if given.cold else {})
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, "--port", "0"], cwd=folder, env=environment, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                measure(page, re.search(r"http://\S+", server.stderr.readline())[0], start, given.keys)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
