import dataclasses
import json
from html.parser import HTMLParser

import pytest
from support import BASE_LABELS, BASE_TEXTS, PROBES, sample_reviews, topic_texts

import keysift


def test_key_sentences_are_the_fewest_that_carry_half_of_the_weight(review_model):
    reviews = sample_reviews()[0][:60]
    texts = [*reviews, " ".join(reviews)]
    for found, whole in zip(
        review_model.explain(texts), review_model.explain(texts, sentences="all"), strict=True
    ):
        weights, count = [span.weight for span in whole.sentences if span.weight > 0], len(found.sentences)
        assert found.sentences == whole.sentences[:count]
        assert sum(weights[: count - 1]) < sum(weights) / 2
        assert count == 5 or (count < 5 and sum(weights[:count]) >= sum(weights) / 2)


def test_the_key_sentence_is_the_one_with_the_signal():
    found = keysift.train(*topic_texts(3, 60)).explain(topic_texts(3, 10, seed=1)[0])
    assert all(
        f"{one.label}x" in one.sentences[0].text and f"{one.label}x" in one.keywords[0].text for one in found
    )


def test_keywords_are_never_a_lone_small_word_or_mark(review_model):
    keywords = {
        span.text.lower() for one in review_model.explain(sample_reviews()[0]) for span in one.keywords
    }
    assert len(keywords) > 100
    assert not keywords & {"the", "a", "and", "it", "is", ",", ".", "!"}


@pytest.mark.parametrize("count", [0, 1, 3])
def test_counts_can_be_fixed(base_model, count):
    found = base_model.explain("Refund. Invoice. Fee. Refund again.", sentences=count, keywords=count)
    assert len(found.sentences) == len(found.keywords) == count


def test_another_label_can_be_explained(base_model):
    found = base_model.explain("Refund the invoice fee. The parcel came.", label="shipping")
    assert (found.label, found.unsure) == ("shipping", True)
    assert [span.text for span in found.sentences] == ["The parcel came."]
    assert found.confidence < 0.5


def test_top_labels_are_in_order(base_model):
    wanted = sorted(
        zip(base_model.labels, base_model.predict_proba("refund late"), strict=True),
        key=lambda pair: -pair[1],
    )
    assert base_model.explain("refund late", top=2).top == wanted[:2]
    assert base_model.explain("refund late", top=9).top == wanted


def test_each_predicted_label_has_its_own_evidence(tagging_model):
    text = "We order a0x item today. Shop week b2x box again."
    found = tagging_model.explain(text)
    assert list(found.by_label) == tagging_model.predict(text)
    assert found.label == next(iter(found.by_label))
    assert {label: one.sentences[0].start for label, one in found.by_label.items()} == {0: 0, 2: 25}
    assert set(json.loads(json.dumps(found.to_dict()))["by_label"]) == {"0", "2"}


@pytest.mark.parametrize("trained", ["base_model", "tagging_model"])
def test_the_sequence_slices_like_a_list_and_matches_its_table(request, trained):
    model, texts = request.getfixturevalue(trained), [*PROBES, "", *topic_texts(4, 1, multilabel=True)[0]]
    found = model.explain(texts)
    assert found[-1] == list(found)[-1]
    for part in (slice(1, 5), slice(None, None, -2), slice(3, 3)):
        assert list(found[part]) == list(found)[part]
    with pytest.raises(IndexError):
        found[len(texts)]
    table = found.to_polars()
    assert table["predicted"].to_list() == model.predict(texts)
    for row, one in zip(table.to_dicts(), found, strict=True):
        assert (row["text"], row["confidence"], row["unsure"]) == (one.text, one.confidence, one.unsure)
        wanted = [span.text for each in one.by_label.values() for span in each.keywords]
        assert [span["text"] for span in row["keywords"]] == wanted


def test_results_cannot_change_the_model(base_model):
    before = json.dumps(base_model.info())
    for given in (
        base_model.labels,
        base_model.options,
        base_model.keywords()["billing"],
        base_model.info()["labels"],
    ):
        given.clear()
    assert json.dumps(base_model.info()) == before
    with pytest.raises(dataclasses.FrozenInstanceError):
        base_model.explain("refund").keywords[0].start = 1


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_texts_and_labels_stay_text_in_html():
    markup = '"><blink onclick="a">&amp;</blink><script>'
    model = keysift.train(BASE_TEXTS, [label + markup for label in BASE_LABELS])
    found = model.explain([f"refund {markup} invoice \ud800"])
    for source in (found.to_html(), found._repr_html_(), found[0]._repr_html_()):
        page = Page(source.encode().decode())
        assert not page.names & {"blink", "onclick"}
        assert source.count("<script") == ("<html" in source)  # the report's own
        assert f"refund {markup} invoice" in page.text
        assert f"billing{markup}" in page.text


@pytest.mark.parametrize("options", [{}, {"top": 2, "keywords": "all"}, {"against": True}, {"label": 0}])
def test_plain_rows_are_those_of_the_frame(base_model, tagging_model, options):
    for model in (base_model, tagging_model):
        own = options | ({"label": model.labels[0]} if "label" in options else {})
        found = model.explain(["👍🏽 Refund a0x. Late b1x parcel.", "", None, "c2x, b3x and a login"], **own)
        assert found.to_rows() == found.to_polars(text=False).to_dicts()
