"""An ordinary model from a project's answers. The rounds' own guesses teach it the unanswered texts."""

from dataclasses import replace

import numpy as np

from keysift.core.arrays import Array
from keysift.core.progress import Progress, silent
from keysift.data.folds import FOLDS
from keysift.data.label_hints import LabelHints, MatchedHints
from keysift.data.labels import Targets, count_spellings, distinct_labels
from keysift.data.vectors.sentence_encoder import openings_of
from keysift.errors import KeysiftError, without_warnings
from keysift.methods.contract import Guesses, GuessQuality, TrainingSet
from keysift.methods.losses import certainties_of, probabilities_of
from keysift.model.model import Model
from keysift.model.options import Options
from keysift.training.corrections import with_roles
from keysift.training.examples import Examples, Weighting
from keysift.training.pipeline import Job, fit
from keysift.training.pseudo_labels import PseudoLabels, with_pseudo_labels
from keysift.training.row_counts import RowCounts
from keysift.training.rows import Rows
from keysift.training.stacking import KnownRows, StackedLabeller
from keysift.workflows.labelling.learning.lessons import Lesson
from keysift.workflows.labelling.learning.pile import Pile, WorkingSet

THRESHOLD = 0.5  # of a multi-label task
# embed is one to three points better than sift here, but it must explain the whole pile for the sheet.
# It reads about the first of these bytes of a text, and the second in a few minutes.
BYTES_READ, MOST_BYTES_FOR_EMBED = 1200, 12_000_000


def given_labels(probabilities: Array, lesson: Lesson) -> Array:
    """(rows, labels) bool. With several labels a text gets none only if some answer had none."""
    likeliest = probabilities.argmax(1)[:, None] == np.arange(probabilities.shape[1])
    if not lesson.multilabel:
        return np.asarray(likeliest)
    needs_one = len(lesson.labels) > 1 and lesson.truth.any(1).all()
    return np.asarray((probabilities >= THRESHOLD) | (likeliest & needs_one))


def _examples(pile: Pile, working: WorkingSet, kept: Array, lesson: Lesson, order: Array) -> Examples:
    """The `kept` rows of the working set, with the lesson's labels in this `order`."""
    texts, labels = working.texts[kept], [lesson.labels[number] for number in order]
    answers = np.full(len(pile), -1)
    answers[lesson.rows] = np.arange(len(lesson.rows))
    answers = answers[texts]
    is_labelled = answers >= 0
    table = np.zeros((len(texts), len(labels)), np.bool_)
    table[is_labelled] = lesson.truth[answers[is_labelled]][:, order]
    quotes = [lesson.quotes[answer] if answer >= 0 else () for answer in answers.tolist()]
    rows = Rows.of(pile.texts.take(texts), None, evidence=quotes if any(quotes) else None)
    given = [
        tuple(labels[number] for number in np.flatnonzero(own)) if has_label else None
        for own, has_label in zip(table, is_labelled, strict=True)
    ]
    picked = np.flatnonzero(np.isin(texts, lesson.rows[~lesson.is_random]))
    rows = with_roles(replace(rows, labels=given, multilabel=lesson.multilabel), picked, None)
    scanned, ones = pile.scanned(texts), np.ones(len(texts))
    counts = RowCounts.of(rows, ones > 0, rows, scanned.chunks)
    targets = replace(Targets.of_table(table, True), multilabel=lesson.multilabel)
    return Examples(
        rows, scanned, labels, targets, is_labelled, ones, Weighting(np.ones(len(labels))), counts, None
    )


def _options(pile: Pile, working: WorkingSet, lesson: Lesson) -> Options:
    source, keywords = working.words.source, zip(lesson.labels, map(list, lesson.keywords), strict=True)
    can_embed = (
        working.encoder is not None and np.minimum(pile.sizes, BYTES_READ).sum() <= MOST_BYTES_FOR_EMBED
    )
    return replace(
        pile.options,
        method="embed" if can_embed else "sift",
        vectors=pile.options.vectors if source else "none",
        keywords=list(keywords),
        other=None if lesson.other is None or lesson.multilabel else lesson.labels[lesson.other],
    )


def train_model(
    pile: Pile,
    working: WorkingSet,
    hints: MatchedHints,
    labeller: StackedLabeller,
    lesson: Lesson,
    progress: Progress | None,
) -> Model:
    if len(lesson.labels) < 2 and not lesson.multilabel:
        raise KeysiftError(f"There is only the category {lesson.labels[0]!r}. Add a second, to get a model.")
    kept = np.flatnonzero(np.diff(working.scanned.text_words))
    if not len(kept):
        raise KeysiftError(
            "No text has a word to learn from. Check that the column of texts is the right one."
        )
    # A model lists its labels in sorted order.
    order = np.array(
        [lesson.labels.index(label) for label in distinct_labels(count_spellings([lesson.labels]))]
    )
    examples = _examples(pile, working, kept, lesson, order)

    def teach(data: TrainingSet) -> TrainingSet:
        other = None if hints.given.other is None else order.tolist().index(hints.given.other)
        given = LabelHints.of(data.labels, data.keywords, other)
        words = working.words.with_presence(working.words.presence[kept])
        matched = MatchedHints(given, words, given.hits(data.texts, data.words))
        if working.encoded_rows is not None and working.vectors is not None:
            openings = openings_of(working.scanned, working.encoded_rows)
            data.sentence_vectors.update(zip(openings, working.vectors, strict=True))
        data = replace(data, vectors=words.source.name if words.source else None)
        if data.is_labelled.all():
            return replace(data, hints=matched)
        data.progress("Guessing labels", 0, 1)
        return with_pseudo_labels(data, matched, _guessed(data, labeller, lesson, kept, order))

    job = Job(pile.threads, progress or silent)
    with without_warnings():  # they advise on settings of `train`, which a project does not have
        return fit(examples, _options(pile, working, lesson), job, teach).model


def _guessed(
    data: TrainingSet, labeller: StackedLabeller, lesson: Lesson, kept: Array, order: Array
) -> PseudoLabels:
    """The guesses are made anew for the model's own folds, so that its held-out score is fair too."""
    answers, is_labelled = data.targets.table(), data.is_labelled
    known = KnownRows(kept[is_labelled], answers[is_labelled][:, np.argsort(order)])
    targets = []
    for logits in labeller.logits(known, data.folds[is_labelled]):
        probabilities = probabilities_of(logits[kept][:, order], lesson.multilabel)
        table = np.where(is_labelled[:, None], answers, given_labels(probabilities, lesson))
        targets.append(Targets.of_table(table, lesson.multilabel))
    reliability = float(certainties_of(probabilities, targets[-1])[~is_labelled].mean())
    is_trusted = np.ones((FOLDS + 1, len(kept)), np.bool_)
    quality = None if lesson.multilabel else GuessQuality(reliability)
    return PseudoLabels(Guesses(targets, is_trusted), 1, quality)
