"""The training loop, LE-HAM's label list, vectors, occlusion and the limits, as a user meets them."""

import shutil

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from support import BASE_LABELS, BASE_TEXTS, PROBE_LABELS, PROBES, run_python, sample_reviews, topic_texts

import keysift
from keysift import KeysiftError, KeysiftWarning
from keysift.data.vectors.sources import VectorSource

pytestmark = pytest.mark.slow

SMALL = {"dim": 16, "units": 8, "learning_rate": 0.01, "epochs": 3}


def train(method, data=(BASE_TEXTS, BASE_LABELS), settings=None, **options):
    return keysift.train(*data, method=method, settings=SMALL | (settings or {}), threads=1, **options)


def stop_in(stage):
    def progress(now, done, total):
        if now.startswith(stage) and done == 5:
            raise KeyboardInterrupt

    return progress


def test_a_resumed_training_ends_where_an_unbroken_one_does(tmp_path):
    data, path, stages = topic_texts(3, 60), tmp_path / "state", []
    with pytest.raises(KeyboardInterrupt):
        train("leam", data, checkpoint=path, progress=stop_in("Epoch 2"))
    resumed = train("leam", data, checkpoint=path, progress=lambda stage, *_: stages.append(stage))
    assert not any(stage.startswith("Epoch 1") for stage in stages)
    assert_array_equal(resumed.predict_proba(data[0]), train("leam", data).predict_proba(data[0]))
    assert not path.exists()


def test_a_checkpoint_of_other_data_is_not_used_and_another_file_is_not_touched(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train("leam", checkpoint=tmp_path / "state", progress=stop_in("Epoch 2"))
    with pytest.warns(KeysiftWarning, match="starts anew"):
        train("leam", seed=1, checkpoint=tmp_path / "state")
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(KeysiftError, match="not a whole keysift checkpoint"):
        train("leam", checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_early_stopping_restores_the_best_weights():
    texts, labels = sample_reviews()
    noisy = texts, [label if row % 3 else labels[row - 1] for row, label in enumerate(labels)]
    stages = set()
    model = train("leam", noisy, {"epochs": 50}, progress=lambda stage, *_: stages.add(stage))
    best = model.info()["settings"]["best_epoch"]
    assert best < sum(stage.startswith("Epoch") for stage in stages) < 20
    assert_array_equal(
        train("leam", noisy, {"epochs": best}).predict_proba(texts), model.predict_proba(texts)
    )


def test_a_network_that_has_yet_to_learn_is_not_stopped():
    stages = set()
    with pytest.warns(KeysiftWarning, match="better than guessing"):
        train(
            "leam",
            topic_texts(3, 60),
            {"epochs": 6, "learning_rate": 1e-9},
            progress=lambda stage, *_: stages.add(stage),
        )
    assert "Epoch 6 of at most 6" in stages


def test_a_network_that_has_learnt_random_labels_by_heart_is_stopped():
    texts = [f"a{row}x b{row}y c{row}z" for row in range(200)]
    labels, stages = np.random.default_rng(0).integers(2, size=200).tolist(), set()
    with pytest.warns(KeysiftWarning, match="better than guessing"):
        train("bilstm", (texts, labels), {"epochs": 30}, progress=lambda stage, *_: stages.add(stage))
    assert sum(stage.startswith("Epoch") for stage in stages) < 10


def test_a_small_encoder_on_few_rows_trains_faster_and_longer(tiny_encoder):
    model = keysift.train(BASE_TEXTS, BASE_LABELS, method="bert", settings={"encoder": str(tiny_encoder)})
    settings = model.info()["settings"]
    assert (settings["learning_rate"], settings["epochs"]) == (2e-4, 8)


def test_the_seed_decides_and_the_callers_state_stays():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    one, again, other = (train("han", seed=seed).predict_proba(PROBES) for seed in (0, 0, 1))
    assert_array_equal(one, again)
    assert not np.allclose(one, other, atol=1e-9, rtol=0)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads
    assert np.float32(1e-30) * np.float32(1e-10) > 0  # denormals are flushed only in training


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")
def test_a_training_that_began_on_the_gpu_goes_on_without_it(tmp_path):
    path, stages = tmp_path / "state", []
    with pytest.raises(KeyboardInterrupt):
        train("bilstm", checkpoint=path, progress=stop_in("Epoch 2"))
    torch.cuda.manual_seed(5)
    state = torch.cuda.get_rng_state()
    options = {"checkpoint": path, "progress": lambda stage, *_: stages.append(stage)}
    model = train("bilstm", settings={"device": "cpu"}, **options)
    assert not any(stage.startswith("Epoch 1") for stage in stages)
    assert model.predict(PROBES) == PROBE_LABELS
    assert torch.equal(state, torch.cuda.get_rng_state())


def test_leham_selects_by_the_stems_of_its_keywords():
    keywords = {"billing": ["refunds", "invoice", "fee"], "shipping": ["parcel"], "account": ["logins"]}
    model = train("leham", settings={"dim": 128}, keywords=keywords)
    found = model.explain("Hello team. I was refunded twice. Please help. The invoices too.")
    assert {span.text for span in found.sentences} == {"I was refunded twice.", "The invoices too."}
    assert {span.text for span in found.keywords} == {"refunded", "invoices"}
    assert (found.label, found.kind) == ("billing", "attention")
    assert len(model.explain("Hello team. Please help.").sentences) == 1  # with no keyword, the best one
    assert [word for word, _ in model.keywords()["shipping"]] == ["parcel"]


def test_leham_keeps_negations():
    texts = ["It is good.", "It is not good.", "This was good.", "This was not good."] * 3
    model = train("leham", (texts, ["praise", "blame"] * 6))
    assert model.predict(["good", "not good"]) == ["praise", "blame"]


def test_keywords_that_cannot_help_are_named():
    with pytest.warns(KeysiftWarning, match="'zebra', 'the'"):
        train("leham", keywords={"billing": ["refund", "zebra", "the"]})
    with pytest.raises(KeysiftError, match="'legal', which is not a label"):
        train("leham", keywords={"legal": ["lawyer"]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "han", "keywords": {"billing": ["fee"]}}, "takes no keywords"),
        ({"method": "leham", "vectors": "glove.txt"}, "takes no word vectors"),
        ({"method": "cnn", "settings": {"max_words": 5}}, "no setting 'max_words'"),
        ({"method": "leham", "settings": {"select": 0}}, "'adaptive', or a number"),
        ({"method": "leham", "settings": {"language": "klingon"}}, "english"),
        ({"method": "leam", "settings": {"learning_rate": 1e38}}, "lower learning_rate"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(KeysiftError, match=message):
        keysift.train(BASE_TEXTS, BASE_LABELS, **options)


def test_without_the_extra_the_message_gives_the_install_line():
    code = """
import sys, keysift
sys.modules["torch"] = None
try:
    keysift.train(["a", "b"], [0, 1], method="han")
except keysift.KeysiftError as error:
    print(error)
"""
    assert 'pip install "keysift[nets]"' in run_python(code)


@pytest.mark.parametrize("header", ["", "4 2\n", "\ufeff"])
def test_vectors_from_a_text_file(tmp_path, header):
    path = tmp_path / "vectors.txt"
    path.write_bytes(f"{header}Fee 9 9\r\nfee 1 2 \r\n\r\nParcel 3 4\r\nfee now 5 6\r\n".encode())
    assert VectorSource(str(path)).vectors(["parcel", "fee", "zebra"]).tolist() == [[3, 4], [1, 2], [0, 0]]
    assert train("bigru", vectors=path).info()["settings"]["dim"] == 2


def test_unusable_vectors_are_refused(tmp_path):
    (tmp_path / "ragged.txt").write_text("fee 1 2\nparcel 3\n")
    (tmp_path / "foreign.txt").write_text("zebra 1 2\n")
    for name, message in (
        ("ragged.txt", "line 2"),
        ("foreign.txt", "no usable vector"),
        ("", "tokenizer.json"),
    ):
        with pytest.raises(KeysiftError, match=message):
            train("bigru", vectors=tmp_path / name)


def test_frozen_vectors_carry_what_is_learnt_to_like_words(tmp_path):
    (tmp_path / "vectors.txt").write_text("good 1 0 0\nfine 1 0 0\nbad 0 1 0\npoor 0 1 0\nso 0 0 1\n")
    data = ["so good", "so bad", "good", "bad", "fine poor", "fine poor"] * 2, [1, 0] * 6
    model = train("bilstm", data, {"freeze": True}, vectors=tmp_path / "vectors.txt")
    assert model.predict(["so fine", "so poor"]) == [1, 0]


def test_an_encoder_gives_vectors_and_its_model_needs_neither_it_nor_a_gpu(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    vectors = VectorSource(str(folder)).vectors(["refund", "a1x", "好"])
    assert vectors.any(1).tolist() == [True, True, False]
    settings = {"encoder": str(folder), "learning_rate": 0.01, "epochs": 5}
    model = keysift.train(BASE_TEXTS, BASE_LABELS, method="bert", settings=settings, ignore_words=["secret"])
    assert_allclose(model.predict_proba("secret <b>fee</b>"), model.predict_proba("fee"), atol=1e-6)
    model.save(tmp_path / "model")
    shutil.rmtree(folder)
    code = "import sys, keysift, support; print(keysift.load(sys.argv[1]).predict(support.PROBES))"
    offline = {"CUDA_VISIBLE_DEVICES": "", "HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    assert run_python(code, tmp_path / "model", **offline) == str(PROBE_LABELS)


def test_occlusion_is_how_far_the_score_falls():
    model, sentences = train("bilstm"), ["Hello team.", "Refund my fee.", "Parcel problem."]
    found = model.explain(" ".join(sentences), sentences="all", keywords="all", label="billing")
    for span in (*found.sentences, found.keywords[0]):
        without = model.explain(found.text[: span.start] + found.text[span.end :], label="billing")
        assert span.weight == pytest.approx(found.score - without.score, abs=1e-4)
    assert found.sentences[0].text == "Refund my fee."


def test_occlusion_of_a_long_text_drops_sentences_together():
    found = train("bilstm").explain("Hello. " * 199 + "Refund my fee.", sentences="all", label="billing")
    assert len(found.sentences) == 200
    assert "Refund my fee." in [span.text for span in found.sentences[:5]]


def test_a_limit_says_how_many_texts_it_cut():
    with pytest.warns(KeysiftWarning, match="9 of 36 were cut"):
        model = train("han", settings={"max_sentences": 1, "max_sentence_words": 6})
    with pytest.warns(KeysiftWarning, match="1 of 2 were cut"):
        cut, whole = model.predict_proba(["Fee. Parcel.", "Fee."])
    assert_allclose(cut, whole, atol=1e-6)
