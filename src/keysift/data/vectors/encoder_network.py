"""A BERT's forward pass on a ragged batch: ONNX Runtime multiplies, and kernels do the rest."""

from itertools import pairwise

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.core.kernels.lanes import LANES
from keysift.data.vectors.encoder_kernels import add_and_norm, attend, embed_tokens, gelu
from keysift.data.vectors.encoder_weights import Dense, EncoderWeights, Layer
from keysift.data.vectors.onnx_sessions import IntegerProduct

SPARE = 16  # rows and columns that `attend` may read past the end; they also spread its rows over the cache


class _Product:
    def __init__(self, dense: Dense) -> None:
        self._multiply = IntegerProduct(dense.weights)
        scaled_sums = dense.weights.sum(0, dtype=np.int32) * dense.scales
        self._terms = np.array([dense.scales, scaled_sums, dense.bias], np.float32)

    def __call__(self, rounded: Array) -> tuple[Array, Array]:
        """The sums, and the terms that turn them into floats."""
        return self._multiply(rounded), self._terms


class EncoderNetwork:
    def __init__(self, weights: EncoderWeights) -> None:
        self._weights = weights
        self._products = [[_Product(dense) for dense in layer.denses] for layer in weights.layers]

    def __call__(self, ids: Array, offsets: Array) -> Array:
        """(texts, size) the mean of each text's last states. The ids and the lengths are not checked."""
        weights, lengths = self._weights, np.diff(offsets)
        count, size, epsilon = len(ids), weights.size, weights.epsilon
        states, ranges = np.empty((count, size), np.float32), np.empty((count, 2), np.float32)
        rounded, wide = np.empty((count, size), np.uint8), np.empty((count, weights.wide_size), np.uint8)
        row = np.empty(max(size, weights.wide_size), np.float32)
        parts = np.zeros((lengths.max() + SPARE, 3 * size + SPARE), np.float32)
        turned, scores = (
            np.empty((size + SPARE, LANES), np.float32),
            np.empty((len(parts), LANES), np.float32),
        )

        places = np.arange(count) - offsets[owners(offsets)]
        inputs = weights.table, weights.table_scales, weights.places, weights.norm
        embed_tokens(ids, places, *inputs, epsilon, states, rounded, ranges)
        for layer, (query_key_value, attended, widen, narrow) in zip(
            weights.layers, self._products, strict=True
        ):
            attend(*query_key_value(rounded), offsets, weights.heads, parts, turned, scores, rounded, ranges)
            add_and_norm(*attended(rounded), layer.norms[0], epsilon, row, states, rounded, ranges)
            gelu(*widen(rounded), row, wide, ranges)
            add_and_norm(*narrow(wide), layer.norms[1], epsilon, row, states, rounded, ranges)
        return np.array([states[start:stop].mean(0) for start, stop in pairwise(offsets.tolist())])


def compile_kernels() -> None:
    """Run a blank network, so that the kernels are cached with no encoder at hand. The Dockerfile does."""

    def blank(*shape: int) -> Array:
        return np.zeros(shape, np.float32)

    def dense(outputs: int) -> Dense:
        return Dense(np.zeros((LANES, outputs), np.int8), blank(outputs), blank(outputs))

    layer = Layer(dense(3 * LANES), dense(LANES), dense(LANES), dense(LANES), blank(2, 2, LANES))
    table = np.zeros((1, LANES), np.int8)
    weights = EncoderWeights(
        table, blank(1), blank(1, LANES), blank(2, LANES), [layer], heads=1, epsilon=1e-6
    )
    EncoderNetwork(weights)(np.zeros(1, np.int64), np.arange(2))
