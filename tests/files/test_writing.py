import json
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from keysift.files.table import Batch
from keysift.files.writers import writer_for
from keysift.files.writers.layout import Layout, Part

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


def through_parquet(path, values):
    rows = Batch({"value": values}, "line", range(len(values)), 1)
    writer_for(path)(Layout({"value": "value"}), [Part(rows, pl.DataFrame({"unsure": [True] * len(values)}))])
    return pl.read_parquet(path)["value"].to_list()


def without_null_fields(value):
    if isinstance(value, dict):
        return {key: without_null_fields(item) for key, item in value.items() if item is not None}
    return list(map(without_null_fields, value)) if isinstance(value, list) else value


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
