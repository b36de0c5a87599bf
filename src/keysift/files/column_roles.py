"""How a model's training data was read. The model keeps this, so that later files are read alike."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from keysift.errors import KeysiftError
from keysift.files.readers import open_table
from keysift.files.table import ReadOptions, Table


@dataclass(frozen=True, slots=True)
class ColumnRoles:
    """Columns by name, and the rules for label cells. Empty fields were not chosen."""

    text: list[str] = field(default_factory=list)
    label: str | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    label_separator: str | None = None
    not_labels: list[str] = field(default_factory=list)  # columns that only look like labels
    label_map: dict[str, str] = field(default_factory=dict)  # an empty target drops the label

    @classmethod
    def stored(cls, values: Mapping[str, Any] | None) -> Self:
        """From `model.source`, which a caller in Python may have filled with anything."""
        values = values or {}
        text, label_map, passed_over = map(values.get, ("text", "label_map", "not_labels"))
        names = [entry.name for entry in fields(cls) if entry.default is None]
        chosen: dict[str, Any] = {name: values[name] for name in names if isinstance(values.get(name), str)}
        return cls(
            text=list(map(str, text)) if isinstance(text, list) else [text] if isinstance(text, str) else [],
            label_map={old: str(new) for old, new in label_map.items()}
            if isinstance(label_map, dict)
            else {},
            not_labels=list(map(str, passed_over)) if isinstance(passed_over, list) else [],
            **chosen,
        )

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def for_scoring(self) -> Self:
        """Without the columns that only training needs."""
        return replace(self, group=None, time=None, weight=None)

    def over(self, remembered: "ColumnRoles") -> "ColumnRoles":
        """These choices, and the remembered ones where there are none."""
        return replace(remembered, **self.to_dict())


def open_tables(paths: Sequence[Path], options: ReadOptions, source: ColumnRoles) -> list[Table]:
    """Open every file before any is read through, so that a wrong name is refused at once."""
    if len(paths) > 1 and Path("-") in paths:
        raise KeysiftError("Standard input (-) cannot be read together with files. Give one or the other.")
    expected = (*source.text, source.label, source.group, source.time, source.weight)
    options = replace(options, expected=tuple(filter(None, expected)))
    return [(len(paths) > 1 and _own_sheet(path, options)) or open_table(path, options) for path in paths]


def is_suggested(table: Table) -> bool:
    """Whether `keysift suggest` wrote it."""
    return {"guess", "confidence", "evidence"} <= {name.replace("keysift_", "") for name in table.headings}


def _own_sheet(path: Path, options: ReadOptions) -> Table | None:
    """Our sheet is read as we wrote it: the options are meant for the data beside it."""
    plain = ReadOptions(expected=options.expected)
    if options != plain:
        with suppress(KeysiftError), warnings.catch_warnings(action="ignore"):
            if is_suggested(table := open_table(path, plain)):
                return table
    return None
