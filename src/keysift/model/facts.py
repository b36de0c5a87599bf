"""What a model knows of how it was made. The fields' names are part of the model format."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

import numpy as np

from keysift.core.sections import DamagedError, Section, check_sound
from keysift.data.labels import Label
from keysift.model.options import Options
from keysift.model.report import Report

MOST_COUNTED = 1 << 53
SplitKind = Literal["folds", "groups", "time"]
_field_types: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def _fits(value: Any, kind: Any) -> bool:
    """Whether a JSON value is of this type, where an int is a count, and a float a share from 0 to 1."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is int:
        return type(value) is int and 0 <= value <= MOST_COUNTED
    if kind is float:
        return type(value) in (int, float) and 0 <= round(value, 6) <= 1
    if kind == Label:
        return isinstance(value, Label)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin is list:
        return isinstance(value, list) and all(_fits(item, parts[0]) for item in value)
    if origin is tuple:
        return isinstance(value, list) and len(value) == len(parts) and all(map(_fits, value, parts))
    if origin is dict:  # saved as pairs
        return isinstance(value, list) and all(_fits(pair, tuple[*parts]) for pair in value)  # type: ignore[valid-type]
    if is_dataclass(kind):
        types = _field_types(kind)
        return isinstance(value, dict) and all(_fits(item, types[name]) for name, item in value.items())
    return kind is Any or isinstance(value, kind)


def as_json(value: Any) -> dict[str, Any]:
    """a dict of values that JSON can hold"""
    return dict(json.loads(json.dumps(value, allow_nan=False)))


def _stored_options(stored: dict[str, Any]) -> Options:
    """They must be what `train` would make of them."""
    try:
        options = Options.of(stored)
    except ValueError:
        raise DamagedError("its options are unsound") from None
    named = [label for label, _ in (*options.keywords, *options.recall)]
    is_unchanged = stored.items() <= as_json(asdict(options)).items()
    are_labels = _fits(named, list[Label]) and isinstance(options.other, Label | None)
    check_sound(is_unchanged and are_labels, "its options are unsound")
    return options


@dataclass(frozen=True)
class HeldOutScores:
    validation: Report | None  # None if there were too few rows to tell
    unsure_share: float | None

    def values(self) -> dict[str, Any]:
        """As JSON holds them."""
        return as_json({name: _plain(value) for name, value in vars(self).items()})

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        """A checksum shows that a file is whole, not that it is right, so each value is checked."""
        values = dict(stored)
        for name, kind in _field_types(cls).items():
            if kind is Options:
                values[name] = _stored_options(stored[name])
            elif name == "source":
                check_sound(isinstance(stored[name], dict), "its source is unsound")
            else:
                check_sound(_fits(stored[name], kind), f"its value {name} is unsound")
            if kind == Report | None and stored[name] is not None:
                check_sound(stored[name]["rows"], "it has a score of no rows")
                values[name] = Report.restore(stored[name])
        return cls(**values)


def _plain(value: Any) -> Any:
    if isinstance(value, Report):
        return value.saved()
    return asdict(value) if isinstance(value, Options) else value


@dataclass(frozen=True, kw_only=True)
class Facts(HeldOutScores):
    format_version: int
    keysift_version: str
    scanner_version: int
    labels: list[Label]
    multilabel: bool
    label_counts: list[int]
    guessed_counts: list[int]  # what the finished model predicts for the unlabelled rows
    rows: int  # with a label
    rows_picked: int  # of those, by `suggest` or `audit`
    rows_marked: int  # with marked evidence that the method was given
    rows_guessed: int  # unlabelled rows that taught
    teacher: str | None  # the encoder or word vectors that helped to guess their labels
    rows_without_text: int
    rows_without_label: int  # and that did not teach
    rows_sampled: int | None  # None unless training was on shards
    near_copies: int  # on shards, of the sample
    unsure_is_checked: bool
    unknown_word_share: float
    split: SplitKind
    options: Options
    data_hash: str
    test: Report | None = None
    source: dict[str, Any] = field(default_factory=dict)

    def saved(self) -> Section:
        values = self.values()
        if self.rows_sampled is None:
            del values["rows_sampled"]
        if not self.rows_marked:
            del values["rows_marked"]
        return Section(values)

    @classmethod
    def restore(cls, sections: dict[str, Section]) -> Self:
        facts = cls.of(_upgraded(sections))
        count = len(facts.labels)
        check_sound(count >= (1 if facts.multilabel else 2), "it has too few labels")
        check_sound(len({(type(label), label) for label in facts.labels}) == count, "it has a label twice")
        check_sound(len(facts.label_counts) == len(facts.guessed_counts) == count, "its counts do not fit")
        check_sound(facts.rows + facts.rows_guessed, "it counts no rows")
        return facts


def _upgraded(sections: dict[str, Section]) -> dict[str, Any]:
    """Format 2 knew no picked rows. Format 1 knew no guessed labels, nor what drift is measured by."""
    values: dict[str, Any] = {"rows_picked": 0, "rows_marked": 0, "rows_sampled": None, "teacher": None}
    values |= sections["model"].values
    if "format_version" in values:
        return values
    text_counts = sections["vocabulary"].array("text_counts", np.uint32, None)
    return values | {
        "format_version": 1,
        "rows_guessed": 0,
        "guessed_counts": [0] * len(values["labels"]),
        "unsure_is_checked": True,
        "unsure_share": values["validation"] and values["validation"]["unsure_share"],
        "unknown_word_share": float((text_counts == 1).sum() / max(text_counts.sum(), 1)),
    }
