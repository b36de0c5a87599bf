import json
import random

import numpy as np
import pytest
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


@pytest.mark.parametrize(("labels", "rows_each"), [(2, 5), (300, 6)])
def test_too_few_rows_are_refused_before_any_training(labels, rows_each):
    steps = []
    with pytest.raises(keysift.KeysiftError, match=f"too few .* with {labels} labels"):
        keysift.audit(*topic_texts(labels, rows_each), progress=lambda step, *_: steps.append(step))
    assert not steps


def test_large_data_is_audited_in_parts(monkeypatch):
    texts, truth = topic_texts(3, 120)
    texts, labels = [None, *texts, texts[5]], [0, (truth[0] + 1) % 3, *truth[1:], (truth[5] + 1) % 3]
    monkeypatch.setattr("keysift.workflows.audit.run_audit.PART_WORDS", 3000)
    found = keysift.audit(texts, labels, groups=range(len(texts)), ignore_words=["today"])
    assert ({one.row for one in found.suspects}, found.conflicting_copies) == ({1, 6, 361}, [[6, 361]])
    assert found.rows == 361
