"""The method embed: a cascade of sift and a frozen encoder, which reads key sentences one by one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from keysift.core.arrays import Array, offsets_of, owners
from keysift.core.checks import fraction, positive, whole_number
from keysift.core.sections import Section
from keysift.data.text.scanner import Scan
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.methods.cascade.cascade import LONGEST_PASSAGE, Cascade, current_call
from keysift.methods.contract import Evidence, MethodFit, Picks, TrainingSet
from keysift.methods.embed.head import SentenceHead, gates_of
from keysift.methods.embed.key_sentences import KeySentences
from keysift.methods.losses import scores_of
from keysift.methods.sift.sift import Sift, SiftReading

# A call remembers what it made of each sentence, until that takes about so many bytes.
REMEMBERED_BYTES, BYTES_A_SENTENCE = 200_000_000, 400
WORD_BREAK = re.compile(r"[-\u2010\u00ad]\s*\r\s*")


def _room(value: Any) -> int:
    """a whole number from 1 to 16384"""
    if not 0 < whole_number(value) <= LONGEST_PASSAGE:
        raise ValueError
    return int(value)


def _spelt(scan: Scan, read: KeySentences) -> list[str]:
    """The key sentences. A word that sift has joined across two lines is joined for the encoder too."""
    data = np.where(scan.data == ord("\n"), np.uint8(ord("\r")), scan.data)  # a line feed would end a phrase
    sentences = scan._replace(data=data).phrases(read.last_words, read.lengths)
    return [WORD_BREAK.sub("", sentence) for sentence in sentences]


@dataclass(frozen=True)
class EmbedReading:
    method: "Embed"
    first: SiftReading
    texts: Array  # that went to the encoder
    read: KeySentences  # of those
    sentence_logits: Array  # (key sentences, labels)
    logits: Array
    cut: int = 0

    @property
    def closely_read(self) -> Picks:
        counts, read = np.zeros(len(self.logits), np.int64), self.read
        counts[self.texts] = np.diff(read.offsets)
        words = np.column_stack([read.last_words - read.lengths + 1, read.last_words])
        return Picks(
            offsets_of(counts), words, self.first.scored.importances[read.sentences].astype(np.float64)
        )

    def evidence(self, labels: Array, scales: Array, with_words: bool) -> Evidence:
        method, read, factors = self.method, self.read, np.ones(len(labels))
        factors[self.texts] = method.blend.sift
        evidence = self.first.evidence(labels, scales * factors, with_words)
        # The base stays that of an empty text, so the sentences also carry what the blend does to it.
        moved = method.blend(method.blank, self.sentence_logits) - method.blank
        texts = self.texts[owners(read.offsets)]
        scores = scores_of(moved, method.sift.multilabel, (np.arange(len(texts)), labels[texts]))
        evidence.sentences[read.sentences] += scores * read.weights * scales[texts] * (labels[texts] >= 0)
        return evidence


class Embed(Cascade):
    name: ClassVar[str] = "embed"
    setting_types: ClassVar[Mapping[str, Callable[[Any], Any]]] = {
        "effort": fraction,
        "max_words": _room,
        "head_cost": positive,
        **Sift.setting_types,
    }
    takes_keywords = takes_vectors = takes_unlabelled = takes_marks = True
    needs_encoder = is_cross_validated = is_best_with_few_rows = True

    def __init__(self, saved: Section, labels: int, multilabel: bool) -> None:
        super().__init__(saved, labels, multilabel)
        self._encoder = SentenceEncoder.restore(saved.part("encoder"))
        self._head = SentenceHead.restore(saved.part("head"), self._encoder.size, labels)

    @classmethod
    def train(cls, data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
        from keysift.methods.embed.fit_embed import train  # prediction needs none of training

        return train(data, settings)

    def _outputs(self, sentences: list[str]) -> Array:
        """(sentences, labels + 1) the head's. A sentence that this call has met is not read again."""
        threads, known = current_call()
        width = len(self._head.biases)
        if len(known) * (BYTES_A_SENTENCE + 8 * width) > REMEMBERED_BYTES:
            known.clear()
        if new := [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]:
            vectors = self._encoder.directions(new, threads)
            known.update(zip(new, self._head(vectors), strict=True))
        return np.array([known[sentence] for sentence in sentences]).reshape(-1, width)

    def read(self, scan: Scan) -> EmbedReading:
        first = self.sift.read(scan)
        texts = self.doubted(first)
        texts = texts[scan.text_words[texts] < scan.text_words[texts + 1]]
        read = KeySentences.of(scan, texts, first.scored.importances, self._room)
        outputs = self._outputs(_spelt(scan, read) if len(texts) else [])
        read, sentence_logits = read.gated(gates_of(outputs[:, -1])), outputs[:, :-1]
        logits = first.logits.copy()
        logits[texts] = self.blend(logits[texts], read.pooled(sentence_logits))
        return EmbedReading(self, first, texts, read, sentence_logits, logits)
