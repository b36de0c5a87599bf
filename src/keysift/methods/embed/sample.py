"""The training rows that the encoder reads. Its work is bounded, however large the data."""

import time
from typing import NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, offsets_of
from keysift.data.marks import UNKNOWN
from keysift.data.vectors.sentence_encoder import AT_ONCE, SentenceEncoder
from keysift.methods.cascade.effort_curve import TIMED_TEXTS
from keysift.methods.contract import TrainingSet
from keysift.methods.embed.key_sentences import KeySentences

WORDS_AN_AFFORDABLE_TOKEN = 3  # about a million words with the default encoder
MOST_ROWS, MOST_GUESSED_ROWS = 40_000, 4_000
MOST_CELLS = 10_000_000  # rows times labels
RARE_SHARE = 0.25  # a label with less than this share of the mean label's rows is drawn more often
MARKED_BOOST = 20


class DrawnRows(NamedTuple):
    rows: Array  # rising
    stands_for: Array  # 1, or less for a row of a kind that is drawn more often
    is_typical: Array  # whether it would have been drawn whatever its label

    @classmethod
    def of(cls, data: TrainingSet, room: int, most_words: int) -> Self:
        """Labelled rows at random, and then unlabelled ones if there is room."""
        chances = np.random.default_rng(data.seed).random(len(data.folds))
        sizes = data.targets.sizes(data.is_labelled)
        by_label = np.maximum(RARE_SHARE * sizes.mean() / np.maximum(sizes, 1), 1)
        boosts = np.where(data.is_labelled, np.append(by_label, 1)[data.targets.rarest()], 1)
        if data.marks is not None:
            boosts[data.marks[data.texts.text_sentences[:-1]] != UNKNOWN] *= MARKED_BOOST
        turns = chances / boosts + ~data.is_labelled
        order = np.argsort(turns, kind="stable")
        spent = offsets_of(np.minimum(np.diff(data.texts.text_words), room)[order])
        count = min(
            int(np.searchsorted(spent[:-1], most_words)),
            int(data.is_labelled.sum()) + MOST_GUESSED_ROWS,
            MOST_ROWS,
            MOST_CELLS // len(data.labels),
        )
        rows, share = np.sort(order[:count]), turns[order[count:]].min(initial=1)
        return cls(rows, share / np.minimum(share * boosts[rows], 1), chances[rows] < share)


class ReadSample(NamedTuple):
    drawn: DrawnRows
    read: KeySentences
    vectors: Array  # (key sentences, size)
    seconds: float  # that one text takes on one core

    @classmethod
    def of(cls, data: TrainingSet, encoder: SentenceEncoder, importances: Array, room: int) -> Self:
        """`importances` are out of fold, or the choice of sentences would give a row's label away."""
        drawn = DrawnRows.of(data, room, WORDS_AN_AFFORDABLE_TOKEN * encoder.affordable_tokens)
        read = KeySentences.of(data.texts, drawn.rows, importances, room)
        sentences, known = data.texts.phrases(read.last_words, read.lengths), data.sentence_vectors
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in known]

        def read_some(some: list[str], threads: int | None) -> None:
            known.update(zip(some, encoder.directions(some, threads), strict=True))

        # Some from all over the data go first, on one thread, to be timed.
        timed = new[:: len(new) // AT_ONCE + 1]
        if len(timed) < TIMED_TEXTS and data.guesses is not None:  # the rest was read for the guesses
            timed = list(dict.fromkeys([*new, *sentences]))[:TIMED_TEXTS]
        start = time.perf_counter()
        read_some(timed, 1)
        seconds = (time.perf_counter() - start) / max(len(timed), 1) * len(sentences) / len(drawn.rows)
        rest = sorted((sentence for sentence in new if sentence not in known), key=len)  # for full batches
        letters = offsets_of(list(map(len, rest)))
        for first in range(0, len(rest), AT_ONCE):
            data.progress("Reading the key sentences", letters[first].item(), letters[-1].item())
            read_some(rest[first : first + AT_ONCE], data.threads)
        return cls(drawn, read, np.array([known[sentence] for sentence in sentences]), seconds)
