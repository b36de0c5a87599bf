"""Share out the options of `compare` among the methods that take them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from keysift.core.checks import checked, strings
from keysift.data.labels import find_label
from keysift.data.vectors.language import source_of
from keysift.data.vectors.sources import VectorSource
from keysift.errors import KeysiftError, warn
from keysift.methods.contract import Method
from keysift.methods.registry import method_named
from keysift.model.options import Options
from keysift.training.examples import Examples
from keysift.workflows.compare.comparison import BASELINE

_WORDS_PROBED = 20_000


def options_by_method(
    methods: str | Iterable[str], settings: Mapping[str, Any] | None, options: Options
) -> list[Options]:
    names = [name.strip() for entry in checked("methods", methods, strings) for name in entry.split(",")]
    chosen = {name: method_named(name) for name in names if name not in ("", BASELINE)}
    by_method = _settings_by_method(chosen, checked("settings", settings or {}, _settings))
    if options.keywords and not any(method.takes_keywords for method in chosen.values()):
        warn("None of these methods takes keywords, so they are unused.")
    if options.names_vectors and not any(method.takes_vectors for method in chosen.values()):
        warn("None of these methods takes vectors, so they are unused.")
    return [
        replace(
            options,
            method=name,
            settings=by_method[name],
            keywords=options.keywords if method.takes_keywords else [],
            vectors=options.vectors if method.takes_vectors else "auto",
        )
        for name, method in chosen.items()
    ]


def check_against_data(options: Options, by_method: list[Options], examples: Examples) -> None:
    """The keywords must name the data's labels, and the vectors must know its words."""
    for label, _ in options.keywords:
        find_label(label, examples.labels, "keywords")
    sources = {
        source_of(
            each.vectors,
            each.method_type.needs_encoder or (each.is_guided and bool(each.keywords)),
            examples.texts,
        )
        for each in by_method
    }
    for source in filter(None, sources):
        places = np.arange(min(examples.texts.text_words[-1], _WORDS_PROBED))
        # This also keeps a download out of the first method's training time.
        VectorSource(source).vectors(sorted(set(examples.texts.phrases(places, np.ones_like(places)))))


def _settings(value: Any) -> dict[str, Any]:
    """a dict of settings by name"""
    return {str(key): setting for key, setting in dict(value).items()}


def _settings_by_method(
    chosen: dict[str, type[Method]], settings: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    by_method: dict[str, dict[str, Any]] = {name: {} for name in chosen}
    for key in sorted(settings, key=lambda key: "." in key):  # "method.key" wins over "key"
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
    for name, given in by_method.items():
        for setting, value in given.items():
            given[setting] = checked(f"{name}.{setting}", value, chosen[name].setting_types[setting])
    return by_method
