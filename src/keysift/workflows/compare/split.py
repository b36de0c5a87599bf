"""The one split on which methods are compared."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.phrasing import counted
from keysift.data.folds import by_time, stratified, with_groups
from keysift.data.labels import Label, Targets, number_labels, read_labels
from keysift.data.text.containers import as_texts
from keysift.data.text.near_copies import group_copies, originals
from keysift.data.text.word_ids import number_words
from keysift.errors import KeysiftError
from keysift.training.examples import Examples
from keysift.training.validation import FEWEST_TO_TELL
from keysift.workflows.compare.comparison import SplitKind

PARTS = 5  # one of so many is held out


@dataclass(frozen=True)
class SplitPart:
    texts: list[str]
    targets: Targets

    def take(self, rows: Array) -> "SplitPart":
        return SplitPart([self.texts[row] for row in rows.tolist()], self.targets.take(rows))


@dataclass(frozen=True)
class Split:
    kind: SplitKind
    labels: list[Label]  # by number; those that only the test data has come last
    train: SplitPart
    test: SplitPart
    groups: list[Any] | None  # of the training rows, as are the next two
    times: list[Any] | None
    is_for_choosing: Array  # the rows on which the baseline makes its choice

    def train_labels(self) -> list[Any]:
        targets = self.train.targets
        names = [self.labels[number] for number in targets.numbers.tolist()]
        if not targets.multilabel:
            return names
        return [names[start:stop] for start, stop in pairwise(targets.offsets.tolist())]


def make_split(examples: Examples, test: Any, seed: int, threads: int) -> Split:
    """Without `test`, some of the examples are held out."""
    whole = SplitPart(list(examples.rows.texts), examples.targets)
    groups, times = examples.rows.groups, examples.rows.times
    words = number_words(examples.texts)
    copies = group_copies(examples.texts, words, threads)
    together = copies if groups is None else with_groups(copies, groups)
    is_held = _held_out(together, whole.targets, times, seed)
    if test is not None:
        scored, unknown = _test_part(test, examples)
        return Split("test", examples.labels + unknown, whole, scored, groups, times, is_held)

    kept = np.flatnonzero(~is_held)
    train = whole.take(kept)
    _check_enough(train, len(np.unique(copies[is_held])))
    kind: SplitKind = "time" if times is not None else "random" if groups is None else "groups"
    groups, times = (column and [column[row] for row in kept.tolist()] for column in (groups, times))
    together = np.unique(together[kept], return_inverse=True)[1]
    try:
        is_for_choosing = _held_out(together, train.targets, times, seed)
    except KeysiftError:  # the rows that are left all have one time
        times, is_for_choosing = None, _held_out(together, train.targets, None, seed)
    held_out = whole.take(np.flatnonzero(is_held)[originals(copies[is_held])])  # copies count once
    return Split(kind, examples.labels, train, held_out, groups, times, is_for_choosing)


def _held_out(together: Array, targets: Targets, times: list[Any] | None, seed: int) -> Array:
    if times is not None:
        return np.asarray(by_time(together, times, PARTS) == PARTS - 1)
    folds = stratified(together, targets, seed, PARTS)
    # One large group makes its fold far larger than the others.
    filled, sizes = np.unique(folds, return_counts=True)
    return np.asarray(folds == filled[np.abs(sizes - len(folds) / PARTS).argmin()])


def _check_enough(train: SplitPart, different_texts: int) -> None:
    if different_texts < FEWEST_TO_TELL:
        raise KeysiftError(
            f"Only {counted(different_texts, 'different text')} can be held out, and it takes "
            f"{FEWEST_TO_TELL} to tell methods apart. Add rows or groups, or give test data."
        )
    if np.count_nonzero(train.targets.sizes()) < 2 - train.targets.multilabel:
        raise KeysiftError(
            "Once some rows are held out, too few labels are left to train on. "
            "Check the groups or times, or give test data."
        )


def _test_part(test: Any, examples: Examples) -> tuple[SplitPart, list[Label]]:
    """The rows that `Model.evaluate` would score, and the labels that training lacks."""
    if not (isinstance(test, tuple | list) and len(test) == 2):
        raise KeysiftError("test is not a pair. Give (texts, labels).")
    texts, multilabel = as_texts(test[0]), examples.targets.multilabel
    rows, _ = read_labels(test[1], len(texts))
    labelled = {row: labels for row, labels in enumerate(rows) if labels is not None}
    if not labelled:
        raise KeysiftError("No test row has a label, so there is nothing to score. Give labelled texts.")
    if not multilabel and any(len(labels) != 1 for labels in labelled.values()):
        raise KeysiftError(
            "The training rows have one label each, but some test rows have several or none. Give one a row."
        )
    targets, unknown = number_labels(list(labelled.values()), examples.labels, multilabel)
    return SplitPart([texts[row] for row in labelled], targets), unknown
