"""Move the decision toward some labels, until a wanted share of their texts will be found."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from keysift.core.arrays import Array
from keysift.core.phrasing import counted, percent, quoted
from keysift.model.calibration import Calibration, RecallPromise
from keysift.model.held_out import HeldOutRows
from keysift.model.tolerance import CONFIDENCE, allowed_misses, least_kept, promised_share, rows_needed

ROUNDS = 50  # of labels taking texts from each other; if they have not settled by then, they never will
GIVE_WAY = 0.02  # the step by which recalls that cannot all be had are lowered
CLEARANCE = 1e-6  # so that the last text wanted is no tie


def _least_margin(margins: Array, shares: Array, wanted: float) -> float:
    """A one-sided tolerance bound: at least `wanted` of new texts will have this margin or more."""
    from scipy.special import nctdtrit, ndtri  # slow to import, and prediction never needs it

    rows = round(float(shares.sum()))
    misses = allowed_misses(rows, wanted)
    least = least_kept(margins, shares, max(misses, 0))
    if misses >= 0 or rows < 3:
        return least
    # Even the lowest of so few is no bound. That of a normal distribution is the best guess at one.
    mean = np.average(margins, weights=shares)
    spread = np.sqrt(np.average((margins - mean) ** 2, weights=shares) * rows / (rows - 1))
    factor = nctdtrit(rows - 1, ndtri(wanted) * np.sqrt(rows), CONFIDENCE) / np.sqrt(rows)
    return float(np.fmin(least, mean - factor * spread))


def _leans(
    calibration: Calibration, texts: Mapping[int, tuple[Array, Array]], wanted: Mapping[int, float]
) -> Array | None:
    """The least that find enough of each label's `texts` (logits and shares); None if no leans do."""
    leans = np.zeros(len(calibration.shifts))
    for _ in range(ROUNDS):
        before = leans.copy()
        for label, (logits, shares) in texts.items():
            if calibration.multilabel:
                to_beat = np.log(calibration.threshold / (1 - calibration.threshold))
            else:
                to_beat = np.delete(logits + leans, label, 1).max(1)
            least = _least_margin(logits[:, label] - to_beat, shares, wanted[label])
            if leans[label] <= -least:
                leans[label] = CLEARANCE - least
        if (leans == before).all():
            return leans
    return None


def with_recall(
    calibration: Calibration, raw: Array, rows: HeldOutRows, wanted: Mapping[int, float]
) -> Calibration:
    """A label that is found often enough already is left as it is."""
    if not wanted:
        return calibration
    by_label = rows.truth.rows_by_label()
    places = {label: by_label[label][rows.shares[by_label[label]] > 0] for label in sorted(wanted)}
    texts = {
        label: (calibration.logits(raw[some]), rows.shares[some].astype(np.float64))
        for label, some in places.items()
        if len(some)
    }
    leans, tried = None, dict(wanted)
    while leans is None and min(tried.values()) > 0:
        leans = _leans(calibration, texts, tried)
        tried = {label: share - GIVE_WAY for label, share in tried.items()}
    leaning = replace(calibration, leans=leans)
    is_given = leaning.decide(leaning.probabilities(raw)).table()
    usual = rows.fair_shares if rows.fair_shares.any() else np.ones(len(raw))
    promises = []
    for label, some in places.items():
        count, found = (
            round(float(part.sum())) for part in (rows.shares[some], rows.shares[some][is_given[some, label]])
        )
        to_read = float(np.average(is_given[:, label], weights=usual)) if len(raw) else 0.0
        promises.append(
            RecallPromise(label, wanted[label], count, found, promised_share(count, found), min(to_read, 1.0))
        )
    return replace(leaning, promises=tuple(promises))


def shortfall(promise: RecallPromise, label: object) -> str | None:
    """Why the wanted recall is not promised, if it is not."""
    if promise.promised >= promise.wanted:
        return None
    wanted, needed = f"a recall of {promise.wanted:g} for {quoted(label)}", rows_needed(promise.wanted)
    if not promise.rows:
        return (
            f"No held-out row can set {wanted}, so it is not applied. "
            f"Label {needed:,} such texts, drawn at random."
        )
    outcome = f"They promise {percent(promise.promised)}."
    if promise.rows < needed:
        return (
            f"With {counted(promise.rows, 'held-out text')} of that label, there are too few to promise "
            f"{wanted}; that takes {needed:,}. {outcome} Label more, drawn at random."
        )
    return (
        f"The held-out texts do not allow {wanted} beside the other recalls, since a text gets one label. "
        f"{outcome} Ask for less, or for fewer labels."
    )
