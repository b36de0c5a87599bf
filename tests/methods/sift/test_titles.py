import random

import numpy as np
import pytest
from support import FILLER

import keysift


def issues(count, seed):
    """Both words are in every text, so only the title tells the label."""
    chance, texts, labels = random.Random(seed), [], []
    for _ in range(count):
        label, other = chance.sample(["crash", "wish"], 2)
        title, body = (" ".join(chance.sample([*chance.sample(FILLER, 6), cue], 7)) for cue in (label, other))
        texts.append(f"{title}\n\n{body}")
        labels.append(label)
    return texts, labels


@pytest.fixture(scope="module")
def model():
    return keysift.train(*issues(200, 0))


def test_a_word_weighs_differently_in_the_title(model, tmp_path):
    model.save(tmp_path / "m.keysift")
    texts, labels = issues(50, 1)
    assert model.settings["recipe"] == "titled"
    assert keysift.load(tmp_path / "m.keysift").predict(texts) == labels


def test_evidence_is_exact_and_points_into_the_title(model):
    texts = issues(20, 2)[0]
    found = model.explain(texts, keywords="all")
    assert np.allclose([one.confidence for one in found], model.predict_proba(texts).max(1))
    for one in found:
        assert one.base + sum(span.weight for span in one.keywords) == pytest.approx(one.score, abs=1e-4)
        assert one.text[one.keywords[0].start : one.keywords[0].end] in ("crash", "wish")


def test_a_short_plain_string_is_read_as_a_title(model):
    assert model.predict(["the crash", "", "a wish", None])[::2] == ["crash", "wish"]
