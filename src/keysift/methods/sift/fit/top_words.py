"""The whole words of scripts without spaces, with the phrases that lie inside each."""

from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, look_up_sorted, offsets_of, owners
from keysift.core.kernels import kernel
from keysift.core.kernels.hashing import extend
from keysift.data.text.character_kinds import IDEOGRAPH, KIND
from keysift.data.text.scanner import Scan
from keysift.data.text.vocabulary import NO_KEYWORD
from keysift.data.text.whole_words import find_joins
from keysift.data.text.word_ids import are_widespread, number_hashes
from keysift.methods.contract import TrainingSet
from keysift.methods.sift.fit.corpus import Corpus
from keysift.methods.sift.phrases import PER_WORD, phrase_keys


@kernel
def _word_keys(hashes: Array, kinds: Array, joins: Array, keys: Array, lengths: Array) -> None:
    """Each whole word's hash and length, at its last character."""
    key, length = np.uint64(0), 0
    for word in range(len(kinds)):
        key = extend(key, hashes[word, 0]) if joins[word] else hashes[word, 0]
        length = length + 1 if joins[word] else 1
        if kinds[word] & KIND == IDEOGRAPH and not joins[word + 1]:
            keys[word], lengths[word] = key, length


class WholeWords(NamedTuple):
    """Only those that enough different texts hold to be shown."""

    last_places: Array  # (words,) among the training texts' characters
    lengths: Array  # (words,)
    owners: Array  # (entries,) the word that each of `phrases` lies in
    phrases: Array

    @classmethod
    def of(cls, data: TrainingSet, corpus: Corpus) -> Self:
        texts, every_length = data.texts, []
        if not (texts.kinds[data.words.first_place] & KIND == IDEOGRAPH).any():
            return cls(*np.empty((4, 0), np.int64))

        def keys_of(scan: Scan) -> Array:
            keys, lengths = np.zeros(len(scan.kinds), np.uint64), np.zeros(len(scan.kinds), np.uint8)
            _word_keys(scan.hashes, scan.kinds, find_joins(scan, data.vocabulary), keys, lengths)
            every_length.append(lengths)
            return keys

        words = number_hashes(texts, keys_of)
        is_shown = are_widespread(words.numbers, texts.text_words, data.copies, len(words.keys))
        places = words.first_place[1:][is_shown[1:]].astype(np.int64)
        lengths = np.concatenate(every_length)[places].astype(np.int64)
        is_kept = (lengths > 1) | (data.vocabulary.flags[data.words.numbers[places]] & NO_KEYWORD == 0)
        places, lengths = places[is_kept], lengths[is_kept]
        word_of = owners(offsets_of(lengths))
        depths = np.arange(len(word_of)) - offsets_of(lengths)[word_of]  # of each character in its word
        characters = (places - lengths + 1)[word_of] + depths
        keys = np.zeros((len(characters), PER_WORD), np.uint64)
        homes = np.searchsorted(texts.chunk_words, characters, side="right") - 1
        for chunk in np.unique(homes).tolist():
            own = characters[homes == chunk] - texts.chunk_words[chunk]
            keys[homes == chunk] = phrase_keys(texts.scan(chunk), corpus.recipe)[own]
        order = np.argsort(corpus.keys)
        phrases = look_up_sorted(corpus.keys[order], order, keys, -1)
        inside, column = np.nonzero((phrases >= 0) & (np.arange(PER_WORD) <= depths[:, None]))
        return cls(places, lengths, word_of[inside], phrases[inside, column])

    def strongest(self, weights: Array, most: int) -> tuple[Array, Array]:
        """The words with the greatest sums of these weights of phrases, and those sums."""
        sums = np.bincount(self.owners, weights[self.phrases], len(self.lengths))
        best = np.argsort(-sums, kind="stable")[: min(most, np.count_nonzero(sums > 0))]
        return best, sums[best]
