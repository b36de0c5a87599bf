"""The options that shape a model. They are stored in it, and `like=` takes them from there."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from keysift.core.checks import T, checked, fraction, one_of, positive, strings, whole_number


def _class_weight(value: Any) -> str | list[tuple[Any, float]]:
    """'balanced', or a dict of labels and weights above 0"""
    if isinstance(value, str):
        return one_of("balanced")(value)
    return _by_label(value, positive)


def _label(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


def _by_label(value: Any, convert: Callable[[Any], T]) -> list[tuple[Any, T]]:
    """Pairs and not a dict, since JSON would turn int labels into strings."""
    pairs: Iterable[Any] = value.items() if isinstance(value, Mapping) else value
    return [(_label(label), convert(item)) for label, item in pairs]


def _keywords(value: Any) -> list[tuple[Any, list[str]]]:
    """a dict of labels and lists of words"""
    return _by_label(value, strings)


def _source(value: Any) -> str:
    """a Hugging Face model's name or folder, or a text file of vectors"""
    return str(os.fspath(value))


def _parts(value: Any) -> list[str]:
    """a list of 'headers', 'quotes' or 'signatures'"""
    return [part.strip() for entry in strings(value) for part in entry.split(",")]


@dataclass(frozen=True)
class Options:
    method: str = "sift"
    keywords: list[tuple[Any, list[str]]] = field(default_factory=list)
    other: Any = None
    vectors: str = "auto"
    seed: int = 0
    class_weight: str | list[tuple[Any, float]] | None = None
    balance: float | None = None
    precision: float = 0.9
    ignore_words: list[str] = field(default_factory=list)
    ignore_patterns: list[str] = field(default_factory=list)
    strip: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def is_guided(self) -> bool:
        """Whether there is more to learn from than the labelled rows."""
        return bool(self.keywords) or self.other is not None or self.vectors not in ("auto", "none")

    @classmethod
    def of(cls, inherited: Mapping[str, Any], given: Mapping[str, Any]) -> "Options":
        """Those `given` that are not None, then the `inherited` ones, then the defaults."""
        converters: dict[str, Callable[[Any], Any]] = {
            "method": str,
            "keywords": _keywords,
            "other": _label,
            "vectors": _source,
            "seed": whole_number,
            "class_weight": _class_weight,
            "balance": fraction,
            "precision": fraction,
            "ignore_words": strings,
            "ignore_patterns": strings,
            "strip": _parts,
            "settings": dict,
        }
        values = {
            name: checked(name, value, converters[name]) for name, value in given.items() if value is not None
        }
        if values.get("method", inherited.get("method")) == inherited.get("method"):
            values["settings"] = inherited.get("settings", {}) | values.get("settings", {})
        else:  # these belong to the old model's method
            inherited = {
                name: inherited[name]
                for name in inherited.keys() - {"settings", "keywords", "other", "vectors"}
            }
        return cls(**{**inherited, **values})
