"""Spectral clustering on a graph of nearest neighbours, with the number of clusters chosen by modularity."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigsh

from keysift.core.arrays import Array
from keysift.data.vectors.sources import reduced
from keysift.data.vectors.word_table import unit

F = np.float32
NEIGHBOURS, TEXTS_A_NEIGHBOUR = 15, 8
BLOCK = 1024  # texts whose similarities are held at once
DENSE_UP_TO = 400  # texts; ARPACK cannot give most of a small graph's eigenvectors
BACKGROUND = 0.1  # of a mean degree is added to each, so that no axis is spent on a few texts that hang loose
TRIES, MOST_STEPS = 5, 25
BROAD_AXES, TIE_BREAK = 16, F(0.4)
COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 40, 48, 64)  # of clusters, to choose from
LEAST_MEAN_SIZE = 8  # texts
NEARLY_BEST = 0.97  # of the highest modularity
WHOLLY_APART, WELL_APART = 0.99, 0.875  # shares of the edges that stay within a cluster


def neighbour_graph(vectors: Array) -> csr_array:
    """(texts, texts) symmetric. An edge is strong if its ends have many neighbours in common."""
    count = len(vectors)
    most = min(NEIGHBOURS, count // TEXTS_A_NEIGHBOUR + 2, count - 1) + 1  # a text is its own nearest
    blocks = (vectors[start : start + BLOCK] @ vectors.T for start in range(0, count, BLOCK))
    nearest = np.concatenate([np.argpartition(block, -most, axis=1)[:, -most:].copy() for block in blocks])
    cells = np.ones(nearest.size, F), nearest.ravel(), np.arange(count + 1) * most
    links = csr_array(cells, shape=(count, count))
    graph = csr_array((links + links.T) * (links @ links.T).sqrt())
    graph.setdiag(0)
    return graph


def spectral_axes(graph: csr_array, count: int, chance: np.random.Generator) -> Array:
    """(texts, count) the graph's leading eigenvectors, the smoothest first."""
    degrees = graph.sum(1)
    scales = (degrees + BACKGROUND * degrees.mean() + 1e-9) ** -0.5
    normalised = csr_array(graph * scales[:, None] * scales, dtype=np.float64)
    if len(degrees) <= max(DENSE_UP_TO, 4 * count):
        axes = np.linalg.eigh(normalised.toarray())[1]
    else:
        axes = eigsh(normalised, count, which="LA", tol=1e-3, v0=chance.random(len(degrees)))[1]
    return np.asarray(axes[:, ::-1][:, :count], F)


def one_hot(clusters: Array, count: int) -> Array:
    """(texts, count), with a row of zeros for the cluster -1."""
    return np.asarray(clusters[:, None] == np.arange(count), F)


def _first_centres(points: Array, count: int, chance: np.random.Generator) -> Array:
    """Greedy k-means++."""
    chosen = [int(chance.integers(len(points)))]
    gaps = np.maximum(1 - points @ points[chosen[0]], 1e-9)
    for _ in range(count - 1):
        offers = chance.choice(len(points), 4, p=gaps / gaps.sum(dtype=np.float64))
        left = np.clip(1 - points[offers] @ points.T, 1e-9, gaps)
        best = int(left.sum(1).argmin())
        chosen.append(int(offers[best]))
        gaps = left[best]
    return points[chosen]


def k_means(points: Array, count: int, chance: np.random.Generator) -> Array:
    """Each point's cluster. The points have length 1."""
    clusters = (points @ _first_centres(points, count, chance).T).argmax(1)
    for _ in range(MOST_STEPS):
        before, clusters = clusters, (points @ unit(one_hot(clusters, count).T @ points).T).argmax(1)
        if np.array_equal(before, clusters):
            break
    return np.asarray(clusters)


class Partition(NamedTuple):
    clusters: Array  # (texts,)
    inside: float  # the share of the edges that stay within a cluster
    modularity: float  # that, less the share that would by chance

    @classmethod
    def of(cls, graph: csr_array, clusters: Array) -> Self:
        edges, total = graph.tocoo(), graph.sum() + 1e-9
        inside = float(edges.data[clusters[edges.row] == clusters[edges.col]].sum() / total)
        return cls(clusters, inside, inside - ((np.bincount(clusters, graph.sum(1)) / total) ** 2).sum())


def spectral_clusters(graph: csr_array, vectors: Array, count: int | None, seed: int) -> Array:
    """Each text's cluster.

    Modularity hardly changes over a wide range of counts. So with no `count`, the fewest clusters that come
    near its peak are taken, or more for as long as they stay apart: wholly if they can, or else well.
    """
    chance = np.random.default_rng(seed)
    most = max(len(vectors) // LEAST_MEAN_SIZE, 2)
    counts = [min(count, len(vectors))] if count else [one for one in COUNTS if one <= most]
    axes = spectral_axes(graph, counts[-1], chance)

    def best_of(count: int) -> Partition:
        # The graph leaves unconnected groups equally far apart, so the vectors say which of them to join.
        points = unit(np.hstack([unit(axes[:, :count]), TIE_BREAK * broad]))
        tries = (Partition.of(graph, k_means(points, count, chance)) for _ in range(TRIES))
        return max(tries, key=lambda partition: partition.modularity)

    broad = reduced(vectors, BROAD_AXES) / F(BROAD_AXES**0.5)
    partitions = list(map(best_of, counts))
    peak = max(partition.modularity for partition in partitions)
    good = [one for one in partitions if one.modularity >= peak - (1 - NEARLY_BEST) * abs(peak)]
    for least in (WHOLLY_APART, WELL_APART):
        if apart := [one for one in good if one.inside >= least]:
            return apart[-1].clusters
    return good[0].clusters
