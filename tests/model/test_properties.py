"""What holds for any text, with every layout of the weights."""

import multiprocessing
import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import (
    PROBES,
    any_text,
    file_bytes,
    run_python,
    sample_reviews,
    spans_of,
    topic_texts,
)

import keysift

TASKS = {"two": (2, 40), "several": (5, 20), "sparse": (130, 6), "multilabel": (4, 30)}


@pytest.fixture(
    scope="module", params=[(task, recipe) for task in TASKS for recipe in ("tone", "topic")], ids="-".join
)
def model(request):
    task, recipe = request.param
    data = topic_texts(*TASKS[task], multilabel=task == "multilabel")
    return keysift.train(*data, settings={"recipe": recipe})


FAMILIAR = topic_texts(2, 15, seed=1)[0]
texts = st.lists(any_text | st.sampled_from(FAMILIAR), max_size=4).map(" ".join)


@settings(max_examples=40)
@given(texts, st.sampled_from([None, 0, 1]))
def test_weights_add_up_to_the_score(model, text, label):
    found = model.explain(text, sentences="all", keywords="all", label=label)
    for one in (found, *found.by_label.values()):
        for spans in (one.sentences, one.keywords):
            assert one.base + sum(span.weight for span in spans) == pytest.approx(one.score, abs=1e-4)
    assert sorted(spans_of(found.sentences)) == keysift.sentences(text)


def test_the_score_is_what_the_probabilities_say(model):
    for found, row in zip(model.explain(FAMILIAR), model.predict_proba(FAMILIAR), strict=True):
        column = model.labels.index(found.label)
        others = np.log1p(-row[column]) if model.multilabel else np.log(np.delete(row, column)).mean()
        assert column == row.argmax()
        assert found.confidence == row[column]
        rounding = 1e-15 / (1 - row[column]) if model.multilabel else 0
        assert found.score == pytest.approx(np.log(row[column]) - others, abs=1e-4 + rounding)


@settings(max_examples=40)
@given(texts)
def test_spans_slice_the_text_and_never_overlap(model, text):
    found = model.explain([text])
    (row,) = found.to_polars().to_dicts()
    for spans in (found[0].sentences, found[0].keywords):
        assert all(span.text == text[span.start : span.end] != "" and span.weight > 0 for span in spans)
        assert all(one.weight >= other.weight for one, other in pairwise(spans))
        assert all(one[1] <= other[0] for one, other in pairwise(sorted(spans_of(spans))))
    for span in row["key_sentences"] + row["keywords"]:
        assert span["text"] == row["text"][span["start"] : span["end"]]


@settings(max_examples=15)
@given(st.lists(texts, max_size=5))
def test_a_result_does_not_depend_on_the_batch(model, batch):
    assert list(model.explain(batch)) == [model.explain(text) for text in batch]
    assert model.predict(batch) == [model.predict(text) for text in batch]


def test_a_result_does_not_depend_on_chunks_or_threads(model):
    repeats, probabilities = 250, model.predict_proba(FAMILIAR)
    for threads in (1, 3):
        many = model.explain(FAMILIAR * repeats, threads=threads)
        assert many.to_polars().equals(model.explain(FAMILIAR).to_polars()[list(range(30)) * repeats])
        assert_array_equal(
            model.predict_proba(FAMILIAR * repeats, threads=threads), np.tile(probabilities, (repeats, 1))
        )


def test_a_result_survives_a_reload_and_a_pickle(model, tmp_path):
    model.save(tmp_path / "model")
    for same in (keysift.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert same.explain(FAMILIAR) == model.explain(FAMILIAR)
        assert same.info() == model.info()
        assert file_bytes(same, tmp_path) == (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("respell", [str.upper, str.lower, lambda text: unicodedata.normalize("NFD", text)])
def test_case_and_composition_change_no_result(respell):
    good, bad = ["Très réussi", "Schön groß", "좋아요", "Всё отлично"], ["Raté", "Übel", "나빠요", "Отстой"]
    model = keysift.train((good + bad) * 2, ([1] * 4 + [0] * 4) * 2)
    assert_array_equal(model.predict_proba(map(respell, good + bad)), model.predict_proba(good + bad))
    assert model.predict(map(respell, good + bad)) == [1] * 4 + [0] * 4


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_file_does_not_depend_on_the_thread_count(multilabel, tmp_path):
    rows, labels = topic_texts(10, 40, multilabel=multilabel)
    long = [text + other for text, other in zip(rows, sample_reviews()[0] * 2, strict=False)]
    long[0] += " " * 1_200_000 + "So long."  # more than one chunk
    one, three = (file_bytes(keysift.train(long, labels, threads=count), tmp_path) for count in (1, 3))
    assert one == three


def test_many_threads_can_share_a_fresh_model(review_model):
    reviews, fresh = sample_reviews()[0], pickle.loads(pickle.dumps(review_model))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fresh.explain, reviews)) == list(review_model.explain(reviews))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_predict_on_threads_after_a_fork(base_model):
    many = PROBES * 10_000
    wanted = base_model.predict(many, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(base_model.predict, (many,), {"threads": 2}).get(120) == wanted


def test_predicting_imports_nothing_slow(base_model, tmp_path):
    base_model.save(tmp_path / "model")
    base_model.explain(PROBES)  # a process that has to compile imports more
    code = """
import sys, keysift
model = keysift.load(sys.argv[1])
model.predict("refund"), model.explain(["refund"])[0]
# numba itself imports SciPy's top package, to check its version.
slow = ["scipy.sparse", "scipy.optimize", "scipy.special", "sklearn", "polars", "pandas", "rich", "jinja2"]
print([name for name in slow if name in sys.modules])
"""
    assert run_python(code, tmp_path / "model") == "[]"
