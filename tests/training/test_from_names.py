"""Training from label names and keywords, with no labelled rows, a few, or all."""

import random
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    BASE_LABELS,
    BASE_TEXTS,
    PROBE_LABELS,
    PROBES,
    WORDS,
    any_text,
    file_bytes,
    needs_shared,
    run_python,
    sample_reviews,
    shared_set,
    topic_texts,
)

import keysift
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import DEFAULT_VECTORS, VectorSource

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NAMES = {label: [] for label in WORDS}
FIRST_WORDS = {label: words[:1] for label, words in WORDS.items()}


def tickets(rows_each=40, seed=0):
    """Each text has two of its label's three words, so one keyword leads to the others."""
    chance = random.Random(seed)
    labels = list(WORDS) * rows_each
    ends = ["Thanks.", "Please help.", "It is urgent.", "Call me."]
    texts = [
        f"About the {' and the '.join(chance.sample(WORDS[label], 2))}, case {row}. {chance.choice(ends)}"
        for row, label in enumerate(labels)
    ]
    return texts, labels


@pytest.fixture(scope="module")
def named_model():
    return keysift.train(tickets()[0], keywords=NAMES)


@pytest.fixture
def glove(tmp_path):
    """Each label's words lie near one axis, as does a word that no text holds."""
    chance, lines = np.random.default_rng(0), []
    for axis, (label, unseen) in enumerate(zip(WORDS, ["payment", "lorry", "username"], strict=True)):
        for word in [label, *WORDS[label], unseen]:
            lines.append(" ".join([word, *map(str, np.eye(6)[axis] + chance.normal(0, 0.1, 6))]))
    (tmp_path / "glove.txt").write_text("\n".join(lines))
    return tmp_path / "glove.txt"


@pytest.mark.slow
def test_names_alone_give_an_ordinary_model(named_model):
    assert named_model.predict(PROBES) == PROBE_LABELS
    assert named_model.validation is None
    info = named_model.info()
    assert (info["rows"], info["rows_guessed"], info["unsure_is_checked"]) == (0, 120, False)
    assert info["guessed_counts"] == [40, 40, 40]
    found = named_model.explain("Good morning. The courier lost it.", sentences="all")
    assert (found.kind, found.sentences[0].text) == ("exact", "The courier lost it.")
    assert found.base + sum(span.weight for span in found.sentences) == pytest.approx(found.score, abs=1e-4)


@pytest.mark.slow
def test_it_knows_words_that_no_text_held(named_model):
    assert named_model.predict(["payments", "delivery", "user"]) == PROBE_LABELS


@pytest.mark.slow
def test_predicting_needs_no_download(named_model, tmp_path):
    named_model.save(tmp_path / "model")
    code = (
        "import sys, keysift; print(keysift.load(sys.argv[1]).predict('refund'), "
        "{'huggingface_hub', 'onnxruntime', 'tokenizers'} & set(sys.modules))"
    )
    assert run_python(code, tmp_path / "model") == "billing set()"


@pytest.mark.slow
def test_the_thread_count_changes_nothing(named_model, tmp_path):
    again = keysift.train(tickets()[0], keywords=NAMES, threads=1)
    assert file_bytes(again, tmp_path) == file_bytes(named_model, tmp_path)


def test_without_vectors_one_keyword_leads_to_the_others():
    model = keysift.train(tickets()[0], keywords=FIRST_WORDS, vectors="none")
    assert model.predict(["invoice fee", "courier late", "login reset"]) == PROBE_LABELS


def test_vectors_from_a_file(glove):
    model = keysift.train(tickets()[0], keywords=NAMES, vectors=glove)
    assert model.predict([*PROBES, "payment", "lorry", "username"]) == PROBE_LABELS * 2


def test_vectors_help_a_model_that_has_every_label(glove):
    model = keysift.train(BASE_TEXTS, BASE_LABELS, vectors=glove)
    assert model.predict(["payment", "lorry", "username"]) == PROBE_LABELS
    assert model.info()["rows_guessed"] == 0


def test_names_count_as_words():
    names = ["refund_fee", "Parcel/Courier", "passwordReset"]
    model = keysift.train(tickets()[0], keywords={name: [] for name in names}, vectors="none")
    assert model.predict(PROBES) == names


@pytest.mark.slow
def test_the_multilingual_choice():
    words = {"еда": ["суп", "хлеб", "сыр", "ужин"], "спорт": ["футбол", "матч", "тренер", "гол"]}
    texts = [f"Вчера: {one} и {two}." for own in words.values() for one in own for two in own if one != two]
    model = keysift.train(texts, keywords={"food": [], "sport": []}, vectors=MULTILINGUAL)
    assert model.predict(["Суп и хлеб", "Тренер и матч"]) == ["food", "sport"]


def test_keywords_that_cannot_work_are_reported_and_still_count():
    keywords = {"billing": ["refund", "charged twice"], "shipping": ["parcel", "Case"], "account": ["case"]}
    with pytest.warns(keysift.KeysiftWarning) as caught:
        model = keysift.train(tickets()[0], keywords=keywords, vectors="none")
    absent, shared = (str(warning.message).lower() for warning in caught)
    assert "occur in no text: 'charged twice'" in absent
    assert "more than one label" in shared
    assert "'case'" in shared
    assert model.explain("I was charged twice", label="billing").keywords[0].text == "charged twice"


def test_a_keyword_does_not_match_across_texts():
    with pytest.warns(keysift.KeysiftWarning, match="no text: 'late refund'"):
        keysift.train(
            ["so late", "refund it"], keywords={"a": ["late refund", "so"], "b": ["it"]}, vectors="none"
        )


@pytest.mark.slow
def test_a_label_for_the_rest():
    texts, _ = tickets()
    model = keysift.train(texts, keywords={"billing": ["refund"], "shipping": ["parcel"]}, other="misc")
    assert model.predict(PROBES) == ["billing", "shipping", "misc"]
    assert keysift.train(texts, like=model, vectors="none").labels == model.labels


def test_labelled_rows_teach_labels_with_no_telling_name():
    texts, labels = tickets()
    numbers = [list(WORDS).index(label) if row < 6 else None for row, label in enumerate(labels)]
    model = keysift.train(texts, numbers, keywords={"0": [], "1": [], "2": []}, vectors="none")
    assert model.predict(PROBES) == [0, 1, 2]
    assert (model.info()["rows"], model.info()["rows_guessed"]) == (6, 114)


def test_a_text_that_is_labelled_elsewhere_is_not_guessed_too():
    texts, labels = tickets()
    model = keysift.train([*texts, *texts[:30]], [None] * 120 + labels[:30], FIRST_WORDS, vectors="none")
    info = model.info()
    assert (info["rows"], info["rows_guessed"], info["rows_without_label"]) == (30, 90, 30)
    assert (model.validation.rows, model.validation.accuracy) == (30, 1)


def test_a_label_that_no_row_has_is_learnt_from_its_keywords():
    texts, labels = tickets()
    some = [None if label == "account" or row % 4 == 0 else label for row, label in enumerate(labels)]
    with pytest.warns(keysift.KeysiftWarning, match="No row has the label 'account'"):
        model = keysift.train(texts, some, FIRST_WORDS, vectors="none")
    assert model.predict(PROBES) == PROBE_LABELS


def test_one_row_a_label_is_a_wrong_column_only_if_the_keywords_lack_them():
    texts, _ = tickets()
    ids = [f"id{row}" if row < 12 else None for row in range(len(texts))]
    with pytest.warns(keysift.KeysiftWarning), pytest.raises(keysift.KeysiftError, match="wrong column"):
        keysift.train(texts, ids, FIRST_WORDS, vectors="none")
    assert len(keysift.train(texts, ids, {name: [] for name in ids[:12]}, vectors="none").labels) == 12


def test_the_score_on_random_labels_is_chance():
    texts, scores = sample_reviews()[0], []
    for seed in range(4):
        chance = random.Random(seed)
        labels = [chance.choice("ab") if row % 3 == 0 else None for row in range(len(texts))]
        scores.append(keysift.train(texts, labels, {"a": [], "b": []}, vectors="none").validation.accuracy)
    assert np.mean(scores) < 0.6


@pytest.mark.slow
def test_without_keywords_unlabelled_rows_stay_out_and_nothing_is_fetched():
    code = (
        "import sys, keysift; from support import *; "
        "info = keysift.train([*BASE_TEXTS, 'more'], [*BASE_LABELS, None]).info(); "
        "print(info['rows_guessed'], info['rows_without_label'], 'huggingface_hub' in sys.modules)"
    )
    assert run_python(code) == "0 1 False"


def test_several_labels_a_text_take_keywords_too():
    with pytest.warns(keysift.KeysiftWarning, match="zebra"):
        model = keysift.train(*topic_texts(3, 40, multilabel=True), {0: ["zebra"]}, vectors="none")
    assert model.predict("We a1x today. The b2x box.") in ([1, 2], [2, 1])
    assert model.predict_proba("zebra")[0] > model.predict_proba("horse")[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no labels"),
        ({"keywords": {"billing": ["refund"]}, "vectors": "none"}, "Name a second"),
        ({"keywords": {"x": [], "y": []}, "vectors": "none"}, "nothing to learn from"),
        ({"keywords": FIRST_WORDS | {7: []}, "vectors": "none"}, "7 has no words"),
        ({"keywords": {"": [], "y": []}}, "empty label"),
        ({"keywords": NAMES, "vectors": "no/such/folder"}, "--vectors none"),
        pytest.param({"keywords": NAMES, "method": "leham"}, "sift can also start", marks=pytest.mark.slow),
        pytest.param({"other": "misc", "method": "han"}, "no label for the rest", marks=pytest.mark.slow),
    ],
)
def test_refusals(options, message):
    with pytest.raises(keysift.KeysiftError, match=message):
        keysift.train(BASE_TEXTS, **options)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(any_text, st.sampled_from([None, None, "a", "b"])), min_size=1, max_size=8),
    st.lists(any_text, max_size=2),
    st.sampled_from([None, "a", "rest"]),
)
def test_any_input_gives_a_sound_model_or_a_refusal(rows, words, other):
    with warnings.catch_warnings(action="ignore", category=keysift.KeysiftWarning):
        warnings.simplefilter("error", RuntimeWarning)
        try:
            keywords = {"a": words, "b": ["refund"]}
            model = keysift.train(*zip(*rows, strict=True), keywords, vectors="none", other=other)
        except keysift.KeysiftError:
            return
    assert model.predict_proba([text for text, _ in rows]).sum(1) == pytest.approx(1)


@pytest.mark.slow
def test_the_encoder_matches_pytorch():
    import torch
    from transformers import AutoModel

    encoder = SentenceEncoder.of(VectorSource(DEFAULT_VECTORS))
    reference = AutoModel.from_pretrained(DEFAULT_VECTORS)
    texts = encoder.tokens(sample_reviews()[0][:3])
    for tokens, ours in zip(texts, encoder(texts, 1), strict=True):
        theirs = reference(torch.tensor([tokens])).last_hidden_state[0].mean(0).detach().numpy()
        assert ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs) > 0.98


@needs_shared
def test_news_from_names_alone():
    texts, labels = shared_set("ag_news", "train")
    model = keysift.train(texts[:1000], keywords={label: [] for label in labels})
    assert model.evaluate(texts[1000:], labels[1000:]).accuracy > 0.75
    own = model.evaluate(texts[:1000], labels[:1000])
    assert own.sure_accuracy > own.accuracy + 0.03


def test_unsure_also_marks_the_texts_that_were_trained_on():
    texts = sample_reviews()[0]
    model = keysift.train(texts, keywords={"billing": ["refund"], "delivery": ["parcel"]}, vectors="none")
    share = model.explain(texts).to_polars()["unsure"].mean()
    assert 0.5 < share <= model.info()["unsure_share"]  # two keywords leave most of these reviews in doubt


def test_a_label_that_only_the_keywords_name_takes_the_others_type():
    texts, labels = tickets()
    numbers = [
        {"billing": 0, "shipping": 1}.get(label) if row < 30 else None for row, label in enumerate(labels)
    ]
    with pytest.warns(keysift.KeysiftWarning, match="No row has the label"):
        model = keysift.train(texts, numbers, {"2": ["password"]}, vectors="none")
    assert model.labels == [0, 1, 2]
