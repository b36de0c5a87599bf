import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import topic_texts

import keysift


def test_flipped_labels_come_first_with_their_evidence():
    texts, truth = topic_texts(4, 60)
    flipped = {3: 0, 50: 1, 101: 2}
    found = keysift.audit([None, *texts], [0, *(flipped.get(row, label) for row, label in enumerate(truth))])
    assert {one.row - 1: one.label for one in found.suspects} == flipped
    for one in found.suspects:
        assert (one.text, one.suggested) == (texts[one.row - 1], truth[one.row - 1])
        assert f"{one.suggested}x" in one.evidence
        assert f"{one.suggested}x" in one.keywords[0]
        assert one.doubt == found.doubts[one.row] > 0.8
    assert np.isnan(found.doubts[0])
    assert (found.rows, found.confused_pairs, found.conflicting_copies) == (240, [], [])
    assert json.loads(json.dumps(found.to_dict()))["suspects"][0]["row"] == found.to_polars()["row"][0]


def test_one_label_under_two_names():
    texts, truth = topic_texts(3, 80)
    chance = random.Random(0)
    labels = [chance.choice(["late", "delay"]) if label == 0 else str(label) for label in truth]
    assert [pair.labels for pair in keysift.audit(texts, labels).confused_pairs] == [("delay", "late")]


def test_copies_that_disagree_are_all_listed():
    texts, truth = topic_texts(3, 40)
    found = keysift.audit([*texts, texts[0].upper(), texts[1]], [*truth, 2, truth[1]])
    assert found.conflicting_copies == [[0, 120]]
    assert [(one.row, one.copy_of, one.suggested) for one in found.suspects] == [(120, 0, 0), (0, 120, 0)]


def test_a_missing_label_among_several():
    texts, truth = topic_texts(4, 80, multilabel=True)
    row = next(row for row, own in enumerate(truth) if len(own) == 2)
    first = keysift.audit(texts, [own[:1] if at == row else own for at, own in enumerate(truth)]).suspects[0]
    assert (first.row, first.label, first.suggested) == (row, truth[row][:1], truth[row])
    assert f"{truth[row][1]}x" in first.keywords[0]


def test_a_label_too_rare_to_learn_is_not_doubted():
    texts, truth = topic_texts(3, 40)
    with pytest.warns(keysift.KeysiftWarning, match="Too few rows"):
        found = keysift.audit([*texts, "A zebra."], [*truth, 9])
    assert (found.suspects, found.rows) == ([], 120)


def test_too_few_rows_are_refused():
    with pytest.raises(keysift.KeysiftError, match="too few"):
        keysift.audit(*topic_texts(2, 5))


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(2, 4))
def test_suspects_are_ranked_and_name_another_label(seed, count):
    texts, truth = topic_texts(count, 30, seed)
    chance = random.Random(seed)
    labels = [chance.randrange(count) if chance.random() < 0.2 else label for label in truth]
    suspects = keysift.audit(texts, labels).suspects
    assert [one.doubt for one in suspects] == sorted((one.doubt for one in suspects), reverse=True)
    assert all(one.label == labels[one.row] for one in suspects)
    assert all(one.suggested != one.label or one.copy_of is not None for one in suspects)


def test_large_data_is_audited_in_parts(monkeypatch):
    texts, truth = topic_texts(3, 120)
    texts, labels = [None, *texts, texts[5]], [0, (truth[0] + 1) % 3, *truth[1:], (truth[5] + 1) % 3]
    monkeypatch.setattr("keysift.workflows.audit.run_audit.PART_WORDS", 3000)
    found = keysift.audit(texts, labels, groups=range(len(texts)), ignore_words=["today"])
    assert ({one.row for one in found.suspects}, found.conflicting_copies) == ({1, 6, 361}, [[6, 361]])
    assert found.rows == 361
