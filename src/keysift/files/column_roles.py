"""Which column holds what. A model keeps this as its `source`, so that later files are read alike."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self


@dataclass(frozen=True, slots=True)
class ColumnRoles:
    """Columns by name, and the rules for label cells. Empty fields were not chosen."""

    text: list[str] = field(default_factory=list)
    label: list[str] = field(default_factory=list)
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    evidence: str | None = None
    label_separator: str | None = None
    quotes: str | None = None
    empty_list: str | None = None  # what it means: "none" or "unlabelled"
    class_names: list[str] = field(default_factory=list)  # of the ids in the label column
    not_labels: list[str] = field(default_factory=list)  # columns that only look like labels
    label_map: dict[str, str] = field(default_factory=dict)  # an empty target drops the label

    @classmethod
    def stored(cls, values: Mapping[str, Any] | None) -> Self:
        """From `model.source`, which a caller in Python may have filled with anything."""
        values = values or {}
        names = [entry.name for entry in fields(cls) if entry.default is None]
        chosen: dict[str, Any] = {name: values[name] for name in names if isinstance(values.get(name), str)}
        for name in ("text", "label", "class_names", "not_labels"):
            if isinstance(values.get(name), list):
                chosen[name] = list(map(str, values[name]))
            elif isinstance(values.get(name), str):
                chosen[name] = [values[name]]
        if isinstance(values.get("label_map"), dict):
            chosen["label_map"] = {old: str(new) for old, new in values["label_map"].items()}
        return cls(**chosen)

    def column_names(self) -> tuple[str, ...]:
        return tuple(
            filter(None, (*self.text, *self.label, self.group, self.time, self.weight, self.evidence))
        )

    def _chosen(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def to_dict(self) -> dict[str, Any]:
        return self._chosen() | ({"label": self.label[0]} if len(self.label) == 1 else {})

    def for_scoring(self) -> Self:
        """Without the columns that only training needs."""
        return replace(self, group=None, time=None, weight=None, evidence=None)

    def over(self, remembered: "ColumnRoles") -> "ColumnRoles":
        """These choices, and the remembered ones where there are none."""
        return replace(remembered, **self._chosen())
