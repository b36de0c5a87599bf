"""Everything but labelled rows that a model can learn from: names, keywords and word vectors."""

from dataclasses import dataclass
from typing import Self

from scipy.sparse import csr_array

from keysift.teaching.anchors import Anchors
from keysift.teaching.words import Words
from keysift.text.collection import Collection
from keysift.text.counting import Numbered


@dataclass(frozen=True)
class Guide:
    anchors: Anchors
    words: Words
    hits: csr_array  # (texts, cues)

    @classmethod
    def of(cls, texts: Collection, numbered: Numbered, anchors: Anchors, source: str | None) -> Self:
        hits = anchors.hits(texts, numbered)
        anchors.report(hits)
        return cls(anchors, Words.of(texts, numbered, source, anchors.spellings), hits)
