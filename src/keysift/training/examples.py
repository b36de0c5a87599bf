"""Check the caller's training data, and keep the rows that can teach."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.names import label_key
from keysift.core.phrasing import listed
from keysift.data.folds import FOLDS
from keysift.data.labels import (
    Label,
    Targets,
    as_column,
    distinct_labels,
    find_label,
    number_labels,
    read_labels,
    typed_like,
)
from keysift.data.row_roles import OLD_LABEL, ORDINARY
from keysift.data.text.containers import Texts, as_texts
from keysift.data.text.personal_data import TrainingIgnoreRules
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.errors import KeysiftError, warn
from keysift.model.options import Options

FEWEST_FOR_SUSPICION = 10  # labels; fewer than that may well be a first try with one example each
MOST_UNLABELLED = 50_000  # more teach next to nothing
_WITHOUT_LABELS = "sift can also start from the labels' names alone: give keywords."


@dataclass(frozen=True)
class Examples:
    texts: ScannedTexts
    labels: list[Label]
    targets: Targets  # an unlabelled row has none
    is_labelled: Array
    row_weights: Array
    roles: Array  # see fairness.py
    rows: Array  # which of the caller's rows these are
    given: int
    without_text: int
    without_label: int
    is_typical: Array | None = None  # of a sample with extra rows of rare labels: which are not those

    def column(self, values: Any, name: str) -> list[Any]:
        """The caller's values for the rows that were kept."""
        column = as_column(values, name, self.given)
        return [column[row] for row in self.rows.tolist()]

    def take(self, rows: Array, threads: int | None) -> "Examples":
        """Some of the kept rows, in rising order."""
        if len(rows) == len(self.rows):
            return self
        columns = {
            name: getattr(self, name)[rows] for name in ("is_labelled", "row_weights", "roles", "rows")
        }
        return replace(self, texts=self.texts.take(rows, threads), targets=self.targets.take(rows), **columns)

    def digest(self) -> str:
        """A hash of the texts and labels, whatever container they came in."""
        digest = hashlib.sha256(repr(self.labels).encode())
        for chunk in self.texts.chunks:
            digest.update(chunk.data[: chunk.text_bytes[-1]].data)
        lengths = np.concatenate([np.diff(chunk.text_bytes) for chunk in self.texts.chunks])
        for numbers in (lengths, self.targets.offsets, self.targets.numbers):
            digest.update(numbers.astype("<i8").data)
        return digest.hexdigest()


def read_weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    column = as_column(sample_weight, "sample weights", rows)
    try:
        weights = np.array(column, np.float64)
    except (TypeError, ValueError):
        weights = np.full(rows, np.nan)
    if (
        weights.shape != (rows,)
        or not (np.isfinite(weights) & (weights >= 0)).all()
        or (rows and not weights.any())
    ):
        raise KeysiftError(
            "A sample weight is missing, negative or no number, or all are 0. Give numbers from 0 up."
        )
    return weights


def read_rows(
    labels: Any, sample_weight: Any, count: int, needs_labels: bool = True
) -> tuple[list[tuple[Label, ...] | None], bool, Array]:
    """Each row's labels, whether the task is multi-label, and each row's weight."""
    if not count:
        raise KeysiftError("There are no rows to train on. Give texts and their labels.")
    if labels is None and needs_labels:
        raise KeysiftError(f"There are no labels. Give one for each text. {_WITHOUT_LABELS}")
    return *read_labels([None] * count if labels is None else labels, count), read_weights(
        sample_weight, count
    )


def label_weights(options: Options, labels: list[Label], sizes: Array) -> Array:
    by_label = np.ones(len(labels))
    if options.class_weight == "balanced":
        by_label = sizes.mean() / np.where(sizes, sizes, 1)
    elif isinstance(options.class_weight, list):
        for label, weight in options.class_weight:
            by_label[find_label(label, labels, "class_weight")] = weight
    return by_label


def weights_by_label(by_label: Array, targets: Targets) -> Array:
    """For each row, the mean weight of its labels."""
    counts = np.diff(targets.offsets)
    sums = np.bincount(owners(targets.offsets), by_label[targets.numbers], len(targets))
    return np.where(counts > 0, sums / np.maximum(counts, 1), 1)


def check_labels(
    labels: list[Label], sizes: Array, rows: int, multilabel: bool, is_taught: bool, options: Options
) -> None:
    """If `is_taught` by unlabelled rows too, a label needs no rows of its own."""
    if len(labels) < 2 and not (multilabel and 0 < sizes.sum() < rows):
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        if is_taught:
            raise KeysiftError(f"There is {found}. Name a second, or one for the rest with --other.")
        raise KeysiftError(f"The rows with text have {found}. Give examples of at least two labels.")
    named = {label_key(label) for label, _ in options.keywords} if is_taught else set()
    once = sum(
        size == 1 and label_key(label) not in named
        for label, size in zip(labels, sizes.tolist(), strict=True)
    )
    # A long tail of rare tags is usual; a column in which most rows stand alone is not.
    if len(labels) >= FEWEST_FOR_SUSPICION and once > len(labels) / 2 and once > sizes.sum() / 10:
        raise KeysiftError(
            f"{once:,} of the {len(labels):,} labels occur only once, so this is probably the wrong column. "
            "Pick another, or give more examples of each label."
        )
    rare = [label for label, size in zip(labels, sizes, strict=True) if size < FOLDS]
    if rare and not is_taught:
        message = f"Too few rows (under {FOLDS}) to learn well or to check: {listed(rare, 5)}."
        warn(f"{message} Add rows, or merge labels.")


def _named_labels(options: Options, given: list[Label]) -> list[Label]:
    """The labels that only the keywords or `other` name."""
    named = [label for label, _ in options.keywords] + [options.other] * (options.other is not None)
    keys = set(map(label_key, given))
    rows, multilabel = read_labels(named, len(named))
    if multilabel or None in rows:
        raise KeysiftError("keywords or other names an empty label, or a list. Give a str, int or bool.")
    new = [label for label in distinct_labels([row or () for row in rows]) if label_key(label) not in keys]
    return [typed_like(label, given) for label in new]


def _teaching_rows(given: Texts, labelled: Array, unlabelled: Array, seed: int) -> Array:
    """The unlabelled rows to learn from. A text that was labelled in another row is not among them."""
    if len(labelled):
        known = {" ".join(given[row].split()) for row in labelled.tolist()}
        unlabelled = unlabelled[[" ".join(given[row].split()) not in known for row in unlabelled.tolist()]]
    return np.random.default_rng(seed).permutation(unlabelled)[:MOST_UNLABELLED]


def read_examples(
    texts: Any,
    labels: Any,
    sample_weight: Any,
    options: Options,
    threads: int | None,
    is_guided: bool = False,
    roles: Array | None = None,
) -> Examples:
    """If `is_guided`, keywords can add labels, and rows without a label are kept."""
    given = as_texts(texts)
    rows, multilabel, weights = read_rows(
        labels, sample_weight, len(given), not (is_guided and options.keywords)
    )
    ignore_rules = TrainingIgnoreRules(options.ignore_words, options.ignore_patterns, options.strip)
    collection = ScannedTexts(given, ignore_rules, threads)
    has_text = np.diff(collection.text_words) > 0
    has_label = np.array([row is not None for row in rows])
    kept = np.flatnonzero(has_text & has_label & (weights > 0))
    names = distinct_labels([rows[row] or () for row in kept.tolist()])
    unlabelled = np.flatnonzero(has_text & ~has_label & (weights > 0))
    if is_guided and not multilabel and len(unlabelled) and (len(kept) or options.keywords):
        added = _named_labels(options, names)
        kept = np.union1d(kept, _teaching_rows(given, kept, unlabelled, options.seed))
        if names and added:
            message = (
                f"No row has the label {listed(added, 10)}, so its name and keywords are all that teach it."
            )
            warn(message)
        names = distinct_labels([(*names, *added)])
    elif is_guided and not multilabel and len(kept) and (unknown := _named_labels(options, names)):
        raise KeysiftError(
            f"The keywords or --other name {listed(unknown, 5)}, but every row has another label: "
            f"{listed(names, 10)}. Mend the names, add unlabelled texts, or use --label or --no-labels."
        )
    if not len(kept):
        hidden = " once addresses, long numbers and the ignored parts are hidden" * bool(
            not has_text.any() and any(map(str.strip, given))
        )
        lacking = "text" if labels is None else "both a label and text"
        advice = f" {_WITHOUT_LABELS}" * bool(len(unlabelled))
        raise KeysiftError(
            f"None of the {len(given):,} rows has {lacking}{hidden}. Check the columns.{advice}"
        )
    is_labelled = has_label[kept]
    targets, _ = number_labels(
        [rows[row] or () for row in kept.tolist()], names, multilabel or not is_labelled.all()
    )
    targets = replace(targets, multilabel=multilabel)
    check_labels(names, targets.sizes(), len(targets), multilabel, not is_labelled.all(), options)
    if len(kept) < len(given):
        del collection
        collection = ScannedTexts(given.take(kept), ignore_rules, threads)
    weights = weights[kept] / weights.max()
    roles = np.full(len(kept), ORDINARY) if roles is None else roles[kept]
    masses = targets.sizes(weights * (roles != OLD_LABEL))
    weights *= weights_by_label(label_weights(options, names, masses), targets)
    weights /= weights[is_labelled if is_labelled.any() else ...].mean()
    without_label = int((has_text & ~has_label).sum() - (~is_labelled).sum())
    return Examples(
        collection,
        names,
        targets,
        is_labelled,
        weights,
        roles,
        kept,
        len(given),
        int((~has_text).sum()),
        without_label,
    )
