"""Train both tiers, then settle on held-out rows how they work together."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.core.threads import run_all
from keysift.data.vectors.word_pieces import Pieces
from keysift.errors import warn
from keysift.methods.cascade.blend import Blend, expected_gains
from keysift.methods.cascade.effort_curve import TIMED_TEXTS, EffortCurve, no_help_notice
from keysift.methods.contract import HeldOut, MethodFit, TrainingSet
from keysift.methods.deep.fine_tuning import EncoderFit, chosen_settings, tune
from keysift.methods.deep.onnx_export import in_int8
from keysift.methods.deep.runtime import Runtime
from keysift.methods.sift.fit import steps as sift_training
from keysift.methods.sift.fit.packing import pack

ENOUGH_GAIN = 0.9  # by default, the least effort that brings this share of what reading every text brings
MOST_INT8_COST = 0.002  # of accuracy
AT_ONCE = 256


def _encoded(
    data: TrainingSet, tuned: EncoderFit, graph: bytes, passages: list[list[int]]
) -> tuple[Array, float]:
    """The graph's logits for these passages, and the seconds that one takes."""
    pieces, room = Pieces.restore(tuned.saved.part("reader")), tuned.saved.values["max_words"]
    encoder, logits = Runtime(graph, pieces, data.targets.count, room), []
    passages = [ids or [0] for ids in passages]  # an empty one will not be used
    for first in range(0, len(passages), AT_ONCE):
        data.progress("Checking the exported encoder", first, len(passages))
        logits += run_all(encoder, passages[first : first + AT_ONCE], data.threads)
    timed, start = passages[:: len(passages) // TIMED_TEXTS + 1] or [[0] * room], time.perf_counter()
    run_all(encoder, timed, 1)
    return np.reshape(logits, (-1, data.targets.count)), (time.perf_counter() - start) / len(timed)


class _Trial(NamedTuple):
    """The rows that neither tier has seen."""

    rows: Array
    sift: Array  # (rows, labels) logits
    encoder: Array  # the same, by the weights as they were trained
    passages: list[list[int]]
    is_read: Array  # (rows,) a text without pieces never goes to the encoder

    @classmethod
    def of(cls, out_of_fold: HeldOut, tuned: EncoderFit) -> Self:
        rows, in_sift, in_tuned = np.intersect1d(out_of_fold.rows, tuned.held_out.rows, return_indices=True)
        passages = [tuned.passages[at] for at in in_tuned]
        sift = out_of_fold.logits[in_sift].astype(np.float64)
        is_read = np.array(list(map(bool, passages)), bool)
        return cls(rows, sift, tuned.held_out.logits[in_tuned], passages, is_read)

    def blended(self, blend: Blend, encoder: Array) -> Array:
        return np.where(self.is_read[:, None], blend(self.sift, encoder), self.sift)


class _Shipped(NamedTuple):
    graph: bytes
    blended: Array  # the trial's logits with this graph
    seconds: float  # for one passage
    is_int8: bool
    int8_cost: float | None


def _fit_blend(data: TrainingSet, trial: _Trial) -> Blend:
    """Fitted to the float weights, so that the cost of int8 rounding can be measured apart."""
    truth, weights = data.targets.take(trial.rows).table(), data.held_out_weights[trial.rows] * trial.is_read
    return Blend(0.5, 0.5).fitted(trial.sift, trial.encoder, truth, weights, data.targets.multilabel)


def _ship(data: TrainingSet, tuned: EncoderFit, trial: _Trial, blend: Blend, int8: str) -> _Shipped:
    """The graph in int8 if that is asked for, or is seen to cost little."""
    whole, cost = trial.blended(blend, trial.encoder), None
    if int8 == "always" or (int8 == "auto" and len(trial.rows)):
        graph = in_int8(tuned.graph)
        encoded, seconds = _encoded(data, tuned, graph, trial.passages)
        rounded = trial.blended(blend, encoded)
        cost = float(expected_gains(whole, rounded, data.targets.multilabel).mean()) if len(whole) else None
        if int8 == "always" or (cost or 0) < MOST_INT8_COST:
            return _Shipped(graph, rounded, seconds, True, cost)
    _, seconds = _encoded(data, tuned, tuned.graph, trial.passages[:TIMED_TEXTS])
    return _Shipped(tuned.graph, whole, seconds, False, cost)


def train(data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
    for_encoder = chosen_settings(data, settings)
    trained = sift_training.train(data, settings)
    of_sift, out_of_fold, importances = pack(data, trained), trained.held_out, trained.importances
    del trained
    tuned = tune(data, for_encoder, importances)
    trial = _Trial.of(out_of_fold, tuned)
    blend = _fit_blend(data, trial)
    graph, blended, seconds, is_int8, cost = _ship(data, tuned, trial, blend, settings.get("int8", "auto"))

    curve = EffortCurve(data, settings, out_of_fold.logits, HeldOut(trial.rows, trial.sift), blended)
    helps = curve.encoder_helps()
    enough = curve.least_effort(lambda gain, most: gain >= ENOUGH_GAIN * most) if helps else 0.0
    effort = settings.get("effort", enough)
    if not helps:
        warn(no_help_notice(helps, effort))
    values = {"effort": effort, "encoder_helps": helps, "is_int8": is_int8, "int8_cost": cost}
    arrays = {"graph": np.frombuffer(graph, np.uint8)} | tuned.saved.arrays
    return curve.method_fit(of_sift, Section(values | tuned.saved.values, arrays), blend, seconds)
