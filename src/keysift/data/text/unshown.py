"""Learn from the training texts what explanations should pass over. No prediction depends on it."""

from dataclasses import replace

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.data.labels import Targets
from keysift.data.text.boilerplate import find_boilerplate, pieces_of
from keysift.data.text.character_kinds import CASELESS, KIND, SINGLE, UPPER
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import first_word_hashes
from keysift.data.text.small_words import DEPENDENT_WORDS, FILLERS, MORE_SMALL_WORDS
from keysift.data.text.technical_words import technical_words
from keysift.data.text.vocabulary import DEPENDENT, FILLER, NEGATION, SMALL, TECHNICAL, Vocabulary
from keysift.data.text.word_ids import WordIds

MOST_CHUNKS = 12  # of larger data, so many are read, evenly spread
MAIN_LANGUAGE_SHARE = 0.05  # of the texts must hold a language's commonest words for its longer list to count
LISTED_SHARE = 0.1  # where the lists cover less of the running words, counts must find the small ones
MOST_COUNTED, LEAST_TEXTS, LEAST_SHARE = 100, 20, 0.02
NEUTRAL = 0.2  # a small word takes no label further than this of the way from its usual share to 1


def _listed_flags(texts: ScannedTexts, words: WordIds) -> Array:
    keys, kinds = words.keys, texts.kinds[words.first_place]
    widespread = keys[words.text_counts >= MAIN_LANGUAGE_SHARE * (len(texts.text_words) - 1)]
    small = [
        more
        for language, (fillers, more) in enumerate(zip(FILLERS, MORE_SMALL_WORDS, strict=False))
        if language == 0 or np.isin(first_word_hashes(fillers)[:3], widespread).all()
    ]
    is_letter = (kinds & SINGLE != 0) & (kinds & KIND <= UPPER)
    is_dependent = is_letter | np.isin(keys, first_word_hashes(DEPENDENT_WORDS))
    is_small = np.isin(keys, first_word_hashes(" ".join(small)))
    return np.asarray(SMALL * is_small + DEPENDENT * is_dependent, np.uint8)


def _counted_small_words(texts: ScannedTexts, words: WordIds, targets: Targets) -> list[int]:
    """The commonest words, as far as they say nothing of the labels."""
    counts = words.text_counts * (texts.kinds[words.first_place] & KIND <= CASELESS)
    commonest = np.argsort(-counts.astype(np.int64), kind="stable")[:MOST_COUNTED]
    commonest = commonest[counts[commonest] >= max(LEAST_TEXTS, LEAST_SHARE * len(targets))]
    ranks = np.full(len(counts), len(commonest), np.uint8)
    ranks[commonest] = np.arange(len(commonest))
    holds = np.zeros((len(commonest) + 1, len(targets)), np.bool_)
    holds[ranks[words.numbers], owners(texts.text_words)] = True
    usual, rows = targets.sizes() / len(targets), owners(targets.offsets)
    small = []
    for number, has_it in zip(commonest.tolist(), holds, strict=False):
        shares = np.bincount(targets.numbers, has_it[rows], targets.count) / has_it.sum()
        if (shares - usual <= NEUTRAL * (1 - usual)).all():
            small.append(number)
    return small


def with_unshown(
    vocabulary: Vocabulary, texts: ScannedTexts, words: WordIds, targets: Targets, copies: Array
) -> Vocabulary:
    """The same, with the boilerplate, and with flags on the words that are no keywords."""
    pieces, (places, technical_places) = [], np.zeros((2, len(words.keys)), np.int64)
    for chunk in range(0, len(texts.chunks), -(-len(texts.chunks) // MOST_CHUNKS)):
        scan, numbers = texts.scan(chunk), words.numbers[slice(*texts.chunk_words[chunk : chunk + 2])]
        pieces.append(pieces_of(scan, texts.chunk_texts[chunk]))
        places += np.bincount(numbers, minlength=len(places))
        technical_places += np.bincount(numbers[technical_words(scan)], minlength=len(places))
    flags: Array = vocabulary.flags | _listed_flags(texts, words)
    flags[2 * technical_places > places] |= TECHNICAL
    has_letters = texts.kinds[words.first_place] & KIND <= CASELESS
    if places[has_letters & (flags & (FILLER | SMALL) != 0)].sum() < LISTED_SHARE * places[has_letters].sum():
        flags[_counted_small_words(texts, words, targets)] |= SMALL
    flags[flags & NEGATION != 0] &= ~np.uint8(SMALL)
    return replace(vocabulary, flags=flags, boilerplate=find_boilerplate(pieces, copies))
