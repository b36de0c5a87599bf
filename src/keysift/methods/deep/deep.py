"""The method deep: a cascade of sift and an encoder. Prediction needs no PyTorch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.core.checks import fraction, one_of
from keysift.core.extras import require
from keysift.core.sections import Section, require_numbers
from keysift.core.threads import run_all
from keysift.data.text.scanner import Scan
from keysift.data.vectors.word_pieces import Pieces
from keysift.methods.cascade.cascade import Cascade, current_call
from keysift.methods.contract import Evidence, MethodFit, Picks, TrainingSet
from keysift.methods.deep.passages import PassagePart, ids_of, passage_of
from keysift.methods.deep.runtime import Runtime
from keysift.methods.losses import scores_of
from keysift.methods.nets.settings import FINE_TUNING, SETTING_TYPES
from keysift.methods.sift.sift import Sift, SiftReading


@dataclass(frozen=True)
class DeepReading:
    method: "Deep"
    first: SiftReading
    passages: dict[int, list[PassagePart]]  # of the texts that went to the encoder, in order
    encoded: dict[int, Array]  # its logits for each
    logits: Array
    cut: int = 0

    @cached_property
    def closely_read(self) -> Picks:
        counts = np.zeros(len(self.logits), np.int64)
        counts[list(self.passages)] = list(map(len, self.passages.values()))
        parts = [part for passage in self.passages.values() for part in passage]
        sentences = np.array([part.sentence for part in parts], np.int64)
        last_words = np.array([part.words[-1] for part in parts], np.int64)
        words = np.column_stack([self.first.texts.sentence_words[sentences], last_words])
        return Picks(offsets_of(counts), words, self.first.scored.importances[sentences].astype(np.float64))

    @cached_property
    def _sentence_scores(self) -> list[Array]:
        """For each passage (parts, labels): what the encoder adds, shared out by reading each part alone.

        That costs one more reading of the passage, where leaving each part out would cost one for each.
        """

        def share_out(text: int) -> Array:
            passage, whole = self.passages[text], self.encoded[text]
            encoder = self.method.encoder
            alone = np.array([encoder(part.ids) for part in passage] if len(passage) > 1 else [whole])
            require_numbers(alone)
            shares = np.array([[len(part.ids)] for part in passage]) / len(ids_of(passage))
            logits = alone + whole - (shares * alone).sum(0)
            # The base stays that of an empty text, so the parts also carry what the blend does to it.
            moved = self.method.blend(self.method.blank, logits) - self.method.blank
            return scores_of(shares * moved, self.method.sift.multilabel)

        return run_all(share_out, list(self.passages), current_call().threads)

    def evidence(self, labels: Array, scales: Array, with_words: bool) -> Evidence:
        blend, factors = self.method.blend, np.ones(len(labels))
        factors[list(self.passages)] = blend.sift
        evidence = self.first.evidence(labels, scales * factors, with_words)
        for place, (text, passage) in enumerate(self.passages.items()):
            if labels[text] >= 0:
                scores = self._sentence_scores[place][:, labels[text]] * scales[text]
                evidence.sentences[[part.sentence for part in passage]] += scores
        return evidence


class Deep(Cascade):
    name: ClassVar[str] = "deep"
    setting_types: ClassVar[Mapping[str, Callable[[Any], Any]]] = {
        "effort": fraction,
        "int8": one_of("auto", "always", "never"),
        **{name: SETTING_TYPES[name] for name in FINE_TUNING},
        **Sift.setting_types,
    }
    takes_checkpoint = True

    def __init__(self, saved: Section, labels: int, multilabel: bool) -> None:
        super().__init__(saved, labels, multilabel)
        self._pieces = Pieces.restore(saved.part("reader"))
        graph = saved.array("graph", np.uint8, None).tobytes()
        self.encoder = Runtime(graph, self._pieces, labels, self._room)

    @classmethod
    def train(cls, data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
        require("nets", "Training the method deep")
        from keysift.methods.deep.fit_tiers import train

        return train(data, settings)

    def read(self, scan: Scan) -> DeepReading:
        first = self.sift.read(scan)

        def read_closely(text: int) -> tuple[list[PassagePart], Array | None]:
            passage = passage_of(self._pieces, scan, text, first.scored.importances, self._room)
            return passage, self.encoder(ids_of(passage)) if passage else None

        doubted = self.doubted(first).tolist()
        results = run_all(read_closely, doubted, current_call().threads)
        reading = DeepReading(self, first, {}, {}, first.logits.copy())
        for text, (passage, logits) in zip(doubted, results, strict=True):
            if logits is not None:
                require_numbers(logits)
                reading.passages[text], reading.encoded[text] = passage, logits
                reading.logits[text] = self.blend(first.logits[text], logits)
        return reading
