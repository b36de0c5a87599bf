"""The method sift: training, loading, logits and evidence."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.checks import fraction, one_of, positive
from keysift.core.kernels import allocating_kernel, unchecked
from keysift.core.sections import LARGEST, Section, check_sound
from keysift.core.threads import run_all
from keysift.data.text.containers import Chunk, encode
from keysift.data.text.scanner import Scan, Tables, scan_with, scanner_tables
from keysift.data.text.split_words import ENTRIES, FOLDS
from keysift.errors import warn
from keysift.methods.contract import Evidence, Kind, Method, MethodFit, TrainingSet
from keysift.methods.sift.evidence import LONGEST, share_out
from keysift.methods.sift.phrases import PER_WORD, RECIPES, PhraseIds, as_read_by, has_stems, look_up
from keysift.methods.sift.scoring import HIDDEN, NETWORK_ROWS
from keysift.methods.sift.titles import mark_titles
from keysift.methods.sift.variants import Aliases, respell
from keysift.methods.sift.weights import Attention, Columns, ScoredTexts, Scorer, arrange, scored_with
from keysift.methods.sift.word_parts import with_parts


class SiftReading(NamedTuple):
    logits: Array
    method: "Sift"
    texts: PhraseIds
    places: Array
    scored: ScoredTexts
    cut: int = 0
    closely_read: None = None

    def evidence(self, labels: Array, scales: Array, with_words: bool) -> Evidence:
        method, words = self.method, self.texts.sentence_words.item(-1)
        evidence = Evidence(np.empty(words), np.empty(len(self.scored.importances)))
        parts = (self.places, self.scored.shares, self.scored.gates, labels, scales)
        task = (len(method.scorer.attention.base), method.multilabel, method.stems)
        room = np.empty((words + LONGEST, PER_WORD), np.float32)
        share_out(
            *self.texts, *method.scorer.weights, *parts, *task, room, evidence.words, evidence.sentences
        )
        return evidence


@allocating_kernel
def _scan_and_score(
    data: Array,
    text_bytes: Array,
    counts: Array,
    tables: Tables,
    stems: bool,
    titles: bool,
    pilots: Array,
    checks: Array,
    respells: bool,
    aliases: Any,
    has_parts: bool,
    learnt: Any,
    labels: int,
) -> Array:
    scan = scan_with(tables, data, text_bytes)
    if respells:
        scan = respell(scan, tables[0], tables[1], pilots, checks, aliases)
    if titles:
        mark_titles(scan.hashes, scan.kinds, scan.text_words)
    texts, places = look_up(scan, stems, pilots, checks)
    if has_parts:
        texts, _ = with_parts(scan, tables[0], tables[1], pilots, checks, texts, places)
    return scored_with(learnt, labels, counts, texts, 2).logits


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
        values = saved.array("weights", np.float16, len(phrases)).astype(np.float32)
        squares = np.abs(saved.array("masses", np.float16, len(checks)).astype(np.float32))
        saliences = saved.array("saliences", np.float16, None)
        weights = arrange(Columns(offsets, phrases, values), squares, saliences)
        self._checks = weights.records.view(np.uint32)
        self._checks[:, 0] = checks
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
        texts, places = look_up(as_read_by(self.recipe, scan), self.stems, self._pilots, self._checks)
        if self._has_parts:
            texts, places = with_parts(scan, ENTRIES, FOLDS, self._pilots, self._checks, texts, places)
        scored = self.scorer(texts)
        return SiftReading(scored.logits, self, texts, places, scored)

    @cached_property
    def _logits_kernel(self) -> tuple[Callable[..., Array], tuple[Any, ...]]:
        """Its compiled code, and the arguments that never change."""
        scorer = self.scorer
        recipe = self.stems, self.recipe == "titled"
        table = self._pilots, self._checks, self._respells, self._aliases, self._has_parts
        fixed = scanner_tables(), *recipe, *table, scorer.learnt, scorer.labels
        return unchecked(_scan_and_score, *encode([]), scorer.scratch.counts, *fixed), fixed

    def _logits(self, chunk: Chunk) -> Array:
        kernel, fixed = self._logits_kernel
        return kernel(*chunk, self.scorer.scratch.counts, *fixed)

    @property
    def fast_logits(self) -> Callable[[Chunk], Array]:
        return self._logits

    def keywords(self, count: int) -> list[list[tuple[str, float]]]:
        return [of_label[:count] for of_label in self._top]
