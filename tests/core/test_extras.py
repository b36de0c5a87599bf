"""The extras, and what a plain install does without them."""

import csv
import re
import tomllib

import pytest
from support import BASE_LABELS, BASE_TEXTS, PROJECT, run_python

from keysift.core.extras import EXTRAS

FOR_DEVELOPERS = {"docs", "check", "test", "bench"}
MODULES = {"pystemmer": "Stemmer", "scikit-learn": "sklearn", "prometheus-client": "prometheus_client"}
PLAIN_INSTALL = f"""
import os, sys
sys.modules.update(dict.fromkeys({sorted({module for extra in EXTRAS.values() for module in extra})}))
os.chdir(sys.argv[1])
import keysift
from typer.testing import CliRunner
from keysift.apps.cli import app

def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)
"""


def test_the_extras_are_those_of_pyproject():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {}
    for extra, requirements in project["optional-dependencies"].items():
        if extra not in FOR_DEVELOPERS:
            names = [re.match(r"[\w-]+", line)[0] for line in requirements if "sys_platform" not in line]
            declared[extra] = {MODULES.get(name, name) for name in names}
    assert declared == {extra: set(modules) for extra, modules in EXTRAS.items()}


def test_a_missing_extra_is_named_before_any_data_is_read(tmp_path):
    code = """
for line in ("compare absent.csv", "compare absent.csv -o plot.svg"):
    print(run(line).stderr.strip())
for use in (lambda: keysift.compare([], []), lambda: keysift.KeysiftClassifier):
    try:
        use()
    except keysift.KeysiftError as error:
        print(error)
"""
    printed = run_python(PLAIN_INSTALL + code, tmp_path)
    assert re.findall(r'pip install "keysift\[(\w+)\]"', printed) == [
        "sklearn",
        "compare",
        "sklearn",
        "sklearn",
    ]


@pytest.mark.slow
def test_a_plain_install_does_the_everyday_work(tmp_path):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(BASE_TEXTS, BASE_LABELS, strict=True)])
    (tmp_path / "topics.txt").write_text("billing: refund\nshipping: parcel\naccount: password\n")
    code = """
from keysift import *
for line in (
    "train a.csv --keywords topics.txt --vectors none -o a.keysift",
    "predict a.keysift a.csv -o a.parquet",
    "predict a.keysift a.csv -o a.xlsx",
    "train a.xlsx --text text --label label -o b.keysift",
    "evaluate b.keysift a.parquet -o a.html",
):
    result = run(line)
    assert result.exit_code == 0, result.output
"""
    run_python(PLAIN_INSTALL + code, tmp_path)
    page = (tmp_path / "a.html").read_text("utf-8")
    plots = re.findall(r'role="img" aria-label="The share (\w+)[^>]*>\s*<svg', page)
    assert plots == ["right", "right", "found", "found", "found"]  # a reading curve for each label
