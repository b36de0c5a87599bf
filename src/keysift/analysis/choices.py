"""Which methods to compare, and what each is given. All of it is checked before any training."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from keysift.analysis.comparison import BASELINE
from keysift.api import method_named
from keysift.errors import KeysiftError, KeysiftWarning
from keysift.examples import Examples
from keysift.labels import find_label
from keysift.method import Method
from keysift.options import Options, checked, strings
from keysift.vectors import load_vectors, source_of

_NOTHING: tuple[Any, ...] = ([], "auto", "none")
_WORDS_PROBED = 20_000


def arguments_by_method(
    methods: str | Iterable[str], settings: Mapping[str, Any] | None, options: Options
) -> dict[str, dict[str, Any]]:
    """For each method, the arguments of `train` that are its own."""
    names = [name.strip() for entry in checked("methods", methods, strings) for name in entry.split(",")]
    chosen = {name: method_named(name) for name in names if name not in ("", BASELINE)}
    shared_out = _settings_by_method(chosen, checked("settings", settings or {}, _settings))
    arguments: dict[str, dict[str, Any]] = {name: {"settings": own} for name, own in shared_out.items()}
    for option, value in (("keywords", options.keywords), ("vectors", options.vectors)):
        takers = [name for name, method in chosen.items() if getattr(method, f"takes_{option}")]
        if not takers and value not in _NOTHING:
            warnings.warn(f"None of these methods takes {option}, so they are unused.", KeysiftWarning, 3)
        for name in takers:
            arguments[name][option] = value
    return arguments


def check_against_data(options: Options, arguments: dict[str, dict[str, Any]], examples: Examples) -> None:
    """The keywords must be for its labels, and the vectors for its words."""
    for label, _ in options.keywords:
        find_label(label, examples.labels, "keywords")
    vectors = source_of(options.vectors, bool(options.keywords) and "sift" in arguments)
    if vectors and any("vectors" in own for own in arguments.values()):
        places = np.arange(min(examples.texts.text_words[-1], _WORDS_PROBED))
        # This also keeps a download out of the first method's training time.
        load_vectors(vectors, sorted(set(examples.texts.phrases(places, np.ones_like(places)))))


def _settings(value: Any) -> dict[str, Any]:
    """a dict of settings by name"""
    return {str(key): setting for key, setting in dict(value).items()}


def _settings_by_method(
    chosen: dict[str, type[Method]], settings: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    by_method: dict[str, dict[str, Any]] = {name: {} for name in chosen}
    for key in sorted(settings, key=lambda key: "." in key):  # one method's own setting wins
        only, _, setting = key.rpartition(".")
        if only == BASELINE or not chosen:
            raise KeysiftError(f"The baseline {BASELINE} has no settings. Leave out {key!r}.")
        if only and only not in chosen:
            raise KeysiftError(
                f"The setting {key!r} is for {only!r}, but the methods are: {', '.join(chosen)}. "
                "Add that method, or leave the setting out."
            )
        meant = {name: method.setting_types for name, method in chosen.items() if only in ("", name)}
        takers = [name for name, types in meant.items() if setting in types]
        if not takers:
            known = dict.fromkeys(name for types in meant.values() for name in types)
            raise KeysiftError(
                f"There is no setting {setting!r} in {' or '.join(meant)}. Choose from: {', '.join(known)}."
            )
        for name in takers:
            by_method[name][setting] = settings[key]
    for name, own in by_method.items():
        for setting, value in own.items():
            checked(f"{name}.{setting}", value, chosen[name].setting_types[setting])
    return by_method
