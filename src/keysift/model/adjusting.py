"""Fit a model's decisions to its held-out rows, in training and when an option is changed afterwards."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.data.labels import Label
from keysift.errors import KeysiftError, warn
from keysift.model.calibration import Calibration
from keysift.model.decision import DecisionRules, Verdict
from keysift.model.efforts import point_sections, with_point_refitted
from keysift.model.facts import Facts, HeldOutScores
from keysift.model.held_out import HeldOutLogits, HeldOutRows
from keysift.model.options import Options
from keysift.model.ranking import FEWEST_RANKED, labels_to_rank, rankings
from keysift.model.recall import shortfall
from keysift.model.report import Report


def held_out_scores(rows: HeldOutRows, verdict: Verdict, labels: list[Label]) -> HeldOutScores:
    scored, report = np.flatnonzero(rows.is_scored), None
    if rows.can_tell and len(scored):
        truth, said = rows.truth.take(scored), verdict.take(scored)
        report = Report.of(truth, said.predicted, said.confidences, said.unsure, labels)
        if len(labels) <= FEWEST_RANKED:  # more would swell the file, and slow every load
            ranked = labels_to_rank(truth, len(labels))
            report = replace(report, rankings=rankings(truth, ranked, said.probabilities[:, ranked], labels))
    elif not (rows.has_guesses and rows.is_usual.any()):
        return HeldOutScores(None, None)
    return HeldOutScores(report, float(verdict.unsure[rows.is_usual].mean()))


def guessed_counts(calibration: Calibration, learnt: Array, rows_guessed: int) -> list[int]:
    """How many of the guessed rows get each label. `learnt` may be a sample of them."""
    sizes = calibration.decide(calibration.probabilities(learnt)).sizes()
    counts: list[int] = np.rint(sizes * rows_guessed / max(len(learnt), 1)).astype(np.int64).tolist()
    return counts


def warn_of_shortfalls(calibration: Calibration, labels: list[Label]) -> None:
    for promise in calibration.promises:
        if message := shortfall(promise, labels[promise.label]):
            warn(message)


def adjusted(sections: dict[str, Section], facts: Facts, given: Mapping[str, Any]) -> dict[str, Section]:
    """With other values of `balance`, `precision` or `recall`, at every effort."""
    options, labels = Options.of(given, facts.options), facts.labels
    if "held_out" not in sections:
        raise KeysiftError(
            f"This model is from keysift {facts.keysift_version} and keeps no held-out scores, so its "
            f"{' and '.join(given)} cannot be changed. Train it again, with --like or like= for its options."
        )
    rows = HeldOutRows.restore(sections["held_out"], len(labels), facts.multilabel)

    def refitted(saved: Section) -> tuple[DecisionRules, HeldOutScores, Array]:
        logits = HeldOutLogits.restore(saved, rows)
        rules = DecisionRules.fit(rows, logits, options, labels)
        scores = held_out_scores(rows, rules.held_out_verdict(rows, logits.raw), labels)
        return rules.no_surer_than_held_out(rows, logits), scores, logits.learnt

    for number, saved in enumerate(point_sections(sections, "held_out_logits")):
        sections = with_point_refitted(sections, number, *refitted(saved)[:2])
    rules, scores, learnt = refitted(sections["held_out_logits"])
    warn_of_shortfalls(rules.calibration, labels)
    counts = guessed_counts(rules.calibration, learnt, facts.rows_guessed)
    facts = replace(facts, options=options, test=None, guessed_counts=counts, **vars(scores))
    return sections | rules.saved() | {"model": facts.saved()}


def check_held_out(sections: dict[str, Section], facts: Facts) -> None:
    """For a file that is loaded."""
    if "held_out" in sections:
        rows = HeldOutRows.restore(sections["held_out"], len(facts.labels), facts.multilabel)
        for saved in (sections["held_out_logits"], *point_sections(sections, "held_out_logits")):
            HeldOutLogits.check(saved, rows)
