import pickle

import pytest
from numpy.testing import assert_array_equal
from support import BASE_LABELS, BASE_TEXTS

import keysift
from keysift.data.text.mail import PARTS

HEADERS = "From: a@example.org\nSubject: Re: parcel\n\tand courier\nArticle-I.D.: x.1\n"


@pytest.mark.parametrize(
    ("part", "marked"),  # what is hidden stands between "«" and "»"
    [
        ("headers", f"«{HEADERS}»\nNote: the fee"),
        ("headers", "«From: a\r\nTo: b\r\n»\r\nthe fee"),
        ("headers", "Agent: hello\nCustomer: the fee"),
        ("quotes", "«On Monday, Support wrote:»\n«> parcel»\n«>> late»\nthe fee"),
        ("quotes", "«a@example.org (A) comments:»\n«AB> parcel»\nthe fee"),
        ("quotes", "the fee\n«-----Original Message-----\nparcel\nlate»"),
        ("quotes", "The fee is > 5, as I wrote: twice.\nThe label says:\nfragile"),
        ("signatures", "the fee\n«-- \nParcel desk»\n"),
        ("signatures", "the fee\n\n«Kind regards,\nParcel desk»"),
        ("signatures", "the fee\n«Sent from my phone»"),
        ("signatures", "the fee\n\n«Parcel desk\ndesk@example.org»"),
        ("signatures", "the fee\n\nPlease send the invoice to desk@example.org"),
        ("signatures", "Hello\n\ndesk@example.org\n\nThat is where the invoice should go."),
        ("signatures", "Thanks"),
        ("signatures", "> the fee is paid\n\nThanks"),
    ],
)
def test_parts_of_a_mail(part, marked):
    text = found = marked.replace("«", "").replace("»", "")
    for start, end in sorted(PARTS[part](text), reverse=True):
        found = f"{found[:start]}«{found[start:end]}»{found[end:]}"
    assert found == marked


@pytest.mark.parametrize(
    ("options", "before", "after"),
    [
        ({"ignore_words": ["parcel", "late courier"]}, "PARCEL’s Late  courier ", " parcel"),
        ({"ignore_patterns": [r"\[.*?\]"]}, "[é 好 parcel 👍\ud800] ", " [late]"),
        ({"strip": ["headers", "quotes", "signatures"]}, f"{HEADERS}\n> é parcel\n", "\n-- \nlate"),
        ({"strip": "headers,quotes", "ignore_words": "late"}, f"{HEADERS}\n> é parcel\n", " late"),
    ],
)
def test_hidden_text_counts_for_nothing_and_moves_no_offset(options, before, after, tmp_path):
    model = keysift.train(BASE_TEXTS, BASE_LABELS, **options)
    model.save(tmp_path / "model")
    for same in (model, keysift.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(same.predict_proba(f"{before}refund{after}"), model.predict_proba("refund"))
        (word,) = same.explain(f"{before}refund{after}", keywords="all").keywords
        assert (word.start, word.text) == (len(before), "refund")


def test_a_hidden_word_is_not_learnt_and_longer_words_stay():
    texts = [f"{text} By{label}" for text, label in zip(BASE_TEXTS, BASE_LABELS, strict=True)]
    model = keysift.train(texts, BASE_LABELS, ignore_words=["bybilling", "ref", "invoice total"])
    phrases = " ".join(phrase for phrase, _ in model.keywords(100)["billing"])
    assert "bybil" not in phrases
    assert model.predict(["refund", "invoice"]) == ["billing"] * 2


def test_hiding_everything_is_refused():
    with pytest.raises(keysift.KeysiftError, match="ignored parts"):
        keysift.train(BASE_TEXTS, BASE_LABELS, ignore_patterns=[".+"])
