"""What an audit finds, given each row's held-out probabilities."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.data.labels import Label, Targets
from keysift.model.model import Model, Prediction
from keysift.model.report import Report
from keysift.training.examples import Examples
from keysift.training.pipeline import ModelFit

if TYPE_CHECKING:
    import polars

# Two labels that no model could tell apart have an overlap near 1.
LEAST_OVERLAP, FEWEST_FOR_A_PAIR = 0.5, 8


@dataclass(frozen=True, slots=True)
class Suspect:
    row: int  # texts[row] is the text
    text: str
    label: Prediction  # as it was given
    suggested: Prediction  # the same, if the row is listed only for its copies
    doubt: float  # 1 less the held-out probability of the given label
    evidence: str  # the key sentence for the suggestion
    keywords: list[str]
    copy_of: int | None  # the row of a copy or near-copy that has another label


@dataclass(frozen=True, slots=True)
class ConfusedPair:
    labels: tuple[Label, Label]
    rows: int  # that have one of them, and were given the other
    overlap: float  # the share of the first's rows taken for the second, plus the other way round


@dataclass(frozen=True, repr=False)
class Audit:
    """What `keysift.audit` found. Rows count from 0.

    Attributes:
        rows: How many rows could be checked. Those of a label with under four rows cannot.
        labels: The labels in the data.
        suspects: The rows to check, the most doubtful first. Each has its `row`, `text`, given `label`,
            `suggested` label and `doubt`. `evidence` and `keywords` speak for the suggestion. `copy_of` is
            the row of a copy or near-copy that has another label, or None. If a row is listed only for that,
            the suggestion is its own label.
        confused_pairs: Pairs of `labels` that may be one label. `rows` counts the rows that have one and were
            taken for the other. `overlap` is the share of each label's rows that were, added up. It is near 1
            for labels that cannot be told apart, and pairs from 0.5 are listed.
        conflicting_copies: Groups of rows that are copies or near-copies, but differ in their labels.
        doubts: An array with each row's doubt, or NaN if it could not be checked. The doubt is 1 less the
            held-out probability of the given label. With several labels, the one most in doubt counts.
    """

    rows: int
    labels: list[Label]
    suspects: list[Suspect]
    confused_pairs: list[ConfusedPair]
    conflicting_copies: list[list[int]]
    doubts: Array = field(compare=False)

    def __repr__(self) -> str:
        return f"<Audit of {self.rows:,} rows: {len(self.suspects):,} suspects>"

    def to_dict(self) -> dict[str, Any]:
        """Give the fields, but for `doubts`, as plain values that are ready for `json.dumps`.

        Example:
            >>> keysift.audit(texts, labels).to_dict()["conflicting_copies"]
            []
        """
        return {name: value for name, value in asdict(self).items() if name != "doubts"}

    def to_polars(self) -> "polars.DataFrame":
        """Give the suspects as a Polars DataFrame, with a row for each.

        Example:
            >>> keysift.audit(texts, labels).to_polars().columns
            ['row', 'text', 'label', 'suggested', 'doubt', 'evidence', 'keywords', 'copy_of']
        """
        import polars

        names = [entry.name for entry in fields(Suspect)]
        columns = {name: [getattr(one, name) for one in self.suspects] for name in names}
        return polars.DataFrame(columns, schema_overrides={"copy_of": polars.Int64}, strict=False)


class AuditFindings(NamedTuple):
    suspects: list[Suspect]
    conflicting_copies: list[list[int]]
    doubts: Array
    report: Report


def confused_pairs(reports: Sequence[Report]) -> list[ConfusedPair]:
    sizes: Counter[Label] = Counter()
    mistakes: Counter[tuple[Label, Label]] = Counter()
    for report in reports:
        sizes.update({label: score.support for label, score in report.per_label.items()})
        mistakes.update({(one.actual, one.predicted): one.count for one in report.confusions})
    pairs = [
        ConfusedPair(
            (one, other),
            mistakes[one, other] + mistakes[other, one],
            mistakes[one, other] / sizes[one] + mistakes[other, one] / sizes[other],
        )
        for one, other in dict.fromkeys(tuple(sorted(pair, key=str)) for pair in mistakes)
        if min(sizes[one], sizes[other]) >= FEWEST_FOR_A_PAIR
    ]
    return sorted((pair for pair in pairs if pair.overlap >= LEAST_OVERLAP), key=lambda pair: -pair.overlap)


def _conflicts(copies: Array, targets: Targets) -> list[dict[int, int]]:
    """For each group of copies that disagree: each row, and a row with other labels."""
    groups: dict[int, dict[tuple[int, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    copied = np.flatnonzero(np.bincount(copies)[copies] > 1)
    for row, labels in zip(copied.tolist(), targets.take(copied).lists(), strict=True):
        groups[copies[row]][tuple(labels)].append(row)
    conflicts = []
    for first, *others in (group.values() for group in groups.values() if len(group) > 1):
        conflicts.append(dict.fromkeys(first, others[0][0]) | dict.fromkeys(chain(*others), first[0]))
    return conflicts


def _evidence(model: Model, texts: list[str], labels: Array, threads: int) -> list[tuple[str, list[str]]]:
    """Each text's key sentence and keywords for its label."""
    found: list[tuple[str, list[str]]] = [("", [])] * len(texts)
    for label, rows in enumerate(Targets.of_numbers(labels, len(model.labels)).rows_by_label()):
        if len(rows):
            part = [texts[row] for row in rows.tolist()]
            explained = model.explain(part, sentences=1, label=model.labels[label], threads=threads)
            for row, one in zip(rows.tolist(), explained.to_rows(), strict=True):
                sentence = "".join(span["text"] for span in one["key_sentences"])
                found[row] = sentence, [span["text"] for span in one["keywords"]]
    return found


def findings_of(
    examples: Examples, probabilities: Array, first: ModelFit, without: Callable[[Array], Model], threads: int
) -> AuditFindings:
    """`without` trains a model without the suspects, since one that learnt them would back their labels."""
    names, multilabel, truth = examples.labels, examples.targets.multilabel, examples.targets.table()
    # Of several labels, given or missing, the one that is most in doubt counts.
    doubts = np.abs(truth - probabilities).max(1) if multilabel else 1 - probabilities[truth]
    is_checked = ~np.isnan(doubts)
    suggested = probabilities > 0.5 if multilabel else np.zeros_like(truth)
    if not multilabel or truth.any(1).all():
        suggested[np.arange(len(truth)), probabilities.argmax(1)] = True
    suggested[~is_checked] = truth[~is_checked]
    conflicts = _conflicts(first.copies, examples.targets)
    copy_of = {row: int(examples.rows.numbers[other]) for group in conflicts for row, other in group.items()}
    listed = np.union1d(np.flatnonzero((suggested != truth).any(1)), np.array(list(copy_of), np.int64))
    listed = listed[np.argsort(-np.nan_to_num(doubts[listed]), kind="stable")]
    # A label to add is explained first, and otherwise the likeliest one.
    explained = (np.nan_to_num(probabilities[listed]) + suggested[listed] * (2 - truth[listed])).argmax(1)
    texts = list(examples.rows.texts.take(listed))
    evidence = _evidence(without(listed), texts, explained, threads) if texts else []
    old, new = (Targets.of_table(table[listed], multilabel).named(names) for table in (truth, suggested))
    numbers, scores = examples.rows.numbers[listed].tolist(), np.nan_to_num(doubts[listed]).tolist()
    suspects = [
        Suspect(numbers[at], texts[at], old[at], new[at], scores[at], *evidence[at], copy_of.get(row))
        for at, row in enumerate(listed.tolist())
    ]
    copies = [sorted(examples.rows.numbers[list(group)].tolist()) for group in conflicts]
    assert first.model.facts.validation is not None
    return AuditFindings(suspects, copies, doubts, first.model.facts.validation)
