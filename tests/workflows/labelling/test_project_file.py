"""No confirmed answer is lost, and a stored project reads back as it was."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from support import BASE_TEXTS, FROZEN_MODELS, WORDS, run_python

from keysift import KeysiftError, Project
from keysift.files.column_roles import ColumnRoles
from keysift.files.table import ReadOptions

ODD_TEXTS = [
    "nul \0 inside",
    "half \ud83d\udc00 \ud800 a pair",
    "I was chraged twice for one order",
    *BASE_TEXTS[:20],
]
MENDED_TEXTS = [text.replace("chraged", "charged") for text in ODD_TEXTS[:-1]]
FROZEN = FROZEN_MODELS / "format-1.keysift-project"
CHILD = """
import sys
from keysift import KeysiftError, Project
project = Project.open(sys.argv[1], [f"text {n}" for n in range(500)], keywords={"a": []}, vectors="none")
"""
NUMBERED = [f"text {n}" for n in range(500)]


def opened(path, texts=BASE_TEXTS, **choices):
    return Project.open(path, texts, vectors="none", threads=1, **choices)


def labels_of(project):
    return {answer.text: answer.labels for answer in project.answers(limit=10_000).answers}


def make_every_record(path):
    """This made the frozen file."""
    opened(path, ODD_TEXTS, find="dropped").close()
    labels = [None] * (len(ODD_TEXTS) - 1) + [7]
    with opened(
        path, ODD_TEXTS, task="one", labels=labels, keywords={"bill": ["refund"]}, other="rest"
    ) as project:
        project.add_categories({"post": ["parcel"], "mail": [], True: [], "mixed": [], "junk": []})
        project.set_description("bill", "About money")
        for number, label in enumerate([True, "mail", "bill", "mixed", "junk", None]):
            project.answer(number, label, "twice" if number == 2 else None, request_id=f"r{number}")
        project.answer(6, "post", by="llm", model="tiny", tokens=(100, 7))
        project.answer(6, "bill")
        project.note_failure("timeout", "tiny", [7], tokens=(50, 0))
        project.rename_category("bill", "billing")
        project.merge_categories(["mail"], "post")
        project.answer(range(7, 22), "rest")
        project.answer([3, 4], "rest")
        project.wait()
        project.undo()
        project.split_category("mixed", {"left": [], "right": []})
        project.delete_category("junk")
    opened(path, MENDED_TEXTS).close()


@pytest.mark.parametrize("source", ["new", "frozen"])
def test_every_kind_of_record_reads_back(source, tmp_path):
    path = tmp_path / "project"
    if source == "new":
        make_every_record(path)
    else:
        shutil.copyfile(FROZEN, path)
    with opened(path, MENDED_TEXTS) as project:
        names = [category.name for category in project.categories]
        assert repr(names) == "['billing', 'rest', 7, 'post', True, 'left', 'right']"
        assert project.categories[0].description == "About money"
        assert [project.text(number) for number in range(3)] == MENDED_TEXTS[:3]
        expected = {0: (True,), 1: ("post",), 2: ("billing",), 5: None, 6: ("billing",)}
        assert labels_of(project) == expected | dict.fromkeys(range(7, 22), ("rest",))
        assert project.card(2).answer.quotes == ((14, 19),)
        assert project.card(3).earlier == ("mixed",)
        assert (project.answers_to(6)["llm"].labels, project.answers_to(6)["llm"].model) == (
            ("post",),
            "tiny",
        )
        assert project.answers_to(22)["file"].labels == (7,)
        assert (project.llm_usage.input_tokens, project.llm_usage.failures) == (150, {"timeout": 1})
        assert project.status().curve[0].answers == 22
        assert project.doubted()[0].reason == "edited"
        project.answer(0, "post", request_id="r0")
        project.undo()
        assert (labels_of(project)[0], labels_of(project)[4]) == ((True,), ("junk",))
    assert list(tmp_path.iterdir()) == [path]


def save_labelled_sheet(folder):
    """As keysift exports one, in Windows' encoding."""
    rows = ["Text;label;labelled_by", "Zu spät;Zeit;person", "Zu teuer;Preis;llm", "Viel zu spät;Zeit;model"]
    (folder / "sheet.csv").write_text("\n".join(rows), "cp1252")
    return folder / "sheet.csv"


def make_project_of_sheet(sheet):
    """This made the frozen file of a sheet."""
    roles = ColumnRoles(text=["Text"], label=["label"])
    with Project.of_file(
        sheet, ReadOptions(encoding="cp1252"), roles, vectors="none", ignore_words=["viel"]
    ) as project:
        project.write_sheet(sheet.with_name("out.csv"))


@pytest.mark.filterwarnings("ignore::keysift.KeysiftWarning")
@pytest.mark.parametrize("source", ["new", "frozen"])
def test_a_sheet_s_project_remembers_how_it_is_read_and_who_labelled_it(source, tmp_path):
    sheet = save_labelled_sheet(tmp_path)
    if source == "new":
        make_project_of_sheet(sheet)
    else:
        shutil.copyfile(FROZEN_MODELS / "format-1-sheet.keysift-project", Project.path_for(sheet))
    with Project.resume(sheet) as project:
        rows = project.to_polars().select("text", "label", "labelled_by").rows()
        assert rows[:2] == [("Zu spät", "Zeit", "file"), ("Zu teuer", "Preis", "llm")]
        assert rows[2][2] == "model"
        assert project.model.info()["options"]["ignore_words"] == ["viel"]


@pytest.mark.parametrize("seed", range(6))
def test_random_changes_survive_reopening_and_undo_takes_each_back(seed, tmp_path):
    chance, path = random.Random(seed), tmp_path / "project"
    project = opened(path, keywords=WORDS, task=("one", "several")[seed % 2])

    def state():
        return project.categories, project.answers(limit=1000)

    def name():
        return chance.choice([category.name for category in project.categories] or ["none"])

    changes = [
        *[lambda new: project.answer(chance.sample(range(12), 2), chance.choice([name(), name(), None]))] * 5,
        lambda new: project.answer(chance.randrange(12), [name(), name()]),
        lambda new: project.add_category(new),
        lambda new: project.rename_category(name(), new),
        lambda new: project.merge_categories([name(), name()], chance.choice([name(), new])),
        lambda new: project.split_category(name(), {new: [], f"{new}b": []}),
        lambda new: project.delete_category(name()),
    ]
    states = [state()]
    for step in range(60):
        if chance.random() < 0.2 and len(states) > 1:
            project.undo()
            states.pop()
        else:
            with suppress(KeysiftError):
                chance.choice(changes)(f"name{step}")
                states.append(state())
        if step % 7 == 0:
            project.close()
            project = opened(path)
        assert state() == states[-1]
    for earlier in reversed(states[:-1]):
        project.undo()
        assert state() == earlier
    assert project.undo() is None
    project.close()


@pytest.mark.slow
def test_a_second_process_is_refused_and_a_kill_loses_nothing(tmp_path):
    path = tmp_path / "project"
    code = (
        CHILD
        + "for n in range(500):\n project.answer(n, 'a'); print(n, flush=True)\n if n == 5: input()\ninput()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code, path], **pipes) as child:
        try:
            confirmed = [child.stdout.readline() for _ in range(6)]
            with pytest.raises(KeysiftError, match="open in another keysift"):
                opened(path, NUMBERED)
            print(file=child.stdin, flush=True)
            confirmed += [child.stdout.readline() for _ in range(20)]
        finally:
            child.kill()
        confirmed += child.stdout.readlines()
    with opened(path, NUMBERED) as project:
        assert set(map(int, confirmed)) <= labels_of(project).keys()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_refuses_the_answer_until_there_is_room(tmp_path):
    code = """
import os, resource
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[1]), limits[1]))
try:
    for n in range(500):
        project.answer(n, "a")
except KeysiftError as error:
    print(n, project.answered, error)
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
project.answer(499, "a")
"""
    refused, in_memory, message = run_python(CHILD + code, tmp_path / "project").split(" ", 2)
    assert "the disk is full" in message
    assert refused == in_memory
    with opened(tmp_path / "project", NUMBERED) as project:
        assert labels_of(project).keys() == {*range(int(refused)), 499}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "Upgrade keysift"),
        ("PRAGMA application_id = 5", "no keysift project"),
        ("UPDATE events SET body = '{'", "damaged"),
        ("DELETE FROM texts WHERE number = 1", "damaged"),
    ],
)
def test_a_file_that_is_not_ours_to_read_is_refused(change, message, tmp_path):
    opened(tmp_path / "project").close()
    with closing(sqlite3.connect(tmp_path / "project", isolation_level=None)) as connection:
        connection.execute(change)
    with pytest.raises(KeysiftError, match=message):
        opened(tmp_path / "project")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_read_only_folder_is_refused_at_once():
    code = """
import os, sys, tempfile
from keysift import KeysiftError, Project
Project.open(None, ["text"], vectors="none")  # loads all that is needed, while it can be read
if os.getuid() == 0:  # root may write anywhere
    os.setuid(65534)
with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    Project.open(f"{folder}/old", ["text"], vectors="none").close()
    os.chmod(folder, 0o500)
    for name in ("old", "new"):
        try:
            Project.open(f"{folder}/{name}", ["text"], vectors="none")
        except KeysiftError as error:
            print(error)
    os.chmod(folder, 0o700)
"""
    old, new = run_python(code).splitlines()
    assert "folder is read-only" in old
    assert "a folder that you can write to" in new
