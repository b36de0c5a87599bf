"""Find phrases in texts, in any of their forms, and mind what is negated."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, look_up_sorted, offsets_of, owners, take_rows
from keysift.data.text.character_kinds import EMOJI, IDEOGRAPH, KIND
from keysift.data.text.containers import encode
from keysift.data.text.inflections import forms, stem
from keysift.data.text.scanner import Scan, first_word_hashes, scan
from keysift.data.text.small_words import NEGATIONS

REACH = 3  # words after a negation that it can apply to
_NEGATIONS = NEGATIONS + " nor neither none nothing hardly barely 未"
# A negation does not reach past these: "not fresh but stale", "not only stale", "did not eat because stale".
_ENDS = "and but yet though although because since if when while until only just how why aber mais pero"
_AUXILIARIES = "do does did is are was were am has have had will would can could should"
# Where each character is a word, it reaches further, but only past words of degree ("不是特别干净") and past
# verbs whose result follows them ("没洗干净", not washed clean).
CHARACTER_REACH = 5
_DEGREES = "有 是 很 太 够 夠 怎 么 麼 算 大 那 特 别 別 十 分 非 常 甚 上"
_BRIDGES = _DEGREES + " 洗 擦 刷 冲 打 扫 掃 清 理 收 拾 弄 搞 做 修 关 關 睡 说 說 讲 講 看 听 聽 煮"
_NOT = 1  # the number of every negation; 0 is for the words of no phrase


class Hits(NamedTuple):
    phrases: Array  # (hits,)
    sentences: Array  # (hits,) counted through the Scan
    words: Array  # (hits, 2) the first and the last


@cache
def _keys(word_list: str) -> Array:
    return first_word_hashes(word_list)


def _negated_from(scanned: Scan, is_negation: Array) -> Array:
    """(words,) how far back the negation of each word stands, or 0."""
    hashes, kinds = scanned.hashes[:, 0], scanned.kinds & KIND
    distances, places = np.zeros(len(kinds), np.int8), np.flatnonzero(is_negation)
    ends = scanned.sentence_words[np.searchsorted(scanned.sentence_words, places, side="right")]
    for distance in range(1, CHARACTER_REACH + 1):
        places, ends = (part[places + 1 < ends] for part in (places + 1, ends))
        goes_on = (kinds[places] <= EMOJI) & ~is_negation[places] & ~np.isin(hashes[places], _keys(_ENDS))
        goes_on &= (kinds[places] == IDEOGRAPH) | (distance <= REACH)
        distances[places[goes_on]] = distance
        goes_on &= (kinds[places] != IDEOGRAPH) | np.isin(hashes[places], _keys(_BRIDGES))
        places, ends = places[goes_on], ends[goes_on]
    return distances


class Matcher:
    """In "not very stale" or "never stale" it finds the phrase "not stale", and not the phrase "stale"."""

    def __init__(self, phrases: Sequence[str], minds_negation: bool = True) -> None:
        self._minds_negation = minds_negation
        scanned = scan(encode(phrases))
        hashes = scanned.hashes[:, 0]
        keys, firsts = np.unique(hashes, return_index=True)
        spellings = scanned.spellings(firsts)
        stems = {root: number for number, root in enumerate(dict.fromkeys(map(stem, spellings)), _NOT + 1)}
        numbers = [stems[stem(word)] for word in spellings]
        known = {
            form: number for word, number in zip(spellings, numbers, strict=True) for form in forms(word)
        }
        others = scan(encode(list(known)))
        is_single = np.diff(others.text_words) == 1
        negations = _keys(_NEGATIONS)
        self._keys, firsts = np.unique(
            np.concatenate([negations, keys, others.hashes[others.text_words[:-1][is_single], 0]]), True
        )
        values = [_NOT] * len(negations) + numbers + np.array(list(known.values()))[is_single].tolist()
        self._numbers, self._width = np.array(values)[firsts], len(stems) + _NOT + 1

        # A tree of the phrases. A phrase that starts with a negation grows from root 2, any other from 1.
        words = look_up_sorted(self._keys, self._numbers, hashes, 0).tolist()
        offsets = scanned.text_words.tolist()
        steps, leaves = {0: 0}, []
        for phrase in range(len(phrases)):
            ids = words[offsets[phrase] : offsets[phrase + 1]]
            if len(ids) > 2 and ids[1] == _NOT and hashes[offsets[phrase]] in _keys(_AUXILIARIES):
                ids = ids[1:]  # "did not work" is "didn't work"
            is_negated = len(ids) > 1 and ids[0] == _NOT
            node = 2 if is_negated else 1
            for word in ids[1:] if is_negated else ids:
                node = steps.setdefault(node * self._width + word, len(steps) + 2)
            leaves.append(node)
        self._steps, self._nodes = np.array(sorted(steps.items())).T.copy()
        self.leaves = np.array(leaves, np.int64)  # the same for phrases that count as the same
        self._by_leaf = np.argsort(self.leaves, kind="stable")
        self._leaf_offsets = offsets_of(np.bincount(self.leaves, minlength=len(steps) + 2))

    def __call__(self, scanned: Scan) -> Hits:
        numbers = look_up_sorted(self._keys, self._numbers, scanned.hashes[:, 0], 0)
        distances = _negated_from(scanned, (numbers == _NOT) & self._minds_negation)
        sentence_of = owners(scanned.sentence_words)
        firsts = lasts = np.flatnonzero(numbers)
        nodes, found = 1 + (distances[firsts] > 0), []
        while True:
            nodes = look_up_sorted(self._steps, self._nodes, nodes * self._width + numbers[lasts], 0)
            places, offsets = take_rows(self._leaf_offsets, nodes)
            found.append((self._by_leaf[places], firsts[owners(offsets)], lasts[owners(offsets)]))
            goes_on = (nodes > 0) & (lasts + 1 < scanned.sentence_words[sentence_of[lasts] + 1])
            if not goes_on.any():
                break
            firsts, lasts, nodes = firsts[goes_on], lasts[goes_on] + 1, nodes[goes_on]
        phrases, firsts, lasts = map(np.concatenate, zip(*found, strict=True))
        return Hits(phrases, sentence_of[firsts], np.stack([firsts - distances[firsts], lasts], 1))
