"""The rows most worth labelling next: typical ones while labels are scarce, and then unsure ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.checks import checked, whole_number
from keysift.core.threads import one_blas_thread, thread_count
from keysift.data.labels import Label, find_label, read_labels
from keysift.data.text.containers import Texts, as_texts
from keysift.data.text.near_copies import group_copies
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.word_ids import number_words
from keysift.model.model import Model, Prediction, checked_model
from keysift.workflows.labelling.learning.choice import MOST_CELLS, choose_rows, fresh_rows, rows_with_words
from keysift.workflows.labelling.learning.kernel_herding import Herding

if TYPE_CHECKING:
    import polars


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A row that `keysift.suggest` picked.

    Attributes:
        row: Its number, from 0.
        text: Its text.
        guess: What `Model.predict` gives. With `find`, it is that label.
        confidence: The probability of the likeliest label, or of the label to find.
        evidence: The key sentence. It is empty if none speaks for the guess.
    """

    # No name here is a usual one for a column of labels, so `train` skips these columns in a sheet.
    row: int
    text: str
    guess: Prediction
    confidence: float
    evidence: str


def suggest(
    model: Model,
    texts: Iterable[str | None],
    n: int = 50,
    *,
    labels: Iterable[Any] | None = None,
    find: Label | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> list[Suggestion]:
    """Pick the rows whose labels would teach a model most. Nothing is downloaded.

    No empty text is picked, and no two that are near-copies. The rows are no fair sample, so give their
    numbers to `keysift.train` as `picked`.

    Args:
        model: A model of any method.
        texts, threads: As for `keysift.train`.
        n: How many rows to pick, if there are so many.
        labels: A label or None for each text. Labelled rows and their near-copies are not picked.
        find: A label. The rows likeliest to have it are picked instead, the likeliest first.
        seed: The same model, texts and seed give the same rows.

    Returns:
        A list of `keysift.Suggestion`.

    Example:
        >>> [one.guess for one in keysift.suggest(model, texts, n=2, find="defect")]
        ['defect', 'defect']
    """
    model = checked_model(model)
    n, rng = checked("n", n, whole_number), np.random.default_rng(checked("seed", seed, whole_number))
    sought = None if find is None else find_label(find, model.labels, "find=")
    given, threads = as_texts(texts), thread_count(threads)
    rows, _ = read_labels([None] * len(given) if labels is None else labels, len(given))
    is_labelled = np.array([row is not None for row in rows], np.bool_)
    if is_labelled.all():
        return []

    def probabilities_of(rows: Array) -> Array:
        return model.predict_proba(given.take(rows), threads=threads)

    scanned = ScannedTexts(given, model.ignore_rules, threads)
    words = number_words(scanned)
    copies, with_words = group_copies(scanned, words, threads), rows_with_words(scanned)
    fresh = rng.permutation(fresh_rows(with_words, copies, is_labelled))
    earlier = rng.permutation(with_words[is_labelled[with_words]])
    if sought is not None:
        picked = _likeliest(model, given, np.sort(fresh), sought, threads)[:n].tolist()
    else:
        herding = Herding(scanned, words, probabilities_of)
        with one_blas_thread():
            picked = choose_rows(
                herding,
                fresh,
                earlier,
                n,
                labels=len(model.labels),
                learnt=model.facts.rows,
                threshold=model.threshold,
            ).tolist()
    found = model.explain(
        [given[row] for row in picked], sentences=1, keywords=0, label=find, threads=threads
    )
    return [
        Suggestion(
            row,
            one.text,
            list(one.by_label) if model.multilabel else one.label,
            one.confidence,
            next((span.text for span in one.sentences), ""),
        )
        for row, one in zip(picked, found, strict=True)
    ]


def _likeliest(model: Model, texts: Texts, rows: Array, label: int, threads: int | None) -> Array:
    """All the rows, by their probability of the label."""
    parts = np.array_split(rows, len(rows) * len(model.labels) // MOST_CELLS + 1)
    scores = [model.predict_proba(texts.take(part), threads=threads)[:, label].copy() for part in parts]
    return np.asarray(rows[np.argsort(-np.concatenate(scores), kind="stable")])


def to_polars(suggestions: Sequence[Suggestion]) -> "polars.DataFrame":
    """The columns to put beside the input's."""
    import polars

    names = ("guess", "confidence", "evidence")
    columns = {name: [getattr(one, name) for one in suggestions] for name in names}
    return polars.DataFrame(columns, strict=False)
