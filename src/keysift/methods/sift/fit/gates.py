"""Fit attention on out-of-fold evidence. On texts that the weights have seen, it would overfit."""

from itertools import chain, pairwise

import numpy as np

from keysift.core.arrays import Array, cut, offsets_of
from keysift.core.kernels.lanes import padded
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS
from keysift.data.marks import UNKNOWN
from keysift.data.text.vocabulary import far_beyond
from keysift.methods.contract import HeldOut
from keysift.methods.sift.fit.attention import AttentionFit, Sample, fit_attention
from keysift.methods.sift.fit.candidate import SvmCandidate
from keysift.methods.sift.fit.corpus import Corpus
from keysift.methods.sift.fit.marked import notable_saliences
from keysift.methods.sift.fit.problems import WHOLE, FoldedRows
from keysift.methods.sift.scoring import CUES, HIDDEN, NETWORK_ROWS, STRENGTH
from keysift.methods.sift.weights import Attention, Columns, Scorer, arrange

SAMPLE_TEXTS, SAMPLE_SENTENCES, SAMPLE_CELLS = 12_000, 200_000, 6_000_000
PART_ENTRIES = 150_000
SALIENCE_SMOOTHING = 5


def saliences_of(corpus: Corpus, rows: FoldedRows, gates: Array) -> Array:
    """(WHOLE + 1, phrases) for each word, the log of its sentences' mean gate over that of all sentences.

    This tells the message from the noise by words that speak for no label, such as those of a disclaimer.
    """
    attended, met = np.zeros((2, WHOLE + 1, len(corpus.keys)), np.float32)
    for fold, (start, stop) in enumerate(pairwise(rows.starts[: FOLDS + 1])):
        texts, first = corpus.texts.between(start, stop), corpus.texts.text_sentences[start]
        lengths = np.diff(texts.sentence_entries)
        entry_gates = np.repeat(gates[first : first + len(lengths)], lengths)
        attended[fold] = np.bincount(texts.ids, entry_gates, len(corpus.keys))
        met[fold] = np.bincount(texts.ids, minlength=len(corpus.keys))
    attended, met = (np.maximum(counts.sum(0) - counts, 0) for counts in (attended, met))
    attended *= met[WHOLE].sum() / attended[WHOLE].sum()
    saliences = np.log((attended + SALIENCE_SMOOTHING) / (met + SALIENCE_SMOOTHING))
    return notable_saliences(corpus, saliences)


class AttentionRound:
    """Attention, fitted to a candidate whose folds are solved."""

    def __init__(
        self,
        rows: FoldedRows,
        candidate: SvmCandidate,
        saliences: Array | None,
        earlier: list[Array | None] | None = None,
    ) -> None:
        """`earlier` are the `parameters` of the round before."""
        earlier = earlier or [None] * (WHOLE + 1)
        self._rows, self._candidate, self._texts = rows, candidate, candidate.corpus.scored_texts
        self.saliences = np.zeros((WHOLE + 1, 0), np.float32) if saliences is None else saliences
        self._longest, self._typical_strength = far_beyond(np.diff(self._texts.text_sentences)), 1.0
        self._folded: dict[int, tuple[Columns, Array, Array]] = {}
        even_gates = np.zeros((NETWORK_ROWS, HIDDEN), np.float32)
        self._fitted = [AttentionFit(even_gates, 1.0, 0.5, np.zeros(rows.columns))] * (WHOLE + 1)
        by_fold = run_all(self._sample, range(FOLDS), rows.threads)
        lengths, *rest = map(np.concatenate, zip(*by_fold, strict=True))
        sample = Sample(offsets_of(lengths), *rest)
        mean_square = np.mean(sample.cues[:, STRENGTH] ** 2, dtype=np.float64)
        self._typical_strength = float(np.sqrt(mean_square)) + 1e-6
        task = rows.targets.multilabel, rows.seed, rows.threads
        self._fitted = [fit_attention(sample, *task, earlier[WHOLE])] * (WHOLE + 1)
        folds = np.repeat(np.arange(FOLDS), [len(part.marks) for part in by_fold])
        for fold in np.unique(folds[sample.marks != UNKNOWN]).tolist():  # a fold goes without its own marks
            others = np.where(folds == fold, np.int8(UNKNOWN), sample.marks)
            self._fitted[fold] = fit_attention(sample._replace(marks=others), *task, earlier[fold])

    @property
    def parameters(self) -> list[Array | None]:
        return [fitted.parameters for fitted in self._fitted]

    def attention(self, biases: Array, fold: int = WHOLE) -> Attention:
        network, temperature, gamma, shifts, _ = self._fitted[fold]
        pooling = np.array([temperature, gamma, self._longest, self._typical_strength])
        return Attention(network, pooling, temperature * biases + shifts)

    def scorer(self, fold: int) -> Scorer:
        candidate = self._candidate
        if fold not in self._folded:
            columns, biases = candidate.of_fold(fold, range(self._rows.columns))
            self._folded[fold] = *candidate.corpus.folded(columns, candidate.scales.squares[fold]), biases
        columns, squares, biases = self._folded[fold]
        weights = arrange(columns, squares, self.saliences[fold])
        return Scorer(weights, self.attention(biases, fold), self._rows.targets.count)

    def _sample(self, fold: int) -> Sample:
        """With sentence counts in the place of offsets, so that folds can be joined."""
        rows, text_sentences = self._rows, self._texts.text_sentences
        start, most = rows.starts[fold], min(SAMPLE_SENTENCES, SAMPLE_CELLS // rows.columns) // FOLDS
        stop = min(rows.starts[fold + 1], np.searchsorted(text_sentences, text_sentences[start] + most))
        stop = min(stop, start + SAMPLE_TEXTS // FOLDS)
        texts, scorer = self._texts.between(start, stop), self.scorer(fold)
        scored = scorer(texts, keep_sentences=True)
        evidence = np.zeros((len(scored.cues), padded(rows.columns)), np.float32)
        evidence[:, : rows.columns] = scored.evidence[:, : rows.columns]
        marks = np.full(len(evidence), UNKNOWN, np.int8)
        if rows.marked:
            marks = rows.marked.sentences[text_sentences[start] : text_sentences[stop]]
        return Sample(
            np.diff(texts.text_sentences),
            scored.cues[:, :CUES].copy(),
            evidence,
            scored.evidence[:, -1].astype(np.float32),
            np.tile(scorer.attention.base.astype(np.float32), (stop - start, 1)),
            rows.targets.take(np.arange(start, stop)).table(),
            rows.held_out_weights[start:stop],
            marks,
        )

    def hold_out(self) -> tuple[HeldOut, Array, Array]:
        """The logits, and every sentence's gate and importance, all out of fold."""
        rows = self._rows

        def score_fold(fold: int) -> list[tuple[Array, Array, Array]]:
            scorer, kept, parts = self.scorer(fold), rows.scored(fold), []
            room = kept.stop - kept.start
            entries = PART_ENTRIES // (1 + rows.columns // 64)  # a part's logits take room too
            texts = self._texts.between(kept.start, rows.starts[fold + 1])
            for run in cut(texts.text_entries, entries):
                scored = scorer(texts.between(*run))
                parts.append(
                    (scored.logits[:room].astype(np.float32), scored.usual_gates, scored.importances)
                )
                room -= len(parts[-1][0])
            return parts

        parts = chain.from_iterable(run_all(score_fold, range(FOLDS), rows.threads))
        logits, gates, importances = map(np.concatenate, zip(*parts, strict=True))
        return HeldOut(rows.order[np.r_[*map(rows.scored, range(FOLDS))]], logits), gates, importances
