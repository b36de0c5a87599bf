"""What marked evidence teaches sift: passages to learn as rows of their own, and where to attend."""

import numpy as np

from keysift.core.arrays import Array, offsets_of, owners, take_rows
from keysift.data.marks import MARKED, UNKNOWN, UNMARKED
from keysift.data.vectors.word_table import places_of
from keysift.methods.contract import TrainingSet
from keysift.methods.sift.fit.corpus import Bags, Corpus, bags_of
from keysift.methods.sift.phrases import PhraseIds, phrase_keys

MOST_MARKED = 0.8  # of a text's words; marks on more of them single nothing out
SMOOTHING = 10  # occurrences at the usual rate, added to those of every phrase
LEAST_SALIENCE = 0.1
CLEAR_LEAD = 1.1
SCALE_POWER = 0.5  # a phrase's squared scale grows with this power of its odds of being marked


def notable_saliences(corpus: Corpus, saliences: Array) -> Array:
    """Only the clear ones, and only of words: each keeps its phrase in the model's table."""
    return np.asarray(saliences * ((corpus.lengths == 1) & (np.abs(saliences) >= LEAST_SALIENCE)), np.float32)


def _marked_keys(data: TrainingSet, words: Array, recipe: str) -> Array:
    """(words, PER_WORD) the phrases that end at these words, or 0 where they begin before the mark does."""
    texts, parts = data.texts, []
    for chunk, some in enumerate(np.split(words, np.searchsorted(words, texts.chunk_words[1:-1]))):
        if len(some):
            parts.append(phrase_keys(texts.scan(chunk), recipe)[some - texts.chunk_words[chunk]])
    keys = np.concatenate(parts)
    follows = np.diff(words, prepend=-2) == 1
    keys[~follows, 1] = 0
    if recipe == "tone":
        keys[~(follows & np.roll(follows, 1)), 2] = 0
    return keys


def _is_telling(data: TrainingSet) -> Array:
    """(rows,) whether a row's marks single out a part of its text."""
    if data.marks is None or data.marked_words is None:
        return np.zeros(len(data.folds), np.bool_)
    marked = np.diff(offsets_of(data.marked_words)[data.texts.text_words])
    return np.asarray((marked > 0) & (marked <= MOST_MARKED * np.diff(data.texts.text_words)))


def has_telling_marks(data: TrainingSet) -> bool:
    return bool(_is_telling(data).any())


def are_borne_out(data: TrainingSet, importances: Array) -> bool:
    """Whether a model that saw no marks also finds more in the marked sentences, word for word."""
    lengths = np.diff(data.texts.sentence_words)
    marked, unmarked = data.marks == MARKED, data.marks == UNMARKED
    of_marked = importances[marked].sum() * lengths[unmarked].sum()
    return bool(of_marked > CLEAR_LEAD * importances[unmarked].sum() * lengths[marked].sum())


class MarkedEvidence:
    """The telling marks, with the texts in the given order. A passage is what is marked of one sentence."""

    def __init__(self, data: TrainingSet, order: Array, is_learnt: Array) -> None:
        assert data.marks is not None
        assert data.marked_words is not None
        texts, is_telling, self._data = data.texts, _is_telling(data), data
        sentences, offsets = take_rows(texts.text_sentences, order)
        marks, rows = data.marks[sentences], owners(offsets)
        self._is_learnt, self._sentence_rows = is_learnt, rows
        has_unmarked = np.bincount(rows[marks == UNMARKED], minlength=len(order)) > 0
        self.sentences = np.where((is_telling[order] & has_unmarked)[rows], marks, np.int8(UNKNOWN))

        self._words = np.flatnonzero(data.marked_words & np.repeat(is_telling, np.diff(texts.text_words)))
        word_rows = np.searchsorted(texts.text_words, self._words, "right") - 1
        is_first = np.diff(np.searchsorted(texts.sentence_words, self._words, "right"), prepend=-1) > 0
        # Nobody said which of a row's several labels a passage is for, so its passages stay together.
        has_several = np.diff(data.targets.offsets)[word_rows] > 1
        is_first &= ~has_several | (np.diff(word_rows, prepend=-1) > 0)
        self._passage_words = np.append(np.flatnonzero(is_first), len(is_first))
        self.rows = np.argsort(order)[word_rows[is_first]]  # (passages,) the text of each
        self.shares = np.bincount(self.rows)[self.rows] ** -0.5  # (passages,) of its text's weight
        self._phrases: dict[str, PhraseIds] = {}

    def _passages(self, corpus: Corpus) -> PhraseIds:
        if corpus.recipe not in self._phrases:
            keys = _marked_keys(self._data, self._words, corpus.recipe)
            ids = places_of(keys, corpus.keys)
            is_known = (ids >= 0) & (keys != 0)
            entries = offsets_of(is_known.sum(1))[self._passage_words]
            self._phrases[corpus.recipe] = PhraseIds(
                ids[is_known].astype(np.uint32), entries, self._passage_words, np.arange(len(entries))
            )
        return self._phrases[corpus.recipe]

    def with_passages(self, corpus: Corpus, bags: Bags) -> Bags:
        more = bags_of(self._passages(corpus), len(corpus.keys))
        offsets = np.append(bags.offsets, more.offsets[1:] + bags.offsets[-1])
        return Bags(offsets, np.append(bags.phrases, more.phrases), np.append(bags.values, more.values))

    def _log_odds(self, corpus: Corpus) -> Array:
        """(folds + 1, phrases) that a phrase's sentence is marked, against the usual, without each fold."""
        known, size = np.flatnonzero(self.sentences != UNKNOWN), len(corpus.keys)
        places, offsets = take_rows(corpus.texts.sentence_entries, known)
        ids, sentences = corpus.texts.ids[places], known[owners(offsets)]
        is_marked, rows = self.sentences[sentences] == MARKED, self._sentence_rows[sentences]
        odds = np.zeros((len(self._is_learnt), size), np.float32)
        for fold, is_learnt in enumerate(self._is_learnt):
            marked, unmarked = (
                np.bincount(ids, is_learnt[rows] & kind, size) for kind in (is_marked, ~is_marked)
            )
            if marked.any() and unmarked.any():
                usual = marked.sum() / (marked.sum() + unmarked.sum())
                odds[fold] = np.log((marked / usual + SMOOTHING) / (unmarked / (1 - usual) + SMOOTHING))
        return odds

    def scale_factors(self, corpus: Corpus) -> Array:
        """(folds + 1, phrases) for the squared scales: what people mark is cheaper to lean on."""
        return np.asarray(np.exp(SCALE_POWER * self._log_odds(corpus)))

    def saliences(self, corpus: Corpus) -> Array:
        """(folds + 1, phrases) for attention to tell marked sentences by."""
        return notable_saliences(corpus, self._log_odds(corpus))
