"""Share a logit out among the words and sentences that made it."""

import numpy as np

from keysift.arrays import Array
from keysift.kernels import kernel, step
from keysift.sift.phrases import PER_WORD
from keysift.sift.scoring import SUM, VALUE


@step
def _stored_weight(phrase: int, label: int, starts: Array, labels: Array, weights: Array) -> np.float32:
    low, high = starts[phrase], starts[phrase + 1]
    while low < high:
        middle = (low + high) // 2
        if labels[middle] == label:
            return weights[middle]  # type: ignore[no-any-return]
        low, high = (middle + 1, high) if labels[middle] < label else (low, middle)
    return np.float32(0)


@kernel
def share_out(
    ids: Array,
    sentence_words: Array,
    text_sentences: Array,
    records: Array,  # the next five are Weights
    dense: Array,
    pair_starts: Array,
    pair_labels: Array,
    pair_weights: Array,
    shares: Array,
    gates: Array,  # as `score` left them
    labels: Array,  # (texts,) -1 to skip one
    own_parts: Array,  # (texts,) a phrase counts own_part * its weight for the label
    sum_parts: Array,  # (texts,) plus sum_part * the sum of its weights
    columns: int,
    stems: bool,
    words: Array,  # out
    sentences: Array,  # out
) -> None:
    """A phrase's weight is split evenly among its words."""
    third = 0.0 if stems else 1 / 3
    for text in range(len(labels)):
        label, own_part, sum_part = labels[text], own_parts[text], sum_parts[text]
        for sentence in range(text_sentences[text], text_sentences[text + 1] if label >= 0 else 0):
            start, stop = sentence_words[sentence], sentence_words[sentence + 1]
            of_sentence, word_shares, out = ids[start:stop], shares[start:stop], words[start:stop]
            factor = gates[sentence] * gates[len(sentences) + text]
            whole = owed = owed_further = 0.0
            for back in range(len(out)):  # backward, since a phrase is stored at its last word
                word = np.uint64(len(out) - 1 - back)
                own, owed, owed_further = owed, owed_further, 0.0
                for column in range(PER_WORD):
                    phrase = of_sentence[word, column]
                    if columns == 1:
                        weight = own_part * records[phrase, VALUE]
                    elif len(dense):
                        weight = own_part * dense[phrase, np.uint64(label)] + sum_part * records[phrase, SUM]
                    else:
                        stored = _stored_weight(phrase, label, pair_starts, pair_labels, pair_weights)
                        weight = own_part * stored + sum_part * records[phrase, SUM]
                    weight *= word_shares[word, column]
                    if column == 0:
                        own += weight
                    elif column == 1:
                        own += weight / 2
                        owed += weight / 2
                    else:
                        own += weight * (1 - 2 * third)
                        owed += weight * third
                        owed_further = weight * third
                out[word] = own * factor
                whole += own
            sentences[sentence] = whole * factor
