"""Evidence against a label, and the one rendering of a result."""

import pickle
import re
from html import unescape
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from support import HOSTILE, any_text, sample_reviews, spans_of, topic_texts

import keysift
from keysift.files.html.highlight import render_result

MIXED = "My parcel came. They owe me a refund."


def parsed(result):
    return ElementTree.fromstring(render_result(result))


def marked(element, tag):
    return ["".join(found.itertext()) for found in element.iter(tag)]


def shown_texts(element):
    return ["".join(found.itertext()) for found in element.findall("p[@class='text']")]


def test_what_speaks_against_the_label_comes_last(review_model):
    (found,) = review_model.explain([MIXED], against=True)
    assert found.label == "delivery"
    assert [(span.text[:5], span.weight > 0) for span in found.sentences] == [
        ("My pa", True),
        ("They ", False),
    ]
    assert found.keywords[-1].text == "refund"
    assert found.keywords[-1].weight < 0


def test_the_evidence_for_the_label_is_unchanged_and_nothing_overlaps(review_model):
    texts = sample_reviews()[0]
    texts = [f"{one} {other}" for one, other in pairwise(texts)] + [""]
    whole = review_model.explain(texts, sentences="all")
    found = zip(review_model.explain(texts, against=True), review_model.explain(texts), whole, strict=True)
    for both, plain, every in found:
        assert set(both.sentences) <= set(every.sentences)
        for spans, usual in ((both.sentences, plain.sentences), (both.keywords, plain.keywords)):
            assert [span for span in spans if span.weight > 0] == usual
            assert all(one[1] <= other[0] for one, other in pairwise(sorted(spans_of(spans))))


def test_explanations_can_be_pickled(review_model):
    found = review_model.explain([MIXED])
    assert pickle.loads(pickle.dumps(found)) == found
    assert len(pickle.dumps(found)) < 10_000


def test_a_row_as_predict_writes_it_is_marked_by_code_points(review_model):
    text = f"👍🏽 {HOSTILE} 好. {MIXED}"
    (row,) = review_model.explain([text], against=True).to_polars().to_dicts()
    element = parsed(row)
    assert shown_texts(element) == [text]
    for name, tags in (("key_sentences", ("mark", "em")), ("keywords", ("b", "i"))):
        for tag, is_for in zip(tags, (True, False), strict=True):
            wanted = [span["text"] for span in row[name] if (span["weight"] > 0) == is_for]
            assert sorted(marked(element, tag)) == sorted(wanted)


def test_a_text_with_no_label_says_whose_evidence_is_marked():
    texts, labels = topic_texts(3, 30, multilabel=True)
    model = keysift.train([*texts, *(f"Nothing new, {n}." for n in range(40))], [*labels, *[[]] * 40])
    found = model.explain("Nothing new.", against=True)
    assert not found.by_label
    assert f"for and against <bdi>{found.label}</bdi>" in found._repr_html_()


def test_each_of_several_labels_shows_its_own_evidence(tagging_model):
    rows = tagging_model.explain(topic_texts(4, 5, seed=1, multilabel=True)[0]).to_polars().to_dicts()
    row = next(row for row in rows if len(row["predicted"]) == 2)
    element = parsed(row)
    assert marked(element, "strong") == list(map(str, row["predicted"]))
    for label, text in zip(row["predicted"], element.findall("p[@class='text']"), strict=True):
        assert set(marked(text, "b")) == {span["text"] for span in row["keywords"] if span["label"] == label}
    assert "No label" in render_result(row | {"predicted": []})


@settings(max_examples=100)
@given(any_text)
def test_any_text_is_shown_as_it_is(review_model, text):
    (row,) = review_model.explain([text], sentences="all", keywords="all").to_polars().to_dicts()
    shown = str(render_result(row)).partition('dir="auto">')[2].rpartition("</p>")[0]
    wanted = re.sub(r"(?i)<br\s*/?>", "\n", row["text"]).replace("\0", "\ufffd")
    assert unescape(re.sub("<[^>]*>", "", shown)) == wanted


@pytest.mark.parametrize("filler", ["We sat by the lake. ", "lake "])
def test_a_long_text_shows_the_passages_around_its_evidence(review_model, filler):
    text = filler * 10_000 + "They owe me a refund. " + filler * 10_000
    start = text.index("refund")
    (row,) = review_model.explain([text]).to_polars().to_dicts()
    element = parsed(row | {"keywords": [{"start": start, "end": start + 6, "weight": 1.0}]})
    (shown,), notes = shown_texts(element), marked(element.find("p[@class='text']"), "small")
    left_out = sum(int(note.split()[1].replace(",", "")) for note in notes)
    assert marked(element, "b") == ["refund"]
    assert len(shown) < 20_000
    assert len(shown) - sum(map(len, notes)) + left_out == len(text)


def test_a_notebook_needs_no_script_and_says_how_many_it_shows(review_model):
    html = review_model.explain([MIXED] * 30, against=True)._repr_html_()
    assert "<script" not in html
    assert html.count("<em title") == 25
    assert "The first 25 of 30 texts" in html


@pytest.mark.parametrize("keywords", [None, "all"])
def test_a_break_tag_is_a_line_break_and_the_marks_stay_in_place(base_model, keywords):
    text = "Hello<br /><BR>team.<br/>Refund the invoice."
    (row,) = base_model.explain([text], keywords=keywords).to_polars().to_dicts()
    element = parsed(row)
    assert shown_texts(element) == ["Hello\n\nteam.\nRefund the invoice."]
    assert {"Refund", "invoice"} <= set(marked(element, "b"))
