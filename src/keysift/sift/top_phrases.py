"""The phrases that speak most for each label, as text that a person can read."""

import numpy as np

from keysift.arrays import Array
from keysift.method import TrainingSet
from keysift.sift.training import Trained
from keysift.text.counting import passages
from keysift.text.kinds import EMOJI, KIND
from keysift.text.vocabulary import FILLER

MOST_FOR_A_LABEL, LEAST_FOR_A_LABEL, MOST_IN_ALL = 1000, 20, 10_000


def _readable(data: TrainingSet, trained: Trained) -> Array:
    """Which phrases are no stems, and begin and end on a word that means something."""
    corpus = trained.corpus
    kinds = np.concatenate([scan.kinds for scan in data.scans])
    readable: Array = corpus.lengths > 0
    for edge in (corpus.first_place, corpus.first_place + 1 - np.maximum(corpus.lengths, 1)):
        readable &= (kinds[edge] & KIND <= EMOJI) & (
            data.vocabulary.flags[data.words.numbers[edge]] & FILLER == 0
        )
    return readable


def top_phrases(data: TrainingSet, trained: Trained) -> list[list[tuple[str, float]]]:
    """A word's weight includes that of its stem."""
    corpus, (offsets, phrases, weights) = trained.corpus, trained.columns
    labels, readable = data.targets.count, _readable(data, trained)
    most = min(MOST_FOR_A_LABEL, max(LEAST_FOR_A_LABEL, MOST_IN_ALL // labels))
    of_label = np.zeros(len(corpus.keys) + 1, np.float32)
    found = []
    for label in range(labels):
        column = min(label, len(offsets) - 2)
        own = slice(offsets[column], offsets[column + 1])
        of_label[phrases[own]] = -weights[own] if label == 0 and len(offsets) - 1 < labels else weights[own]
        candidates = phrases[own][readable[phrases[own]]]
        strengths = of_label[candidates] + of_label[corpus.stems[candidates]]
        of_label[phrases[own]] = 0
        best = np.argsort(-strengths, kind="stable")[: min(most, np.count_nonzero(strengths > 0))]
        texts = passages(data.scans, corpus.first_place[candidates[best]], corpus.lengths[candidates[best]])
        found.append(list(zip(texts, strengths[best].tolist(), strict=True)))
    return found
