"""`why_not` compares one label with the winner. Every method's case is in methods/nets/test_contract.py."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BASE_TEXTS, any_text, deep_model, sample_reviews, topic_texts

import keysift

MIXED = "Refund the invoice. It is a parcel."


@pytest.fixture(scope="module", params=["two labels", "a few", "many", "deep"])
def case(request, review_model):
    """A model, and texts that it knows. sift stores its weights in another way for each count of labels."""
    if request.param == "deep":
        return deep_model(1), BASE_TEXTS
    if request.param == "a few":
        return review_model, sample_reviews()[0]
    texts, labels = topic_texts(*((2, 30) if request.param == "two labels" else (70, 6)))
    return keysift.train(texts, labels), texts


@settings(max_examples=20)
@given(data=st.data())
def test_the_weights_add_up_to_the_gap_between_the_two_logits(case, data):
    model, known = case
    joined = st.lists(st.sampled_from(known) | any_text, max_size=3).map(" ".join)
    texts, asked = (
        data.draw(st.lists(joined, min_size=1, max_size=3)),
        data.draw(st.sampled_from(model.labels)),
    )
    found = model.explain(texts, why_not=asked, sentences="all", keywords="all")
    for one, winner, chances in zip(found, model.predict(texts), model.predict_proba(texts), strict=True):
        chance = dict(zip(model.labels, chances, strict=True))
        runner_up = max((label for label in chance if label != winner), key=chance.get)
        assert (one.label, one.rival) == (winner, runner_up if winner == asked else asked)
        assert one.rival_probability == pytest.approx(chance[one.rival])
        gap = pytest.approx(np.log(chance[winner] / chance[one.rival]), abs=1e-3)
        assert one.score == gap
        assert one.base + sum(span.weight for span in one.sentences) == gap
        if one.kind == "exact":
            assert one.base + sum(span.weight for span in one.keywords) == gap


def test_it_names_what_made_the_difference(base_model):
    found = base_model.explain(MIXED, why_not="shipping", against=True)
    assert (found.label, found.rival) == ("billing", "shipping")
    assert [(span.text, span.weight > 0) for span in found.sentences] == [
        ("Refund the invoice.", True),
        ("It is a parcel.", False),
    ]
    assert found.unsure == base_model.explain(MIXED).unsure
    assert "rather than" in base_model.explain("", why_not="shipping").notice


def test_every_form_of_the_result_has_the_rival(base_model):
    found = base_model.explain([MIXED, "late parcel"] * 20_000, why_not="shipping")[-2:]  # several chunks
    assert found.to_rows() == found.to_polars(text=False).to_dicts()
    assert [row["rival"] for row in found.to_rows()] == [one.to_dict()["rival"] for one in found]
    assert found[0].rival == "shipping" != found[1].rival
    assert pickle.loads(pickle.dumps([found, found[0]])) == [found, found[0]]
    assert 'rather than <bdi class="rival">shipping' in found._repr_html_()
    assert "rival" not in base_model.explain(MIXED).to_dict()
    assert len(base_model.explain([], why_not="shipping").to_polars()) == 0


def test_labels_that_do_not_compete_get_both_sides_of_their_own_evidence(tagging_model):
    texts, asked = topic_texts(4, 2, seed=1, multilabel=True)[0], tagging_model.labels[0]
    found = tagging_model.explain(texts, why_not=asked)
    assert found == tagging_model.explain(texts, label=asked, against=True)
    assert {one.rival for one in found} == {None}


def test_a_wrong_question_is_refused(base_model):
    with pytest.raises(keysift.KeysiftError, match="why_not= names 'nothing'"):
        base_model.explain(MIXED, why_not="nothing")
    with pytest.raises(keysift.KeysiftError, match="one of the two"):
        base_model.explain(MIXED, why_not="billing", label="billing")
