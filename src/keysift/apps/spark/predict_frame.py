"""Add a model's columns to a DataFrame. Only the text goes to Python, in Arrow batches."""

import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.pandas.types import from_arrow_schema

from keysift.api import load
from keysift.apps.spark.frame_columns import (
    check_frame,
    has_column,
    is_connect,
    label_cells,
    text_of,
    texts_in,
)
from keysift.core.arrays import offsets_of
from keysift.core.checks import checked, strings
from keysift.core.names import free_name
from keysift.core.phrasing import listed, quoted
from keysift.data.labels import Targets, of_one_type, read_truth
from keysift.data.text.containers import Texts, as_texts
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.model.explain.selection import Count
from keysift.model.model import Model, checked_model
from keysift.model.report import Report

if TYPE_CHECKING:  # a client for Spark Connect alone has neither
    from pyspark import Broadcast, SparkContext

MOST_ENCLOSED_BYTES = 120 << 20  # a message of Spark Connect holds 128 MB
_VERDICT = pyarrow.schema(
    {
        "numbers": pyarrow.large_list(pyarrow.int64()),
        "confidences": pyarrow.large_list(pyarrow.float64()),
        "unsure": pyarrow.bool_(),
    }
)
_SENT: WeakKeyDictionary[Model, tuple["SparkContext", "Broadcast[Model]"]] = WeakKeyDictionary()


def _broadcast(model: Model, context: "SparkContext") -> "Broadcast[Model]":
    """Once for a model, so that a worker process keeps it from one call to the next."""
    if model not in _SENT or _SENT[model][0] is not context:
        _SENT[model] = context, context.broadcast(model)
    return _SENT[model][1]


@lru_cache(4)
def _unpickled(pickled: bytes) -> Model:
    """Every task brings the bytes anew, but a worker process restores the model once."""
    model: Model = pickle.loads(pickled)
    return model


def _sent(model: Model, frame: DataFrame) -> Callable[[], Model]:
    """A function that gives the model on a worker."""
    if not is_connect(frame):
        broadcast = _broadcast(model, frame.sparkSession.sparkContext)
        return lambda: broadcast.value
    pickled = pickle.dumps(model)
    if len(pickled) > MOST_ENCLOSED_BYTES:
        raise KeysiftError(
            f"The model has {len(pickled) >> 20} MB, and Spark Connect can send {MOST_ENCLOSED_BYTES >> 20}. "
            "Use a classic session, or a smaller model."
        )
    return partial(_unpickled, pickled)


def _on_workers(
    frame: DataFrame, text: Column, model: Model, work: Callable[[Model, Texts, int], list[Any]], schema: Any
) -> Column:
    """A struct of the arrays that `work` makes of each batch of texts, with so many threads."""
    sent = _sent(model, frame)

    def keysift(batch: pyarrow.Array) -> pyarrow.Array:  # Spark reads these types, and shows this name
        task = TaskContext.get()
        arrays = work(sent(), texts_in(batch), task.cpus() if task else 1)
        return pyarrow.StructArray.from_arrays(arrays, schema.names)

    added: Column = functions.arrow_udf(keysift, from_arrow_schema(schema))(text)  # type: ignore[attr-defined]
    return added


def _explained(counts: Mapping[str, Any], model: Model, texts: Texts, threads: int) -> Any:
    return model.explain(texts, threads=threads, **counts).to_polars(text=False).to_arrow()


def _added(schema: Any, counts: Mapping[str, Any], model: Model, texts: Texts, threads: int) -> list[Any]:
    labels = model.labels
    if schema.names == ["predicted"] and of_one_type(labels) is labels:
        return [pyarrow.array(model.predict(texts, threads=threads), schema.types[0])]
    table = _explained(counts, model, texts, threads)
    return [table[name].combine_chunks() for name in schema.names]


def predict(
    df: DataFrame,
    model: Model | str | os.PathLike[str],
    text: str | Sequence[str] | None = None,
    *,
    columns: str | Sequence[str] | None = None,
    sentences: Count | None = None,
    keywords: Count | None = None,
    top: int | None = None,
) -> DataFrame:
    """Label the rows of a Spark DataFrame, with the evidence. Like any transformation, it is lazy.

    It needs the extra `spark`. On Spark Connect, the model may have up to 120 MB.

    Args:
        df: A Spark DataFrame, which may be a stream.
        model: A `keysift.Model`, or the path of one on the driver.
        text: The column of text, or several to join by a blank line. By default, those that the model was
            trained on, or "text". A null is an empty text.
        columns: Which columns to add. By default all are added. What is left out is not computed, so
            "predicted" alone is the fastest.
        sentences, keywords, top: As for `Model.explain`.

    Returns:
        `df` with the columns of `Explanations.to_polars` added. One whose name is taken gets the prefix
        `keysift_`.

    Example:
        >>> import keysift.spark
        >>> keysift.spark.predict(df, model, columns=["predicted", "unsure"]).columns
        ['text', 'label', 'predicted', 'unsure']
    """
    check_frame(df)
    model = load(model) if isinstance(model, str | os.PathLike) else checked_model(model)
    if text is None:
        remembered = ColumnRoles.stored(model.source).text
        text = remembered if any(has_column(df, name) for name in remembered) else "text"
    given, counts = text_of(df, text), {"sentences": sentences, "keywords": keywords, "top": top}
    every = _explained(counts, model, as_texts([""]), 1).schema
    names = every.names if columns is None else list(dict.fromkeys(checked("columns", columns, strings)))
    if not names or not set(names) <= set(every.names):
        raise KeysiftError(f"columns is {quoted(columns)}. Choose from {listed(every.names)}.")
    for count, name in (("sentences", "key_sentences"), ("keywords", "keywords")):
        if name not in names:
            counts[count] = 0
    schema = pyarrow.schema(map(every.field, names))
    added = _on_workers(df, given, model, partial(_added, schema, counts), schema)
    # In two steps, since Spark Connect would send the model again with each column.
    taken = df.columns
    whole = free_name("keysift", taken)
    parts = (functions.col(whole)[name].alias(free_name(name, taken)) for name in names)
    return df.select("*", added.alias(whole)).select("*", *parts).drop(whole)


def _verdicts(model: Model, texts: Texts, threads: int) -> list[Any]:
    predicted, confidences, unsure = model.verdicts(texts, threads)
    lists = partial(pyarrow.LargeListArray.from_arrays, predicted.offsets)
    return [lists(predicted.numbers.astype(np.int64)), lists(confidences), pyarrow.array(unsure)]


def score_frame(rows: DataFrame, model: Model) -> Report:
    """`rows` has the columns text and label. Labels and verdicts come to the driver, and the texts do not."""
    verdicts = _on_workers(rows, rows["text"], model, _verdicts, _VERDICT)
    table = rows.select("label", *(verdicts[name].alias(name) for name in _VERDICT.names)).toArrow()
    kept, truth, unknown = read_truth(label_cells(table["label"]), len(table), model.labels, model.multilabel)
    numbers, confidences, unsure = (table[name].take(kept).combine_chunks() for name in _VERDICT.names)
    offsets = offsets_of(np.array(numbers.value_lengths()))
    predicted = Targets(offsets, np.array(numbers.flatten()), len(model.labels), model.multilabel)
    labels = model.labels + unknown
    return Report.of(truth, predicted, np.array(confidences.flatten()), np.array(unsure), labels)
