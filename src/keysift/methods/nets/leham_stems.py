"""LE-HAM's preparation (3.2): stop words, stems and the label list. It reads only the selected sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from Stemmer import Stemmer

from keysift.core.arrays import Array, look_up_sorted, owners, take_rows
from keysift.core.phrasing import listed
from keysift.core.sections import Section, pack_strings
from keysift.data.text.character_kinds import EMOJI, KIND
from keysift.data.text.containers import encode
from keysift.data.text.scanner import Scan, scan
from keysift.data.text.vocabulary import FILLER
from keysift.data.text.word_ids import are_widespread
from keysift.errors import KeysiftError, warn
from keysift.methods.contract import TrainingSet
from keysift.methods.nets.leham_selection import SentenceLevel
from keysift.methods.nets.sequences import Sequences
from keysift.methods.nets.word_readers import plain, restore_ids, spellings

DROPPED, UNSEEN = 0, -1  # ids


def _stem(words: Sequence[str], language: str) -> list[str]:
    # A Stemmer is not safe across threads, so each call makes its own.
    return list(words) if language == "none" else list(Stemmer(language, 0).stemWords(words))


def _words_of(phrases: Sequence[str]) -> list[str]:
    """The words of some label names or keywords: "card_arrival" and "Sci/Tech" have two each."""
    scanned = scan(encode(phrases))
    return [plain(word) for word in scanned.spellings(np.flatnonzero(scanned.kinds & KIND <= EMOJI))]


def _mine(data: TrainingSet, ids: Array, size: int, count: int) -> list[Array]:
    """For each label, the stems that most set its texts apart from the others, in the training split."""
    is_training = np.ones(len(data.targets), np.bool_)
    is_training[data.validation] = False
    text, stem = owners(data.texts.text_words), ids[data.words.numbers]
    pairs = np.unique((text * size + stem)[is_training[text] & (stem != DROPPED)])
    offsets, stems = np.searchsorted(pairs, np.arange(len(is_training) + 1) * size), pairs % size
    everywhere, mined = np.bincount(stems, minlength=size), []
    for rows in data.targets.rows_by_label():
        inside = np.bincount(stems[take_rows(offsets, rows)[0]], minlength=size)
        label_rows = is_training[rows].sum()
        rate = (inside + 0.5) / (label_rows + 1)
        rate_elsewhere = (everywhere - inside + 0.5) / (is_training.sum() - label_rows + 1)
        strength = np.sqrt(inside) * np.log(rate / rate_elsewhere)
        mined.append(np.argsort(-strength, kind="stable")[: min(count, np.count_nonzero(strength > 0))])
    return mined


class StemReader:
    @classmethod
    def fit(cls, data: TrainingSet, settings: dict[str, Any]) -> Section:
        is_content = data.texts.kinds[data.words.first_place] & KIND <= EMOJI
        numbers = np.flatnonzero((is_content & (data.vocabulary.flags & FILLER == 0))[1:]) + 1
        words = spellings(data, numbers)
        stems = _stem(words, settings["language"])
        id_of = {stem: number for number, stem in enumerate(dict.fromkeys(["", *stems]))}
        ids = np.zeros(len(data.words.keys), np.int32)
        ids[numbers] = [id_of[stem] for stem in stems]
        stop_words = set(spellings(data, np.flatnonzero(data.vocabulary.flags & FILLER)))
        mined, seen = _mine(data, ids, len(id_of), settings["list_size"]), len(id_of)

        label_list: list[int] = []
        absent = []
        for label, keywords, of_label in zip(data.labels, data.keywords, mined, strict=True):
            given = _words_of([label, *keywords] if isinstance(label, str) else keywords)
            given_stems = _stem([word for word in given if word not in stop_words], settings["language"])
            label_list += [id_of.setdefault(stem, len(id_of)) for stem in given_stems]
            if not keywords:
                label_list += of_label.tolist()
            for keyword in keywords:
                keyword_stems = _stem(_words_of([keyword]), settings["language"])
                if all(id_of.get(stem, seen) >= seen for stem in keyword_stems):
                    absent.append(keyword)
        if not label_list:
            raise KeysiftError("LE-HAM's label list is empty. Give keywords, or set list_size above 0.")
        if absent:
            warn(f"These keywords are stop words or occur in no text: {listed(absent, 10)}.")
        listed_ids = np.array(list(dict.fromkeys(label_list)), np.int64)
        table = torch.randn(len(id_of), settings["dim"], generator=torch.Generator().manual_seed(data.seed))
        level = SentenceLevel.of(table, torch.from_numpy(listed_ids), settings["m1"])
        stem_numbers = ids.astype(np.uint32)[data.words.numbers]
        is_shown = are_widespread(stem_numbers, data.texts.text_words, data.copies, len(id_of))
        is_shown[seen:] = True  # no text has these: they come from the labels and the keywords
        arrays = {
            "keys": data.words.keys,
            "ids": ids,
            "stems": pack_strings([stem if is_shown[number] else "" for stem, number in id_of.items()]),
            "label_list": listed_ids,
        }
        return Section({}, arrays | level._asdict())

    def __init__(self, saved: Section, settings: dict[str, Any]) -> None:
        scores = saved.array("scores", np.float32, None)
        self.size, self._settings = len(scores), settings
        self.level = SentenceLevel(scores, saved.array("peaks", np.float32, self.size))
        self.label_list = saved.array("label_list", np.int64, None, below=self.size)
        self._keys, self._ids = restore_ids(saved, self.size)
        # A rare stem is not spelt out, so only those of its words that training saw lead to it.
        self._id_of = {stem: number for number, stem in enumerate(saved.strings("stems", self.size)) if stem}

    def every_sentence(self, scan: Scan) -> Sequences:
        """Without marks, stop words, and words whose stem training never saw."""
        ids = look_up_sorted(self._keys, self._ids, scan.hashes[:, 0], UNSEEN)
        unseen = np.flatnonzero(ids == UNSEEN)
        _, firsts, which = np.unique(scan.hashes[unseen, 0], return_index=True, return_inverse=True)
        stems = _stem(list(map(plain, scan.spellings(unseen[firsts]))), self._settings["language"])
        ids[unseen] = np.array([self._id_of.get(stem, DROPPED) for stem in stems], np.int32)[which]
        words = np.flatnonzero(ids != DROPPED)
        return Sequences.of(ids[words], words, scan.sentence_words, scan.text_words)

    def __call__(self, scan: Scan) -> Sequences:
        settings = self._settings
        return self.level.select(self.every_sentence(scan), settings["select"], settings["h"], settings["m2"])
