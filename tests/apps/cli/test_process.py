"""What only a real process shows: imports, pipes, terminals, signals and a full disk."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pytest

pty = pytest.importorskip("pty")
resource = pytest.importorskip("resource")

KEYSIFT = [sys.executable, "-m", "keysift"]
PREDICT = [*KEYSIFT, "predict", "base.keysift"]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "numba", "polars", "rich"}),
        (["explain", "base.keysift", "refund"], {"polars", "sklearn", "scipy.optimize", "scipy.sparse"}),
    ],
)
def test_quick_commands_import_nothing_slow(run, arguments, unwanted):
    log = subprocess.run(
        [sys.executable, "-X", "importtime", *KEYSIFT[1:], *arguments], capture_output=True, check=True
    )
    assert not unwanted & {line.split("|")[-1].strip() for line in log.stderr.decode().splitlines()}


@pytest.mark.slow
def test_a_line_is_answered_as_it_comes_and_a_closed_pipe_ends_quietly(run):
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with subprocess.Popen(
        [*PREDICT, "-"], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0, env=ascii_locale
    ) as process:
        process.stdin.write("refund é\n".encode())
        assert json.loads(process.stdout.readline())["text"] == "refund é"
        process.stdout.close()
        process.stdin.write(b"late\n")
        assert process.wait(60) == 141
        assert [line for line in process.stderr if b"Compiling" not in line] == []


@pytest.mark.slow
@pytest.mark.parametrize(("output", "number"), [("o.parquet", signal.SIGINT), ("o.csv", signal.SIGTERM)])
def test_an_interrupted_run_leaves_the_old_file_whole(run, output, number):
    Path(output).write_text("old")
    before = set(Path().iterdir())
    with subprocess.Popen(
        [*PREDICT, "-", "-o", output],
        stdin=PIPE,
        stderr=PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as process:
        while not any(path.stat().st_size for path in set(Path().iterdir()) - before):
            process.stdin.write(b"refund the invoice\n" * 20_000)
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert [line for line in process.stderr if b"Compiling" not in line] == []
    assert set(Path().iterdir()) == before
    assert Path(output).read_text() == "old"


@pytest.mark.slow
def test_the_next_run_clears_what_a_killed_one_left_but_not_what_a_live_one_has(run, monkeypatch):
    def leftovers():
        return {*Path().glob(".keysift-*"), *scratch.rglob("*")}

    (scratch := Path("scratch").absolute()).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([*PREDICT, "-", "-o", "o.xlsx"], stdin=PIPE, bufsize=0, env=environment) as process:
        while not any(b"refund" in path.read_bytes() for path in scratch.glob("*.part/*")):
            process.stdin.write(b"refund the invoice\n" * 200)
            time.sleep(0.05)
        in_use = leftovers()
        run("predict", "base.keysift", "base.csv", "-o", "other.xlsx")
        assert leftovers() == in_use
        process.kill()
    assert leftovers() == in_use
    run("info", "base.keysift")
    assert list(scratch.iterdir()) == []
    run("predict", "base.keysift", "base.csv", "-o", "other.csv")
    assert leftovers() == set()


@pytest.mark.slow
@pytest.mark.parametrize("output", ["o.csv", "o.xlsx", "o.parquet"])
def test_a_full_disk_leaves_the_old_file_whole(run, output):
    run("predict", "base.keysift", "base.csv")  # so that the limit below meets no compiled kernel being saved
    run.write_csv("a.csv", [("text",), *((f"refund {row**5}",) for row in range(5_000))])
    Path(output).write_text("old")
    before = set(Path().iterdir())
    done = subprocess.run(
        [*PREDICT, "a.csv", "-o", output],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Cannot write {output}: ")
    assert done.stderr.count("\n") == 1
    assert set(Path().iterdir()) == before
    assert Path(output).read_text() == "old"


@pytest.mark.slow
def test_a_terminal_gets_a_table_of_the_first_rows(run):
    run.write_csv("a.csv", [("text",), *[("[/b] refund\x1b]0;title\x07 it",)] * 150])
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([*PREDICT, "a.csv"], stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other side has closed
            while piece := os.read(screen, 65_536):
                shown += piece
    os.close(screen)
    assert process.returncode == 0, shown
    assert shown.count(b"billing") == 100
    assert all(part in shown for part in (b"[/b]", b"confidence", b"first rows"))
    assert b"\x1b]" not in shown


@pytest.mark.parametrize(
    ("arguments", "stream", "mode"),
    [(["base.csv"], "stdout", "ab"), (["-", "-o", "base.csv"], "stdin", "rb")],
)
def test_an_input_is_not_written_through_a_redirection(run, arguments, stream, mode):
    before = Path("base.csv").read_bytes()
    with Path("base.csv").open(mode) as file:
        done = subprocess.run([*PREDICT, *arguments], stderr=PIPE, timeout=60, **{stream: file})
    assert b"would replace the input" in done.stderr
    assert Path("base.csv").read_bytes() == before
