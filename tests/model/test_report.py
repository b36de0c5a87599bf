import random

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer
from support import BASE_LABELS, BASE_TEXTS, topic_texts

import keysift


def assert_scores_match(report, truth, predicted):
    assert report.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert report.macro_f1 == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert report.micro_f1 == pytest.approx(metrics.f1_score(truth, predicted, average="micro"))
    wanted = np.transpose(metrics.precision_recall_fscore_support(truth, predicted, zero_division=0))
    got = [(score.precision, score.recall, score.f1, score.support) for score in report.per_label.values()]
    np.testing.assert_allclose(got, wanted)


def test_single_label_scores_are_those_of_scikit_learn():
    model, chance = keysift.train(*topic_texts(4, 40)), random.Random(0)
    texts, truth = topic_texts(5, 40, seed=1)
    truth = [chance.choice([label, label, 0]) for label in truth]
    report, predicted, found = model.evaluate(texts, truth), model.predict(texts), model.explain(texts)
    assert_scores_match(report, truth, predicted)
    matrix = metrics.confusion_matrix(truth, predicted)
    assert {(one.actual, one.predicted): one.count for one in report.confusions} == {
        (row, column): count for (row, column), count in np.ndenumerate(matrix) if count and row != column
    }
    is_right, unsure = np.equal(truth, predicted), np.array([one.unsure for one in found])
    assert report.accuracy_interval == pytest.approx(
        tuple(binomtest(int(is_right.sum()), len(truth)).proportion_ci(method="wilson")), abs=1e-4
    )
    assert report.baseline_accuracy == truth.count(0) / len(truth)
    assert report.unsure_share == pytest.approx(unsure.mean())
    assert report.sure_accuracy == pytest.approx(is_right[~unsure].mean())
    confidences = np.array([one.confidence for one in found])
    gaps = np.bincount(np.minimum(confidences * 10, 9).astype(int), confidences - is_right)
    assert report.calibration_error == pytest.approx(np.abs(gaps).sum() / len(truth))


def test_multi_label_scores_are_those_of_scikit_learn(tagging_model):
    texts, truth = topic_texts(5, 30, seed=1, multilabel=True)
    truth = [labels[: row % 3] for row, labels in enumerate(truth)]
    table = MultiLabelBinarizer(classes=range(5)).fit_transform
    report = tagging_model.evaluate(texts, truth)
    assert_scores_match(report, table(truth), table(tagging_model.predict(texts)))
    assert report.unknown_labels == [4]


def test_unlabelled_rows_are_left_out_and_spellings_match(base_model):
    report = base_model.evaluate(
        [*BASE_TEXTS, "refund"], [*(f" {label.upper()}" for label in BASE_LABELS), None]
    )
    assert (report.rows, report.accuracy, report.unknown_labels) == (36, 1, [])
