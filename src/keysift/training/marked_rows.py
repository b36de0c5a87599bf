"""Give a training set the evidence that was marked in its rows."""

from dataclasses import replace

import numpy as np

from keysift.core.phrasing import counted
from keysift.data.marks import UNKNOWN, marked_words, sentence_marks
from keysift.errors import warn
from keysift.methods.contract import TrainingSet
from keysift.training.examples import Examples


def with_marks(data: TrainingSet, examples: Examples) -> TrainingSet:
    """A warning tells of the marks that cannot teach."""
    if examples.rows.marks is None:
        return data
    words = marked_words(data.texts, examples.rows.marks)
    if words.any():
        data = replace(data, marks=sentence_marks(data.texts, words), marked_words=words)
    used, given = count_marked(data, examples), examples.counts.marked
    if used < given:
        why = "were skipped, or have their marks in text that is hidden"
        if examples.origin is not None:
            why = f"are not in the sample that large data is tuned on, {why}"
        warn(f"Of {counted(given, 'row')} with evidence, the marks of {used:,} are used. The others {why}.")
    elif not given:
        warn("No row has any evidence, so the model learns from the labels alone.")
    return data


def count_marked(data: TrainingSet, examples: Examples) -> int:
    """The rows whose marks teach."""
    if data.marks is None:
        return 0
    has_marks = data.marks[data.texts.text_sentences[:-1]] != UNKNOWN
    if examples.origin is not None:
        return int(has_marks.sum())
    return len(np.unique(examples.rows.numbers[has_marks]))  # a corrected row stands twice
