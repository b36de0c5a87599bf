"""Explain one text in one compiled call, which runs the kernels of a batch. For single-label sift models."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import allocating_kernel, python_or_kernel, unchecked
from keysift.core.kernels.bound import Bound, values_of
from keysift.data.labels import Label, of_one_type
from keysift.data.text.containers import as_chunk, padded_utf8
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.offsets import END, START, locate
from keysift.data.text.personal_data import private_tables
from keysift.data.text.scanner import Scan, scan_with, with_data
from keysift.data.text.whole_words import joins_with
from keysift.methods.contract import Picks
from keysift.methods.losses import above_others, row_sums, softmax
from keysift.methods.sift.sift import Sift, evidence_with, read_with
from keysift.model.calibration import calibrated, single_label
from keysift.model.decision import Decider, add_doubts
from keysift.model.explain.explanation import Explanation, make_explanation, make_span
from keysift.model.explain.findings import Request, likeliest_labels
from keysift.model.explain.keyword_spans import group_words
from keysift.model.explain.muting import mute_boilerplate
from keysift.model.explain.selection import keyword_limits, sentence_candidates, sentence_limits, strongest
from keysift.model.explain.to_rows import one_row
from keysift.model.novelty import first_reasons, recheck_without_private
from keysift.model.unsure import REASONS

Limits = tuple[int, float, int, float]  # the `sentence_limits`, then the `keyword_limits`


class _ModelTables(NamedTuple):
    sift: Any
    calibration: Any
    shift_scores: Array
    doubts: Any
    novelty: Any
    novelty_follows_balance: bool
    skips_private: bool
    private: Any
    blank: Array
    boilerplate: Array
    flagged: Any
    bonds: Any


@python_or_kernel
def _flat_spans(scan: Scan, picks: Picks) -> list[tuple[int, int, float]]:
    """A list reaches Python sooner than an array, and would be made there anyway."""
    places = locate(scan, picks.offsets, picks.words)
    return [(places[pick, START], places[pick, END], picks.weights[pick]) for pick in range(len(places))]


@allocating_kernel
def _explain(content: bytes, visible: bytes, counts: Array, bound: Bound, limits: Limits, top: bool) -> Any:
    """The steps of `find`. `visible` is the content less what the model ignores."""
    model = values_of(bound)
    data, text_bytes = as_chunk(visible)
    scan = with_data(scan_with(model.sift.scanner, data, text_bytes), np.frombuffer(content, np.uint8))
    raw = np.empty((1, model.sift.labels), np.float64)
    scan, phrases, places, scored = read_with(model.sift, counts, scan, raw)

    labels, nearest = np.empty(1, np.int64), np.empty(1, np.int64)
    logits, certainties, offsets = calibrated(model.calibration, raw), np.empty(1), np.empty(2, np.int64)
    probabilities, label = softmax(logits), single_label(model.calibration, raw)
    labels[0], certainties[0], offsets[0], offsets[1] = label, probabilities[0, label], 0, 1
    nearest[0] = label if model.novelty_follows_balance else raw.argmax()
    reasons, suspects = first_reasons(model.novelty, scan, raw, model.blank, nearest, certainties)
    if len(suspects) and model.skips_private:
        recheck_without_private(model.novelty, model.private, scan, suspects, nearest, certainties, reasons)
    add_doubts(model.doubts, probabilities, offsets, labels, certainties, labels, reasons)

    most_sentences, enough, most_keywords, faint = limits
    scales = np.empty(1)
    scales[0] = model.calibration.temperature
    of_words, of_sentences = evidence_with(model.sift, phrases, places, scored, labels, scales)
    mute_boilerplate(scan, model.boilerplate, of_words, of_sentences, np.bool_(True))
    sentences = strongest(sentence_candidates(scan, of_sentences), most_sentences, enough)
    joins = joins_with(scan, model.bonds, of_words, faint)
    candidates = group_words(scan, model.flagged, joins, of_words, faint)
    keywords = strongest(candidates, most_keywords, np.inf)
    raw_score = above_others(raw[0, label], row_sums(raw)[0], raw.shape[1])
    score = (raw_score + model.shift_scores[label]) * model.calibration.temperature
    spans = _flat_spans(scan, sentences), _flat_spans(scan, keywords)
    return label, certainties[0], reasons[0], score, spans, probabilities if top else None


def covers(request: Request) -> bool:
    """Whether `OneTextExplainer` can answer this. Rarer requests go the way of a batch."""
    sentences, keywords, label, _, against, why_not = request
    return not against and label is None and why_not is None and sentences != "all" and keywords != "all"


class OneTextExplainer:
    def __init__(
        self,
        sift: Sift,
        decider: Decider,
        ignore_rules: IgnoreRules,
        labels: Sequence[Label],
        blank: Array,
        bases: Array,
    ) -> None:
        """`blank` and `bases` are the logits and the scores of an empty text."""
        novelty, vocabulary = decider.novelty, decider.vocabulary
        tables = _ModelTables(
            sift.tables,
            decider.calibration.tables,
            decider.calibration.shift_scores,
            decider.rules.doubts,
            novelty.tables,
            decider.novelty_follows_balance,
            novelty.skips_private,
            private_tables(),
            blank,
            vocabulary.boilerplate_table,
            vocabulary.flagged,
            vocabulary.bonds,
        )
        self._bound, self._scratch, self._visible = (
            Bound(tables),
            sift.scorer.scratch,
            ignore_rules.visible_bytes,
        )
        self._labels, self._row_labels, self._bases = labels, of_one_type(labels), bases.tolist()
        self._explain = unchecked(
            _explain, b"", b"", self._scratch.counts, self._bound, (0, 0.0, 0, 0.0), False
        )

    def _find(self, text: str, request: Request) -> Any:
        content = padded_utf8(text)
        limits = sentence_limits(request.sentences) + keyword_limits(request.keywords)  # type: ignore[arg-type]
        counts = self._scratch.counts
        return self._explain(content, self._visible(content), counts, self._bound, limits, request.top > 0)

    @staticmethod
    def _top(probabilities: Array, count: int, labels: Sequence[Label]) -> list[tuple[Label, float]]:
        (numbers,), (shares,) = likeliest_labels(probabilities, count)
        return list(zip(map(labels.__getitem__, numbers.tolist()), shares.tolist(), strict=True))

    def explanation(self, text: str, request: Request) -> Explanation:
        label, confidence, reason, score, (sentences, keywords), probabilities = self._find(text, request)
        return make_explanation(
            text,
            self._labels[label],
            confidence,
            reason != 0,
            [make_span(start, end, text[start:end], weight) for start, end, weight in sentences],
            [make_span(start, end, text[start:end], weight) for start, end, weight in keywords],
            score,
            self._bases[label],
            Sift.kind,
            self._top(probabilities, request.top, self._labels) if request.top else [],
            None,
            [],
            None,
            REASONS[reason],
            request.keywords != 0 and not keywords,
            None,
            None,
        )

    def row(self, text: str, request: Request) -> dict[str, Any]:
        label, confidence, reason, _, (sentences, keywords), probabilities = self._find(text, request)
        top = self._top(probabilities, request.top, self._row_labels) if request.top else []
        return one_row(text, self._row_labels[label], confidence, reason, sentences, keywords, top)
