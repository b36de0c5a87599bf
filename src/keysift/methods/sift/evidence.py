"""Share a logit out among the words and sentences that made it."""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.machine import get, prefetch, put
from keysift.methods.sift.phrases import PER_WORD, RECORD
from keysift.methods.sift.scoring import VALUE, weight_for

F = np.float32
LONGEST = 3  # words in a phrase
AHEAD, CACHED_BYTES = 32, 1 << 22  # weights are fetched so many phrases early, from a table larger than this


@inline
def _parts(label: int, scale: float, columns: int, multilabel: bool) -> tuple[float, float]:
    """Two factors: on a phrase's weight for the label, and on the sum of its weights for all labels."""
    if multilabel:
        return scale, 0.0
    if columns == 1:  # the logits are (-z, z)
        return scale * (4 * label - 2), 0.0
    return scale * columns / (columns - 1), -scale / (columns - 1)  # its own less the mean of the others'


@kernel
def share_out(
    ids: Array,  # the first four are PhraseIds
    sentence_entries: Array,
    sentence_words: Array,
    text_sentences: Array,
    records: Array,  # these three are Weights
    cells: Array,
    sums: Array,
    places: Array,
    shares: Array,
    gates: Array,  # as `score` left them
    labels: Array,  # (texts,) -1 to skip one
    scales: Array,  # (texts,)
    columns: int,
    multilabel: bool,
    stems: bool,
    room: Array,  # for the phrases of the longest text
    words: Array,  # out
    sentences: Array,  # out
) -> None:
    fields = records.shape[1]
    is_large = columns > 1 and records.size * records.itemsize > CACHED_BYTES
    for text in range(len(labels)):
        label = labels[text]
        first, last = text_sentences[text], text_sentences[text + 1]
        start, stop = sentence_words[first], sentence_words[last]
        if label < 0:
            for word in range(start, stop):
                words[word] = 0
            for sentence in range(first, last):
                sentences[sentence] = 0
            continue
        label_part, sum_part = _parts(label, scales[text], columns, multilabel)
        field = min(RECORD + label // 2, fields - 1)  # where the label's weight is, or the way to it
        for place in range((stop - start + LONGEST - 1) * PER_WORD):
            put(room, place, 0)
        for sentence in range(first, last):
            factor, whole = gates[sentence] * gates[len(sentences) + text], 0.0
            for entry in range(sentence_entries[sentence], sentence_entries[sentence + 1]):
                phrase = get(ids, entry)
                if is_large:
                    coming = get(ids, min(entry + AHEAD, len(ids) - 1))
                    prefetch(records, coming * fields + field)
                    prefetch(sums, coming)
                if columns == 1:
                    weight = label_part * get(records, phrase * RECORD + VALUE)
                else:
                    for_label = weight_for(label, phrase, records, cells, columns)
                    weight = label_part * for_label + sum_part * get(sums, phrase)
                weight *= factor * get(shares, entry)
                whole += weight
                place = get(places, entry) - start * PER_WORD
                put(room, place, get(room, place) + weight)  # an unknown word's parts share one place
            sentences[sentence] = whole
        # A phrase's weight is split evenly among its words. It stands at its last one.
        of_this, of_next = (F(1), F(0)) if stems else (F(1 / 3), F(1 / 3))
        for word in range(stop - start):
            at = word * PER_WORD
            pairs = get(room, at + 1) + get(room, at + PER_WORD + 1)
            later_thirds = get(room, at + PER_WORD + 2) + get(room, at + 2 * PER_WORD + 2)
            put(
                words,
                start + word,
                get(room, at) + pairs * F(0.5) + get(room, at + 2) * of_this + later_thirds * of_next,
            )
