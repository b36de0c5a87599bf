"""`compare`: split the rows once, and try each method on that split."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from keysift.core.extras import require
from keysift.core.progress import Progress, reporting
from keysift.core.threads import thread_count
from keysift.data.text.containers import as_texts
from keysift.errors import KeysiftError
from keysift.model.options import Options
from keysift.training.examples import read_examples
from keysift.training.rows import Rows, check_test_pair
from keysift.workflows.compare.comparison import BASELINE, Comparison, ComparisonRow
from keysift.workflows.compare.method_options import check_against_data, options_by_method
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

    It needs the extra `sklearn`. The arguments are checked before anything trains, and a method that fails
    later gets a row with its `error`. No method sees a scored row, and no model is kept.

    The baseline is scikit-learn's `TfidfVectorizer` with sublinear counts, and `LinearSVC` at its default
    cost. It reads words, or characters in a script without spaces. It adds pairs of them if those score
    better on held-out training rows, so its training time is that of three fits.

    Args:
        texts, labels, progress: As for `keysift.train`.
        methods: The methods' names, in a list or separated by commas.
        test: `(texts, labels)` to score on. Without it, a fifth of the rows is held out, with the labels in
            proportion and near-copies on one side. That must give at least 20 different texts.
        groups: A product, thread or customer for each row. Each group is held out whole or not at all.
        times: A number or date for each row. The latest fifth of the rows is held out.
        settings: A "key" goes to every method that has that setting. A "method.key" goes to one, and wins.
        keywords, vectors: As for `keysift.train`. They go only to the methods that take them.
        ignore_words, ignore_patterns, strip: As for `keysift.train`. They apply to the baseline too.
        seed: For the split and for each training.
        threads: As for `keysift.train`. The baseline uses one, so give 1 to compare core for core.
        on_row: A function that gets each `keysift.ComparisonRow` as soon as it is done.

    Returns:
        A `keysift.Comparison`.

    Example:
        >>> comparison = keysift.compare(texts, labels, ["sift"], settings={"sift.recipe": "topic"})
        >>> [row.method for row in comparison.rows]
        ['tfidf', 'sift']
    """
    require("sklearn", "The TF-IDF baseline")
    from keysift.workflows.compare.baseline import Baseline, is_spaceless
    from keysift.workflows.compare.trials import try_baseline, try_method

    options, threads = Options.of(Options.among(locals()) | {"settings": None}), thread_count(threads)
    by_method = options_by_method(methods, settings, options)
    check_test_pair(test)
    with reporting(progress) as report:
        report("Splitting the rows", 0, 1)
        given = Rows.of(as_texts(texts), labels, groups=groups, times=times)
        examples = read_examples(given, replace(options, keywords=[], vectors="none"), threads)
        check_against_data(options, by_method, examples)
        split = make_split(examples, test, options.seed, threads)
        baseline = Baseline(is_spaceless(examples.texts), options.ignore_rules(), options.seed)
        del examples
        trials = {BASELINE: partial(try_baseline, split, baseline)}
        trials |= {each.method: partial(try_method, split, each, threads) for each in by_method}
        rows = []
        for name, trial in trials.items():
            rows.append(_row(name, trial, report))
            if on_row is not None:
                on_row(rows[-1])
    sizes = len(split.train), len(split.test_texts)
    return Comparison(tuple(rows), split.kind, *sizes, split.train.multilabel, threads)


def _row(name: str, trial: Callable[[Progress], ComparisonRow], report: Progress) -> ComparisonRow:
    try:
        return trial(lambda stage, done, total: report(f"{name}: {stage}", done, total))
    except KeysiftError as error:
        return ComparisonRow(name, error=str(error))
    except Exception as error:  # whatever it is, the other methods may have taken hours
        return ComparisonRow(name, error=f"{type(error).__name__}: {error}".removesuffix(": "))
