"""The terms that set a label apart from the others."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import xlogy

from keysift.core.arrays import Array
from keysift.workflows.digest.candidates import ThemeCandidates

MANY_TEXTS = 1_000  # from here on a term needs three texts, and not two
LEAST_LIFT = 2.0  # how much likelier a term is in its label's texts than in the others
CHANCE = 1.2  # the log-likelihood that a term must pass to add to its theme's score
QUALITY_SHARE, QUALITY_BOOST = 0.25, 1.5  # a term used this often as a quality weighs this much more
NAME_WEIGHT = 0.3  # brands, people and places say whom a text is about, and not what is said


class KeyTerms(NamedTuple):
    """One label's terms, the strongest first."""

    terms: Array
    gains: Array  # what each adds to its theme's score; 0 if it may stand out by chance
    lifts: Array
    counts: Array  # of the label's texts

    @classmethod
    def of(cls, candidates: ThemeCandidates, totals: Array, rows: Array) -> Self:
        """`totals` counts each term's texts under all labels, and `rows` are the label's."""
        inside = candidates.in_texts[rows].sum(0).astype(np.float64)
        terms = np.flatnonzero(inside >= (3 if candidates.in_texts.shape[0] > MANY_TEXTS else 2))
        # Long texts hold more of every term, so a label's size is counted in terms.
        share, here, rest = inside.sum() / max(totals.sum(), 1), inside[terms], totals[terms] - inside[terms]
        if share == 1:  # with nothing to be set apart from, what is said most will do
            evidence, lifts = here, np.full(len(terms), 2 * LEAST_LIFT)
        else:  # the log-likelihood ratio against the term being as common in the other labels
            evidence = xlogy(here, here / (here + rest) / share)
            evidence += xlogy(rest, rest / (here + rest) / (1 - share))
            lifts = (here + share) / (rest + 1 - share) * (1 - share) / max(share, 1e-9)
        weights = 1 + QUALITY_BOOST * np.minimum(candidates.as_quality[terms] / QUALITY_SHARE, 1)
        weights *= 1 - 1 / np.maximum(lifts, 1)
        weights *= np.where(candidates.is_name[terms], NAME_WEIGHT, 1)
        best = np.flatnonzero(lifts >= LEAST_LIFT)
        best = best[np.argsort(-(evidence * weights)[best], kind="stable")]
        return cls(terms[best], (np.maximum(evidence - CHANCE, 0) * weights)[best], lifts[best], here[best])

    def take(self, places: Array | slice) -> Self:
        return type(self)(*(column[places] for column in self))
