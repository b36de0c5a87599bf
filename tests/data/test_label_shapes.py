"""Labels in Python: every shape gives the model that names would."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from support import topic_texts

import keysift
from keysift.errors import KeysiftError, KeysiftWarning

TEXTS, IDS = topic_texts(3, 30, multilabel=True)
MATRIX = np.array([[int(label in row) for label in range(3)] for row in IDS])
FRAME = pd.DataFrame(MATRIX, columns=["c", "a", "b"])
NUMBERED = {"array": MATRIX, "sparse": csr_array(MATRIX), "lists": MATRIX.tolist(), "rows": list(MATRIX > 0)}
NAMED = {
    "pandas": FRAME,
    "polars": pl.from_pandas(FRAME),
    "arrow": pa.Table.from_pandas(FRAME),
    "words": FRAME.map(lambda cell: "yes" if cell else None).astype(object),
    "dicts": FRAME.to_dict("records"),
}


@pytest.mark.parametrize(("shapes", "names"), [(NUMBERED, [0, 1, 2]), (NAMED, ["c", "a", "b"])])
def test_every_shape_trains_and_scores_alike(shapes, names):
    plain = [[names[label] for label in row] for row in IDS]
    wanted = keysift.train(TEXTS, plain, test=(TEXTS, plain))
    for labels in shapes.values():
        model = keysift.train(TEXTS, labels, test=(TEXTS, labels))
        assert (model.labels, model.test) == (wanted.labels, wanted.test)


def test_one_hot_rows_are_a_single_label_task():
    texts, labels = topic_texts(2, 20)
    model = keysift.train(texts, np.eye(2)[labels].tolist())
    assert model.predict(texts) == list(labels)


def test_audit_and_compare_take_a_frame():
    assert keysift.audit(TEXTS, FRAME).labels == ["a", "b", "c"]
    assert keysift.compare(TEXTS, FRAME, methods=["sift"], test=(TEXTS, FRAME)).to_dict()


def test_what_is_unclear_is_refused_or_noted():
    with pytest.raises(KeysiftError, match="neither 0 nor 1"):
        keysift.train(TEXTS, MATRIX * 2)
    with pytest.raises(KeysiftError, match="no names"):
        keysift.train(TEXTS, FRAME, test=(TEXTS, MATRIX))
    with pytest.warns(KeysiftWarning, match="have an empty list"):
        keysift.train(TEXTS * 3, IDS + [[]] * (2 * len(IDS)))
