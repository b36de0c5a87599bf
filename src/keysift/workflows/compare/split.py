"""The one split on which methods are compared."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.phrasing import counted, listed
from keysift.data.folds import by_time, stratified, with_groups
from keysift.data.label_shapes import PlainLabels
from keysift.data.labels import Label, Targets, read_truth
from keysift.data.text.containers import as_texts
from keysift.data.text.near_copies import group_copies, originals
from keysift.data.text.word_ids import number_words
from keysift.errors import KeysiftError, warn
from keysift.training.examples import Examples
from keysift.training.rows import Rows
from keysift.training.validation import FEWEST_TO_TELL
from keysift.workflows.compare.comparison import SplitKind

PARTS = 5  # one of so many is held out


@dataclass(frozen=True)
class Split:
    kind: SplitKind
    labels: list[Label]  # by number; those that only the test data has come last
    train: Rows
    train_targets: Targets
    is_validation: Array  # (train rows,) those on which the baseline chooses its features
    test_texts: list[str]
    test_targets: Targets


def make_split(examples: Examples, test: Any, seed: int, threads: int) -> Split:
    """Without `test`, some of the examples are held out."""
    rows, targets, labels = examples.rows, examples.targets, examples.labels
    # Labels get their merged spelling, so that no method warns of it again.
    named = PlainLabels(targets.named(labels))
    rows = Rows.of(as_texts(list(rows.texts)), named, groups=rows.groups, times=rows.times)
    copies = group_copies(examples.texts, number_words(examples.texts), threads)
    together = copies if rows.groups is None else with_groups(copies, rows.groups)
    is_held = _held_out(together, targets, rows.times, seed)
    if test is not None:
        texts = as_texts(test[0])
        scored, truth, unknown = read_truth(test[1], len(texts), labels, rows.multilabel, "test row")
        if unknown:
            warn(f"Only the test data has {listed(unknown)}; those rows count as wrong.")
        return Split("test", labels + unknown, rows, targets, is_held, list(texts.take(scored)), truth)

    kept = np.flatnonzero(~is_held)
    scored = np.flatnonzero(is_held)[originals(copies[is_held])]  # copies count once
    train, train_targets = rows.take(kept), targets.take(kept)
    _check_enough(train_targets, len(scored))
    together = np.unique(together[kept], return_inverse=True)[1]
    try:
        is_validation = _held_out(together, train_targets, train.times, seed)
    except KeysiftError:  # the rows that are left all have one time
        train, is_validation = replace(train, times=None), _held_out(together, train_targets, None, seed)
    kind: SplitKind = "time" if rows.times else "groups" if rows.groups else "random"
    test_texts = list(rows.texts.take(scored))
    return Split(kind, labels, train, train_targets, is_validation, test_texts, targets.take(scored))


def has_enough_labels(targets: Targets) -> bool:
    return bool(np.count_nonzero(targets.sizes()) >= (1 if targets.multilabel else 2))


def _held_out(together: Array, targets: Targets, times: list[Any] | None, seed: int) -> Array:
    if times is not None:
        return np.asarray(by_time(together, times, PARTS) == PARTS - 1)
    folds = stratified(together, targets, seed, PARTS)
    # One large group makes its fold far larger than the others.
    filled, sizes = np.unique(folds, return_counts=True)
    return np.asarray(folds == filled[np.abs(sizes - len(folds) / PARTS).argmin()])


def _check_enough(train: Targets, different_texts: int) -> None:
    if different_texts < FEWEST_TO_TELL:
        raise KeysiftError(
            f"Only {counted(different_texts, 'different text')} can be held out, and it takes "
            f"{FEWEST_TO_TELL} to tell methods apart. Add rows or groups, or give test data."
        )
    if not has_enough_labels(train):
        raise KeysiftError(
            "Once some rows are held out, too few labels are left to train on. "
            "Check the groups or times, or give test data."
        )
