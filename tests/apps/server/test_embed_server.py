import pytest
from support import BASE_LABELS, BASE_TEXTS, PROBES

import keysift


@pytest.mark.filterwarnings("ignore:The encoder did not help")
def test_the_results_equal_the_local_ones(serving, tiny_encoder):
    model = keysift.train(BASE_TEXTS, BASE_LABELS, method="embed", vectors=tiny_encoder)
    with serving(model) as server:
        results = server.results([*PROBES, None])
    assert results == model.explain([*PROBES, None]).to_rows()
    assert [result["tier"] for result in results] == ["encoder"] * len(PROBES) + ["sift"]
