"""From the caller's rows to examples: checked, with numbered labels and final weights."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.names import label_key
from keysift.core.phrasing import listed
from keysift.data.folds import FOLDS
from keysift.data.labels import (
    Label,
    Targets,
    count_spellings,
    distinct_labels,
    find_label,
    number_labels,
    read_labels,
    typed_like,
)
from keysift.data.shards import Shards
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.errors import KeysiftError, warn
from keysift.model.options import Options
from keysift.training.row_counts import RowCounts, teaching_rows
from keysift.training.rows import Rows

FEW_ROWS = 500
FEWEST_FOR_SUSPICION = 10  # labels; fewer than that may well be a first try with one example each
WITHOUT_LABELS = (
    "sift can also start from the labels' names alone: give keywords. "
    "`discover` proposes them, and `label` asks you for labels."
)


class RowShard(NamedTuple):
    """A random draw from the rows that teach, with the ignored parts of their texts hidden."""

    rows: Rows
    counts: RowCounts


class SampleOrigin(NamedTuple):
    """Where examples that are only a sample came from. Rare labels and marked rows are drawn more often."""

    shards: Shards[RowShard]
    stands_for: Array  # (rows,) 1, or less for those that are drawn more often
    is_typical: Array  # (rows,) whether the row would have been drawn whatever its label


class Weighting(NamedTuple):
    by_label: Array
    mean: float = 1.0  # of the labelled rows, before it is divided out

    def weights(self, rows: Rows, targets: Targets) -> Array:
        """Each row's own weight times the mean weight of its labels."""
        counts = np.diff(targets.offsets)
        sums = np.bincount(owners(targets.offsets), self.by_label[targets.numbers], len(targets))
        return np.asarray(rows.weights * np.where(counts > 0, sums / np.maximum(counts, 1), 1) / self.mean)


@dataclass(frozen=True)
class Examples:
    rows: Rows  # those that were kept
    texts: ScannedTexts
    labels: list[Label]
    targets: Targets  # an unlabelled row has none
    is_labelled: Array
    row_weights: Array
    weighting: Weighting
    counts: RowCounts  # of all the data, also where these are only some of it
    origin: SampleOrigin | None
    default_encoder: str | None = None  # that labels the unlabelled rows, where the caller named none
    encoder: SentenceEncoder | None = None  # that one, opened

    def take(self, rows: Array, threads: int | None) -> "Examples":
        """Some of the rows, in rising order."""
        if len(rows) == len(self.rows):
            return self
        return replace(
            self,
            rows=self.rows.take(rows),
            texts=self.texts.take(rows, threads),
            targets=self.targets.take(rows),
            is_labelled=self.is_labelled[rows],
            row_weights=self.row_weights[rows],
        )


def _class_weights(options: Options, labels: list[Label], totals: Array) -> Array:
    by_label = np.ones(len(labels))
    if options.class_weight == "balanced":
        by_label = totals.mean() / np.where(totals, totals, 1)
    elif isinstance(options.class_weight, list):
        for label, weight in options.class_weight:
            by_label[find_label(label, labels, "class_weight")] = weight
    return by_label


def _check_labels(
    labels: list[Label], counts: RowCounts, multilabel: bool, has_unlabelled: bool, options: Options
) -> None:
    """Where unlabelled rows teach too, a label needs no rows of its own."""
    sizes = counts.sizes(labels)
    if len(labels) < 2 and not (multilabel and 0 < sizes.sum() < counts.labelled):
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        if has_unlabelled:
            raise KeysiftError(f"There is {found}. Name a second, or one for the rest (`other`, or --other).")
        raise KeysiftError(f"The rows with text have {found}. Give examples of at least two labels.")
    named = {label_key(label) for label, _ in options.keywords} if has_unlabelled else set()
    once = sum(
        size == 1 and label_key(label) not in named
        for label, size in zip(labels, sizes.tolist(), strict=True)
    )
    # A long tail of rare labels is usual; a column in which most rows stand alone is not.
    # Among few rows even real labels often stand alone, if there are many labels.
    most_alone = sizes.sum() * (0.5 if counts.labelled >= FEW_ROWS else 0.8)
    if len(labels) >= FEWEST_FOR_SUSPICION and once > len(labels) / 2 and once > most_alone:
        raise KeysiftError(
            f"{once:,} of the {len(labels):,} labels occur only once, so this is probably the wrong column. "
            "Pick another, or give more examples of each label."
        )
    rare = [label for label, size in zip(labels, sizes, strict=True) if size < FOLDS]
    if rare and not (has_unlabelled and options.is_guided):
        warn(
            f"Too few rows (under {FOLDS}) to learn well or to check: {listed(rare, 5)}. "
            "Add rows, or merge labels."
        )


def _with_named_labels(given: list[Label], options: Options, has_unlabelled: bool) -> list[Label]:
    """With the labels that only the keywords or `other` name."""
    named = [label for label, _ in options.keywords]
    if options.other is not None:
        named.append(options.other)
    rows, multilabel = read_labels(named, len(named))
    if multilabel or None in rows:
        raise KeysiftError("keywords or other names an empty label, or a list. Give a str, int or bool.")
    keys = set(map(label_key, given))
    distinct = distinct_labels(count_spellings([row or () for row in rows]))
    added = [typed_like(label, given) for label in distinct if label_key(label) not in keys]
    if added and not has_unlabelled:
        raise KeysiftError(
            f"The keywords or `other` name {listed(added, 5)}, but every row has another label: "
            f"{listed(given, 10)}. Mend the names, add unlabelled texts, or give other labels or none "
            "(on the command line, --label or --no-labels)."
        )
    if added and given:
        warn(f"No row has the label {listed(added, 10)}, so its name and keywords are all that teach it.")
    return distinct_labels(count_spellings([(*given, *added)]))


def refuse_nothing_kept(counts: RowCounts) -> KeysiftError:
    message = f"None of the {counts.given:,} rows has both a label and text"
    if counts.wholly_hidden and counts.without_text == counts.given:
        message += " once addresses, long numbers and the ignored parts are hidden"
    advice = f" {WITHOUT_LABELS}" if counts.without_label else ""
    return KeysiftError(f"{message}. Check the columns.{advice}")


def examples_of(
    rows: Rows, texts: ScannedTexts, counts: RowCounts, options: Options, origin: SampleOrigin | None = None
) -> Examples:
    """Check the labels and weigh the kept rows: all of them, or a sample of those in shards."""
    labels, is_labelled = distinct_labels(counts.spellings), rows.has_label
    has_unlabelled = not is_labelled.all()
    if options.is_guided and not rows.multilabel:
        labels = _with_named_labels(labels, options, has_unlabelled)
    _check_labels(labels, counts, rows.multilabel, has_unlabelled, options)
    targets, _ = number_labels([row or () for row in rows.labels], labels, rows.multilabel or has_unlabelled)
    targets = replace(targets, multilabel=rows.multilabel)

    weighting = Weighting(_class_weights(options, labels, counts.weights(labels)))
    stands_for = np.ones(len(rows)) if origin is None else origin.stands_for
    counted = stands_for * is_labelled if is_labelled.any() else stands_for
    weighting = weighting._replace(mean=float(np.average(weighting.weights(rows, targets), weights=counted)))
    weights = weighting.weights(rows, targets) * stands_for
    return Examples(rows, texts, labels, targets, is_labelled, weights, weighting, counts, origin)


def examples_among(given: Rows, has_text: Array, kept: Array, options: Options, threads: int) -> Examples:
    """Only the `kept` rows are scanned."""
    rows = given.take(kept)
    texts = ScannedTexts(rows.texts, options.training_ignore_rules(), threads)
    return examples_of(rows, texts, RowCounts.of(given, has_text, rows, texts.chunks), options)


def read_examples(given: Rows, options: Options, threads: int) -> Examples:
    """The labelled rows of data that fits in memory."""
    texts = ScannedTexts(given.texts, options.training_ignore_rules(), threads)
    has_text = np.diff(texts.text_words) > 0
    kept, _ = teaching_rows(given, has_text)
    if not len(kept):
        raise refuse_nothing_kept(RowCounts.of(given, has_text, given.take(kept), []))
    if len(kept) < len(given):
        del texts  # to free its memory first
        return examples_among(given, has_text, kept, options, threads)
    return examples_of(given, texts, RowCounts.of(given, has_text, given, texts.chunks), options)
