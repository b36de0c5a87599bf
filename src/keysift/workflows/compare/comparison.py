"""What `compare` returns."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

BASELINE = "tfidf"
SplitKind = Literal["test", "random", "groups", "time"]


@dataclass(frozen=True, slots=True)
class ComparisonRow:
    """One method's results. If it failed, `error` says why and the figures are None."""

    method: str
    accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None  # 95%, Wilson
    macro_f1: float | None = None
    micro_f1: float | None = None
    train_seconds: float | None = None
    texts_per_second: float | None = None
    file_bytes: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # those that training chose included
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        return asdict(self) | {"accuracy_interval": self.accuracy_interval and list(self.accuracy_interval)}


@dataclass(frozen=True, slots=True)
class Comparison:
    """Methods that were trained on the same rows and scored on the same others."""

    rows: tuple[ComparisonRow, ...]  # the baseline, then the methods in the order given
    split: SplitKind
    train_rows: int
    test_rows: int
    multilabel: bool
    threads: int

    def __getitem__(self, method: str) -> ComparisonRow:
        return {row.method: row for row in self.rows}[method]

    __iter__ = None  # or Python would iterate by asking for the method 0

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        return asdict(self) | {"rows": [row.to_dict() for row in self.rows]}

    def save_plot(self, path: str | os.PathLike[str]) -> None:
        """Draw accuracy against speed, to a .svg or .png file."""
        from keysift.workflows.compare.plot import save_comparison

        save_comparison(self, Path(path))
