"""sift's four duties: train, give logits, give evidence, name what to save."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from keysift.arrays import Array
from keysift.files.model_file import Section, require
from keysift.method import Evidence, Kind, Learnt, TrainingSet
from keysift.options import fraction, one_of, positive
from keysift.sift.evidence import LONGEST, share_out
from keysift.sift.phrases import PER_WORD, RECIPES, Passage, look_up
from keysift.sift.scoring import HIDDEN, NETWORK_ROWS
from keysift.sift.weights import Attention, Columns, Scored, Scorer, arrange
from keysift.text.scanner import Scan
from keysift.threads import run_all


class SiftReading(NamedTuple):
    logits: Array
    method: "Sift"
    texts: Passage
    places: Array
    scored: Scored
    cut: int = 0
    closely_read: None = None

    def evidence(self, labels: Array, scales: Array, with_words: bool) -> Evidence:
        scorer, count = self.method.scorer, self.logits.shape[1]
        columns = len(scorer.attention.base)
        if self.method.multilabel:
            own_parts, sum_parts = scales, 0 * scales
        elif columns == 1:  # the logits are (-z, z)
            own_parts, sum_parts = scales * (4 * labels - 2), 0 * scales
        else:  # its own weight less the mean of the others'
            own_parts, sum_parts = scales * count / (count - 1), -scales / (count - 1)
        sentence_words = self.texts.sentence_words
        evidence = Evidence(np.empty(sentence_words[-1]), np.zeros(len(sentence_words) - 1))
        parts = (self.places, self.scored.shares, self.scored.gates, labels, own_parts, sum_parts)
        stems, room = (
            self.method.recipe == "topic",
            np.empty((sentence_words[-1] + LONGEST, PER_WORD), np.float32),
        )
        share_out(
            *self.texts, *scorer.weights, *parts, columns, stems, room, evidence.words, evidence.sentences
        )
        return evidence


def _offsets(saved: Section, name: str, rows: int, items: int) -> Array:
    offsets = saved.array(name, np.int64, rows + 1)
    require(offsets[0] == 0 and offsets[-1] == items and (np.diff(offsets) >= 0).all(), f"{name} do not fit")
    return offsets


class Sift:
    name: ClassVar[str] = "sift"
    kind: ClassVar[Kind] = "exact"
    setting_types: ClassVar[Mapping[str, Callable[[Any], Any]]] = {
        "recipe": one_of(*RECIPES),
        "cost": positive,
        "rounds": one_of(1, 2),
        "prune": fraction,
    }

    takes_keywords: ClassVar[bool] = True
    takes_vectors: ClassVar[bool] = True
    takes_guide: ClassVar[bool] = True
    takes_checkpoint: ClassVar[bool] = False
    run_all = staticmethod(run_all)

    def __init__(self, saved: Section, labels: int, multilabel: bool) -> None:
        self.multilabel, self.recipe = multilabel, saved.values["recipe"]
        self._saved = saved
        columns = 1 if labels == 2 and not multilabel else labels
        self._pilots, checks = saved.array("pilots", np.uint16, None), saved.array("checks", np.uint32, None)
        require(self.recipe in RECIPES and len(self._pilots) and len(checks), "its table is empty")
        phrases = saved.array("phrases", np.uint32, None, below=len(checks))
        weights = arrange(
            Columns(
                _offsets(saved, "offsets", columns, len(phrases)),
                phrases,
                saved.array("weights", np.float16, len(phrases)).astype(np.float32),
            ),
            np.abs(saved.array("masses", np.float16, len(checks)).astype(np.float32)),
            saved.array("saliences", np.float16, None),
        )
        self._checks = weights.records.view(np.uint32)
        self._checks[:, 0] = checks
        attention = Attention(
            saved.array("network", np.float32, NETWORK_ROWS, HIDDEN),
            saved.array("pooling", np.float64, 4),
            saved.array("base", np.float64, columns),
        )
        require(
            (attention.pooling[[0, 2, 3]] > 0).all() and abs(attention.pooling[1]) < 4,
            "its pooling is unsound",
        )
        self.scorer = Scorer(weights, attention, labels)
        top_weights = saved.array("top_weights", np.float32, None).tolist()
        top = list(zip(saved.strings("top_phrases", len(top_weights)), top_weights, strict=True))
        self._top = [
            top[start:stop] for start, stop in pairwise(_offsets(saved, "top_offsets", labels, len(top)))
        ]

    @classmethod
    def restore(cls, saved: Section, labels: int, multilabel: bool) -> Self:
        return cls(saved, labels, multilabel)

    @classmethod
    def train(cls, data: TrainingSet, settings: Mapping[str, Any]) -> Learnt:
        from keysift.sift.packing import pack  # prediction needs none of training
        from keysift.sift.training import train

        trained = train(data, settings)
        return Learnt(pack(data, trained), trained.held_out)

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self._saved.values)

    def read(self, scan: Scan) -> SiftReading:
        texts, places = look_up(scan, self.recipe, self._pilots, self._checks)
        scored = self.scorer(texts)
        return SiftReading(scored.logits, self, texts, places, scored)

    def keywords(self, count: int) -> list[list[tuple[str, float]]]:
        return [of_label[:count] for of_label in self._top]
