"""Add to a training set what keywords, vectors and unlabelled texts can teach."""

import warnings
from dataclasses import replace

import numpy as np

from keysift.errors import KeysiftWarning
from keysift.files.phrasing import listed
from keysift.folds import can_check
from keysift.labels import Targets, find_label
from keysift.method import TrainingSet
from keysift.options import Options
from keysift.teaching.anchors import Anchors
from keysift.teaching.guide import Guide
from keysift.teaching.teacher import guess


def guided(data: TrainingSet, options: Options) -> TrainingSet:
    other = None if options.other is None else find_label(options.other, data.labels, "other")
    data.progress("Looking up words", 0, 1)
    guide = Guide.of(data.texts, data.words, Anchors.of(data.labels, data.keywords, other), data.vectors)
    if data.is_labelled.all():
        return replace(data, guide=guide)
    guesses = guess(data, guide)
    is_checked = can_check(int(np.count_nonzero(data.held_out_weights)), len(data.labels))
    taught = np.unique(guesses.labels[-1][guesses.is_trusted[-1]])
    if empty := [label for number, label in enumerate(data.labels) if number not in taught]:
        message = f"No text seems to have the label {listed(empty, 10)}. Give it keywords, or labelled rows."
        warnings.warn(message, KeysiftWarning, stacklevel=4)
    if options.class_weight is not None:
        warnings.warn(
            "Class weights count for labelled rows only, not for guesses.", KeysiftWarning, stacklevel=4
        )
    return replace(
        data,
        guide=guide,
        guesses=np.where(guesses.is_trusted, guesses.labels, -1),
        guess_quality=guesses.quality,
        targets=Targets.of_numbers(guesses.labels[-1], data.targets.count),
        row_weights=data.row_weights
        * np.where(data.is_labelled, 1, guesses.weight * guesses.is_trusted.any(0)),
        held_out_weights=data.held_out_weights * is_checked,
    )
