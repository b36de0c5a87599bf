import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from support import BASE_LABELS, BASE_TEXTS, PROBE_LABELS, PROBES, topic_texts

import keysift
from keysift import KeysiftClassifier


def test_it_is_the_model_that_train_gives():
    options, weights = {"seed": 3, "class_weight": {"billing": 2}}, np.arange(1, 37)
    fitted = KeysiftClassifier(**options).fit(BASE_TEXTS, BASE_LABELS, sample_weight=weights)
    model = keysift.train(BASE_TEXTS, BASE_LABELS, sample_weight=weights, **options)
    assert fitted.classes_.tolist() == model.labels
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(PROBES), model.predict_proba(PROBES))
    assert fitted.explain(PROBES) == model.explain(PROBES)


def test_a_clone_has_the_options_but_is_not_fitted():
    fitted = KeysiftClassifier(balance=1.0, ignore_words=["team"]).fit(BASE_TEXTS, BASE_LABELS)
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(PROBES)


def test_in_a_pipeline_on_a_frame():
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["text"]]), KeysiftClassifier())
    pipeline.fit(pd.DataFrame({"text": BASE_TEXTS, "id": range(36)}), pd.Series(BASE_LABELS))
    assert pipeline.predict(pd.DataFrame({"text": PROBES})).tolist() == PROBE_LABELS


def test_in_a_grid_search():
    grid = {"ignore_patterns": [[r"\w\dx"], None]}
    search = GridSearchCV(KeysiftClassifier(), grid, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(*topic_texts(3, 30)).best_params_ == {"ignore_patterns": None}


def test_cross_validation():
    texts, labels = topic_texts(2, 40)
    probabilities = cross_val_predict(KeysiftClassifier(), texts, labels, cv=2, method="predict_proba")
    assert_allclose(probabilities.sum(1), 1)
    assert np.mean(probabilities.argmax(1) == labels) > 0.9
    assert cross_val_score(KeysiftClassifier(), texts, labels, cv=2, scoring="roc_auc").min() > 0.9


def test_multi_label_answers_in_the_form_that_it_was_given():
    texts, labels = topic_texts(3, 40, multilabel=True)
    matrix = MultiLabelBinarizer(classes=[0, 9, 1, 2]).fit_transform(labels)
    of_lists, of_matrix = KeysiftClassifier().fit(texts, labels), KeysiftClassifier().fit(texts, matrix)
    assert [sorted(row) for row in of_lists.predict(texts)] == labels
    assert_array_equal(of_matrix.predict(texts), matrix)
    assert_allclose(of_matrix.predict_proba(texts)[:, [0, 2, 3]], of_lists.predict_proba(texts))
    assert of_lists.score(texts, labels) == of_matrix.score(texts, matrix) == 1


@pytest.mark.parametrize("multilabel", [True, False])
def test_indicators_come_back_in_their_form_and_order(multilabel):
    texts, labels = topic_texts(3, 30, multilabel=multilabel)
    matrix = MultiLabelBinarizer().fit_transform(labels if multilabel else [[one] for one in labels])
    frame = pd.DataFrame(matrix, columns=["c", "a", "b"])
    for y in (matrix.tolist(), frame.to_dict("records")):
        fitted = KeysiftClassifier().fit(texts, y)
        assert (fitted.predict(texts), fitted.score(texts, y)) == (y, 1)
    fitted = KeysiftClassifier().fit(texts, frame)
    assert fitted.classes_.tolist() == ["c", "a", "b"]
    assert_array_equal(fitted.predict(texts), matrix)
    assert_array_equal(fitted.predict_proba(texts) > 0.5, matrix)
    assert fitted.score(texts, frame) == fitted.score(texts, matrix) == 1
