"""Every public name is in the reference, with a whole docstring whose example runs."""

import dataclasses
import inspect
import re
import shutil
from contextlib import chdir

import pytest
from docstrings import PROJECT_CODE, REFERENCE, SAMPLE_CODE, public_names, run_example
from support import FROZEN_DEEP, PROJECT
from typer.main import get_command

import keysift
from keysift.apps.cli import app

PUBLIC = public_names()
NEEDS_A_SERVER = {"llm"}  # test_llm.py runs its example against a stand-in
EXAMPLES = [name for name in PUBLIC.keys() - NEEDS_A_SERVER if ">>>" in (PUBLIC[name].__doc__ or "")]


def described(member, heading):
    """The names that begin the entries of one section."""
    section = re.search(rf"^{heading}:\n((?: .*\n?)+)", inspect.cleandoc(member.__doc__), re.MULTILINE)
    entries = re.findall(r"^ {4}(\w[\w, ]*):", section[1] if section else "", re.MULTILINE)
    return sorted(name for entry in entries for name in entry.split(", "))


def check_call(call):
    assert described(call, "Args") == sorted(inspect.signature(call).parameters.keys() - {"self"})
    assert re.search(r"\n\nExample:\n    >>> .*(\n    .*)*\Z", inspect.cleandoc(call.__doc__))


def test_the_page_lists_each_public_name_once():
    names = [name for name in PUBLIC if "." not in name] + ["spark.predict", "spark.train"]
    assert sorted(re.findall(r"^- `keysift\.(.+)`$", REFERENCE, re.MULTILINE)) == sorted(names)


def test_the_page_of_commands_lists_each_one():
    jobs = re.findall(r"^- .*", (PROJECT / "docs/reference/commands.md").read_text("utf-8"), re.MULTILINE)
    assert re.findall(r"`(\w+)`", "".join(jobs)) == list(get_command(app).commands)


@pytest.mark.parametrize("name", PUBLIC)
def test_each_argument_and_field_is_described_and_each_call_has_an_example(name):
    member = PUBLIC[name]
    assert member.__doc__
    if inspect.isfunction(member) or inspect.ismethod(member) or member is keysift.KeysiftClassifier:
        check_call(member)
    elif dataclasses.is_dataclass(member):
        fields = [field.name for field in dataclasses.fields(member) if not field.name.startswith("_")]
        assert described(member, "Attributes") == sorted(fields)


@pytest.mark.slow
def test_so_are_those_of_spark():
    """Their examples run in test_spark.py."""
    pytest.importorskip("pyspark")
    import keysift.spark

    for name in keysift.spark.__all__:
        check_call(getattr(keysift.spark, name))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The folder and the names that the page's code leaves."""
    folder, names = tmp_path_factory.mktemp("reference"), {}
    shutil.copy(FROZEN_DEEP, folder / "deep.keysift")
    with chdir(folder):
        exec(SAMPLE_CODE, names)
    return folder, names


@pytest.mark.filterwarnings("error::keysift.errors.KeysiftWarning")
@pytest.mark.parametrize("name", sorted(EXAMPLES))
def test_the_example_runs(name, sample, tmp_path, monkeypatch):
    folder, names = sample[0], dict(sample[1])
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "work"))
    if name.startswith("Project."):
        exec(PROJECT_CODE, names)
    run_example(PUBLIC[name].__doc__, names)
