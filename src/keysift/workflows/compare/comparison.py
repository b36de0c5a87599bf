"""What `compare` returns."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

BASELINE = "tfidf"
SplitKind = Literal["test", "random", "groups", "time"]


@dataclass(frozen=True, slots=True)
class ComparisonRow:
    """One method's results in a `keysift.Comparison`.

    The times leave out the loading of kernels. A training of under 3 seconds runs twice, and a prediction up
    to three times, and the fastest run counts.

    Attributes:
        method: Its name. The baseline's is "tfidf".
        accuracy, accuracy_interval, macro_f1, micro_f1: As in a `keysift.Report`. The interval covers the
            luck of the scored rows, but not that of the seed.
        train_seconds: All of training, with the choices that the method makes on held-out rows.
        texts_per_second: The speed of one call of `predict` on all the scored texts. With a few hundred
            texts, it mostly shows the cost of a call.
        file_bytes: The size of the model file, or of the baseline's pickle.
        settings: The method's settings, with those that training chose.
        error: Why the method failed, or None. If it failed, the figures are None.
    """

    method: str
    accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None
    macro_f1: float | None = None
    micro_f1: float | None = None
    train_seconds: float | None = None
    texts_per_second: float | None = None
    file_bytes: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the fields as plain values, ready for `json.dumps`.

        Example:
            >>> keysift.compare(texts, labels)["sift"].to_dict()
            {'method': 'sift', 'accuracy': ...}
        """
        return asdict(self) | {"accuracy_interval": self.accuracy_interval and list(self.accuracy_interval)}


@dataclass(frozen=True, slots=True)
class Comparison:
    """Methods that were trained on the same rows and scored on the same others, from `keysift.compare`.

    Attributes:
        rows: A `keysift.ComparisonRow` for the baseline, and then for each method in the order given.
            `comparison["sift"]` picks one.
        split: How the scored rows were chosen: "test", "time", "groups" or "random".
        train_rows, test_rows: How many rows trained, and how many were scored.
        multilabel: Whether a text may have several labels.
        threads: How many threads the methods used.
    """

    rows: tuple[ComparisonRow, ...]
    split: SplitKind
    train_rows: int
    test_rows: int
    multilabel: bool
    threads: int

    def __getitem__(self, method: str) -> ComparisonRow:
        return {row.method: row for row in self.rows}[method]

    __iter__ = None  # or Python would iterate by asking for the method 0

    def to_dict(self) -> dict[str, Any]:
        """Give what `keysift compare --json` prints, ready for `json.dumps`.

        Example:
            >>> keysift.compare(texts, labels).to_dict()["split"]
            'random'
        """
        return asdict(self) | {"rows": [row.to_dict() for row in self.rows]}

    def save_plot(self, path: str | os.PathLike[str]) -> None:
        """Draw each method's accuracy against its speed. This needs the extra `compare`.

        Args:
            path: A file whose name ends in .svg or .png.

        Example:
            >>> keysift.compare(texts, labels).save_plot("plot.svg")
        """
        from keysift.workflows.compare.plot import save_comparison

        save_comparison(self, Path(path))
