"""Check which methods to compare and what each is given, then run them."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from keysift.core.checks import checked, strings
from keysift.core.extras import require
from keysift.core.phrasing import listed
from keysift.core.progress import Progress, reporting
from keysift.core.threads import thread_count
from keysift.data.labels import find_label
from keysift.data.text.containers import as_texts
from keysift.data.vectors.sources import VectorSource, source_of
from keysift.errors import KeysiftError, warn
from keysift.methods.contract import Method
from keysift.methods.registry import method_named
from keysift.model.options import Options
from keysift.training.examples import Examples, read_examples
from keysift.training.rows import Rows
from keysift.workflows.compare.comparison import BASELINE, Comparison, ComparisonRow
from keysift.workflows.compare.split import make_split


def compare(
    texts: Iterable[str | None],
    labels: Iterable[Any],
    methods: str | Iterable[str] = "sift",
    test: tuple[Iterable[str | None], Iterable[Any]] | None = None,
    *,
    groups: Iterable[Any] | None = None,
    times: Iterable[Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    keywords: Mapping[Any, Iterable[str]] | None = None,
    vectors: str | os.PathLike[str] | None = None,
    ignore_words: Iterable[str] | None = None,
    ignore_patterns: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | Progress = False,
    on_row: Callable[[ComparisonRow], None] | None = None,
) -> Comparison:
    """Train each method, and TF-IDF as a baseline, on the same rows, and score them on the same others.

    A method that fails gets a row with its `error`. Arguments that are not listed are those of `train`.

    Args:
        methods: Names, in a list or parted by commas.
        test: (texts, labels) to score on. Without it a fifth of the rows is held out, near-copies together.
        groups: A product, thread or customer for each row. Each group is held out whole or not at all.
        times: A number or date for each row. The latest rows are held out.
        settings: "key" goes to every method that has that setting, and "method.key" to one.
        keywords: For the methods that take them.
        vectors: For the methods that take them.
        on_row: Called with each method's row as soon as it is done.
    """
    require("sklearn", "The TF-IDF baseline")
    from keysift.workflows.compare.baseline import is_spaceless
    from keysift.workflows.compare.trials import try_baseline, try_method

    hiding = {"ignore_words": ignore_words, "ignore_patterns": ignore_patterns, "strip": strip}
    options = Options.of({"seed": seed, "keywords": keywords, "vectors": vectors, **hiding})
    threads = thread_count(threads)
    hiding = {name: getattr(options, name) for name in hiding}
    own_arguments = arguments_by_method(methods, settings, options)
    with reporting(progress) as report:
        report("Splitting the rows", 0, 1)
        given = Rows.of(as_texts(texts), labels, groups=groups, times=times)
        examples = read_examples(given, replace(options, keywords=[], vectors="none"), threads)
        check_against_data(options, own_arguments, examples)
        split = make_split(examples, test, options.seed, threads)
        if unknown := split.labels[len(examples.labels) :]:
            message = f"Only the test data has {listed(unknown)}; those rows count as wrong."
            warn(message)
        ignore_rules = options.ignore_rules()
        spaceless = is_spaceless(examples.texts)
        del examples
        trials = {
            BASELINE: partial(
                try_baseline, split, spaceless, ignore_rules if any(hiding.values()) else None, options.seed
            )
        }
        for name, own in own_arguments.items():
            trials[name] = partial(try_method, split, name, {"seed": options.seed, **hiding, **own}, threads)
        rows = []
        for name, trial in trials.items():
            rows.append(_row(name, trial, report))
            if on_row is not None:
                on_row(rows[-1])
    sizes = len(split.train.texts), len(split.test.texts)
    return Comparison(tuple(rows), split.kind, *sizes, split.train.targets.multilabel, threads)


def _row(name: str, trial: Callable[[Progress], ComparisonRow], report: Progress) -> ComparisonRow:
    try:
        return trial(lambda stage, done, total: report(f"{name}: {stage}", done, total))
    except KeysiftError as error:
        return ComparisonRow(name, error=str(error))
    except Exception as error:  # whatever it is, the other methods may have taken hours
        return ComparisonRow(name, error=f"{type(error).__name__}: {error}".removesuffix(": "))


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
            warn(f"None of these methods takes {option}, so they are unused.")
        for name in takers:
            arguments[name][option] = value
    return arguments


def check_against_data(options: Options, arguments: dict[str, dict[str, Any]], examples: Examples) -> None:
    """The keywords must be for its labels, and the vectors for its words."""
    for label, _ in options.keywords:
        find_label(label, examples.labels, "keywords")
    vectors = source_of(
        options.vectors,
        bool(options.keywords) and any(method_named(name).takes_unlabelled for name in arguments),
    )
    if vectors and any("vectors" in own for own in arguments.values()):
        places = np.arange(min(examples.texts.text_words[-1], _WORDS_PROBED))
        # This also keeps a download out of the first method's training time.
        VectorSource(vectors).vectors(sorted(set(examples.texts.phrases(places, np.ones_like(places)))))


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
