"""Find the rows whose label is probably wrong, the labels that may be one, and copies that disagree."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from keysift.api import method_named, reporting
from keysift.arrays import Array
from keysift.errors import KeysiftError
from keysift.examples import Examples, read_examples
from keysift.folds import FOLDS, stratified, with_groups
from keysift.labels import Label, Targets
from keysift.losses import fit_temperature, one_blas_thread, probabilities_of
from keysift.method import Progress
from keysift.metrics import Report
from keysift.model import Model, Prediction
from keysift.options import Options
from keysift.teaching.views import WordCounts, standard
from keysift.teaching.words import Words
from keysift.text.copies import group_copies
from keysift.text.counting import number_words
from keysift.text.texts import Texts, as_texts
from keysift.threads import thread_count
from keysift.training import Fitted, fit

if TYPE_CHECKING:
    import polars

PART_WORDS = 5_000_000  # training on so many takes under 1 GB
BAYES_PARTS, BAYES_SHARES = 10, (0.0, 0.25, 0.5)
SET_ASIDE = 1e-3  # the weight of a suspect in the model that gives the evidence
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
    rows: int  # that could be checked
    labels: list[Label]
    suspects: list[Suspect]  # the most doubtful first
    confused_pairs: list[ConfusedPair]
    conflicting_copies: list[list[int]]  # each a group of rows
    doubts: Array = field(compare=False)  # for each given row; NaN if it could not be checked

    def __repr__(self) -> str:
        return f"<Audit of {self.rows:,} rows: {len(self.suspects):,} suspects>"

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`; without `doubts`."""
        return {name: value for name, value in asdict(self).items() if name != "doubts"}

    def to_polars(self) -> "polars.DataFrame":
        """The suspects, a row each."""
        import polars

        names = [entry.name for entry in fields(Suspect)]
        columns = {name: [getattr(one, name) for one in self.suspects] for name in names}
        return polars.DataFrame(columns, schema_overrides={"copy_of": polars.Int64}, strict=False)


class _Part(NamedTuple):
    suspects: list[Suspect]
    conflicting_copies: list[list[int]]
    doubts: Array
    report: Report


def _doubts(probabilities: Array, truth: Array, multilabel: bool) -> Array:
    """Multi-label: that of the label, given or missing, which is most in doubt."""
    return np.asarray(np.abs(truth - probabilities).max(1) if multilabel else 1 - probabilities[truth])


def _with_second_opinion(sifts: Array, fitted: Fitted, examples: Examples) -> Array:
    """Naive Bayes errs on other texts than sift does, and a wrong label sways it less."""
    truth, words = examples.targets.table(), Words.of(examples.texts, fitted.words, None, [])
    parts = np.random.default_rng(0).permutation(len(truth))[fitted.together] % BAYES_PARTS
    scores = WordCounts(words, parts).scores(truth.astype(np.float32), np.zeros(len(truth), np.bool_))
    scores, truth = standard(scores[fitted.rows]), truth[fitted.rows]
    bayes = probabilities_of(scores * fit_temperature(scores, truth, np.ones(len(truth)), False)[0], False)
    share = max(
        BAYES_SHARES, key=lambda part: np.log(part * bayes[truth] + (1 - part) * sifts[truth] + 1e-9).sum()
    )
    return np.asarray(share * bayes + (1 - share) * sifts)


def _held_out(fitted: Fitted, examples: Examples) -> Array:
    """(rows, labels); NaN for a row that cannot be checked."""
    targets = examples.targets
    probabilities = np.full((len(targets), targets.count), np.nan, np.float32)
    sifts = fitted.probabilities
    probabilities[fitted.rows] = (
        sifts if targets.multilabel else _with_second_opinion(sifts, fitted, examples)
    )
    # Too few rows could teach such a label, so all of them would look wrong.
    probabilities[targets.table()[:, targets.sizes() < FOLDS].any(1)] = np.nan
    return probabilities


def _confused_pairs(reports: Sequence[Report]) -> list[ConfusedPair]:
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
    """For each group of copies that disagree: each row, and a row whose labels differ from its own."""
    groups: dict[int, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in np.flatnonzero(np.bincount(copies)[copies] > 1).tolist():
        groups[copies[row]][
            targets.numbers[targets.offsets[row] : targets.offsets[row + 1]].tobytes()
        ].append(row)
    sides = [list(group.values()) for group in groups.values() if len(group) > 1]
    return [{row: own[not side][0] for side, rows in enumerate(own) for row in rows} for own in sides]


def _evidence(model: Model, texts: list[str], labels: Array, threads: int) -> list[tuple[str, list[str]]]:
    """Each text's key sentence and keywords for its label."""
    found: list[tuple[str, list[str]]] = [("", [])] * len(texts)
    for label, rows in enumerate(Targets.of_numbers(labels, len(model.labels)).rows_by_label()):
        if len(rows):
            own = [texts[row] for row in rows.tolist()]
            explained = model.explain(own, sentences=1, label=model.labels[label], threads=threads)
            for row, one in zip(rows.tolist(), explained.to_rows(), strict=True):
                sentences, keywords = (
                    [span["text"] for span in one[name]] for name in ("key_sentences", "keywords")
                )
                found[row] = "".join(sentences), keywords
    return found


def _findings(
    given: Texts,
    examples: Examples,
    probabilities: Array,
    first: Fitted,
    without: Callable[[Array], Model],
    threads: int,
) -> _Part:
    """`without` gives a model that has not learnt some rows; one that had would argue for their labels."""
    names, multilabel, truth = examples.labels, examples.targets.multilabel, examples.targets.table()
    doubts = _doubts(probabilities, truth, multilabel)
    is_checked = ~np.isnan(doubts)
    suggested = probabilities > 0.5 if multilabel else np.zeros_like(truth)
    if not multilabel or truth.any(1).all():
        suggested[np.arange(len(truth)), probabilities.argmax(1)] = True
    suggested[~is_checked] = truth[~is_checked]
    conflicts = _conflicts(first.copies, examples.targets)
    copy_of = {row: int(examples.rows[other]) for group in conflicts for row, other in group.items()}
    listed = np.union1d(np.flatnonzero((suggested != truth).any(1)), np.array(list(copy_of), np.int64))
    listed = listed[np.argsort(-np.nan_to_num(doubts[listed]), kind="stable")]
    # A label to add is explained first, and otherwise the likeliest one.
    explained = (np.nan_to_num(probabilities[listed]) + suggested[listed] * (2 - truth[listed])).argmax(1)
    texts = [given[row] for row in examples.rows[listed].tolist()]
    evidence = _evidence(without(listed), texts, explained, threads) if texts else []

    def named(table_row: Array) -> Prediction:
        own = [names[number] for number in np.flatnonzero(table_row).tolist()]
        return own if multilabel else own[0]

    suspects = [
        Suspect(
            int(examples.rows[row]),
            text,
            named(truth[row]),
            named(suggested[row]),
            float(np.nan_to_num(doubts[row])),
            *found,
            copy_of.get(row),
        )
        for row, text, found in zip(listed.tolist(), texts, evidence, strict=True)
    ]
    copies = [sorted(examples.rows[list(group)].tolist()) for group in conflicts]
    return _Part(suspects, copies, doubts, Report.restore(first.sections["model"].values["validation"]))


def _audited(
    given: Texts,
    examples: Examples,
    options: Options,
    groups: list[Any] | None,
    threads: int,
    progress: Progress,
) -> _Part:
    sift = method_named("sift")
    first = fit(sift, examples, options, groups, None, threads, progress, None)
    if first.sections["model"].values["validation"] is None:
        raise KeysiftError(
            "There are too few different rows to tell which labels are wrong. Give 8 or more for a label."
        )
    progress("Taking a second opinion", 0, 1)

    def without(suspects: Array) -> Model:
        weights = np.ones(len(examples.rows))
        weights[suspects] = SET_ASIDE
        chosen = {name: first.sections["method"].values[name] for name in ("recipe", "cost")} | {"rounds": 1}
        cleaned, again = replace(examples, row_weights=weights), replace(options, settings=chosen)
        return Model(fit(sift, cleaned, again, None, None, threads, progress, None).sections, method_named)

    return _findings(given, examples, _held_out(first, examples), first, without, threads)


def _parts(examples: Examples, groups: list[Any] | None, seed: int, threads: int) -> list[Array]:
    """Rows to audit by themselves, so that memory stays bounded. Copies and groups stay together."""
    texts = examples.texts
    count = int(texts.text_words[-1]) // PART_WORDS + 1
    if count == 1:
        return [np.arange(len(examples.rows))]
    together = group_copies(texts, number_words(texts), threads)
    homes = stratified(
        together if groups is None else with_groups(together, groups), examples.targets, seed, count
    )
    return [np.flatnonzero(homes == home) for home in np.unique(homes)]


def audit(
    texts: Iterable[str | None],
    labels: Iterable[Any],
    *,
    groups: Iterable[Any] | None = None,
    vectors: str | os.PathLike[str] | None = None,
    ignore_words: Iterable[str] | None = None,
    ignore_patterns: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> Audit:
    """Judge each label by models that did not see its row. The arguments are those of `train`."""
    hidden = {"ignore_words": ignore_words, "ignore_patterns": ignore_patterns, "strip": strip}
    options = Options.of({}, {"vectors": vectors, "seed": seed, "balance": 0, **hidden})
    given, threads = as_texts(texts), thread_count(threads)
    doubts, parts = np.full(len(given), np.nan), []
    with reporting(progress) as report, one_blas_thread():
        examples = read_examples(given, labels, None, options, threads)
        of_groups = None if groups is None else examples.column(groups, "groups")
        for rows in _parts(examples, of_groups, options.seed, threads):
            own_groups = of_groups and [of_groups[row] for row in rows.tolist()]
            parts.append(_audited(given, examples.take(rows, threads), options, own_groups, threads, report))
            doubts[examples.rows[rows]] = parts[-1].doubts
    return Audit(
        int(np.isfinite(doubts).sum()),
        examples.labels,
        sorted((one for part in parts for one in part.suspects), key=lambda one: -one.doubt),
        _confused_pairs([part.report for part in parts]),
        sorted(group for part in parts for group in part.conflicting_copies),
        doubts,
    )
