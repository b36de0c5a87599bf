import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import BASE_LABELS, BASE_TEXTS, file_bytes, topic_texts

import keysift
from keysift.data.text.containers import encode

CONTAINERS = {
    "tuple": tuple,
    "generator": lambda values: (value for value in values),
    "dict values": lambda values: dict(enumerate(values)).values(),
    "numpy objects": lambda values: np.array(values, object),
    "numpy unicode": lambda values: np.array([value or "" for value in values]),
    "numpy strings": lambda values: np.array(values, np.dtypes.StringDType(na_object=None)),
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas python strings": lambda values: pd.Series(values, dtype="string[python]"),
    "pandas arrow strings": lambda values: pd.Series(["x", *values], dtype="string[pyarrow]")[1:],
    "pandas categories": lambda values: pd.Series(values, dtype="category"),
    "pandas index": pd.Index,
    "pandas array": lambda values: pd.array(values, dtype="string"),
    "polars": pl.Series,
    "polars sliced": lambda values: pl.Series(["x", *values, "y"])[1:-1],
    "polars chunked": lambda values: pl.Series(values[:2]).append(pl.Series(values[2:])),
    "polars categories": lambda values: pl.Series(values, dtype=pl.Categorical),
    "arrow": pa.array,
    "arrow sliced": lambda values: pa.array(["x", *values, "y"])[1:-1],
    "arrow large sliced": lambda values: pa.array(["x", *values], pa.large_string())[1:],
    "arrow view": lambda values: pa.array(values, pa.string_view()),
    "arrow chunked": lambda values: pa.chunked_array([values[:2], [], values[2:]], pa.string()),
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
}
each_container = pytest.mark.parametrize("contain", CONTAINERS.values(), ids=CONTAINERS)


@each_container
@pytest.mark.parametrize(
    "texts", [["é 好 refund", None, "", "👍 parcel. Late!", None], ["fee", "é", "login"]]
)
def test_any_container_gives_the_results_of_a_list(base_model, contain, texts):
    found, wanted = base_model.explain(contain(texts)), base_model.explain(texts)
    assert base_model.predict(contain(texts)) == base_model.predict(texts)
    assert found == wanted
    assert found.to_polars().equals(wanted.to_polars())


@each_container
def test_any_container_trains_the_same_model(base_model, contain, tmp_path):
    model = keysift.train(contain(BASE_TEXTS), contain(BASE_LABELS))
    assert file_bytes(model, tmp_path) == file_bytes(base_model, tmp_path)


@pytest.mark.parametrize("rows", [0, 2])
@pytest.mark.parametrize(
    "contain",
    [
        pl.Series,
        pa.array,
        lambda values: pl.Series(values, dtype=pl.String),
        lambda values: pa.array(values, pa.string()),
    ],
)
def test_columns_without_any_text(base_model, contain, rows):
    assert base_model.explain(contain([None] * rows)) == base_model.explain([""] * rows)


@pytest.mark.parametrize("contain", [pl.Series, pa.array])
def test_a_column_of_many_chunks(base_model, contain):
    texts = [f"é{row} {text}" for row, text in enumerate(BASE_TEXTS * 500)]
    assert base_model.explain(contain(texts)).to_polars().equals(base_model.explain(texts).to_polars())


@pytest.mark.parametrize("contain", [list, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("values", [(0, 10), (False, True), ("007", "7")])
def test_labels_keep_their_type(contain, values, tmp_path):
    keysift.train(BASE_TEXTS[:24], contain([values[0]] * 12 + [values[1]] * 12)).save(tmp_path / "model")
    model = keysift.load(tmp_path / "model")
    for labels in (model.labels, model.predict(["refund", "parcel"]), list(model.keywords())):
        assert repr(labels) == repr(list(values))
    assert [model.explain("refund", label=value).label for value in values] == list(values)


def test_strings_of_every_width_become_the_bytes_that_python_gives():
    texts = ["".join(map(chr, range(limit))) for limit in (0, 0x80, 0x100, 0x10000, 0x110000)]
    texts += [np.str_("é好"), "", "\ud83d\ude00", "👍"]
    data, offsets = encode(texts)
    wanted = [text.encode("utf-8", "surrogatepass") for text in texts]
    assert data[: offsets[-1]].tobytes() == b"".join(wanted)
    assert not data[offsets[-1] :].any()
    assert np.diff(offsets).tolist() == list(map(len, wanted))


def test_whole_numbers_with_gaps_stay_whole():
    assert repr(keysift.train(BASE_TEXTS, pd.Series([1] * 12 + [2] * 12 + [None] * 12)).labels) == "[1, 2]"


@pytest.mark.parametrize(
    "contain",
    [pd.Series, pl.Series, pa.array, lambda rows: map(set, rows), lambda rows: map(np.array, rows)],
)
def test_lists_of_labels_in_any_container(tagging_model, contain, tmp_path):
    texts, labels = topic_texts(4, 40, multilabel=True)
    assert file_bytes(keysift.train(texts, contain(labels)), tmp_path) == file_bytes(tagging_model, tmp_path)


def test_explanations_outlive_changes_to_the_callers_list(base_model):
    texts = ["refund"]
    found = base_model.explain(texts)
    texts[0] = "parcel"
    assert found[0].text == "refund"
