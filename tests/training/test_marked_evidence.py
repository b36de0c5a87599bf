"""Marked evidence: how it is read, and what sift makes of it."""

import random
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import any_text, file_bytes, needs_shared, shared_rows, topic_texts

import keysift
from keysift import KeysiftError, KeysiftWarning
from keysift.data.marks import MarkReader
from keysift.training import out_of_core

TEXT = "Crème  brûlée came. It wasn\u2019t “fresh”,\nand I want a refund! Start 👍 很不好吃。"
USE = {"marks": "use"}


def buried(rows, seed=0, multilabel=False):
    """(texts, labels, evidence). The sentence that decides is among others that name any label."""
    chance, found = random.Random(seed), []

    def sentence(opening, label):
        cue, rest = f"c{label}x{chance.randrange(4)}", (f"w{chance.randrange(300)}é" for _ in range(4))
        return f"{opening} {cue} {' '.join(rest)}."

    for row in range(rows):
        labels = sorted({row % 3, chance.randrange(3)}) if multilabel else [row % 3]
        deciding = [sentence("Verdict", label) for label in labels]
        sentences = deciding + [sentence("Rumour", chance.randrange(3)) for _ in range(6)]
        chance.shuffle(sentences)
        found.append((" ".join(sentences), labels if multilabel else labels[0], deciding))
    return tuple(map(list, zip(*found, strict=True)))


def offsets(texts, quotes):
    return [
        [(text.index(quote), text.index(quote) + len(quote)) for quote in some]
        for text, some in zip(texts, quotes, strict=True)
    ]


def hit_rate(model, texts, quotes):
    firsts = [found.sentences[:1] for found in model.explain(texts)]
    return np.mean([any(s.text in some for s in first) for first, some in zip(firsts, quotes, strict=True)])


@pytest.mark.parametrize(
    ("value", "passages"),
    [
        ("creme brulee CAME", ["Crème  brûlée came"]),
        ('"It wasn\'t "fresh", and I"', [TEXT[20:44]]),
        ("“...want a refund…”", ["want a refund"]),
        ("Crème [...] a refund", ["Crème", "a refund"]),
        ("- came\r\n\r\n2. a refund", ["came", "a refund"]),
        ("billing: a refund | food: Crème", ["Crème", "a refund"]),
        ('"a refund"; "Crème"', ["Crème", "a refund"]),
        ("['a refund' 'Crème']", ["Crème", "a refund"]),
        ("👍", ["👍"]),
        ("不好", ["不好"]),
        ((0, 5), ["Crème"]),
        ([0.0, 5.0, "food"], ["Crème"]),
        ("[(0, 5), (14, 18)]", ["Crème", "came"]),
        ("[array([0, 5]) array([14, 18])]", ["Crème", "came"]),
        ("0-5; 14-18", ["Crème", "came"]),
        ('[{"start": 0, "end": 5}, {"start": 14, "end": 18, "weight": -1}]', ["Crème"]),
        ({"start": 1, "end": 900, "text": "came"}, ["came"]),
        *((nothing, []) for nothing in (None, float("nan"), "", [], "[]", "N/A", "-")),
    ],
)
def test_marks_are_read_as_people_give_them(value, passages):
    reader = MarkReader()
    assert [TEXT[start:end] for start, end in reader.read(value, TEXT, "Here")] == passages
    assert not reader.lost.count


@settings(max_examples=60)
@given(any_text, any_text, st.data())
def test_any_quote_gives_places_inside_the_text(text, other, data):
    start = data.draw(st.integers(0, len(text)))
    spans = MarkReader().read([other, text[start:]], text, "Here")
    assert all(0 <= first < end <= len(text) for first, end in spans)


@pytest.mark.parametrize("bad", [(0, 9999), (-1, 4), (5, 5), (1.5, 4), [3], 7, {"from": 1}, b"x"])
def test_a_bad_place_is_refused_with_its_row(bad):
    texts, labels, _ = buried(12)
    with pytest.raises(KeysiftError, match=r"^Text 3: the evidence"):
        keysift.train(texts, labels, evidence=[None, None, bad] + [None] * 9)


@pytest.mark.slow
def test_a_method_that_cannot_use_marks_refuses_them():
    texts, labels, quotes = buried(12)
    with pytest.raises(KeysiftError, match="han cannot learn from marked evidence"):
        keysift.train(texts, labels, method="han", evidence=quotes)


def test_lost_quotes_are_counted_and_named_in_one_warning():
    texts, labels, quotes = buried(30)
    quotes[1], quotes[4] = "dict", [*quotes[4], "not there"]
    with pytest.warns(KeysiftWarning, match=r"2 quotes.*'dict' \(Text 2\), 'not there' \(Text 5\)") as said:
        model = keysift.train(texts, labels, evidence=quotes, settings=USE)
    assert (len(said), model.info()["rows_marked"]) == (1, 29)


def test_every_form_and_container_gives_the_same_model(tmp_path):
    texts, labels, quotes = buried(30)
    pairs = offsets(texts, [[quote[:-1] for quote in some] for some in quotes])
    lists = [[list(pair) for pair in some] for some in pairs]
    forms = [quotes, iter(pairs), pl.Series(lists), pa.array(lists), pd.Series(list(map(np.array, pairs)))]
    forms += [[some[0].upper() for some in quotes], list(map(str, pairs))]
    models = [keysift.train(texts, labels, evidence=form) for form in forms]
    models.append(keysift.KeysiftClassifier().fit(texts, labels, evidence=pairs).model_)
    assert len({file_bytes(model, tmp_path) for model in models}) == 1


def test_offsets_survive_hidden_text_dropped_rows_and_corrections():
    texts, labels, quotes = buried(45)
    texts = ["ÉÉ好好好 " * 9 + "\n\n" + text for text in texts]
    evidence = [None, None, *offsets(texts, quotes)]
    wrong = ["", "No label.", *texts], [0, None, 1, *labels[1:]]
    with pytest.warns(KeysiftWarning, match="Of 45 rows with evidence, the marks of 44 are used"):
        model = keysift.train(
            *wrong, evidence=[*evidence[:-1], (0, 5)], ignore_words=["ÉÉ好好好"], corrections={2: 0}
        )
    test_texts, _, test_quotes = buried(90, seed=1)
    assert hit_rate(model, test_texts, test_quotes) > 0.95


@pytest.mark.parametrize("multilabel", [False, True])
def test_marks_on_some_rows_teach_labels_and_key_sentences(multilabel):
    (texts, labels, quotes), test = buried(60, 0, multilabel), buried(200, 1, multilabel)
    plain = keysift.train(texts, labels)
    model = keysift.train(texts, labels, evidence=quotes[:40] + [None] * 20)
    assert model.evaluate(*test[:2]).accuracy > plain.evaluate(*test[:2]).accuracy + 0.2
    assert hit_rate(model, test[0], test[2]) > 0.9 > hit_rate(plain, test[0], test[2])
    found = model.explain(test[0][0], sentences="all")
    for one in found.by_label.values() if multilabel else [found]:
        assert one.base + sum(span.weight for span in one.sentences) == pytest.approx(one.score, abs=1e-4)


def test_a_held_out_row_learns_nothing_from_its_own_marks():
    """Labels are random. Each mark picks the sentence that names the label, with words of its own."""
    chance, rows = random.Random(0), []
    for row in range(300):
        common = " ".join(f"w{chance.randrange(40)}" for _ in range(8))  # or all would be one form letter
        pair = [f"Says {word} {common} u{row}{word} v{row}{word}." for word in ("yes", "no")]
        label = chance.randrange(2)
        rows.append((" ".join(chance.sample(pair, 2)), label, pair[label]))
    texts, labels, quotes = zip(*rows, strict=True)
    model = keysift.train(texts, labels, evidence=quotes, settings=USE)
    assert model.validation.accuracy < 0.58
    assert model.evaluate(texts, labels).accuracy > 0.9  # what a leak would print


@pytest.mark.parametrize("poor", ["random", "whole"])
def test_poor_marks_are_set_aside_with_a_warning(poor):
    texts, labels = topic_texts(3, 30)
    chance = random.Random(0)
    marks = [chance.choice(keysift.sentences(text)) if poor == "random" else (0, len(text)) for text in texts]
    with pytest.warns(KeysiftWarning, match="The marks did not help"):
        model = keysift.train(texts, labels, evidence=marks)
    assert model.settings["marks"] == "ignore"
    assert np.array_equal(model.predict_proba(texts), keysift.train(texts, labels).predict_proba(texts))


def test_with_no_marks_the_file_is_the_same(tmp_path):
    texts, labels, _ = buried(30)
    with pytest.warns(KeysiftWarning, match="No row has any evidence"):
        model = keysift.train(texts, labels, evidence=[None] * 30)
    assert file_bytes(model, tmp_path) == file_bytes(keysift.train(texts, labels), tmp_path)


def test_marks_go_with_many_labels_keywords_and_any_thread_count(tmp_path):
    texts, labels = topic_texts(70, 5)
    cues = [
        next(word for word in text.split() if word.endswith("x") and word != "box") for text in texts[:99]
    ]
    options = {"evidence": cues + [None] * 251, "settings": USE}
    with warnings.catch_warnings(action="ignore"):
        one, two = (keysift.train(texts, labels, threads=threads, **options) for threads in (1, 2))
    assert file_bytes(one, tmp_path) == file_bytes(two, tmp_path)
    assert one.evaluate(texts, labels).accuracy > 0.95

    (texts, labels, quotes), test = buried(90), buried(90, 1)
    guided = keysift.train(texts, labels[:45] + [None] * 45, {0: ["c0x0"]}, vectors="none", evidence=quotes)
    assert hit_rate(guided, test[0], test[2]) > 0.9


def test_marked_rows_of_large_data_join_the_sample(monkeypatch):
    (texts, labels, quotes), test = buried(300), buried(90, 1)
    for name, size in (("MOST_IN_MEMORY", 1), ("SHARD_BYTES", 30_000), ("SAMPLE_BYTES", 30_000)):
        monkeypatch.setattr(out_of_core, name, size)
    model = keysift.train(texts, labels, evidence=quotes[:40] + [None] * 260)
    assert model.facts.rows_marked == 40
    assert model.facts.rows_sampled < 200
    assert hit_rate(model, test[0], test[2]) > 0.9


@needs_shared
def test_sound_marks_are_kept_where_the_labels_alone_do_about_as_well():
    rows = shared_rows("movie_rationales", "train")
    texts, labels, marks = ([row[key] for row in rows] for key in ("text", "label", "evidence"))
    assert keysift.train(texts, labels, evidence=marks).settings["marks"] == "use"
