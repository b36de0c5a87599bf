"""`compare`: several methods and a baseline on one split."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from keysift.analysis.baseline import is_spaceless
from keysift.analysis.choices import arguments_by_method, check_against_data
from keysift.analysis.comparison import BASELINE, Comparison, ComparisonRow
from keysift.analysis.split import make_split
from keysift.analysis.trials import try_baseline, try_method
from keysift.api import reporting
from keysift.errors import KeysiftError, KeysiftWarning
from keysift.examples import read_examples
from keysift.files.phrasing import listed
from keysift.method import Progress
from keysift.options import Options
from keysift.text.hiding import Hider
from keysift.text.texts import as_texts
from keysift.threads import thread_count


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
    hiding = {"ignore_words": ignore_words, "ignore_patterns": ignore_patterns, "strip": strip}
    options = Options.of({}, {"seed": seed, "keywords": keywords, "vectors": vectors, **hiding})
    threads = thread_count(threads)
    hiding = {name: getattr(options, name) for name in hiding}
    own_arguments = arguments_by_method(methods, settings, options)
    with reporting(progress) as report:
        report("Splitting the rows", 0, 1)
        given = as_texts(texts)
        examples = read_examples(given, labels, None, options, threads)
        check_against_data(options, own_arguments, examples)
        split = make_split(given, examples, test, groups, times, options.seed, threads)
        if unknown := split.labels[len(examples.labels) :]:
            message = f"Only the test data has {listed(unknown)}; those rows count as wrong."
            warnings.warn(message, KeysiftWarning, stacklevel=2)
        hider = Hider(options.ignore_words, options.ignore_patterns, options.strip)
        spaceless = is_spaceless(examples.texts)
        del examples
        trials = {
            BASELINE: partial(
                try_baseline, split, spaceless, hider if any(hiding.values()) else None, options.seed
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
