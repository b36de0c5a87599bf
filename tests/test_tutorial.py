"""A reader who follows the tutorial in an empty folder sees what it shows."""

import re
import shlex

import polars as pl
import pytest
from support import PROJECT
from typer.testing import CliRunner

from keysift.apps.cli import app

TUTORIAL = (PROJECT / "docs" / "tutorial.md").read_text("utf-8")
STEP = re.compile(r"^```sh\nkeysift ([^\n]*)\n```\n[^`]*```text\n(.*?)^```", re.DOTALL | re.MULTILINE)
ONE_ROW_TABLE = re.compile(r"^\| (.*) \|\n[|-]+\n\| (.*) \|$", re.MULTILINE)
DECIMAL = re.compile(r"\d+\.\d+")
COMPILING = re.compile(r"^Compiling .*\n", re.MULTILINE)


def words(output):
    return DECIMAL.sub("#", output).split()


def decimals(output):
    return [float(number) for number in DECIMAL.findall(output)]


def test_the_tutorial_shows_the_real_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = STEP.findall(TUTORIAL)
    assert len(steps) == len(re.findall(r"^keysift ", TUTORIAL, re.MULTILINE)) > 0
    for command, shown in steps:
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed = COMPILING.sub("", result.stdout + result.stderr)
        assert words(printed) == words(shown), printed
        # The last digits differ between processors.
        assert decimals(printed) == pytest.approx(decimals(shown), abs=0.5), printed

    sheets = pl.read_csv("shop-reviews.csv"), pl.read_excel("labelled.xlsx")
    for sheet, (headings, cells) in zip(sheets, ONE_ROW_TABLE.findall(TUTORIAL), strict=True):
        assert tuple(cells.split(" | ")) in sheet.select(headings.split(" | ")).rows()
