"""The options that shape a model. They are stored in it, and `like=` takes them from there."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from keysift.core.checks import T, checked, fraction, one_of, positive, strings, whole_number
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.personal_data import TrainingIgnoreRules
from keysift.errors import KeysiftError
from keysift.methods.contract import Method
from keysift.methods.registry import method_named

FEW_LABELLED = 2000  # rows; with more, unlabelled ones add too little to be worth a download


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


def _below_one(value: Any) -> float:
    if not 0 < float(value) < 1:
        raise ValueError
    return float(value)


def _recall(value: Any) -> list[tuple[Any, float]]:
    """a dict of labels and shares above 0 and below 1, such as {'include': 0.95}"""
    return _by_label(value, _below_one)


def _source(value: Any) -> str:
    """a Hugging Face model's name or folder, or a text file of vectors"""
    return str(os.fspath(value))


def _parts(value: Any) -> list[str]:
    """a list of 'headers', 'quotes' or 'signatures'"""
    return [part.strip() for entry in strings(value) for part in entry.split(",")]


@dataclass(kw_only=True, repr=False, eq=False)
class GivenOptions:
    """The options as a caller spells them; `keysift.train` says what they mean."""

    keywords: Mapping[Any, Iterable[str]] | None = None
    other: Any = None
    method: str = "sift"
    vectors: str = "auto"
    seed: int = 0
    class_weight: str | Mapping[Any, float] | None = None
    balance: float | None = None
    precision: float = 0.9
    recall: Mapping[Any, float] | None = None
    ignore_words: Iterable[str] | None = None
    ignore_patterns: Iterable[str] | None = None
    strip: Iterable[str] | None = None
    settings: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Options:
    """Checked options. Each is annotated with the function that checks and converts a given value."""

    method: Annotated[str, str] = "sift"
    keywords: Annotated[list[tuple[Any, list[str]]], _keywords] = field(default_factory=list)
    other: Annotated[Any, _label] = None
    vectors: Annotated[str, _source] = "auto"
    seed: Annotated[int, whole_number] = 0
    class_weight: Annotated[str | list[tuple[Any, float]] | None, _class_weight] = None
    balance: Annotated[float | None, fraction] = None
    precision: Annotated[float, fraction] = 0.9
    recall: Annotated[list[tuple[Any, float]], _recall] = field(default_factory=list)
    ignore_words: Annotated[list[str], strings] = field(default_factory=list)
    ignore_patterns: Annotated[list[str], strings] = field(default_factory=list)
    strip: Annotated[list[str], _parts] = field(default_factory=list)
    settings: Annotated[dict[str, Any], dict] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, Any], like: "Options | None" = None) -> "Options":
        """Those `given` that are not None, and the rest as in `like`, or else the defaults."""
        if unknown := sorted(given.keys() - CONVERTERS.keys()):
            raise TypeError(f"There is no option {unknown[0]!r}. The options are: {', '.join(CONVERTERS)}.")
        values = {
            name: checked(name, value, CONVERTERS[name]) for name, value in given.items() if value is not None
        }
        like = like or cls()
        if values.get("method", like.method) != like.method:  # these belong to the old method
            vectors = "auto" if like.names_vectors else like.vectors  # "none" still means: fetch nothing
            like = replace(like, settings={}, keywords=[], other=None, vectors=vectors)
        return replace(like, **values | {"settings": like.settings | values.get("settings", {})})

    @staticmethod
    def among(arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The options among a function's arguments."""
        return {name: value for name, value in arguments.items() if name in CONVERTERS}

    def checked_for_method(self) -> "Options":
        """Refuses what the method does not take, and converts its settings."""
        method, known = self.method_type, self.method_type.setting_types
        if self.keywords and not method.takes_keywords:
            raise KeysiftError(f"{method.name} takes no keywords. Leave them out, or use the method sift.")
        if self.other is not None and not method.takes_unlabelled:
            raise KeysiftError(
                f"{method.name} has no label for the rest. Leave it out, or use the method sift."
            )
        if self.names_vectors and not method.takes_vectors:
            raise KeysiftError(
                f"{method.name} takes no word vectors. Leave them out, or use a method such as han."
            )
        if self.vectors == "none" and method.needs_encoder:
            raise KeysiftError(
                f"{method.name} needs a sentence encoder, but vectors is 'none'. "
                "Give 'auto' or an encoder's name, or use the method sift."
            )
        if unknown := [name for name in self.settings if name not in known]:
            raise KeysiftError(
                f"{method.name} has no setting {unknown[0]!r}. Its settings are: {', '.join(known)}."
            )
        settings = {name: checked(name, value, known[name]) for name, value in self.settings.items()}
        return replace(self, settings=settings)

    def check_takes_marks(self) -> None:
        if not self.method_type.takes_marks:
            raise KeysiftError(
                f"{self.method} cannot learn from marked evidence. Leave it out, or use sift or embed."
            )

    @property
    def method_type(self) -> type[Method]:
        return method_named(self.method)

    @property
    def names_vectors(self) -> bool:
        return self.vectors not in ("auto", "none")

    @property
    def has_hints(self) -> bool:
        """Whether more is given than labelled rows. A file then need have no labels."""
        return bool(self.keywords) or self.other is not None or self.names_vectors

    @property
    def is_guided(self) -> bool:
        """Whether the method is given more to learn from than labelled rows, and can use it."""
        return self.has_hints and self.method_type.takes_unlabelled

    @property
    def may_learn_unlabelled(self) -> bool:
        """Whether unlabelled rows teach where few rows are labelled, even with no hints."""
        return self.vectors != "none" and self.method_type.takes_unlabelled

    @property
    def takes_shards(self) -> bool:
        return self.method_type.takes_shards and not self.is_guided

    def ignore_rules(self) -> IgnoreRules:
        return IgnoreRules(self.ignore_words, self.ignore_patterns, self.strip)

    def training_ignore_rules(self) -> IgnoreRules:
        """These also hide addresses and long numbers."""
        return TrainingIgnoreRules(self.ignore_words, self.ignore_patterns, self.strip)


CONVERTERS: dict[str, Callable[[Any], Any]] = {
    name: annotation.__metadata__[0] for name, annotation in Options.__annotations__.items()
}
