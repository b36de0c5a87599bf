"""How --help reads. Its examples run in tests/test_manual.py."""

import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from keysift.apps.cli import app
from keysift.methods.registry import METHODS
from keysift.workflows.drift import LIMITS

COMMANDS = get_command(app).commands


def sections(*command):
    """The text under each heading, on a terminal of 80 columns."""
    shown = CliRunner().invoke(app, [*command, "--help"], terminal_width=78).stdout
    assert max(map(len, shown.splitlines())) <= 80
    return dict(re.findall(r"^(\w.*):\n((?: .*\n)+)", shown, re.MULTILINE))


def test_each_command_is_listed_under_its_job_with_a_whole_summary():
    jobs = sections()
    del jobs["Options"]
    assert next(iter(jobs.values())).split()[0] == "demo"
    assert "predict" in jobs["Use a model"]
    rows = [line.split(maxsplit=1) for listed in jobs.values() for line in listed.splitlines()]
    assert [name for name, _ in rows] == list(COMMANDS)
    assert all(re.search(r"\w\.$", summary) for _, summary in rows)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_is_described_once_and_the_examples_come_last(command):
    *described, (last, _) = sections(command).items()
    assert last == "Examples"
    listed = [
        name for _, rows in described for name in re.findall(r"^  (?:-\w, )?([-\w]+)", rows, re.MULTILINE)
    ]
    declared = [
        max(one.opts, key=len) if one.opts[0][0] == "-" else one.metavar for one in COMMANDS[command].params
    ]
    assert sorted(listed) == sorted([*declared, "--help"])
    assert all(one.help for one in COMMANDS[command].params)


def test_a_shared_option_has_the_words_and_section_that_fit_the_command():
    assert "--recall" in sections("train")["Deciding on a label"]
    assert "--like" in sections("train")["Deciding on a label"]
    assert "--like" not in sections("adjust")["Deciding on a label"]
    assert "--seed" in sections("discover")["Options"]  # it would be alone in its section


def test_what_the_help_lists_without_importing_it_is_current():
    def help_of(command, option):
        return next(one.help for one in COMMANDS[command].params if option in one.opts)

    assert set(re.findall(r"[\w-]+", help_of("train", "--method"))) >= METHODS.keys()
    assert all(f"{signal}={limit}" in help_of("drift", "--limit") for signal, limit in LIMITS.items())
