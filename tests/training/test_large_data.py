"""Training on shards. The limits are lowered, so that small data takes the path of large data."""

import random
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    FILLER,
    any_text,
    file_bytes,
    hazy_texts,
    messy_reviews,
    sample_reviews,
    topic_texts,
    warnings_and_facts,
)

import keysift
from keysift.data.text import spool
from keysift.methods.sift.fit import choice, corpus, sharded
from keysift.methods.sift.fit import phrase_counts as frequent
from keysift.training import out_of_core


@pytest.fixture
def on_shards(monkeypatch):
    """Gives `keysift.train`, with a sample of about a third of the texts."""

    def train(texts, *arguments, **options):
        texts = list(texts) if (is_stream := not hasattr(texts, "__len__")) else texts
        size = sum(len(text or "") + 32 for text in texts)
        with monkeypatch.context() as patch:
            patch.setattr(spool, "IN_MEMORY", 100)
            for name, value in (
                ("MOST_IN_MEMORY", 1),
                ("SHARD_BYTES", size // 5),
                ("SAMPLE_BYTES", size // 3),
            ):
                patch.setattr(out_of_core, name, value)
            return keysift.train(iter(texts) if is_stream else texts, *arguments, **options)

    return train


def noise(chance, words=12):
    return " ".join(f"w{chance.randrange(5000)}" for _ in range(words))


@pytest.mark.parametrize(("labels", "multilabel"), [(2, False), (11, False), (4, True)])
def test_it_is_as_accurate_as_in_memory(on_shards, labels, multilabel):
    data, test = (topic_texts(labels, 80, seed, multilabel) for seed in (0, 1))
    model, plain = on_shards(*data), keysift.train(*data)
    assert model.evaluate(*test).micro_f1 >= plain.evaluate(*test).micro_f1 - 0.01
    info, plain_info = model.info(), plain.info()
    assert info["rows_sampled"] < info["rows"] / 2
    assert [info[name] for name in ("rows", "labels", "label_counts")] == [
        plain_info[name] for name in ("rows", "labels", "label_counts")
    ]
    assert {word for word, _ in model.keywords(3)[1]} == {"a1x", "b1x", "c1x"}
    found = model.explain(test[0][0], sentences="all")
    assert found.base + sum(span.weight for span in found.sentences) == pytest.approx(found.score, abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"picked": [1, 2], "corrections": {3: "zoo", 4: None}}])
def test_it_gives_the_warnings_and_facts_of_training_in_memory(on_shards, options):
    texts, labels, weights = messy_reviews()
    on_disk, in_memory = (
        warnings_and_facts(train, texts, labels, sample_weight=weights, **options)
        for train in (on_shards, keysift.train)
    )
    assert on_disk == in_memory
    said, counts, _ = in_memory
    assert ["merged" in said[0], "Too few rows" in said[1], len(said)] == [True, True, 2]
    assert (counts["rows_without_text"], counts["rows_without_label"]) == (2, 1)


def test_the_hash_goes_by_the_rows_and_not_by_their_order():
    def data_hash(texts, labels):
        return keysift.train(texts, labels).info()["data_hash"]

    texts, labels = map(list, topic_texts(2, 8))
    assert data_hash(texts[::-1], labels[::-1]) == data_hash(texts, labels)
    assert data_hash(texts, [1 - label for label in labels]) != data_hash(texts, labels)
    assert data_hash([f"{texts[0]}!", *texts[1:]], labels) != data_hash(texts, labels)


def test_it_learns_from_the_rows_outside_the_sample(on_shards):
    chance = random.Random(0)
    cues = [(f"cue{number}z", number % 2) for number in range(400)]
    texts, labels = zip(*((f"{noise(chance, 3)} {cue}", label) for cue, label in cues * 3), strict=True)
    model = on_shards(texts, labels, settings={"recipe": "tone"})
    assert model.evaluate(*zip(*cues, strict=True)).accuracy > 0.98


def test_the_model_is_the_same_whatever_the_container_and_threads(on_shards, tmp_path):
    texts, labels = sample_reviews()
    texts = [f"{text} é好" for text in texts]
    expected = file_bytes(on_shards(texts, labels, threads=1), tmp_path)
    assert file_bytes(on_shards(pl.Series(texts), labels, threads=3), tmp_path) == expected
    assert file_bytes(on_shards(iter(texts), iter(labels)), tmp_path) == expected


def test_rows_sorted_by_label_and_a_rare_label_do_no_harm(on_shards):
    rows = sorted(zip(*topic_texts(3, 200), strict=True), key=lambda row: row[1])
    rows += [(f"The zebra {word}.", 3) for word in FILLER[:6]]
    model = on_shards(*zip(*rows, strict=True))
    assert model.evaluate(*topic_texts(3, 30, seed=1)).accuracy == 1
    assert model.predict("The zebra again.") == 3


@pytest.mark.parametrize("kind", ["copies", "groups", "times"])
def test_the_score_does_not_gain_from_what_leaks_across_folds(on_shards, kind):
    """The labels are random for each thread, so only a leak could beat chance."""
    chance, rows = random.Random(0), []
    for thread in range(300):
        label, shared = chance.randrange(2), noise(chance, 40 if kind == "copies" else 3)
        rows += [(f"{shared} {noise(chance, 1 if kind == 'copies' else 8)}", label, thread) for _ in range(6)]
    texts, labels, threads = zip(*rows, strict=True)
    given = {"groups": threads, "times": [date(2020, 1, 1) + timedelta(day) for day in threads]}
    model = on_shards(texts, labels, **({kind: given[kind]} if kind in given else {}))
    assert model.validation.accuracy < 0.65
    if kind in given:
        assert on_shards(texts, labels).validation.accuracy > 0.9


def test_weights_ignore_rules_and_skipped_rows_count_in_every_shard(on_shards):
    chance = random.Random(0)
    texts = [f"{noise(chance, 2)} same secret{number % 2}" for number in range(600)]
    labels = [number % 2 for number in range(600)]
    options = {"ignore_patterns": [r"secret\d"], "balance": 0}
    model = on_shards([*texts, "", None, "x"], [*labels, 0, 1, None], class_weight={1: 9}, **options)
    assert [model.info()[f"rows{which}"] for which in ("", "_without_text", "_without_label")] == [600, 2, 1]
    assert model.predict_proba("same secret0")[1] == pytest.approx(0.9, abs=0.08)
    weighted = on_shards(texts, labels, sample_weight=[1 if label else 9 for label in labels], **options)
    assert weighted.predict_proba("same secret1")[0] == pytest.approx(0.9, abs=0.08)


def test_a_full_table_keeps_the_common_phrases(on_shards, monkeypatch):
    monkeypatch.setattr(frequent, "MOST_SLOTS", 1 << 10)
    monkeypatch.setattr(frequent, "MOST_KEPT", 300)
    monkeypatch.setattr(sharded, "MOST_PHRASES", 200)
    chance, (texts, labels) = random.Random(0), topic_texts(2, 300)
    model = on_shards([f"{text} {noise(chance)}" for text in texts], labels)
    assert model.info()["settings"]["phrases"] <= 200
    assert model.evaluate(*topic_texts(2, 50, seed=1)).accuracy == 1


def test_the_sample_tells_usual_texts_from_strange_ones(on_shards):
    model, usual = on_shards(*topic_texts(3, 300)), topic_texts(3, 30, seed=1)[0]
    assert np.mean([found.unsure for found in model.explain(usual)]) < 0.1
    found = model.explain(["N/A", f"{usual[0]} zebra quartz fjord", usual[0] * 30])
    assert [one.unsure_reason for one in found] == ["unfamiliar", "unfamiliar", "too long"]


@pytest.mark.slow
def test_rare_labels_skew_neither_the_checks_nor_the_share_of_unsure_texts(on_shards):
    chance, (texts, labels) = random.Random(0), topic_texts(2, 1000)
    rare = [label for label in range(2, 12) for _ in range(20)] + list(range(12, 90))
    texts, labels = texts + [" ".join(chance.sample(FILLER, 12)) for _ in rare], labels + rare
    with pytest.warns(keysift.KeysiftWarning, match="Too few rows"):
        shares = [train(texts, labels).info()["unsure_share"] for train in (on_shards, keysift.train)]
    assert shares[0] == pytest.approx(shares[1], abs=0.05)


def test_one_label_that_nearly_every_row_has(on_shards):
    model = on_shards(["Good."] * 990 + ["Spam."] * 4, [["a"]] * 990 + [[]] * 4)
    assert model.predict(["Good.", "Spam."]) == [["a"], []]


def test_the_hash_ignores_the_seed_and_huge_weights_do_no_harm(on_shards):
    data = topic_texts(2, 100)
    one, other = on_shards(*data), on_shards(*data, seed=1, sample_weight=[1e307] * 200)
    assert one.info()["data_hash"] == other.info()["data_hash"]
    assert other.predict(data[0]) == data[1]


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="files with no name are seen through /proc")
def test_shards_have_no_name_on_disk_and_are_freed(on_shards, tmp_path, monkeypatch):
    def open_files():
        return [path for path in Path("/proc/self/fd").iterdir() if path.resolve().parent == tmp_path]

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    texts, labels = topic_texts(2, 60)
    on_shards(iter(texts), labels)
    assert list(tmp_path.iterdir()) == open_files() == []

    def interrupt(stage, done, total):
        if stage == "Choosing a recipe":
            assert open_files()
            assert list(tmp_path.iterdir()) == []  # so kill -9 leaves nothing
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:  # which holds the frames, as a notebook would
        on_shards(texts, labels, progress=interrupt)
    assert open_files() == [], caught


def test_refusals(on_shards, tmp_path, monkeypatch):
    texts, labels = topic_texts(2, 30)
    with pytest.raises(keysift.KeysiftError, match="None of the 60 rows has both"):
        on_shards(texts, [None] * 60)
    with pytest.raises(keysift.KeysiftError, match="60 texts but 59 labels"):
        on_shards(texts, labels[1:])
    with pytest.raises(keysift.KeysiftError, match="Text 61 is of type int"):
        keysift.train(iter([*texts, 5]), [*labels, 0])
    many = topic_texts(2, 150)
    for row in range(4):  # whether or not it is in the sample
        with pytest.raises(keysift.KeysiftError, match="groups holds lists"):
            on_shards(*many, groups=[[1] if own == row else own for own in range(300)])
        with pytest.raises(keysift.KeysiftError, match="cannot be put in order"):
            on_shards(*many, times=["2024-01-01" if own == row else own for own in range(300)])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(keysift.KeysiftError, match="TMPDIR"):
        on_shards(texts, labels)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(any_text | st.none(), max_size=6))
def test_a_stream_trains_the_model_of_a_list(extra):
    texts, labels = topic_texts(2, 8)
    texts, labels = texts + extra, labels + [0] * len(extra)
    streamed, listed = keysift.train(iter(texts), labels), keysift.train(texts, labels)
    assert streamed.info()["data_hash"] == listed.info()["data_hash"]
    assert np.array_equal(streamed.predict_proba(texts), listed.predict_proba(texts))


def test_titles_are_told_from_bodies_on_shards_too(on_shards):
    chance, labels = random.Random(0), ["crash", "wish"] * 300
    other = {"crash": "wish", "wish": "crash"}
    texts = [
        "\n\n".join(" ".join([*chance.sample(FILLER, 5), cue]) for cue in (label, other[label]))
        for label in labels
    ]
    model = on_shards(texts, labels)
    assert model.settings["recipe"] == "titled"
    assert model.predict(["a crash\n\na wish", "a wish\n\na crash"]) == ["crash", "wish"]


def test_the_sample_has_enough_of_a_rare_label_to_promise_its_recall(on_shards):
    model = on_shards(*hazy_texts({"exclude": 6000, "include": 50}), recall={"include": 0.95})
    (promise,) = model.info()["recall"]
    assert promise["rows"] == 50
    assert promise["promised"] >= 0.95
    report = model.evaluate(*hazy_texts({"exclude": 300, "include": 300}, seed=1))
    assert report.per_label["include"].recall >= 0.95


def texts_of_triples(count):
    """Only the triple tells the label: every word and every pair is as common under both."""
    chance, texts, labels = random.Random(0), [], []
    for _ in range(count):
        first, last = chance.randrange(2), chance.randrange(2)
        noise = " ".join(f"w{chance.randrange(3000)}" for _ in range(6))
        texts.append(f"{['red', 'blue'][first]} and {['cat', 'dog'][last]}. {noise}")
        labels.append(first == last)
    return texts, labels


def test_screening_out_the_phrases_that_occur_once_changes_no_model(monkeypatch):
    texts, labels = texts_of_triples(1200)
    usual = keysift.train(texts, labels)
    monkeypatch.setattr(corpus, "MANY_WORDS", 0)
    assert np.array_equal(keysift.train(texts, labels).predict_proba(texts), usual.predict_proba(texts))


def test_a_sample_finds_the_right_recipe_on_any_number_of_threads(monkeypatch):
    texts, labels = texts_of_triples(1200)
    monkeypatch.setattr(choice, "MANY_WORDS", 0)
    monkeypatch.setattr(choice, "LEAST_SAMPLED", 300)
    one, two = (keysift.train(texts, labels, threads=threads) for threads in (1, 2))
    assert one.validation.accuracy > 0.95
    assert np.array_equal(one.predict_proba(texts), two.predict_proba(texts))
