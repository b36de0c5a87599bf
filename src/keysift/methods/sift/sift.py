"""The method sift: training, loading, logits and evidence."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.checks import fraction, one_of, positive
from keysift.core.kernels import allocating_kernel, python_or_kernel, unchecked
from keysift.core.kernels.bound import Bound, values_of
from keysift.core.sections import LARGEST, Section, check_sound
from keysift.core.threads import run_all
from keysift.data.text.character_tables import ENTRIES, FOLDS
from keysift.data.text.containers import Chunk, encode
from keysift.data.text.scanner import Scan, Tables, scan_with, scanner_tables
from keysift.data.text.split_words import PADDING
from keysift.errors import warn
from keysift.methods.contract import Evidence, Kind, Method, MethodFit, TrainingSet
from keysift.methods.sift.evidence import LONGEST, share_out
from keysift.methods.sift.phrases import PER_WORD, RECIPES, PhraseIds, as_read_by, has_stems, look_up, tags_of
from keysift.methods.sift.scoring import HIDDEN, NETWORK_ROWS
from keysift.methods.sift.titles import mark_titles
from keysift.methods.sift.variants import Aliases, respell
from keysift.methods.sift.weights import (
    Attention,
    Columns,
    ScoredTexts,
    Scorer,
    Weights,
    arrange,
    scored_with,
)
from keysift.methods.sift.word_parts import with_parts

BLOCK_BYTES = 1 << 14  # texts go through all steps in such blocks, which leave the cache to the weights


class SiftReading(NamedTuple):
    logits: Array
    method: "Sift"
    texts: PhraseIds
    places: Array
    scored: ScoredTexts
    cut: int = 0
    closely_read: None = None

    def evidence(self, labels: Array, scales: Array, with_words: bool) -> Evidence:
        return Evidence(
            *evidence_with(self.method.tables, self.texts, self.places, self.scored, labels, scales)
        )


class SiftTables(NamedTuple):
    """All of a Sift that kernels need."""

    scanner: Tables
    stems: bool
    titles: bool
    pilots: Array
    tags: Array
    checks: Array
    respells: bool
    aliases: Any
    has_parts: bool
    learnt: Any
    weights: Weights
    columns: int
    labels: int
    multilabel: bool


@python_or_kernel
def evidence_with(
    sift: SiftTables, texts: PhraseIds, places: Array, scored: ScoredTexts, labels: Array, scales: Array
) -> tuple[Array, Array]:
    """The weights of the words, and those of the sentences."""
    ids, sentence_entries, sentence_words, text_sentences = texts
    records, cells, sums = sift.weights
    words, sentences = np.empty(sentence_words[-1], np.float64), np.empty(len(sentence_words) - 1, np.float64)
    room = np.empty((len(words) + LONGEST, PER_WORD), np.float32)
    share_out(
        ids, sentence_entries, sentence_words, text_sentences,
        records, cells, sums,
        places, scored.shares, scored.gates, labels, scales,
        sift.columns, sift.multilabel, sift.stems, room, words, sentences,
    )  # fmt: skip
    return words, sentences


@python_or_kernel
def read_with(
    sift: SiftTables, counts: Array, scan: Scan, logits: Array
) -> tuple[Scan, PhraseIds, Array, ScoredTexts]:
    """`Sift.respell` and `Sift.read`, as a part of a kernel. It uses up the scan that it is given."""
    entries, folds, pilots, checks = sift.scanner[0], sift.scanner[1], sift.pilots, sift.checks
    if sift.respells:
        scan = respell(scan, entries, folds, pilots, checks, sift.aliases)
    if sift.titles:
        mark_titles(scan.hashes, scan.kinds, scan.text_words)
    texts, places = look_up(scan, sift.stems, pilots, sift.tags, checks)
    if sift.has_parts:
        texts, places = with_parts(scan, entries, folds, pilots, checks, texts, places)
    return scan, texts, places, scored_with(sift.learnt, counts, texts, 2, logits)


@allocating_kernel
def _scan_and_score(data: Array, text_bytes: Array, counts: Array, bound: Bound) -> Array:
    sift = values_of(bound)
    logits, last = np.empty((len(text_bytes) - 1, sift.labels), np.float64), 0
    while last < len(logits):
        first, last = last, last + 1
        while last < len(logits) and text_bytes[last + 1] - text_bytes[first] <= BLOCK_BYTES:
            last += 1
        offsets = np.empty(last - first + 1, np.int64)
        for text in range(len(offsets)):
            offsets[text] = text_bytes[first + text] - text_bytes[first]
        block = data[text_bytes[first] : text_bytes[last] + PADDING]
        read_with(sift, counts, scan_with(sift.scanner, block, offsets), logits[first:last])
    return logits


def _offsets(saved: Section, name: str, rows: int, items: int) -> Array:
    offsets = saved.array(name, np.int64, rows + 1)
    are_rising = (np.diff(offsets) >= 0).all()
    check_sound(offsets[0] == 0 and offsets[-1] == items and are_rising, f"{name} do not fit")
    return offsets


class Sift(Method):
    name: ClassVar[str] = "sift"
    kind: ClassVar[Kind] = "exact"
    setting_types: ClassVar[Mapping[str, Callable[[Any], Any]]] = {
        "recipe": one_of(*RECIPES),
        "cost": positive,
        "rounds": one_of(1, 2),
        "prune": fraction,
        "marks": one_of("use", "ignore"),
        "parts": one_of("use", "ignore"),
    }

    takes_keywords = takes_vectors = takes_unlabelled = takes_shards = is_cross_validated = True
    takes_marks = True
    run_all = staticmethod(run_all)

    def __init__(self, saved: Section, labels: int, multilabel: bool) -> None:
        self.multilabel, self.recipe = multilabel, saved.values["recipe"]
        self._saved, self.stems = saved, has_stems(self.recipe)
        columns = 1 if labels == 2 and not multilabel else labels
        self._pilots, checks = saved.array("pilots", np.uint16, None), saved.array("checks", np.uint32, None)
        check_sound(self.recipe in RECIPES and len(self._pilots) and len(checks), "its table is empty")
        phrases = saved.array("phrases", np.uint32, None, below=len(checks))
        offsets = _offsets(saved, "offsets", columns, len(phrases))
        values = saved.array("weights", np.float16, len(phrases))
        squares = np.abs(saved.array("masses", np.float16, len(checks)).astype(np.float32))
        saliences = saved.array("saliences", np.float16, None)
        weights = arrange(Columns(offsets, phrases, values), squares, saliences)
        self._checks = weights.records.view(np.uint32)
        self._checks[:, 0] = checks
        self._tags = tags_of(self._checks)
        self._has_parts = saved.values.get("parts") == "use"
        self._respells = "alias_keys" in saved.arrays  # since format 3
        self._aliases = Aliases.restore(saved).table()
        attention = Attention(
            saved.array("network", np.float32, NETWORK_ROWS, HIDDEN),
            saved.array("pooling", np.float64, 4),
            saved.array("base", np.float64, columns),
        )
        temperature, gamma, longest, typical_strength = attention.pooling
        check_sound(
            min(temperature, longest) > 0 and abs(gamma) < 4 and typical_strength >= 1 / LARGEST,
            "its pooling is unsound",
        )
        self.scorer = Scorer(weights, attention, labels)
        top_weights = saved.array("top_weights", np.float32, None).tolist()
        top = list(zip(saved.strings("top_phrases", len(top_weights)), top_weights, strict=True))
        top_offsets = _offsets(saved, "top_offsets", labels, len(top))
        self._top = [top[start:stop] for start, stop in pairwise(top_offsets)]

    @classmethod
    def train(cls, data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
        from keysift.methods.sift.fit.packing import pack  # prediction needs none of training
        from keysift.methods.sift.fit.steps import train

        trained = train(data, settings)
        if data.marks is not None and not trained.uses_marks and "marks" not in settings:
            warn(
                "The marks did not help on held-out rows, or cover whole texts, so the model learnt from the "
                "labels alone. Mark only the words that decide, or insist with the setting marks=use."
            )
        return MethodFit(pack(data, trained), trained.held_out)

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self._saved.values)

    def respell(self, scan: Scan) -> Scan:
        if not self._respells:
            return scan
        return respell(scan, ENTRIES, FOLDS, self._pilots, self._checks, self._aliases)

    def read(self, scan: Scan) -> SiftReading:
        texts, places = look_up(
            as_read_by(self.recipe, scan), self.stems, self._pilots, self._tags, self._checks
        )
        if self._has_parts:
            texts, places = with_parts(scan, ENTRIES, FOLDS, self._pilots, self._checks, texts, places)
        scored = self.scorer(texts)
        return SiftReading(scored.logits, self, texts, places, scored)

    @cached_property
    def tables(self) -> SiftTables:
        scorer = self.scorer
        return SiftTables(
            scanner=scanner_tables(),
            stems=self.stems,
            titles=self.recipe == "titled",
            pilots=self._pilots,
            tags=self._tags,
            checks=self._checks,
            respells=self._respells,
            aliases=self._aliases,
            has_parts=self._has_parts,
            learnt=scorer.learnt,
            weights=scorer.weights,
            columns=len(scorer.attention.base),
            labels=scorer.labels,
            multilabel=self.multilabel,
        )

    @cached_property
    def _logits_kernel(self) -> tuple[Callable[..., Array], Bound]:
        bound = Bound(self.tables)
        return unchecked(_scan_and_score, *encode([]), self.scorer.scratch.counts, bound), bound

    def _logits(self, chunk: Chunk) -> Array:
        kernel, bound = self._logits_kernel
        return kernel(*chunk, self.scorer.scratch.counts, bound)

    @property
    def fast_logits(self) -> Callable[[Chunk], Array]:
        return self._logits

    def keywords(self, count: int) -> list[list[tuple[str, float]]]:
        return [of_label[:count] for of_label in self._top]
