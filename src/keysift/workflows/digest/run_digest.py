"""`digest`: label the rows, propose themes if there are none, and count them."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.checks import checked, strings, whole_number
from keysift.core.phrasing import listed
from keysift.core.progress import Progress, reporting
from keysift.core.threads import one_blas_thread, thread_count
from keysift.data.labels import Label, Targets, number_labels
from keysift.data.text.containers import Texts, as_texts
from keysift.errors import KeysiftError, warn
from keysift.files.keyword_file import read_themes
from keysift.model.model import Model, checked_model
from keysift.training.rows import Rows
from keysift.workflows.digest.changes import with_changes
from keysift.workflows.digest.column_values import cell_names, days_of
from keysift.workflows.digest.groups import Groups
from keysift.workflows.digest.mentions import Mentions
from keysift.workflows.digest.periods import Periods
from keysift.workflows.digest.results import Digest
from keysift.workflows.digest.theme_counts import best_quotes, count_themes

Themes = Mapping[str, Iterable[str]] | str | os.PathLike[str]


def _themes(value: Any) -> dict[str, list[str]]:
    """a dict like {'stale': ['stale', 'not fresh']}, or the path of a themes file"""
    if not isinstance(value, Mapping):
        raise ValueError
    return {
        str(name): [*dict.fromkeys(filter(None, map(str.strip, strings(words))))] or [str(name)]
        for name, words in value.items()
    }


def _labelled(
    model: Model, texts: Texts, labels: Any, has_text: Array, threads: int
) -> tuple[Targets, list[Label], Array]:
    """The targets, the labels that they number, and whether each row's labels were predicted."""
    given = Rows.of(texts, labels)
    is_predicted = has_text & ~given.has_label
    rows, lacking = list(given.labels), np.flatnonzero(is_predicted)
    predicted: list[Any] = model.predict(texts.take(lacking), threads=threads)
    for row, guess in zip(lacking.tolist(), predicted, strict=True):
        rows[row] = tuple(guess) if model.multilabel else (guess,)
    multilabel = given.multilabel or model.multilabel
    # A row without text is in no count, so any label will do for it.
    filler = () if multilabel else (model.labels[0],)
    targets, unknown = number_labels([row or filler for row in rows], model.labels, multilabel)
    if unknown:
        warn(f"The model does not know the labels {listed(unknown, 5)}. They are counted as given.")
    return targets, [*model.labels, *unknown], is_predicted


def _days(dates: Any, rows: int) -> Array:
    cells = cell_names(dates, "dates", rows)
    days = days_of(cells)
    if days is None:
        raise KeysiftError(
            f"`dates` holds {listed(dict.fromkeys(cells), 3)}. "
            "Give dates, or strings with the year first: 2025-03-31."
        )
    return days


def digest(
    model: Model,
    texts: Iterable[str | None],
    labels: Iterable[Any] | None = None,
    themes: Themes | None = None,
    by: Iterable[Any] | None = None,
    *,
    dates: Iterable[Any] | None = None,
    n: int = 10,
    quotes: int = 3,
    vectors: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> Digest:
    """Count what people say under each label: its themes, how many texts have each, and the best quotes.

    A text has a theme if it holds one of the theme's words or phrases. The call writes no file.

    Args:
        model: Labels the rows that have no label, and helps to choose the quotes. What it was told to ignore
            is not counted.
        texts, threads, progress: As for `keysift.train`.
        labels: A label, a list of labels or None for each text. A text counts under each of its labels.
        themes: `{name: [word or phrase, ...]}`, or the path of a themes file. A theme with no words counts
            its name. By default the themes are proposed.
        by: A value for each text, such as its product, to break the counts down by. Dates count by month.
        dates: A date for each text, or a string with the year first, to give each theme its trend. By default
            those of `by` are used, if it holds dates.
        n: The most themes to propose for a label.
        quotes: The most quotes to keep for a theme. `Digest.to_polars` gives them all.
        vectors: As for `keysift.discover`. They are used only to propose themes.

    Returns:
        A `keysift.Digest`.

    Example:
        >>> found = keysift.digest(model, texts, labels, {"Late": ["late", "delayed"]})
        >>> [(one.label, theme.name, theme.texts) for one in found.labels for theme in one.themes]
        [('delivery', 'Late', 34)]
    """
    model = checked_model(model)
    n, quotes = checked("n", n, whole_number), checked("quotes", quotes, whole_number)
    if isinstance(themes, str | os.PathLike):
        themes = read_themes(Path(themes))
    chosen = None if themes is None else checked("themes", themes, _themes)
    given, cores = as_texts(texts), thread_count(threads)
    has_text = np.array([bool(given[row].strip()) for row in range(len(given))], np.bool_)
    if not has_text.any():
        raise KeysiftError(
            f"None of the {len(given):,} rows has text, so there is nothing to count. Give texts."
        )
    groups, rows = None if by is None else Groups.of(by, len(given)), np.flatnonzero(has_text)
    days = (groups.days if groups else None) if dates is None else _days(dates, len(given))
    periods = None if days is None else Periods.of(days, rows)
    with reporting(progress) as report:
        report("Labelling", 0, 1)
        targets, names, is_predicted = _labelled(model, given, labels, has_text, cores)
        if chosen is None:
            from keysift.workflows.digest.propose_themes import propose_themes  # counting needs no SciPy

            report("Proposing themes", 0, 1)
            with one_blas_thread():
                chosen = propose_themes(
                    given, targets, names, rows, model.ignore_rules, n, os.fspath(vectors or "auto"), cores
                )
            if not chosen:
                warn("No words set a label apart. Give more texts, or write the themes yourself.")
        report("Counting", 0, 1)
        mentions = Mentions.of(given, targets, names, chosen, model.ignore_rules, cores)
        choose_quotes = partial(best_quotes, model, mentions, n=quotes, threads=cores)
        counted, with_a_theme = count_themes(
            mentions, chosen, rows, is_predicted, groups, periods, choose_quotes
        )
        report("Done", 1, 1)
    shown = {theme.name for label in counted for theme in label.themes}
    if absent := [name for name in chosen if name not in shown]:
        warn(f"These themes come up under no label: {listed(absent, 10)}. Check their words.")
    return Digest(
        texts=len(rows),
        texts_predicted=int(is_predicted.sum()),
        by_month=bool(groups and groups.are_months),
        labels=with_changes(counted, periods.periods) if periods else counted,
        themes=chosen,
        texts_with_a_theme=with_a_theme,
        period=periods.unit if periods else None,
        periods=periods.periods if periods else [],
        _mentions=mentions,
        _rows=rows,
        _is_predicted=is_predicted,
        _model=model,
    )
