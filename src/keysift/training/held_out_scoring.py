"""From a method's held-out logits to a model's decision rules, and to how well those rules do."""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.data.labels import Label
from keysift.methods.contract import TrainingSet
from keysift.model.calibration import temperature_of
from keysift.model.decision import DecisionRules, Verdict
from keysift.model.held_out import HeldOutLogits, HeldOutRows
from keysift.model.novelty import Novelty
from keysift.model.options import Options
from keysift.training.examples import Examples
from keysift.training.validation import ValidationPlan


def held_out_rows(
    examples: Examples, data: TrainingSet, plan: ValidationPlan, held: Array, nearest: Array
) -> tuple[HeldOutRows, Novelty]:
    """`nearest` is the label with the highest logit for each of the `held` rows."""
    targets, scored = data.targets, plan.scored(held)
    novelty, novel, is_short = Novelty.fit(data, held, nearest)
    is_scored = np.zeros(len(held), np.bool_)
    is_scored[scored] = True
    rows = HeldOutRows(
        truth=targets.take(held),
        weights=data.held_out_weights[held].astype(np.float32),
        shares=plan.scoring_shares[held].astype(np.float32),
        novel=novel,
        is_labelled=data.is_labelled[held],
        is_usual=plan.is_usual[held],
        is_scored=is_scored,
        is_short=is_short,
        label_shares=(targets.sizes(data.row_weights) + 0.5) / (len(targets) + 1),
        label_rows=examples.counts.sizes(examples.labels).astype(np.int64),
        at_least_one=bool(np.diff(targets.offsets).all()),
        is_checked=bool(plan.is_checked and (data.is_labelled.all() or data.held_out_weights.any())),
        can_tell=plan.can_tell(held[scored]),
        has_guesses=not data.is_labelled.all(),
        guess_quality=data.guess_quality,
    )
    return rows, novelty


class HeldOutScoring:
    """`unlabelled` has the finished method's logits for the rows whose labels were guessed."""

    def __init__(self, rows: HeldOutRows, unlabelled: Array, options: Options, labels: list[Label]) -> None:
        self._rows, self._unlabelled, self._options, self._labels = rows, unlabelled, options, labels
        self.kept, self._places = rows.sample(options.seed)  # what the model's file holds

    def decided(self, raw: Array, bolder: Array | None = None) -> tuple[Section, DecisionRules, Verdict]:
        """The rules come from what the file keeps, and the verdict from every held-out row."""
        rows, kept = self._rows, self.kept
        temperature = temperature_of(raw, rows.truth, rows.weights)
        section = HeldOutLogits(temperature, raw, self._unlabelled, bolder).saved(kept, self._places)
        as_kept = HeldOutLogits.restore(section, kept)
        rules = DecisionRules.fit(kept, as_kept, self._options, self._labels)
        return section, rules.no_surer_than_held_out(kept, as_kept), rules.held_out_verdict(rows, raw)
