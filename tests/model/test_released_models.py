"""Models that a release wrote open in every later one, with the same results.

Never rewrite a file in tests/frozen. A new format adds new files.
"""

import json
import pickle

import joblib
import pytest
from sklearn.base import clone
from support import BASE_LABELS, BASE_TEXTS, FROZEN_MODELS, PROBE_LABELS, PROBES, spans_of

import keysift

FOLDER = FROZEN_MODELS
MODELS = sorted(FOLDER.glob("*.keysift"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_released_model_gives_its_results(path):
    model, expected = keysift.load(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    assert model.labels == expected["labels"]
    assert model.validation.accuracy == expected["accuracy"]
    for case in expected["cases"]:
        found = model.explain(case["text"])
        assert model.predict(case["text"]) == case["predicted"]
        assert model.predict_proba(case["text"]).tolist() == pytest.approx(case["probabilities"], abs=1e-5)
        assert found.unsure == case["unsure"]
        assert spans_of(found.sentences) == list(map(tuple, case["sentences"]))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("model-*.pickle")), ids=lambda path: path.stem)
def test_a_released_pickle_opens_whole(path, tmp_path):
    model = pickle.loads(path.read_bytes())
    assert model.predict(PROBES) == PROBE_LABELS
    assert model.info()["rows"] == len(BASE_TEXTS)
    model.save(tmp_path / "again.keysift")
    assert (
        keysift.load(tmp_path / "again.keysift").explain(PROBES).to_rows() == model.explain(PROBES).to_rows()
    )


@pytest.mark.parametrize("path", sorted(FOLDER.glob("estimator-*.joblib")), ids=lambda path: path.stem)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_released_estimator_predicts_and_trains_again(path):
    estimator = joblib.load(path)
    assert estimator.predict(PROBES).tolist() == PROBE_LABELS
    assert clone(estimator).fit(BASE_TEXTS, BASE_LABELS).model_.options == estimator.model_.options
