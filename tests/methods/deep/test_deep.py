"""The deep method, as a user meets it. Each training exports a graph, so the tests share a few models."""

import random
import re
import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import (
    BASE_LABELS,
    BASE_TEXTS,
    FILLER,
    FROZEN_MODELS,
    PROBE_LABELS,
    PROBES,
    any_text,
    run_python,
    topic_texts,
)

import keysift
from keysift import KeysiftError, KeysiftWarning
from keysift.core.progress import Notice
from keysift.files.model_file import read_sections, to_bytes
from keysift.methods.nets import training_loop as loop

pytestmark = pytest.mark.slow

FROZEN = FROZEN_MODELS / "format-2-deep.keysift"
ROOM = 30


def ordered_texts(count, seed):
    """The label is that of the first cue. A third of the texts have both cues, too far apart for a phrase."""
    chance, texts, labels = random.Random(seed), [], []
    for row in range(count):
        own, other = chance.sample(["fee", "parcel"], 2)
        first, between, last = (" ".join(chance.sample(FILLER, length)) for length in (3, 4, 3))
        texts.append(f"We {first} {own} {between} {own if row % 3 else other} {last}. Hello team.")
        labels.append("billing" if own == "fee" else "shipping")
    return texts, labels


TRAIN, (TEXTS, LABELS) = ordered_texts(900, 0), ordered_texts(600, 1)
# The balance is fixed, since sift and deep would choose it on different rows.
OPTIONS = {"ignore_patterns": [r"\[[^]]*\]"], "balance": 0}


def train(encoder, data=TRAIN, progress=False, checkpoint=None, **own):
    own = {"encoder": str(encoder), "learning_rate": 0.005, "epochs": 6, "max_words": ROOM} | own
    options = {"progress": progress, "checkpoint": checkpoint, **OPTIONS}
    return keysift.train(*data, method="deep", settings=own, threads=1, **options)


@pytest.fixture(scope="module")
def model(tiny_encoder):
    with warnings.catch_warnings(action="error", category=KeysiftWarning):
        return train(tiny_encoder)


@pytest.fixture(scope="module")
def always(model):
    return model.with_effort(1)


@pytest.fixture(scope="module")
def sift():
    return keysift.train(*TRAIN, **OPTIONS)


def test_the_encoder_learns_the_order_that_sift_cannot(model, sift):
    assert sift.evaluate(TEXTS, LABELS).accuracy < 0.92
    assert model.evaluate(TEXTS, LABELS).accuracy > 0.96
    chosen, curve = model.info()["settings"], {point["effort"]: point for point in model.info()["efforts"]}
    assert chosen["encoder_helps"] is True
    assert 0.2 <= chosen["effort"] <= 0.5  # a third of the texts need it
    assert curve[0]["accuracy"] + 0.05 < curve[chosen["effort"]]["accuracy"] == model.validation.accuracy
    speeds = [point["texts_per_second"] for point in curve.values()]
    assert speeds == sorted(speeds, reverse=True)
    assert chosen["is_int8"] == (chosen["int8_cost"] < 0.002)


def test_the_effort_is_the_share_of_the_texts_that_the_encoder_reads(model):
    before = set()
    for point in model.info()["efforts"]:
        moved = model.with_effort(effort := point["effort"])
        read = {row for row, found in enumerate(moved.explain(TEXTS)) if found.tier == "encoder"}
        assert len(read) / len(TEXTS) == pytest.approx(effort, abs=0.1 * (0 < effort < 1))
        assert before <= read
        assert moved.validation.accuracy == point["accuracy"]
        assert moved.options["settings"]["effort"] == effort
        before = read


def test_with_no_effort_it_is_sift(model, sift):
    assert model.with_effort(0).predict(TEXTS) == sift.predict(TEXTS)
    assert model.keywords() == sift.keywords()


def test_a_resumed_training_at_an_effort_equals_an_unbroken_one_moved_there(model, tiny_encoder, tmp_path):
    def stop(stage, done, total):
        if stage.startswith("Epoch 2") and done == 5:
            raise KeyboardInterrupt

    path, stages = tmp_path / "state", []
    with pytest.raises(KeyboardInterrupt):
        train(tiny_encoder, checkpoint=path, progress=stop)
    resumed = train(
        tiny_encoder, checkpoint=path, progress=lambda stage, *_: stages.append(stage), effort=0.1
    )
    assert not any(stage.startswith("Epoch 1") or isinstance(stage, Notice) for stage in stages)
    assert not path.exists()
    moved = model.with_effort(0.1)
    assert list(resumed.explain(TEXTS)) == list(moved.explain(TEXTS))
    assert resumed.info() | {"efforts": None} == moved.info() | {"efforts": None}  # the speeds are measured
    for effort in (point["effort"] for point in model.info()["efforts"]):
        assert_array_equal(*(own.with_effort(effort).predict_proba(TEXTS[:99]) for own in (resumed, model)))


def test_efforts_that_it_does_not_have_are_refused(model, sift):
    for own, effort, message in (
        (model, 0.123, "not measured at the effort 0.123. Choose from: 0, 0.02"),
        (model, 2, "from 0 to 1"),
        (model, "much", "from 0 to 1"),
        (sift, 0.5, "no effort to set"),
    ):
        with pytest.raises(KeysiftError, match=message):
            own.with_effort(effort)


@pytest.mark.parametrize(
    ("own", "message"),
    [({"effort": 1.5}, "from 0 to 1"), ({"int8": "yes"}, "always"), ({}, "Cannot load the encoder")],
)
def test_bad_settings_are_refused(own, message, tmp_path):
    with pytest.raises(KeysiftError, match=message):
        train(tmp_path, **own)


def test_results_depend_on_neither_batch_nor_threads(model):
    texts = [*TEXTS[:20], "", "We fee. " * 500]
    together = model.predict_proba(texts, threads=1)
    assert_array_equal([model.predict_proba(text) for text in texts], together)
    assert_array_equal(model.predict_proba(texts[::-1] * 200, threads=3)[: len(texts)], together[::-1])
    assert list(model.explain(texts, threads=3)) == [model.explain(text) for text in texts]


def test_it_is_exact_only_where_sift_decided_alone(model):
    explanations = model.explain(TEXTS[:100], sentences="all")
    assert {(found.tier, found.kind, bool(found.read_sentences)) for found in explanations} == {
        ("sift", "exact", False),
        ("encoder", "blend", True),
    }
    for found in explanations:
        total = found.base + sum(span.weight for span in found.sentences)
        assert total == pytest.approx(found.score, abs=1e-3)
    assert list(explanations[50:60]) == list(explanations)[50:60]


@settings(max_examples=40)
@given(st.lists(any_text, max_size=3))
def test_read_sentences_slice_the_text_in_order(always, texts):
    for found, text in zip(always.explain(texts), texts, strict=True):
        starts = [span.start for span in found.read_sentences]
        assert starts == sorted(set(starts))
        assert set(starts) <= {start for start, _ in keysift.sentences(text)}
        assert all(text[span.start : span.end] == span.text for span in found.read_sentences)
        assert np.isfinite(found.score)


def test_of_a_long_text_it_reads_the_decisive_sentence_within_its_budget(always):
    padding = "We really call today. " * 5000
    found = always.explain(f"{padding}We order parcel parcel again. {padding}")
    read = [span.text for span in found.read_sentences]
    assert "We order parcel parcel again." in read
    assert ROOM - 5 < len(re.findall(r"\w+|\.", " ".join(read))) <= ROOM  # each of these is one piece


@pytest.mark.parametrize("text", ["fee " * 100_000, "x" * 1_000_000, "a" + "1x" * 40], ids=len)
def test_a_huge_sentence_or_word_is_cut_short(always, text):
    (span,) = always.explain(text).read_sentences[:1]
    assert text[span.start : span.end] == span.text
    assert len(span.text.split()) <= ROOM
    assert always.predict_proba(text).sum() == pytest.approx(1)


def test_hidden_text_and_tags_never_reach_the_encoder(always):
    plain = "We call fee today. We order parcel again."
    dressed = "We call [parcel parcel] fee today. We <b>order</b> parcel [fee] again."
    assert_array_equal(always.predict_proba(dressed), always.predict_proba(plain))
    assert always.explain("[fee]").tier == "sift"


def test_prediction_needs_no_pytorch_no_encoder_folder_and_no_network(always, tmp_path):
    always.save(tmp_path / "model")
    code = """
import socket, sys
socket.socket.connect = None
import keysift
found = keysift.load(sys.argv[1]).explain(sys.argv[2])
print(found.tier, found.score, {"torch", "transformers", "Stemmer", "onnxscript"} & set(sys.modules))
"""
    assert run_python(code, tmp_path / "model", TEXTS[0]) == f"encoder {always.explain(TEXTS[0]).score} set()"
    assert keysift.load(FROZEN).with_effort(1).predict(PROBES) == PROBE_LABELS  # its folder is long gone


def test_the_file_holds_no_paths_from_the_exporter(model, tmp_path):
    model.save(tmp_path / "model")
    graph = read_sections(tmp_path / "model")["method"].arrays["graph"].tobytes()
    for folder in (Path(torch.__file__).parents[1], Path(keysift.__file__).parent, tmp_path.parent):
        assert str(folder).encode() not in graph
    assert b'.py"' not in graph


def test_several_labels_in_int8_with_an_estimate_and_in_silence(tiny_encoder, capfd, monkeypatch):
    monkeypatch.setattr(loop, "LONG_RUN", 0)
    data, stages = topic_texts(3, 60, multilabel=True), []
    with pytest.warns(KeysiftWarning, match="did not help .* The method sift is faster") as caught:
        model = train(tiny_encoder, data, lambda stage, *_: stages.append(stage), int8="always", effort=0.37)
    assert [warning.filename for warning in caught] == [__file__]
    assert capfd.readouterr() == ("", "")
    (notice,) = (stage for stage in stages if isinstance(stage, Notice))
    assert re.match(r"Training will take about \d+ minutes? on ", notice)
    assert model.info()["settings"]["is_int8"] is True
    assert 0.37 in [point["effort"] for point in model.info()["efforts"]]
    texts, labels = topic_texts(3, 20, seed=1, multilabel=True)
    assert model.evaluate(texts, labels).micro_f1 > 0.9
    always = model.with_effort(1)
    for found, predicted in zip(always.explain(texts), always.predict(texts), strict=True):
        assert list(found.by_label) == predicted
        assert {own.tier for own in found.by_label.values()} == {"encoder"}


@pytest.mark.filterwarnings("ignore:Too few rows")
def test_few_rows_and_a_tokenizer_without_marks(tiny_encoder, tmp_path):
    from tokenizers import Tokenizer, processors

    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.post_processor = processors.TemplateProcessing("$A")
    tokenizer.save(str(folder / "tokenizer.json"))
    with pytest.warns(KeysiftWarning, match="too few rows .* sift decides every text"):
        model = train(folder, (["refund", "parcel"], [0, 1]), max_words=0, epochs=1, int8="never")
    chosen = model.info()["settings"]
    assert [chosen[name] for name in ("effort", "encoder_helps", "is_int8")] == [0, None, False]
    assert chosen["max_words"] == 64
    assert {point["accuracy"] for point in model.info()["efforts"]} == {None}
    assert model.with_effort(1).predict(["refund", "parcel", "parcel " * 99]) == [0, 1, 1]


def test_a_graph_that_lacks_the_trained_weights_is_not_shipped(tiny_encoder, monkeypatch):
    monkeypatch.setattr(torch.onnx.ONNXProgram, "apply_weights", lambda *_: None)
    with pytest.raises(KeysiftError, match="other results in ONNX than in PyTorch"):
        train(tiny_encoder, (BASE_TEXTS, BASE_LABELS), epochs=0.2)


def name_a_file(model):
    weight = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(weight, "weights.bin")
    weight.ClearField("raw_data")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.SerializeToString()[:-999], "is garbled"),
        (name_a_file, "names other files"),
        (lambda model: setattr(model.graph.node[0], "op_type", "Loop"), "is not a plain graph"),
        (lambda model: model.graph.ClearField("initializer"), "does not run"),
    ],
)
def test_an_unsound_graph_is_refused(change, message, tmp_path, capfd):
    sections = read_sections(FROZEN)
    method = sections["method"]
    graph = onnx.load_from_string(method.arrays["graph"].tobytes())
    changed = np.frombuffer(change(graph) or graph.SerializeToString(), np.uint8)
    sections["method"] = replace(method, arrays=method.arrays | {"graph": changed})
    (tmp_path / "model").write_bytes(to_bytes(sections))
    with pytest.raises(KeysiftError, match=f"is damaged: its encoder {message}"):
        keysift.load(tmp_path / "model")
    assert capfd.readouterr() == ("", "")
