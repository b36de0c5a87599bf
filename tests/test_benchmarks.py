"""The benchmarks' runner and its pages, on parts that the tests bring."""

import re
import subprocess
import sys
from importlib import import_module
from types import ModuleType

import pytest
from support import PROJECT

from benchmarks.__main__ import main
from benchmarks.markdown import print_table
from benchmarks.pages import describe_commit
from benchmarks.parts import PARTS, SCORES, TIMED, Part, chosen_parts


def counting(bench):
    (bench.scratch / "note").touch()
    print_table("Sets:", [{"set": name} for name in bench.sets])


def failing(bench):
    counting(bench)
    raise ValueError("half way")


@pytest.fixture
def run(tmp_path, monkeypatch):
    for name, work in {"counting": counting, "failing": failing, "idle": lambda bench: None}.items():
        module = ModuleType(name, "We count the sets.")
        module.run = work
        monkeypatch.setitem(sys.modules, f"benchmarks.{name}", module)
        monkeypatch.setitem(PARTS, name, Part(name.title(), name, SCORES))
    (tmp_path / "imdb").mkdir()
    for split in ("train", "test"):
        (tmp_path / "imdb" / f"{split}.jsonl.gz").touch()
    return lambda *arguments: main(list(map(str, [tmp_path, *arguments])))


def test_a_page_has_its_title_method_stamp_and_tables(run, tmp_path):
    run("counting", "-o", tmp_path / "pages", "--keep", tmp_path / "kept")
    title, method, stamp, caption, table = (tmp_path / "pages/counting.md").read_text("utf-8").split("\n\n")
    assert (title, method, caption) == ("# Counting", "We count the sets.", "Sets:")
    assert re.fullmatch(r"\*Measured at .*commit.* on \d{4}-.* minutes.* cores, .*numba .*: imdb\.\*", stamp)
    assert table.endswith("| imdb |\n")
    assert (tmp_path / "kept/note").exists()


def test_without_a_folder_the_page_is_printed_once(run, capsys):
    run("counting")
    printed = capsys.readouterr().out
    assert printed.startswith("# Counting\n")
    assert printed.count("| imdb |") == 1


def test_a_part_that_fails_or_measures_nothing_keeps_its_page_and_stops_no_other(run, tmp_path):
    pages = {name: tmp_path / f"{name}.md" for name in ("failing", "idle", "counting")}
    for path in pages.values():
        path.write_text("earlier")
    with pytest.raises(SystemExit, match=r"as they were: failing\.$"):
        run(*pages, "-o", tmp_path)
    assert [path.read_text("utf-8") == "earlier" for path in pages.values()] == [True, True, False]


def test_the_stamp_marks_changed_code_but_not_changed_results(tmp_path):
    def git(*arguments):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *author, *arguments], cwd=tmp_path, check=True, capture_output=True)

    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    (tmp_path / "benchmarks/results").mkdir(parents=True)
    (tmp_path / "benchmarks/results/speed.md").touch()
    assert re.fullmatch("commit [0-9a-f]+", describe_commit(tmp_path))
    (tmp_path / "benchmarks/results/plot.py").touch()
    assert describe_commit(tmp_path).endswith("with uncommitted changes")


def test_the_groups_cover_every_part_once():
    assert sorted(chosen_parts([TIMED, "audit", SCORES])) == sorted(chosen_parts([])) == sorted(PARTS)
    assert {PARTS[name].group for name in chosen_parts([TIMED])} == {TIMED}


@pytest.mark.parametrize("name", PARTS)
def test_each_part_has_a_module_and_a_line_in_the_readme(name):
    folder, part = PROJECT / "benchmarks", PARTS[name]
    assert "\ndef run(bench" in (folder / f"{part.module.replace('.', '/')}.py").read_text("utf-8")
    assert f"| [{name}](results/{name}.md) | {part.group} |" in (folder / "README.md").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["papers", "deep"])
def test_the_stored_trials_give_the_whole_page_without_training(name, tmp_path):
    import_module(f"benchmarks.{name}.__main__").main([str(tmp_path / "no data"), "-o", str(tmp_path)])
    page = (tmp_path / f"{name}.md").read_text("utf-8")
    assert page == (PROJECT / "benchmarks" / "results" / f"{name}.md").read_text("utf-8")
    assert "not run" not in page
