import os
import stat
from pathlib import Path

import pytest

from keysift.core.atomic import check_writable, written_whole
from keysift.errors import KeysiftError


def write(path, text):
    with written_whole(path) as temporary:
        temporary.write_text(text)


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(tmp_path):
    path = tmp_path / ("n" * 255)
    before = os.umask(0o027)
    try:
        write(path, "new")
    finally:
        os.umask(before)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    path.chmod(0o600)
    write(path, "newer")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (0o600, "newer")


def test_a_file_that_another_program_holds_is_refused_before_the_work(tmp_path, monkeypatch):
    def open_as_on_windows(path, *arguments):
        if path.name == "a.xlsx":
            raise PermissionError(13, "Permission denied")
        return usual_open(path, *arguments)

    write(tmp_path / "a.xlsx", "old")
    usual_open = Path.open
    monkeypatch.setattr(Path, "open", open_as_on_windows)
    with pytest.raises(KeysiftError, match="open in a program such as Excel"):
        check_writable(tmp_path / "a.xlsx")


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "text"


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    write(tmp_path / "a", "old")
    with pytest.raises(KeyboardInterrupt), written_whole(tmp_path / "a") as temporary:  # noqa: PT012
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


@pytest.mark.parametrize(
    ("name", "message"), [("missing/a", "no folder"), (".", "a folder"), ("n" * 300, "too long")]
)
def test_a_path_that_cannot_be_a_file_is_refused(tmp_path, name, message):
    with pytest.raises(KeysiftError, match=message):
        write(tmp_path / name, "text")
