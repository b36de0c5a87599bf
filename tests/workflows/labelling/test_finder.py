"""Finding all texts of one rare kind."""

import numpy as np
import pytest

import keysift
from keysift.errors import KeysiftWarning
from keysift.model.options import Options
from keysift.workflows.labelling.learning.finder import Finder
from keysift.workflows.labelling.learning.lessons import Lesson
from keysift.workflows.labelling.learning.pile import Pile

COMMON = "parcel box late driver price colour size shop order week kind staff quick shelf door"
FIRE = "smoke flames burnt sparks melted scorched"
TEXTS, POSITIVES = 600, 30


def made_texts():
    chance = np.random.default_rng(0)
    texts = [" ".join(chance.choice(COMMON.split(), 8)).capitalize() + "." for _ in range(TEXTS)]
    for text in range(POSITIVES):
        texts[text] += " Then {} and {}.".format(*chance.choice(FIRE.split(), 2, replace=False))
    return texts


def pile_of(texts, vectors="none"):
    order = np.random.default_rng(0).permutation(len(texts))
    pile = Pile(texts, np.ones(len(texts), np.int64), order, Options(vectors=vectors), 1)
    while pile.read_more(1):
        pass
    return pile


def lesson_of(rows, keywords=(), skipped=(), multilabel=False):
    rows = np.array(rows, np.int64)
    labels, truth = ("other", "hazard"), np.column_stack([rows >= POSITIVES, rows < POSITIVES])
    kept, closed = slice(int(multilabel), None), np.append(rows, skipped).astype(np.int64)
    is_random, quotes = np.zeros(len(rows), bool), ((),) * len(rows)
    return Lesson(
        labels[kept], ((), keywords)[kept], multilabel, rows, truth[:, kept], is_random, quotes, closed
    )


def search(finder, rounds, **settings):
    rows = []
    for _ in range(rounds):
        rows += finder.fit(lesson_of(rows, **settings)).queue[:5].tolist()
    return rows


@pytest.mark.parametrize("multilabel", [False, True])
def test_one_keyword_leads_to_all_the_others(multilabel):
    finder = Finder(pile_of(made_texts()), 0 if multilabel else 1)
    rows = search(finder, 12, keywords=("smoke",), multilabel=multilabel)
    assert len(set(rows)) == 60
    assert set(rows) >= set(range(POSITIVES))
    round = finder.fit(lesson_of(rows, ("smoke",), multilabel=multilabel))
    assert round.probabilities[:, -1].sum() == pytest.approx(POSITIVES, rel=0.3)
    assert (round.given(round.held_out) == round.lesson.truth).mean() > 0.9


def test_with_the_encoder(tiny_encoder):
    rows = search(Finder(pile_of(made_texts(), str(tiny_encoder)), 1), 16, keywords=("smoke",))
    assert set(rows) >= set(range(POSITIVES))


def test_the_encoder_stops_counting_once_the_finds_dry_up(tiny_encoder):
    finders = [Finder(pile_of(made_texts(), vectors), 1) for vectors in ("none", str(tiny_encoder))]
    finds, others = list(range(10)), list(range(100, 160))

    def difference(rows):
        by_words, by_both = (finder.fit(lesson_of(rows)).probabilities for finder in finders)
        return np.abs(by_words - by_both).max()

    assert difference(finds + others) < 1e-4 < 1e-2 < difference(others + finds)


def test_shared_punctuation_does_not_make_texts_alike():
    texts = made_texts()
    marked = [text + "?!" if row % 2 else text for row, text in enumerate(texts)]
    plain, other = (Finder(pile_of(pile), 1).fit(lesson_of([1, 3, 100])).queue for pile in (texts, marked))
    assert plain.tolist() == other.tolist()


def test_a_search_counts_from_its_finds_to_what_the_rule_to_stop_allows():
    truth = {text: "hazard" if "Then" in text else "other" for text in made_texts()}
    keywords = {"hazard": ["smoke"], "other": []}
    with pytest.warns(KeysiftWarning, match="before it was safe"):
        project = keysift.label(
            list(truth), lambda batch: map(truth.get, batch), keywords, 100, find="hazard", vectors="none"
        )
    sought, other = project.counts["hazard"], project.counts["other"]
    assert (sought.low, sought.high) == (POSITIVES, POSITIVES + project.status().search_stop.most_missed)
    assert sought.estimate + other.estimate == sought.low + other.high == len(truth)


def test_with_nothing_to_go_by_it_asks_in_the_random_order():
    pile = pile_of(made_texts())
    first, second = pile.random_order[pile.random_order >= POSITIVES][:2]
    queue = Finder(pile, 1).fit(lesson_of([first], skipped=[second])).queue
    assert queue.tolist() == [text for text in pile.random_order if text not in (first, second)][:60]


def test_the_key_sentence_and_the_model():
    texts = made_texts()
    finder = Finder(pile_of(texts), 1)
    round = finder.fit(lesson_of([*range(20), *range(100, 160)]))
    assert texts[25][slice(*round.key_sentence(25, 1))].startswith("Then")
    assert list(finder.model(round).predict([texts[25], texts[300]])) == ["hazard", "other"]


@pytest.mark.parametrize("texts", [["smoke"], ["?", "!"], ["smoke here", "", "smoke there"]], ids=str)
def test_tiny_piles(texts):
    finder = Finder(pile_of(texts), 1)
    for answers in range(len(texts) + 1):
        round = finder.fit(lesson_of(range(answers), ("smoke",)))
        assert sorted(round.queue) == list(range(answers, len(texts)))
        np.testing.assert_allclose(round.probabilities.sum(1), 1, atol=1e-5)
