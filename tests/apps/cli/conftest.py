import csv
import json
from pathlib import Path

import pytest
from support import BASE_LABELS, BASE_TEXTS
from typer.testing import CliRunner

from keysift.apps.cli import app


class Program:
    """Runs keysift in this process, in a folder that holds base.csv and base.keysift."""

    def __call__(self, *arguments, stdin=None, code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def rows(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, **options).stdout_bytes.split(b"\n")[:-1]]

    def refusal(self, *arguments, **options):
        """The one sentence of a run that must fail and leave no file behind."""
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        result = self(*arguments, code=1, **options)
        assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
        (error,) = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
        return error

    @staticmethod
    def write_csv(name, rows):
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)

    @staticmethod
    def read_csv(name, separator=","):
        with Path(name).open(newline="", encoding="utf-8-sig") as file:
            return list(csv.reader(file, delimiter=separator, strict=True))

    @staticmethod
    def write_jsonl(name, rows):
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="session")
def base_model_bytes(tmp_path_factory, base_model):
    path = tmp_path_factory.mktemp("model") / "base.keysift"
    base_model.save(path)
    return path.read_bytes()


@pytest.fixture
def run(tmp_path, monkeypatch, base_model_bytes):
    monkeypatch.chdir(tmp_path)
    Path("base.keysift").write_bytes(base_model_bytes)
    Program.write_csv("base.csv", [("text", "label"), *zip(BASE_TEXTS, BASE_LABELS, strict=True)])
    return Program()
