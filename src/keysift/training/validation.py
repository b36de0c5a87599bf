"""Which rows are held out together, and how much each says about the texts to come."""

from itertools import compress

import numpy as np

from keysift.core.arrays import Array
from keysift.data.folds import FOLDS, by_time, can_be_learnt, can_check, half_of, stratified, with_groups
from keysift.data.row_roles import NEW_LABEL, is_fair
from keysift.data.text.near_copies import copy_damping, originals
from keysift.model.facts import SplitKind
from keysift.training.examples import Examples

# With fewer different texts, a cross-validated score misses the true one by 15 points or so.
FEWEST_TO_TELL, FEWEST_FOR_A_LABEL = 20, 8
FEWEST_TO_FIT = 16  # with fewer, whatever is fitted on held-out rows is chance, so all stays at its start
AMPLE_VALIDATION = 400  # rows of a fold; from here half of them will do, and the others train


def _shares(copies: Array, is_counted: Array) -> Array:
    """How much each row counts if the copies of a text count as one."""
    return np.asarray(is_counted / np.bincount(copies, is_counted)[copies].clip(1))


class ValidationPlan:
    """Every array has a value for each row of the examples."""

    def __init__(self, examples: Examples, copies: Array, seed: int) -> None:
        groups, roles = examples.rows.groups, examples.rows.roles
        self._examples, self._times, self._seed = examples, examples.rows.times, seed
        self.split: SplitKind = "folds" if groups is None else "groups"
        if self._times is not None:
            self.split = "time"
        self.copies = copies
        self.together = copies if groups is None else with_groups(copies, groups)
        self.folds = self._assigned_folds()
        self._can_be_learnt = can_be_learnt(self.folds, examples.targets)

        is_labelled, is_validated = examples.is_labelled, roles != NEW_LABEL
        can_be_scored = is_labelled & is_fair(roles)
        self.scoring_shares = _shares(copies, can_be_scored)
        self.is_usual = is_fair(roles)
        if examples.origin is not None:
            self.is_usual &= examples.origin.is_typical
        self.fair_shares = self.scoring_shares * self.is_usual
        self.is_checked = bool(can_be_scored[is_validated].all()) or can_check(
            round(self.scoring_shares.sum()), 1 if examples.targets.multilabel else examples.targets.count
        )

        # Settings are fitted to the fair rows if there are enough. If not, picked rows are better than none.
        shares = self.scoring_shares if self.is_checked else _shares(copies, is_labelled & is_validated)
        self.fitting_shares = shares * self._can_be_learnt
        if self.fitting_shares.sum() < FEWEST_TO_FIT:
            self.fitting_shares[:] = 0

    def _assigned_folds(self) -> Array:
        """By time, if there are times. Rows whose labels are to be guessed are spread evenly even then."""
        is_labelled, times = self._examples.is_labelled, self._times
        if times is not None and is_labelled.all():
            return by_time(self.together, times)
        folds = stratified(self.together, self._examples.targets, self._seed, copies=self.copies)
        if times is not None and is_labelled.any():
            folds[is_labelled] = by_time(self.together[is_labelled], list(compress(times, is_labelled)))
        return folds

    def single_part(self) -> Array:
        """The rows to hold out, for a method that does so only once. There may be none."""
        shares = self.fitting_shares
        # Such a method never learns these rows, so it cannot spare a canned text.
        is_spare = (shares > 0) & (copy_damping(self.copies) == 1)
        rows = np.flatnonzero((self.folds == FOLDS - 1) & is_spare)
        if self._times is None and shares[rows].sum() >= AMPLE_VALIDATION:
            rows = half_of(rows, self.together, self._examples.targets, self._seed)
        return rows if shares[rows].sum() >= FEWEST_TO_FIT else rows[:0]

    def is_fairly_held(self, held: Array) -> Array | slice:
        """With times, only the latest of the held-out rows were judged by weights that saw nothing later."""
        if self._times is None:
            return slice(None)
        return np.asarray(((self.folds == FOLDS - 1) | ~self._examples.is_labelled)[held])

    def scored(self, held: Array) -> Array:
        """The places among some held-out rows that give the score. Of a text's copies, the longest does."""
        places = np.flatnonzero(self.fair_shares[held])
        lengths = np.diff(self._examples.texts.text_words)[held[places]]
        places = places[np.lexsort((held[places], -lengths))]
        return np.asarray(places[originals(self.copies[held[places]])])

    def can_tell(self, scored_rows: Array) -> bool:
        """Whether a score on these rows would mean anything."""
        targets = self._examples.targets
        return bool(
            len(scored_rows) >= FEWEST_TO_TELL
            and self._can_be_learnt[scored_rows].mean() > 0.5
            and round(np.median(targets.sizes(self.scoring_shares)[targets.numbers])) >= FEWEST_FOR_A_LABEL
        )
