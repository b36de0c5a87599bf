import random

import pytest
from support import file_bytes

import keysift

FORM = {"bug": "### Steps to reproduce the crash", "idea": "### Describe the wanted feature"}
CUES = {"bug": ["segfault", "freezes", "broken"], "idea": ["propose", "wishlist", "nicer"]}


def noise(chance, words=6):
    return " ".join("".join(chance.choices("bcdfgklmnaeiou", k=6)) for _ in range(words))


def train_on(text_of, rows=60):
    chance, labels = random.Random(0), list(CUES) * rows
    return keysift.train([text_of(chance, label) for label in labels], labels)


@pytest.fixture(scope="module")
def form_model():
    def text_of(chance, label):
        own = f"{noise(chance)} {chance.choice(CUES[label])} {noise(chance)}."
        return f"{FORM[label]}\n\n{own}" if chance.random() < 0.6 else own

    return train_on(text_of)


def test_a_line_of_a_form_is_passed_over_but_still_adds_up(form_model):
    text = f"{FORM['bug']}\n\nIt is broken, freezes with a segfault.\n\n{FORM['idea']}"
    found = form_model.explain(text, label="bug")
    assert [span.text for span in found.sentences] == ["It is broken, freezes with a segfault."]
    assert found.keywords
    assert all(span.text in found.sentences[0].text for span in found.keywords)
    whole = form_model.explain(text, label="bug", sentences="all", keywords="all")
    assert whole.sentences[-1].text == FORM["idea"]
    for spans in (whole.sentences, whole.keywords):
        assert whole.base + sum(span.weight for span in spans) == pytest.approx(whole.score, abs=1e-4)


def test_a_shared_line_stays_if_it_is_all_that_speaks(form_model):
    assert form_model.explain(f"{FORM['bug']}\n\nZzyzx qwerty").sentences[0].text == FORM["bug"]


def test_the_model_file_has_no_text_of_a_shared_line(form_model, tmp_path):
    assert b"to reproduce the crash" not in file_bytes(form_model, tmp_path).lower()


def test_a_message_that_many_people_send_is_no_boilerplate():
    def text_of(chance, label):
        message = "Where is my order?" if label == "bug" else "Please add gift wrapping."
        return chance.choice([message, f"{noise(chance)} {chance.choice(CUES[label])}.\n\n{message}"])

    found = train_on(text_of).explain("It is broken.\n\nWhere is my order?", sentences=2)
    assert "Where is my order?" in [span.text for span in found.sentences]


@pytest.mark.parametrize(
    "technical",
    [
        "https://tracker.example.com/assets/report?tab=logs",
        "(www.tracker.example)",
        "tracker.io/assets",
        "abd2f3db4bdb28f9e95536",
        "V0gZYa7ud3",
        "1.82.0-insider",
        "v24.1",
        "22.04",
    ],
)
def test_links_hashes_and_versions_are_no_keywords(technical):
    model = train_on(lambda chance, label: f"{noise(chance)} {technical if label == 'bug' else 'nicer'}")
    found = model.explain(f"Zzyzx {technical} qwerty")
    assert (found.label, found.keywords) == ("bug", [])
    assert "No word in this text stands out." in found._repr_html_()
    assert model.explain(technical, keywords=0).notice is None
    assert technical == "22.04" or not model.keywords(5)["bug"]


def test_ratings_compounds_and_a_missing_space_are_not_taken_for_links():
    for cue, shown in (("7.5/10", "7.5/10"), ("well-made", "well-made"), ("zzyzx.Broken", "Broken")):
        model = train_on(lambda chance, label, cue=cue: f"{noise(chance)} {cue * (label == 'bug')}")
        assert shown in " ".join(span.text for span in model.explain(cue, keywords=5).keywords)


def test_german_small_words_are_no_keywords():
    def text_of(chance, label):
        return f"der die und {noise(chance)} {'werden' if label == 'bug' else 'pünktlich'}"

    model = train_on(text_of)
    assert model.explain("Sie werden").keywords == []
    assert model.explain("Sie war pünktlich").keywords[0].text == "pünktlich"
    assert "werden" not in dict(model.keywords()["bug"])


def test_counts_find_the_small_words_of_a_language_with_no_list():
    def text_of(chance, label):
        has_it = chance.random() < (0.9 if label == "bug" else 0.7)
        return f"{noise(chance)} {'yang' * has_it} {noise(chance)} {chance.choice(CUES[label])}"

    model = train_on(text_of, rows=200)
    found = model.explain("yang", label="bug")
    assert found.sentences
    assert not found.keywords
    assert model.explain("yang broken").keywords[0].text == "broken"
