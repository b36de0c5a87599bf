"""All that a BERT does between two integer products. Each step works on one token, or on one text.

A token enters a product as bytes on its own range: number = least + step * byte. `ranges` holds the
(least, step) of each token. A product's `terms` are the (scale, scaled sum of weights, bias) of each output.
Widths are multiples of LANES.
"""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.lanes import LANES, lane, larger, load, smaller, splat, store, total
from keysift.core.kernels.machine import get, put

_ZERO, _HALF, _ONE, _LARGEST_BYTE = np.float32(0), np.float32(0.5), np.float32(1), np.float32(255)


@inline
def _round(row: Array, width: int, token: int, rounded: Array, ranges: Array) -> None:
    lows = highs = load(row, 0)
    for at in range(LANES, width, LANES):
        lows, highs = smaller(lows, load(row, at)), larger(highs, load(row, at))
    least, most = lane(lows, 0), lane(highs, 0)
    for number in range(1, LANES):
        least, most = smaller(least, lane(lows, number)), larger(most, lane(highs, number))
    step = (most - least) / _LARGEST_BYTE + np.float32(1e-12)
    ranges[token, 0], ranges[token, 1] = least, step
    inverse = _ONE / step
    for at in range(width):
        put(rounded, token * width + at, np.int32((get(row, at) - least) * inverse + _HALF))


@inline
def _outputs(sums: Array, terms: Array, ranges: Array, token: int, row: Array) -> None:
    """A token's outputs of a product, as floats."""
    width, least, step = sums.shape[1], ranges[token, 0], ranges[token, 1]
    for at in range(width):
        scaled = np.float32(get(sums, token * width + at)) * get(terms, at)
        put(row, at, scaled * step + get(terms, width + at) * least + get(terms, 2 * width + at))


@inline
def _add_and_norm(row: Array, state: Array, norm: Array, epsilon: float) -> None:
    """The layer norm of `row` + `state`, into `state`."""
    width, sums, squares = len(state), splat(_ZERO), splat(_ZERO)
    for at in range(0, width, LANES):
        added = load(row, at) + load(state, at)
        store(state, at, added)
        sums += added
    mean = total(sums) / np.float32(width)
    for at in range(0, width, LANES):
        centred = load(state, at) - mean
        squares += centred * centred
    inverse = _ONE / np.sqrt(total(squares) / np.float32(width) + np.float32(epsilon))
    for at in range(0, width, LANES):
        store(state, at, (load(state, at) - mean) * inverse * load(norm, at) + load(norm, width + at))


@kernel
def embed_tokens(
    ids: Array,
    places_of_ids: Array,
    table: Array,
    table_scales: Array,
    places: Array,
    norm: Array,
    epsilon: float,
    states: Array,
    rounded: Array,
    ranges: Array,
) -> None:
    width = states.shape[1]
    for token in range(len(ids)):
        piece, state = ids[token], states[token]
        scale = table_scales[piece]
        for at in range(width):
            put(state, at, np.float32(get(table, piece * width + at)) * scale)
        _add_and_norm(places[places_of_ids[token]], state, norm, epsilon)
        _round(state, width, token, rounded, ranges)


@kernel
def add_and_norm(
    sums: Array,
    terms: Array,
    norm: Array,
    epsilon: float,
    row: Array,
    states: Array,
    rounded: Array,
    ranges: Array,
) -> None:
    for token in range(len(sums)):
        _outputs(sums, terms, ranges, token, row)
        _add_and_norm(row, states[token], norm, epsilon)
        _round(states[token], states.shape[1], token, rounded, ranges)


@kernel
def gelu(sums: Array, terms: Array, row: Array, rounded: Array, ranges: Array) -> None:
    """The normal distribution's tail is Abramowitz and Stegun's 26.2.19, which is off by under 2e-7."""
    width = sums.shape[1]
    for token in range(len(sums)):
        _outputs(sums, terms, ranges, token, row)
        for at in range(width):
            x = get(row, at)
            size = smaller(abs(x), np.float32(8))
            base = (size * np.float32(5.383e-6) + np.float32(4.88906e-5)) * size + np.float32(3.80036e-5)
            base = (base * size + np.float32(0.0032776263)) * size + np.float32(0.0211410061)
            base = (base * size + np.float32(0.049867347)) * size + _ONE
            for _ in range(4):
                base *= base
            put(row, at, larger(x, _ZERO) - _HALF * size / base)
        _round(row, width, token, rounded, ranges)


@inline
def _eight_sums(
    rows: Array, count: int, factors: Array, start: int, across: int, along: int, out: Array
) -> None:
    """out[c] is the sum of rows[r] * factors.flat[start + c * across + r * along], for r below `count`.

    Eight sums at once keep the processor's multipliers busy.
    """
    a = b = c = d = e = f = g = h = splat(_ZERO)
    for number in range(count):
        row, at = load(rows, number * LANES), start + number * along
        a += row * get(factors, at)
        b += row * get(factors, at + across)
        c += row * get(factors, at + 2 * across)
        d += row * get(factors, at + 3 * across)
        e += row * get(factors, at + 4 * across)
        f += row * get(factors, at + 5 * across)
        g += row * get(factors, at + 6 * across)
        h += row * get(factors, at + 7 * across)
    for number, lanes in enumerate((a, b, c, d, e, f, g, h)):
        store(out, number * LANES, lanes)


@inline
def _softmax(scores: Array, count: int, scale: float) -> None:
    """Of `scale` times the first `count` rows, lane by lane. exp(x) is exp(x / 64), squared six times."""
    highest, sums = load(scores, 0), splat(_ZERO)
    for at in range(LANES, count * LANES, LANES):
        highest = larger(highest, load(scores, at))
    for at in range(0, count * LANES, LANES):
        x = larger((load(scores, at) - highest) * (scale / 64), -20 / 64)
        power = (((x * (1 / 24) + 1 / 6) * x + 0.5) * x + 1.0) * x + 1.0
        for _ in range(6):
            power *= power
        store(scores, at, power)
        sums += power
    inverse = 1.0 / sums
    for at in range(0, count * LANES, LANES):
        store(scores, at, load(scores, at) * inverse)


@kernel
def attend(
    sums: Array,
    terms: Array,
    offsets: Array,
    heads: int,
    parts: Array,
    turned: Array,
    scores: Array,
    rounded: Array,
    ranges: Array,
) -> None:
    """Self-attention within each text, with eight queries side by side in the lanes.

    `parts` takes a text's queries, keys and values, a row for each token. `turned` is (head size, LANES) and
    `scores` is (tokens, LANES). All three have eight rows to spare, whose results are never used.
    """
    width, stride = rounded.shape[1], parts.shape[1]
    size = width // heads
    for text in range(len(offsets) - 1):
        first, count = offsets[text], offsets[text + 1] - offsets[text]
        for token in range(count):
            _outputs(sums, terms, ranges, first + token, parts[token])
        for head in range(0, width, size):
            for query in range(0, count, LANES):
                corner = query * stride + head
                for at in range(size):
                    for number in range(LANES):
                        put(turned, at * LANES + number, get(parts, corner + number * stride + at))
                for key in range(0, count, 8):
                    _eight_sums(turned, size, parts, key * stride + width + head, stride, 1, scores[key:])
                _softmax(scores, count, 1 / np.sqrt(size))
                for at in range(0, size, 8):
                    _eight_sums(scores, count, parts, 2 * width + head + at, 1, stride, turned[at:])
                for number in range(min(LANES, count - query)):  # the result takes its query's place
                    for at in range(size):
                        put(parts, corner + number * stride + at, get(turned, at * LANES + number))
        for token in range(count):
            _round(parts[token], width, first + token, rounded, ranges)
