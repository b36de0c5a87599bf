"""The rows most worth labelling next: typical ones while labels are scarce, and then unsure ones."""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.text.character_kinds import EMOJI, KIND
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.workflows.labelling.learning.kernel_herding import Herding

# With fewer labelled rows a label, borderline texts would teach a wrong idea of what is usual for it.
TYPICAL_FOR_A_LABEL = 8
UNSURE_FOR_A_PICK = 5  # the shortlist's size, which leaves room for variety
MOST_SCORED, MOST_CELLS = 20_000, 20_000_000  # texts, and texts times labels; of more, a sample is scored


def rows_with_words(texts: ScannedTexts) -> Array:
    """Punctuation alone is nothing to label."""
    rows = np.flatnonzero(np.diff(texts.text_words))
    return np.asarray(rows[np.logical_or.reduceat(texts.kinds & KIND <= EMOJI, texts.text_words[rows])])


def fresh_rows(rows: Array, copies: Array, is_closed: Array) -> Array:
    """One of the rows for each group of near-copies, unless the group has a closed row."""
    rows = rows[~np.isin(copies[rows], copies[is_closed])]
    return np.asarray(rows[np.unique(copies[rows], return_index=True)[1]])


def choose_rows(
    herding: Herding,
    fresh: Array,
    earlier: Array,
    count: int,
    *,
    labels: int,
    learnt: int,
    threshold: float | None,
    most_typical: int | None = None,
) -> Array:
    """At most `count` of the `fresh` rows, the best first. They and the labelled `earlier` come shuffled.

    The model has `learnt` so many labelled rows. Only a multi-label one has a threshold.
    """
    wanted = TYPICAL_FOR_A_LABEL * labels
    lacking = max(min(wanted, most_typical or wanted) - max(learnt, len(earlier)), 0)
    typical = herding.choose(fresh, min(count, lacking), earlier)
    count -= len(typical)
    if not count:
        return typical
    shortlist = UNSURE_FOR_A_PICK * count
    scored = fresh[~np.isin(fresh, typical)][: max(min(MOST_SCORED, MOST_CELLS // labels), shortlist)]
    margins = _margins(herding.probabilities_of(scored), threshold)
    unsure = scored[np.sort(np.argsort(margins, kind="stable")[:shortlist])]
    return np.concatenate([typical, herding.choose(unsure, count, earlier[:0])])


def _margins(probabilities: Array, threshold: float | None) -> Array:
    """How far each text is from another prediction."""
    if threshold is not None:
        return np.asarray(np.abs(probabilities - threshold).min(1))
    if probabilities.shape[1] == 1:
        return np.ones(len(probabilities))
    top = np.partition(probabilities, -2, axis=1)
    return np.asarray(top[:, -1] - top[:, -2])
