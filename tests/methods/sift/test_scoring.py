"""The look-up and the scoring kernel beside plain NumPy, in every layout of the weights."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from keysift.core.arrays import offsets_of, owners
from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan
from keysift.methods.sift.phrases import (
    FREE,
    LOW_HALF,
    PER_WORD,
    RECORD,
    PhraseIds,
    lay_out,
    look_up,
    phrase_keys,
    tags_of,
)
from keysift.methods.sift.scoring import HIDDEN, NETWORK_ROWS, TOP_PHRASES
from keysift.methods.sift.weights import Attention, Columns, Scorer, arrange


def test_only_known_phrases_are_found_though_others_share_their_tags():
    chance = np.random.default_rng(0)
    words = [f"w{number}" + "!" * (number % 9 == 0) for number in chance.integers(0, 5000, 20_000).tolist()]
    scanned = scan(encode([" ".join(words[:7]), "", " ".join(words[7:])]))
    keys = phrase_keys(scanned, "tone").ravel()
    known = np.unique(keys[keys > 0])[::3]
    layout = lay_out(known)
    records = np.full((layout.size, RECORD), FREE, np.uint32)
    records[layout.ids, 0] = known & LOW_HALF

    texts, places = look_up(scanned, False, layout.pilots, tags_of(records), records)

    assert_array_equal(places, np.flatnonzero(np.isin(keys, known)))
    assert_array_equal(texts.ids, layout.ids[np.searchsorted(known, keys[places])])
    assert_array_equal(texts.sentence_entries, np.searchsorted(places, scanned.sentence_words * PER_WORD))


@pytest.mark.parametrize("labels", [1, 3, 20, 77, 300])
def test_a_sentence_adds_up_its_phrases_shares(labels):
    chance, phrases = np.random.default_rng(labels), 60
    table = chance.normal(size=(labels, phrases)).astype(np.float16).astype(np.float32)
    table *= chance.random((labels, phrases)) < np.linspace(0, 1, phrases) ** 3  # from none to every label
    columns, held = np.nonzero(table)
    by_label = Columns(offsets_of(np.bincount(columns)), held.astype(np.uint32), table[columns, held])
    weights = arrange(by_label, np.ones(phrases, np.float32), np.empty(0))
    attention = Attention(np.zeros((NETWORK_ROWS, HIDDEN), np.float32), np.ones(4), np.zeros(labels))
    entries = offsets_of([*range(20), 600])
    ids = chance.integers(0, phrases, entries[-1], np.uint32)
    ids[-512:] = phrases - 1  # more often than a byte can count
    texts = PhraseIds(ids, entries, entries, np.array([0, len(entries) - 1]))

    scored = Scorer(weights, attention, max(labels, 2))(texts, keep_sentences=True)

    shares, wanted = 1 / np.bincount(ids)[ids], np.zeros((len(entries) - 1, labels))
    np.add.at(wanted, owners(entries), table.T[ids] * shares[:, None])
    assert_allclose(scored.shares, shares, rtol=1e-6)
    assert_allclose(scored.evidence[:, :labels], wanted, atol=1e-5)
    peaks = np.abs(table[0] if labels == 1 else table.max(0).clip(0) - table.mean(0))
    for cues, some in zip(scored.cues, np.split(ids, entries[1:-1]), strict=True):
        assert_allclose(cues[TOP_PHRASES:][:3], sorted([*peaks[some], 0, 0, 0])[:-4:-1], atol=1e-5)
