"""Models that a release wrote open in every later one, with the same results.

Never rewrite a file in tests/models. A new format adds new files.
"""

import json
import pickle
from pathlib import Path

import pytest
from support import spans_of

import keysift

MODELS = sorted((Path(__file__).parent / "models").glob("*.keysift"))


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


def test_explanations_that_were_pickled_without_reasons_open():
    found, each = pickle.loads((Path(__file__).parent / "models" / "explanations-0.3.0.pickle").read_bytes())
    assert list(found) == each
    assert [(one.unsure, one.unsure_reason) for one in found[1:]] == [(True, None)]
    assert found.to_polars(text=False).to_dicts() == found.to_rows()
