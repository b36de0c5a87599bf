"""What train, info and explain do for methods that differ from sift. sift stands in for them."""

from pathlib import Path

import pytest
from support import topic_texts

from keysift.methods.contract import HeldOut
from keysift.methods.sift.sift import Sift

TRAIN = ("train", "base.csv", "-o", "m.keysift")


@pytest.mark.slow
def test_keywords_and_vectors_reach_a_method_that_takes_them(run):
    Path("k.txt").write_text("Billing: money, late fee\naccount:\n")
    Path("v.txt").write_text("money 1 0\nrefund 1 1\n")
    assert "takes no keywords" in run.refusal(*TRAIN, "--method", "han", "--keywords", "k.txt")
    assert "takes no word vectors" in run.refusal(*TRAIN, "--method", "leham", "--vectors", "v.txt")
    options = run.json(*TRAIN, "--keywords", "k.txt", "--vectors", "v.txt")["options"]
    assert dict(options["keywords"]) == {"Billing": ["money", "late fee"], "account": []}
    assert options["vectors"] == "v.txt"
    assert "keywords='money', 'late fee'" in run("info", "m.keysift").stdout


@pytest.mark.parametrize("name", ["m.keysift", "m.keysift.checkpoint"])
@pytest.mark.parametrize("option", ["--keywords", "--vectors"])
def test_neither_model_nor_checkpoint_replaces_an_input(run, option, name):
    Path(name).write_text("billing: money")
    assert "would replace the input" in run.refusal(*TRAIN, option, name)


@pytest.mark.parametrize("is_saved", [False, True])
def test_ctrl_c_names_the_checkpoint_if_there_is_one(run, monkeypatch, is_saved):
    def interrupted(data, settings):
        if is_saved:
            data.checkpoint.write_text("state")
        raise KeyboardInterrupt

    monkeypatch.setattr(Sift, "train", interrupted)
    monkeypatch.setattr(Sift, "takes_checkpoint", True)
    assert ("m.keysift.checkpoint; repeat the command" in run(*TRAIN, code=130).stderr) == is_saved


def test_a_model_with_one_held_out_part_and_no_keywords(run, monkeypatch):
    def with_one_fold(data, settings, train=Sift.train):
        fit = train(data, settings)
        in_first_fold = data.folds[fit.held_out.rows] == 0
        return fit._replace(held_out=HeldOut(*(column[in_first_fold] for column in fit.held_out)))

    run.write_csv("base.csv", [("text", "label"), *zip(*topic_texts(3, 40), strict=True)])
    assert "Cross-validated score (120 rows)" in run(*TRAIN).stdout
    monkeypatch.setattr(Sift, "train", with_one_fold)
    monkeypatch.setattr(Sift, "takes_checkpoint", True)
    monkeypatch.setattr(Sift, "keywords", lambda self, count: [[], [], []])
    for out in (run(*TRAIN).stdout, run("info", "m.keysift").stdout):
        assert "one held-out part (30 of 120 rows)" in out
        assert "lists no keywords" in out
        assert "top keywords" not in out


@pytest.mark.parametrize(("kind", "words"), [("attention", "from 0 to 1"), ("occlusion", "is dropped")])
def test_explain_says_what_other_weights_mean(run, monkeypatch, kind, words):
    assert "The weights" not in run("explain", "base.keysift", "refund").stdout
    monkeypatch.setattr(Sift, "kind", kind)
    assert run("explain", "base.keysift", "refund", "late").stdout.count(words) == 1


@pytest.mark.slow
def test_leham_trains_on_a_proposed_list(run):
    Path("k.txt").write_text("billing: refund\nshipping: parcel\naccount: login\n")
    run("keywords", "base.csv", "--keywords", "k.txt", "--vectors", "none", "-o", "more.txt")
    small = ("--set", "epochs=1", "--set", "dim=8", "--set", "units=8")
    assert run.json(*TRAIN, "--method", "leham", "--keywords", "more.txt", *small)["method"] == "leham"
    assert not Path("m.keysift.checkpoint").exists()
