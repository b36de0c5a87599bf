"""Novelty detection. Flags texts unlike those in training: far longer, far shorter, or made of other words.

A text's *familiarity* is the share of its words that training saw under the label it gets, rare words
counting for more. Its *rarity* is the mean inverse document frequency of its content words, which tells
another subject even where training was so broad that it saw nearly every word. Confidence cannot do this
job: a text about something else still has a likeliest label.
"""

import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.kernels import inline, kernel, python_or_kernel
from keysift.core.kernels.hashing import find, home
from keysift.core.kernels.machine import WINDOW, bit_count, bytes_between, get, prefetch, put
from keysift.core.sections import Section, check_sound
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS
from keysift.data.labels import Targets
from keysift.data.text.character_kinds import EMOJI, KIND, MARK
from keysift.data.text.near_copies import originals
from keysift.data.text.personal_data import LEAST_DIGITS, mark_private, private_tables
from keysift.data.text.scanner import Scan, first_word_hashes
from keysift.data.text.vocabulary import FILLER, Vocabulary, VocabularyTable, far_beyond
from keysift.methods.contract import TrainingSet
from keysift.model.unsure import TOO_LONG, UNFAMILIAR

FLAGGED_PERCENT = 3  # of held-out texts, by each measure, to catch most of those about something else
NEAR_USUAL = 0.7  # of the median: a text as familiar as this is never flagged
NEAR_USUAL_RARITY = 0.7  # above the median, likewise: its words are half as common
ANY_RARITY = 100.0  # a limit that no text reaches
SHORTEST_PERCENT = 1  # of the training texts
SHORT_CERTAINTY = 0.97  # nothing was checked on texts shorter than those, so only a plain case is sure
LEAST_ROWS = 100  # a label predicted less often than this takes the limit of all labels together
MOST_SMALL_WORDS = 0.8  # of the training texts' words; beyond that they are the content, as in a code
SAMPLED_WORDS = 64  # of a long text, evenly spaced
BITS = 64
ZERO, NINE, AT_SIGN = b"09@"


class FamiliarRange(NamedTuple):
    least_familiarity: Array  # (labels,)
    most_rarity: Array  # (labels,)
    fewest_words: float
    most_words: float
    most_sentences: float


@python_or_kernel
def _bits(labels: Any) -> Any:
    """Past 64 labels, several share a bit; that only makes the test a little milder."""
    return np.uint64(1) << np.uint64(labels % BITS)


@kernel
def _mark(
    numbers: Array, text_words: Array, bits: Array, folds: Array, seen: Array, counts: Array, last: Array
) -> None:
    """`seen` and `counts` are (folds, words). `last` is one past the last text that had each word."""
    for text in range(len(bits)):
        fold = folds[text]
        for number in numbers[text_words[text] : text_words[text + 1]]:
            seen[fold, number] |= bits[text]
            counts[fold, number] += last[number] != text + 1
            last[number] = text + 1


@inline
def _measures(
    hashes: Array,
    kinds: Array,
    start: int,
    stop: int,
    table: VocabularyTable,
    bits: Any,
    seen: Array,
    traits: Array,
) -> tuple[float, float]:
    """A text's familiarity and rarity. With no known content word, its familiarity is 0."""
    sample = range(start, stop, (stop - start) // SAMPLED_WORDS + 1)
    for word in sample:
        prefetch(table.keys, home(table.keys, get(hashes, 2 * word)))
        prefetch(table.values, home(table.keys, get(hashes, 2 * word)))
    for word in sample:
        number = np.int64(get(table.values, find(table.keys, get(hashes, 2 * word))))
        prefetch(seen, number)
        prefetch(traits, 4 * (number + 1))
    familiar = whole = rarities = content_words = known_words = np.float32(0)
    for word in sample:
        number = np.int64(get(table.values, find(table.keys, get(hashes, 2 * word))))
        row = 4 * (number + 1) * (get(kinds, word) & KIND <= EMOJI)
        familiar += get(traits, row * (get(seen, number) & bits != 0))
        whole += get(traits, row)
        rarities += get(traits, row + 1)
        content_words += get(traits, row + 2)
        known_words += get(traits, row + 3)
    return float(familiar / whole) if known_words else 0.0, float(rarities) / max(float(content_words), 1.0)


@kernel
def _measure_all(
    hashes: Array,
    kinds: Array,
    text_words: Array,
    table: VocabularyTable,
    bits: Array,
    seen: Array,
    traits: Array,
    out: Array,
) -> None:
    """A text whose `bits` are 0 is skipped."""
    for text in range(len(bits)):
        if bits[text]:
            start, stop = text_words[text], text_words[text + 1]
            out[text, 0], out[text, 1] = _measures(
                hashes, kinds, start, stop, table, bits[text], seen, traits
            )


@python_or_kernel
def _reason(
    limits: Any, familiarity: Any, rarity: Any, label: Any, certainty: Any, words: Any, sentences: Any
) -> Any:
    """Of one text, or of arrays."""
    least_familiarity, most_rarity, fewest_words, most_words, most_sentences = limits
    is_strange = (familiarity < least_familiarity[label]) | (familiarity == 0) | (rarity > most_rarity[label])
    is_short = (words < fewest_words) & (certainty < SHORT_CERTAINTY)
    is_long = (words > most_words) | (sentences > most_sentences)
    return np.maximum((is_strange | is_short) * UNFAMILIAR, is_long * TOO_LONG)


@inline
def _is_unmoved(logits: Array, text: int, blank: Array) -> bool:
    """Whether a text has the logits of an empty one, as when none of its words has a weight."""
    label = 0
    while label < len(blank) and logits[text, label] == blank[label]:
        label += 1
    return label == len(blank)


@inline
def _may_be_private(data: Array, start: int, stop: int) -> bool:
    """Whether these bytes have an "@", or digits enough for a long number near each other."""
    digits_before, is_found = 0, False
    for at in range(start, stop, WINDOW):
        inside = ~np.uint64(0) >> np.uint64(WINDOW - min(stop - at, WINDOW))
        # The first byte of an Arabic, Indic or Thai digit, or the last two of a full-width one.
        foreign = bytes_between(data, at, 0xD9, 0xE1)
        foreign |= bytes_between(data, at, 0xBC, 0xBC) & bytes_between(data, at + 1, 0x90, 0x99)
        digits = bit_count((bytes_between(data, at, ZERO, NINE) | foreign) & inside)
        is_found |= digits_before + digits >= LEAST_DIGITS
        is_found |= bytes_between(data, at, AT_SIGN, AT_SIGN) & inside != 0
        digits_before = digits
    return is_found


@kernel
def _reasons(
    data: Array,
    text_bytes: Array,
    hashes: Array,
    kinds: Array,
    text_words: Array,
    text_sentences: Array,
    logits: Array,
    blank: Array,
    likeliest: Array,
    certainties: Array,
    out: Array,
    private_texts: Array,
    keys: Array,  # these two are a VocabularyTable
    numbers: Array,
    seen: Array,
    traits: Array,
    limits: tuple[Array, Array, float, float, float],
) -> int:
    """Also lists the texts with a reason that may hold an address or a long number, and gives their count."""
    table, count = VocabularyTable(keys, numbers), 0
    for text in range(len(likeliest)):
        start, stop, label = text_words[text], text_words[text + 1], likeliest[text]
        familiarity, rarity = _measures(hashes, kinds, start, stop, table, _bits(label), seen, traits)
        is_moved = not _is_unmoved(logits, text, blank)
        sentences = text_sentences[text + 1] - text_sentences[text]
        out[text] = _reason(
            limits, familiarity * is_moved, rarity, label, certainties[text], stop - start, sentences
        )
        if out[text] and is_moved and _may_be_private(data, text_bytes[text], text_bytes[text + 1]):
            private_texts[count] = text
            count += 1
    return count


@kernel
def _recheck_without_private(
    texts: Array,
    scan: tuple[Array, Array, Array, Array, Array, Array],
    private: tuple[Array, Array, Array],
    likeliest: Array,
    certainties: Array,
    tables: tuple[Any, ...],
    is_private: Array,  # (words,) all False
    shown_kinds: Array,  # (words,) scratch
    out: Array,
) -> None:
    data, hashes, spans, kinds, text_words, text_sentences = scan
    keys, numbers, seen, traits, limits = tables
    for text in texts:
        start, stop, label = text_words[text], text_words[text + 1], likeliest[text]
        mark_private(data, hashes, spans, kinds, text_words[text : text + 2], private, is_private)
        words = 0
        for word in range(start, stop):
            put(shown_kinds, word, MARK if is_private[word] else get(kinds, word))
            words += not is_private[word]
        table, sentences = VocabularyTable(keys, numbers), text_sentences[text + 1] - text_sentences[text]
        familiarity, rarity = _measures(hashes, shown_kinds, start, stop, table, _bits(label), seen, traits)
        if words < stop - start:
            out[text] = _reason(limits, familiarity, rarity, label, certainties[text], words, sentences)


@python_or_kernel
def first_reasons(
    tables: Any, scan: Scan, logits: Array, blank: Array, likeliest: Array, certainties: Array
) -> tuple[Array, Array]:
    """Each text's reason, and the texts to `recheck_without_private`. The tables are a Novelty's."""
    reasons, suspects = np.empty(len(likeliest), np.uint8), np.empty(len(likeliest), np.int64)
    keys, numbers, seen, traits, limits = tables
    count = _reasons(
        scan.data, scan.text_bytes, scan.hashes, scan.kinds, scan.text_words, scan.text_sentences,
        logits, blank, likeliest, certainties, reasons, suspects, keys, numbers, seen, traits, limits,
    )  # fmt: skip
    return reasons, suspects[:count]


@python_or_kernel
def recheck_without_private(
    tables: Any, private: Any, scan: Scan, texts: Array, likeliest: Array, certainties: Array, reasons: Array
) -> None:
    """Mend the reasons of some texts, leaving out their addresses and long numbers.

    Training never saw those, however many texts had them. They are slow to find, so only the texts that they
    may have made unsure are looked at again.
    """
    is_private, kinds = np.zeros(len(scan.kinds), np.bool_), np.empty(len(scan.kinds), np.uint8)
    words = scan.data, scan.hashes, scan.spans, scan.kinds, scan.text_words, scan.text_sentences
    _recheck_without_private(
        texts, words, private, likeliest, certainties, tables, is_private, kinds, reasons
    )


def _is_content(vocabulary: Vocabulary) -> Array:
    """Fillers and lone letters, such as those of "N/A", say nothing of a text's subject."""
    letters = first_word_hashes(" ".join(string.ascii_lowercase))
    is_small = (vocabulary.flags & FILLER != 0) | np.isin(vocabulary.keys, letters)
    counts = vocabulary.text_counts
    return np.asarray(~is_small | (counts[is_small].sum() > MOST_SMALL_WORDS * counts.sum()))


def _traits(text_counts: Array, is_content: Array) -> Array:
    """What a word adds to each sum of `_measures`: (1 + words, 4), after a row of zeros for marks."""
    rarity = np.log((text_counts.max() + 2.0) / (text_counts + 1.0))
    traits = np.zeros((1 + len(rarity), 4), np.float32)
    traits[1:] = np.stack([rarity, rarity * is_content, is_content, is_content & (text_counts > 0)], 1)
    return traits


def _held_out_measures(data: TrainingSet, rows: Array, likeliest: Array) -> tuple[Array, Array]:
    """Those rows' out-of-fold familiarity and rarity, and the labels that each word was seen under."""
    targets, words = data.targets, len(data.words.keys)
    bits = np.zeros(len(targets), np.uint64)
    np.bitwise_or.at(bits, owners(targets.offsets), _bits(targets.numbers))
    seen, counts = np.zeros((FOLDS, words), np.uint64), np.zeros((FOLDS, words), np.uint32)
    last = np.zeros(words, np.int64)
    _mark(data.words.numbers, data.texts.text_words, bits, data.folds, seen, counts, last)
    is_content, all_counts = _is_content(data.vocabulary), counts.sum(0)
    elsewhere = []
    for fold in range(FOLDS):
        scale = len(targets) / max(int((data.folds != fold).sum()), 1)
        traits = _traits((all_counts - counts[fold]) * scale, is_content)
        elsewhere.append((np.bitwise_or.reduce(np.delete(seen, fold, 0)), traits))
    bits, measures = np.zeros_like(bits), np.zeros((len(targets), 2))
    bits[rows] = _bits(likeliest)

    def measure(number: int) -> None:
        scan, chunk = data.texts.scan(number), slice(*data.texts.chunk_texts[number : number + 2])
        words = (scan.hashes, scan.kinds, scan.text_words, data.vocabulary.numbers)
        for fold in range(FOLDS):
            in_fold = bits[chunk] * (data.folds[chunk] == fold)
            _measure_all(*words, in_fold, *elsewhere[fold], measures[chunk])

    run_all(measure, range(len(data.texts.chunks)), data.threads)
    return measures[rows], np.bitwise_or.reduce(seen)


def _least_familiarity(shares: Array) -> float:
    if not len(shares):
        return 0.0
    return float(min(np.percentile(shares, FLAGGED_PERCENT), NEAR_USUAL * np.median(shares)))


def _most_rarity(rarities: Array) -> float:
    if not len(rarities):
        return ANY_RARITY
    return float(max(np.percentile(rarities, 100 - FLAGGED_PERCENT), np.median(rarities) + NEAR_USUAL_RARITY))


def _by_label(limit: Callable[[Array], float], values: Array, label_rows: list[Array]) -> Array:
    of_all = limit(values[np.concatenate(label_rows)])
    return np.array([limit(values[rows]) if len(rows) >= LEAST_ROWS else of_all for rows in label_rows])


@dataclass(frozen=True)
class Novelty:
    vocabulary: Vocabulary
    seen: Array  # (words,) of the Vocabulary: a bit for each label that the word was seen under
    limits: FamiliarRange
    skips_private: bool = True  # as training did, since format 3

    @classmethod
    def fit(cls, data: TrainingSet, rows: Array, likeliest: Array) -> tuple[Self, Array, Array]:
        """From held-out rows. Also gives their `reasons` at full certainty, and which of them are short."""
        measures, seen = _held_out_measures(data, rows, likeliest)
        familiarities, rarities = measures.T
        distinct = originals(data.copies[rows])  # a canned text must not set the limits
        by_label = Targets.of_numbers(likeliest[distinct], data.targets.count).rows_by_label()
        label_rows = [distinct[some] for some in by_label]
        most_rarity = _by_label(_most_rarity, rarities, label_rows)
        for label, some in enumerate(label_rows):
            if 0 < len(some) < LEAST_ROWS:  # a rare label has rare words, and must not lose its texts for it
                most_rarity[label] = max(most_rarity[label], _most_rarity(rarities[some]))
        lengths, sentences = np.diff(data.texts.text_words), np.diff(data.texts.text_sentences)
        every = originals(data.copies)
        limits = FamiliarRange(
            _by_label(_least_familiarity, familiarities, label_rows),
            most_rarity,
            float(np.percentile(lengths[every], SHORTEST_PERCENT)),
            far_beyond(lengths[every]),
            far_beyond(sentences[every]),
        )
        sizes = lengths[rows], sentences[rows]
        reasons = _reason(limits, familiarities, rarities, likeliest, 1.0, *sizes)
        return (
            cls(data.vocabulary, seen, limits),
            reasons.astype(np.uint8),
            lengths[rows] < limits.fewest_words,
        )

    @classmethod
    def restore(cls, saved: Section, vocabulary: Vocabulary, labels: int) -> Self:
        is_old = "most_rarity" not in saved.arrays
        if is_old:  # formats 1 and 2 have no limit on rare words or short texts
            arrays = saved.arrays | {"most_rarity": np.full(labels, ANY_RARITY)}
            saved = Section(saved.values | {"fewest_words": 0}, arrays)
        lengths = [float(saved.values[name]) for name in ("fewest_words", "most_words", "most_sentences")]
        check_sound(
            all(0 <= length < np.inf for length in lengths), "its limits on a text's length are unsound"
        )
        least, most = (saved.array(name, np.float64, labels) for name in ("least", "most_rarity"))
        seen = saved.array("seen", np.uint64, len(vocabulary.keys))
        return cls(vocabulary, seen, FamiliarRange(least, most, *lengths), not is_old)

    def saved(self) -> Section:
        values = self.limits._asdict()
        arrays = {"least": values.pop("least_familiarity"), "most_rarity": values.pop("most_rarity")}
        return Section(values, {"seen": self.seen, **arrays})

    @cached_property
    def tables(self) -> tuple[Any, ...]:
        traits = _traits(self.vocabulary.text_counts, _is_content(self.vocabulary))
        return *self.vocabulary.numbers, self.seen, traits, tuple(self.limits)

    def reasons(self, scan: Scan, logits: Array, blank: Array, likeliest: Array, certainties: Array) -> Array:
        """TOO_LONG, UNFAMILIAR or 0 for each text. `blank` has the logits of an empty one."""
        reasons, suspects = first_reasons(self.tables, scan, logits, blank, likeliest, certainties)
        if len(suspects) and self.skips_private:
            recheck_without_private(
                self.tables, private_tables(), scan, suspects, likeliest, certainties, reasons
            )
        return reasons
