"""The phrases that speak most for each label, as text that a person can read."""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.character_kinds import EMOJI, IDEOGRAPH, KIND
from keysift.data.text.vocabulary import NO_KEYWORD
from keysift.data.text.word_ids import are_widespread
from keysift.methods.contract import TrainingSet
from keysift.methods.sift.fit.corpus import STEM
from keysift.methods.sift.fit.steps import SiftFit
from keysift.methods.sift.fit.top_words import WholeWords

MOST_FOR_A_LABEL, LEAST_FOR_A_LABEL, MOST_IN_ALL = 1000, 20, 10_000
WORDS_A_STEM = 4  # enough, on average, to fill the list


def _readable(data: TrainingSet, trained: SiftFit) -> Array:
    """Which phrases are no stems, may be shown, and begin and end on a word that means something."""
    corpus = trained.corpus
    texts, copies = corpus.texts, data.copies[trained.order]
    readable = are_widespread(texts.ids, texts.text_entries, copies, len(corpus.keys))
    readable &= corpus.lengths != STEM
    for edge in (corpus.first_place, corpus.first_place + 1 - np.maximum(corpus.lengths, 1)):
        readable &= data.texts.kinds[edge] & KIND <= EMOJI
        readable &= data.texts.kinds[edge] & KIND != IDEOGRAPH  # those are listed as whole words
        readable &= data.vocabulary.flags[data.words.numbers[edge]] & NO_KEYWORD == 0
    return readable


def top_phrases(data: TrainingSet, trained: SiftFit) -> list[list[tuple[str, float]]]:
    """A word's weight includes that of its stem, and only the strongest word of each stem is listed."""
    corpus, (offsets, phrases, weights) = trained.corpus, trained.columns
    labels, readable = data.targets.count, _readable(data, trained)
    most = min(MOST_FOR_A_LABEL, max(LEAST_FOR_A_LABEL, MOST_IN_ALL // labels))
    of_label = np.zeros(len(corpus.keys) + 1, np.float32)
    whole_words, places, lengths, weights_of = WholeWords.of(data, corpus), [], [], []
    for label in range(labels):
        column = min(label, len(offsets) - 2)
        entries = slice(offsets[column], offsets[column + 1])
        sign = -1 if label == 0 and len(offsets) - 1 < labels else 1  # two labels share one column
        of_label[phrases[entries]] = sign * weights[entries]
        candidates = phrases[entries][readable[phrases[entries]]]
        strengths = of_label[candidates] + of_label[corpus.stems[candidates]]
        words, sums = whole_words.strongest(of_label, most)
        of_label[phrases[entries]] = 0
        count = min(WORDS_A_STEM * most, np.count_nonzero(strengths > 0))
        best = np.argsort(-strengths, kind="stable")[:count]
        stems = corpus.stems[candidates[best]]
        _, firsts = np.unique(np.where(stems < len(corpus.keys), stems, candidates[best]), return_index=True)
        best = best[np.sort(firsts)[:most]]
        strengths = np.append(strengths[best], sums)
        order = np.argsort(-strengths, kind="stable")[:most]
        places.append(np.append(corpus.first_place[candidates[best]], whole_words.last_places[words])[order])
        lengths.append(np.append(corpus.lengths[candidates[best]], whole_words.lengths[words])[order])
        weights_of.append(strengths[order].tolist())
    texts = iter(data.texts.phrases(np.concatenate(places), np.concatenate(lengths)))
    return [[(next(texts), weight) for weight in of_one] for of_one in weights_of]
