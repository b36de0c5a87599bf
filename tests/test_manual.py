"""The examples in the manual and in the commands' help run."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import polars as pl
import pytest
from support import BASE_TEXTS, FROZEN_DEEP, hazy_texts, sample_reviews
from typer.main import get_command
from typer.testing import CliRunner

import keysift
from keysift.apps.cli import app
from keysift.data.vectors.sources import DEFAULT_VECTORS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
TEXTS, LABELS = sample_reviews()
# A command line, or a Python block, in which one of these is found.
NOT_RUN = {
    r"^pip install|^python -m venv": "installs packages",
    r"^make |^python -m benchmarks": "installs packages, and runs these tests or hours of training",
    r"^docker |^export KEYSIFT_TOKEN": "needs Docker",
    r"keysift\.spark": "needs Spark, which has tests of its own",
    r"--llm |keysift\.llm": "needs an LLM; test_llm.py runs it against a stand-in",
}
BRIEFLY = ["--set", "epochs=1", "--threads", "1"]  # added where a network is trained
PROGRAMS = re.compile(r"^(keysift|pip|make|python|docker|curl|tail) ", re.MULTILINE)


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    """Each Python block and each command line, in the page's order. Other blocks show files or formulas."""
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M):
        if language == "python":
            yield "python", block
        elif language == "sh" or PROGRAMS.search(block):
            yield from (("sh", line) for line in block.splitlines() if line and not line.startswith("#"))


def runnable(page):
    return [(kind, code) for kind, code in examples(page) if not re.search("|".join(NOT_RUN), code)]


@pytest.fixture(scope="module")
def named_files(tmp_path_factory, tiny_encoder, base_model, review_model):
    """A folder with every file that the manual takes for granted."""
    folder = tmp_path_factory.mktemp("manual")
    rows = pl.DataFrame({"text": TEXTS, "label": LABELS}).sample(fraction=1, shuffle=True, seed=0)
    some = rows.head(110)  # enough for `compare` to hold out 20
    for name in ("reviews", "later", "march", "this-month"):
        some.write_csv(folder / f"{name}.csv")
    rows.head(24).write_csv(folder / "train.csv")
    rows.tail(24).write_csv(folder / "test.csv")
    rows[40:140].select("text").write_csv(folder / "unlabelled.csv")
    first, rest = pl.col("text").str.head(20), pl.col("text").str.slice(20)
    tickets = rows.select(subject=first, body=rest, queue="label", thread=pl.row_index() // 2, why=first)
    tickets.head(110).with_columns(tags=pl.col("queue") + "; urgent").write_csv(folder / "past.csv")
    for name in ("inbox", "unsorted"):
        tickets.tail(110).select("subject", "body", "thread").write_csv(folder / f"{name}.csv")
    some.write_parquet(folder / "reviews.parquet")
    some.write_ndjson(folder / "reviews.jsonl")
    for name in ("new", "may", "feedback"):
        some.select("text").write_excel(folder / f"{name}.xlsx")
    some.select("label", "text").write_csv(folder / "hotel.csv", include_header=False)
    pl.concat([some, rows[110:].select("text")], how="diagonal").write_csv(folder / "tickets.csv")
    for seed, name in enumerate(("screened", "pile", "checked")):
        texts, labels = hazy_texts({"exclude": 300, "include": 60}, seed)
        columns = {"text": texts} if name == "pile" else {"text": texts, "label": labels}
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv")
    (folder / "messages.log").write_text("\n".join(BASE_TEXTS))
    chats = [
        [{"role": "user", "content": text}, {"role": "assistant", "content": label}]
        for text, label in some.rows()
    ]
    pl.DataFrame({"messages": chats}).write_ndjson(folder / "chats.jsonl")
    for name, part in (("train", some), ("test", rows.tail(24))):
        lines = "".join(f"__label__{label} {text}\n" for text, label in part.rows())
        (folder / f"{name}.txt").write_text(lines, "utf-8")
    (folder / "names.txt").write_text("Anna\nBo\n")
    for name in ("topics", "products"):
        (folder / f"{name}.txt").write_text(
            "billing: refund\ndelivery: parcel\ndefect: broken\npraise: great\n"
        )
    for name in ("tickets", "mail", "reviews"):
        review_model.save(folder / f"{name}.keysift")
    base_model.save(folder / "last-month.keysift")
    review_model.save(folder / "feedback.keysift")  # this and the next come from the labelling page
    some.with_columns(labelled_by=pl.lit("person")).write_excel(folder / "feedback-labelled.xlsx")
    (folder / "references.ris").write_text(
        "".join(f"TY  - JOUR\nTI  - {text}\nER  - \n" for text in BASE_TEXTS)
    )
    shutil.copy(FROZEN_DEEP, folder / "deep.keysift")
    shutil.copytree(tiny_encoder, folder / DEFAULT_VECTORS)  # a folder of that name is taken before the hub
    return folder


@contextmanager
def served(arguments):
    """On a free port, and not the manual's. Gives its address."""
    command = [sys.executable, "-m", "keysift", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
        finally:
            server.terminate()


class Shell:
    def __init__(self, servers):
        self._servers, self._address = servers, None

    def run(self, line):
        match shlex.split(line, comments=True):
            case ["keysift", "serve", *arguments]:
                self._address = self._servers.enter_context(served(["serve", *arguments]))
            case ["keysift", "label", *arguments] if "-o" not in arguments:
                with served(["label", *arguments, "--no-open"]):
                    pass  # it has printed its link; the page has tests of its own
            case ["curl", url, "-d", body]:
                answer = httpx.post(
                    self._address + httpx.URL(url).path, content=body, timeout=120, trust_env=False
                )
                assert answer.status_code == 200, answer.text
            case ["tail", "-f", log, "|", "keysift", *arguments, "|", "jq", "-r", key]:
                rows = self._keysift(arguments, Path(log).read_text()).splitlines()
                assert rows
                assert all(json.loads(row)[key.removeprefix(".")] for row in rows)
            case ["keysift", *arguments]:
                arguments = [re.sub(r"^epochs=\d+$", "epochs=1", argument) for argument in arguments]
                trains_a_network = "--method" in arguments and "embed" not in arguments
                self._keysift(arguments + BRIEFLY if trains_a_network else arguments)
                if "-o" in arguments:
                    assert Path(arguments[arguments.index("-o") + 1]).stat().st_size
            case _:
                pytest.fail(f"Teach this test to run it, or give the reason in NOT_RUN: {line}")

    @staticmethod
    def _keysift(arguments, stdin=None):
        result = CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, f"keysift {shlex.join(arguments)}\n{result.output}"
        return result.stdout


@pytest.mark.filterwarnings("ignore::keysift.errors.KeysiftWarning")
@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=page_name)
def test_the_examples_run(page, named_files, review_model, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "work"))
    names = {"keysift": keysift, "model": review_model, "texts": TEXTS, "labels": LABELS}
    with ExitStack() as servers:
        shell = Shell(servers)
        for kind, code in runnable(page):
            if kind == "python":
                exec(code, names)
            else:
                shell.run(code)


@pytest.mark.filterwarnings("ignore::keysift.errors.KeysiftWarning")
@pytest.mark.parametrize("command", get_command(app).commands)
def test_the_examples_in_the_help_run(command, named_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "work"))
    _, _, block = CliRunner().invoke(app, [command, "--help"]).stdout.partition("\nExamples:\n")
    lines = [line for line in map(str.strip, block.splitlines()) if not line.startswith("#")]
    assert f"keysift {command}" in lines[0]
    with ExitStack() as servers:
        shell = Shell(servers)
        for line in lines:
            shell.run(line)
