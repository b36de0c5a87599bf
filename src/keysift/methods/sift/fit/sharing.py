"""Among many labels, each borrows weights: from its parents, its neighbours, its centroid and its name.

Each source is linear in the phrases, so their sum is plain weights. Held-out rows say how much each counts.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, hstack, vstack

from keysift.core.arrays import Array, offsets_of, owners
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS
from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan
from keysift.data.vectors.word_table import places_of
from keysift.methods.losses import fit_temperature, log_loss, minimise
from keysift.methods.sift.fit.candidate import SvmCandidate
from keysift.methods.sift.fit.problems import WHOLE, FoldedRows, ProblemKey
from keysift.methods.sift.fit.pruning import prune
from keysift.methods.sift.fit.search import GridSearch
from keysift.methods.sift.fit.shortlists import LinearScores
from keysift.methods.sift.phrases import PER_WORD, phrase_keys
from keysift.methods.sift.weights import Columns

NEIGHBOURS = 10
TELLING_PHRASES = 200  # of a centroid, by which neighbours are found
FITTING_CELLS = 2_000_000  # held-out rows times labels
LEAST_GAIN = 0.02  # as a share of the held-out loss
LEAST_OWN = 0.1  # of the factor that a label's own weights have alone: only they tell it from its siblings
LABELS_AT_ONCE = 128


class Source(NamedTuple):
    """Each label borrows `shares @ weights`."""

    shares: csr_array  # (labels, lenders)
    weights: csr_array  # (lenders, phrases)
    biases: Array  # (lenders,)


def _table(values: Array, columns: Array, offsets: Array, width: int) -> csr_array:
    cells = values.astype(np.float32), columns.astype(np.int32), offsets.astype(np.int32)
    return csr_array(cells, shape=(len(offsets) - 1, width))


def _marks(lists: list[Array], width: int) -> csr_array:
    """(lists, width) 1 at each list's numbers."""
    columns = np.concatenate([np.empty(0, np.int64), *lists])
    return _table(np.ones(len(columns)), columns, offsets_of([len(some) for some in lists]), width)


def _diagonal(factors: Array) -> csr_array:
    return diags_array(factors.astype(np.float32), format="csr")


def _inverse_lengths(table: csr_array, squares: Array) -> Array:
    squared = csr_array((table.data**2, table.indices, table.indptr), shape=table.shape)
    return np.asarray(1 / np.sqrt(squared @ squares + 1e-9))


def _as_weights(table: csr_array, squares: Array) -> csr_array:
    """Weights that give the cosine of a text with each row, when the phrases of both are scaled."""
    return _diagonal(_inverse_lengths(table, squares)) @ table @ _diagonal(squares)


def _greatest(values: Array, count: int) -> Array:
    """The places of so many values. Of equal ones, the first."""
    if len(values) <= count:
        return np.arange(len(values))
    places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return np.asarray(places[np.argsort(-values[places], kind="stable")[:count]])


def _largest(table: csr_array, count: int) -> csr_array:
    """With only so many of each row's cells."""
    starts = table.indptr[:-1]
    kept = [
        start + _greatest(table.data[start:stop], count)
        for start, stop in zip(starts, table.indptr[1:], strict=True)
    ]
    cells = np.concatenate(kept)
    offsets = offsets_of([len(some) for some in kept])
    return _table(table.data[cells], table.indices[cells], offsets, table.shape[1])


def _neighbours(centroids: csr_array) -> csr_array:
    """(labels, labels) shares of the labels with the nearest centroids, which add up to 1."""
    telling = _largest(centroids, TELLING_PHRASES)
    telling = _diagonal(_inverse_lengths(telling, np.ones(telling.shape[1], np.float32))) @ telling
    by_phrase, parts = telling.T.tocsr(), []
    for first in range(0, telling.shape[0], LABELS_AT_ONCE):
        cosines = telling[first : first + LABELS_AT_ONCE] @ by_phrase
        cosines.data[cosines.indices == first + owners(cosines.indptr)] = 0
        parts.append(_largest(cosines, NEIGHBOURS))
    nearest = vstack(parts, format="csr")
    return _diagonal(1 / (nearest.sum(1) + 1e-9)) @ nearest


def _name_phrases(rows: FoldedRows, candidate: SvmCandidate) -> csr_array:
    """(labels, phrases) a phrase counts for less the more names have it. A bare number has none."""
    names = [str(label).replace("_", " ") for label in rows.labels]
    scanned = scan(encode([name if any(map(str.isalpha, name)) else "" for name in names]))
    ids = places_of(phrase_keys(scanned, candidate.corpus.recipe).ravel(), candidate.corpus.keys)
    by_label = np.split(ids, scanned.text_words[1:-1] * PER_WORD)
    table = _marks([np.unique(some[some >= 0]) for some in by_label], len(candidate.corpus.keys))
    return table @ _diagonal(np.maximum(table.sum(0), 1) ** -0.25)


class Sharing:
    """The sources of a candidate whose folds are solved, and the factor of each."""

    def __init__(self, search: GridSearch, candidate: SvmCandidate) -> None:
        self._search, self._rows, self._candidate = search, search.rows, candidate
        offsets, phrases, values = candidate.bags
        self._texts = _table(values, phrases, offsets, len(candidate.corpus.keys))
        self._names = _name_phrases(self._rows, candidate)
        self._sources = run_all(self._sources_of, range(WHOLE + 1), self._rows.threads)

    def _sources_of(self, fold: int) -> list[Source]:
        """The labels' own weights come first."""
        rows, candidate, sides = self._rows, self._candidate, self._rows.sides
        labels, squares = rows.columns, candidate.scales.squares[fold]
        itself, no_biases = eye_array(labels, dtype=np.float32, format="csr"), np.zeros(labels)

        def solved(shares: csr_array, first: int) -> Source:
            (offsets, phrases, weights), biases = candidate.of_fold(fold, first + np.arange(shares.shape[1]))
            return Source(shares, _table(weights, phrases, offsets, len(squares)), biases)

        members = _marks(list(sides.members[fold].values()), len(sides.weights))
        members = members @ _diagonal(sides.weights * ~sides.sit_out[fold])
        sums = members @ _diagonal(_inverse_lengths(self._texts, squares)) @ self._texts
        # The root lets a phrase that few of the label's texts have count too.
        scales = np.sqrt(squares)
        roots = (sums @ _diagonal(scales)).sqrt()
        centroids = _diagonal(_inverse_lengths(roots, np.ones_like(squares))) @ roots
        names, sizes = _as_weights(self._names, squares), members.sum(1) + 1
        own = solved(itself, 0)
        sources = [
            own,
            own._replace(shares=_neighbours(centroids)),
            Source(itself, centroids @ _diagonal(scales), no_biases),
            Source(itself, names, no_biases),
            Source(_diagonal(sizes**-0.5), names, no_biases),  # a name says more where rows are few
        ]
        # The sources above know little of how common each label is.
        no_weights = csr_array(names.shape, dtype=np.float32)
        sources.append(Source(itself, no_weights, np.log(sizes)))
        if rows.targets.multilabel:
            sources.append(Source(itself, no_weights, np.full(labels, -1.0)))
        if rows.parents:
            sources.append(solved(_marks(rows.parents, labels).T.tocsr(), labels))
        return sources

    def _held_out_decisions(self, fold: int, held: Array) -> Array:
        """(sources, rows, labels)"""
        bags, squares = self._candidate.bags, self._candidate.scales.squares[fold]
        first = self._rows.starts[fold]
        span, decisions, of_lenders = slice(first, held.max(initial=first - 1) + 1), [], {}
        for shares, weights, biases in self._sources[fold]:
            if id(weights) not in of_lenders:  # several sources borrow the same weights
                columns = Columns(weights.indptr, weights.indices, weights.data.astype(np.float32))
                scores = LinearScores.of(columns, np.zeros_like(biases), squares)
                of_lenders[id(weights)] = scores(bags, span)[held - first]
            decisions.append((shares @ (of_lenders[id(weights)] + biases.astype(np.float32)).T).T)
        return np.array(decisions, np.float32)

    def factors(self) -> Array | None:
        """Those with the least held-out loss; None if they gain too little."""
        rows, multilabel = self._rows, self._rows.targets.multilabel
        is_fair, most = rows.held_out_weights > 0, FITTING_CELLS // FOLDS // rows.columns
        held = [np.flatnonzero(is_fair & (rows.folds == fold))[:most] for fold in range(FOLDS)]
        by_fold = run_all(lambda fold: self._held_out_decisions(fold, held[fold]), range(FOLDS), rows.threads)
        decisions, every = np.concatenate(by_fold, 1), np.concatenate(held)
        truth, weights = rows.targets.take(every).table(), rows.held_out_weights[every]
        temperature, alone = fit_temperature(decisions[0], truth, weights, multilabel)
        spreads = decisions.std(2).mean(1)  # L-BFGS needs factors of like size
        spreads[spreads < 1e-6] = 1
        decisions /= spreads[:, None, None]

        def objective(roots: Array) -> tuple[float, Array]:
            """No factor is negative, so the parameters are their roots."""
            logits = np.einsum("s,stc->tc", (least + roots**2).astype(np.float32), decisions)
            loss, slopes = log_loss(logits, truth, weights, multilabel)
            slope = np.einsum("stc,tc->st", decisions, slopes).sum(1, dtype=np.float64)
            return loss / len(every), 2 * roots * slope / len(every)

        least, start = np.zeros(len(spreads)), np.full(len(spreads), 0.3)
        least[0], start[0] = LEAST_OWN * temperature * spreads[0], np.sqrt(temperature * spreads[0] / 2)
        roots, loss = minimise(objective, start, 25, tolerance=1e-4)
        factors = (least + roots**2) / spreads / temperature
        return factors if loss < alone * (1 - LEAST_GAIN) else None

    def summed(self, factors: Array) -> SvmCandidate:
        """Each label keeps about as many weights as it had at most, so the model is no larger or slower."""
        candidate, labels, share = self._candidate, self._rows.columns, self._search.prune
        solutions, texts = dict(candidate.solutions), candidate.scales.texts

        def sum_fold(fold: int) -> None:
            all_shares, all_weights, all_biases = zip(*self._sources[fold], strict=True)
            scaled = [some * np.float32(factor) for some, factor in zip(all_shares, factors, strict=True)]
            shares, weights = hstack(scaled, format="csr"), vstack(all_weights, format="csr")
            biases = shares @ np.concatenate(all_biases)
            seeds = candidate.prior.seeds if candidate.prior else np.empty(0, np.int64)
            unmet = seeds[texts[fold][seeds] == 0]
            for first in range(0, labels, LABELS_AT_ONCE):
                sums = shares[first : first + LABELS_AT_ONCE] @ weights
                for label, start, stop in zip(
                    range(first, labels), sums.indptr, sums.indptr[1:], strict=False
                ):
                    key = ProblemKey(candidate.cost, fold, label)
                    cells, own = slice(start, stop), solutions[key]
                    phrases, most = sums.indices[cells].astype(np.intp), len(own.phrases)
                    kept = prune(sums.data[cells], phrases, texts[fold], labels, share, most)
                    if len(unmet):  # rows cannot speak for such a keyword, so it keeps the weight that it had
                        is_shared, is_own = ~np.isin(kept[0], unmet), np.isin(own.phrases, unmet)
                        kept = (
                            np.append(kept[0][is_shared], own.phrases[is_own]),
                            np.append(kept[1][is_shared], own.weights[is_own]),
                        )
                    solutions[key] = own._replace(phrases=kept[0], weights=kept[1], bias=biases[label])

        run_all(sum_fold, range(WHOLE + 1), self._rows.threads)
        return replace(candidate, solutions=solutions)


def with_shared_weights(search: GridSearch, candidate: SvmCandidate) -> SvmCandidate:
    """From a candidate with every fold solved, WHOLE too. It comes back as it is if sharing does not help."""
    if not (candidate.is_shortlisted and search.rows.held_out_weights.any()):
        return candidate
    search.solve_parents(candidate)
    sharing = Sharing(search, candidate)
    factors = sharing.factors()
    return candidate if factors is None else sharing.summed(factors)
