"""Drop the faintest of a label's weights: a small table is a fast one."""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import kernel
from keysift.core.kernels.machine import get, put

LEAST_PRUNED, MOST_PRUNED = 0.001, 0.05  # of the weights' energy
WEIGHTS_IN_ALL, LEAST_BUDGET, MOST_BUDGET = 1_200_000, 4000, 140_000  # the last two are for one label
UNMET = np.float32(0.05)  # what a phrase that no text holds counts for, in texts
LEAST_ENERGY = np.float32(1e-12)
BIN_SHIFT, BINS = 19, 1 << 13  # a float's first bits are a bin: 16 for each doubling


@kernel
def _prune(
    weights: Array,
    phrases: Array,  # the id of each weight; empty if that is its place
    texts: Array,
    budget: int,
    least_share: float,
    most_share: float,
    bins: Array,  # (BINS, 2) zeros: how many weights, and their energy
    energies: Array,
    bits: Array,  # a view of the energies
    kept: Array,
    kept_weights: Array,
) -> int:
    count = 0
    for place in range(len(weights)):
        phrase, weight = np.int64(get(phrases, place)) if len(phrases) else place, weights[place]
        energy = weight * weight * np.sqrt(get(texts, phrase) or UNMET)
        put(kept, count, phrase)
        put(kept_weights, count, weight)
        put(energies, count, energy)
        count += energy >= LEAST_ENERGY
    whole = 0.0
    for place in range(count):
        bins[bits[place] >> BIN_SHIFT, 0] += 1
        bins[bits[place] >> BIN_SHIFT, 1] += energies[place]
        whole += energies[place]
    first, left, dropped = 0, float(count), 0.0
    while first < BINS and left > bins[first, 0]:
        dropped += bins[first, 1]
        if dropped > whole * (most_share if left > budget else least_share):
            break
        left -= bins[first, 0]
        first += 1
    kept_count = 0
    for place in range(count):
        put(kept, kept_count, get(kept, place))
        put(kept_weights, kept_count, get(kept_weights, place))
        kept_count += bits[place] >> BIN_SHIFT >= first
    return kept_count


def prune(
    weights: Array,
    phrases: Array | None,
    texts: Array,
    columns: int,
    share: float | None,
    most: int | None = None,
) -> tuple[Array, Array]:
    """The phrases and weights to keep: all but the faintest, which together have `share` of the energy.

    A weight's energy is its square, times the root of the number of `texts` that hold its phrase.
    By default that share is as small as fits the budget of a model with so many columns, within bounds.
    With `most`, it is as small as leaves about so many weights.
    """
    budget = min(max(WEIGHTS_IN_ALL // columns, LEAST_BUDGET), MOST_BUDGET)
    shares = (LEAST_PRUNED, MOST_PRUNED) if share is None else (float(share), float(share))
    if most is not None and share is None:
        budget, shares = most, (LEAST_PRUNED, 1.0)
    energies, kept, kept_weights = (np.empty(len(weights), kind) for kind in ("f4", "u4", "f4"))
    room = np.zeros((BINS, 2)), energies, energies.view(np.uint32), kept, kept_weights
    ids = np.zeros(0, np.intp) if phrases is None else phrases
    count = _prune(weights, ids, texts, budget, *shares, *room)
    return kept[:count].copy(), kept_weights[:count].copy()
