"""The shape of a frame's labels. The driver settles it once, so that every shard reads them alike."""

from typing import Any, NamedTuple

from pyspark.sql import DataFrame, functions, types

from keysift.apps.spark.frame_columns import label_cells
from keysift.data.label_shapes import PlainLabels, from_cells, from_indicators, warn_if_mostly_empty
from keysift.errors import MAX_LABELS

_MOST_CELLS = 2 * MAX_LABELS  # different ones; one-hot rows cannot have so many


def _in_frame(row: int) -> str:
    return "The label column"


class FrameLabels(NamedTuple):
    are_indicators: bool = False
    are_one_hot: bool = False
    blank_is_unlabelled: bool = False

    @classmethod
    def of(cls, rows: DataFrame) -> "FrameLabels":
        """From the commonest values of the column `label`."""
        if not isinstance(rows.schema["label"].dataType, types.ArrayType | types.StructType):
            return cls()
        commonest = (
            rows.groupBy("label").count().orderBy(functions.desc("count")).limit(_MOST_CELLS).toArrow()
        )
        labels = from_cells(label_cells(commonest["label"]), where=_in_frame)
        counts = commonest["count"].to_pylist()
        if not labels.has_zeros:
            empty = sum(count for row, count in zip(labels, counts, strict=True) if row == [])
            warn_if_mostly_empty(empty, sum(counts) if len(counts) < _MOST_CELLS else rows.count())
        return cls(labels.shape != "names", list not in set(map(type, labels)), labels.has_zeros)

    def read(self, column: Any) -> PlainLabels:
        cells = label_cells(column)
        if not self.are_indicators:
            return PlainLabels(cells)
        labels = from_indicators(cells, where=_in_frame, blank_is_unlabelled=self.blank_is_unlabelled)
        return PlainLabels(row[0] if row else None for row in labels) if self.are_one_hot else labels
