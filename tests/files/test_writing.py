import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from keysift.errors import KeysiftError
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions, TableBatch
from keysift.files.writers import writer_for
from keysift.files.writers.layout import OutputBatch, OutputLayout

JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.integers(0, 9)
    | st.floats(-9, 9)
    | st.text("ab"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner, max_size=2),
    max_leaves=4,
)

pytestmark = pytest.mark.filterwarnings("ignore::keysift.errors.KeysiftWarning")


def written(path, values):
    rows = TableBatch({"value": values}, "line", range(len(values)), 1)
    writer_for(path)(
        OutputLayout({"value": "value"}), [OutputBatch(rows, pl.DataFrame({"unsure": [True] * len(values)}))]
    )
    return path


def through_parquet(path, values):
    return pl.read_parquet(written(path, values))["value"].to_list()


SHEET_PIECES = [*"a \n\r\0\x1b_=好👍\uffff", "_x0041_ ", "_x0041 ", "&amp;"]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(SHEET_PIECES), max_size=6).map("".join), min_size=1, max_size=9))
@example(["<r>a</r>"])
def test_any_text_comes_back_from_a_sheet(tmp_path, texts):
    (batch,) = open_table(written(tmp_path / "a.xlsx", texts), ReadOptions(expected=("value",))).batches()
    assert batch.columns["value"] == [text or None for text in texts]


@pytest.mark.parametrize("text", ["_x0041\r", "_x0041_x0042_", "<r>\r</r>"])
def test_text_that_a_sheet_would_change_is_refused(tmp_path, text):
    with pytest.raises(KeysiftError, match="a sheet would change it"):
        written(tmp_path / "a.xlsx", [text])


def test_each_cell_of_a_sheet_has_its_own_type(tmp_path):
    same = [
        True,
        7,
        1e-9,
        "007",
        "a_x2000.png",
        None,
        datetime(2024, 1, 2, 3, 4, 5),
        time(6, 30),
        timedelta(hours=30),
    ]
    changed = [date(1900, 2, 28), date(1900, 3, 1), date(1899, 1, 1), Decimal("1.50"), 10**15, float("inf")]
    sheet = openpyxl.load_workbook(written(tmp_path / "a.xlsx", same + changed), read_only=True).active
    assert [row[0] for row in sheet.values] == [
        *("value", *same, datetime(1900, 2, 28), datetime(1900, 3, 1)),
        *("1899-01-01", 1.5, "1000000000000000", "inf"),
    ]
    assert sheet["A1"].font.b
    sheet.parent.close()


def without_null_fields(value):
    if isinstance(value, dict):
        return {key: without_null_fields(item) for key, item in value.items() if item is not None}
    return list(map(without_null_fields, value)) if isinstance(value, list) else value


@pytest.mark.slow
@settings(max_examples=200)
@given(values=st.lists(JSON_VALUES, min_size=1, max_size=3))
@example(values=[2**53 + 1, 0.5])
@example(values=[[{"a": 1}], [{"b": "x"}], []])
def test_json_values_reach_parquet_as_themselves_or_as_their_text(tmp_path, values):
    found = through_parquet(tmp_path / "values.parquet", values)
    for value, written in zip(values, found, strict=True):
        if isinstance(written, str) and not isinstance(value, str):
            written = json.loads(written)
        assert without_null_fields(written) == without_null_fields(value)


def test_dates_beside_times_and_halves_of_characters(tmp_path):
    path, noon = tmp_path / "a.parquet", datetime(2024, 1, 2, 12)
    assert through_parquet(path, [date(2024, 1, 2), noon]) == [datetime(2024, 1, 2), noon]
    assert through_parquet(path, [{"a": "\ud800"}]) == [{"a": "\ufffd"}]
    assert through_parquet(path, [{"\ud800": 1}]) == ['{"\ufffd": 1}']
