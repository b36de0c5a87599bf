import polars as pl
import pytest

from keysift.files.annotate import annotate
from keysift.files.column_roles import ColumnRoles
from keysift.files.input_files import InputFiles
from keysift.files.table import ReadOptions
from keysift.files.writers import writer_for


@pytest.mark.parametrize(
    ("seconds_a_row", "steps"), [(1e-6, [200, 800]), (1 / 128, [200, 256, 256, 256, 32])]
)
def test_a_step_takes_about_two_seconds_and_no_row_is_lost(tmp_path, monkeypatch, seconds_a_row, steps):
    texts, sizes = [f"text {number}" for number in range(1000)], []
    (tmp_path / "in.txt").write_text("\n".join(texts))
    monkeypatch.setattr("keysift.files.annotate.perf_counter", lambda: sum(sizes) * seconds_a_row)

    def labeller(some):
        sizes.append(len(some))
        return pl.DataFrame({"predicted": some, "unsure": some.str.ends_with("0")})

    files = InputFiles([tmp_path / "in.txt"], ReadOptions(), ColumnRoles(), ColumnRoles())
    done = annotate(
        files, labeller, writer_for(tmp_path / "out.csv"), can_restart=True, progress=lambda *_: None
    )
    assert (sizes, done.rows, done.unsure) == (steps, 1000, 100)
    assert pl.read_csv(tmp_path / "out.csv").select("text", "predicted").rows() == [
        (one, one) for one in texts
    ]
