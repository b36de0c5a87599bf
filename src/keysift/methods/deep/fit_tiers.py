"""Train both tiers, then settle on held-out rows how they work together."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.core.threads import run_all
from keysift.data.text.scanner import scan
from keysift.data.vectors.word_pieces import Pieces
from keysift.errors import warn
from keysift.methods.contract import Effort, HeldOut, MethodFit, TrainingSet
from keysift.methods.deep.cascade import Blend, confidences_of, expected_gains, predicted_by, threshold_for
from keysift.methods.deep.fine_tuning import EncoderFit, chosen_settings, tune
from keysift.methods.deep.onnx_export import in_int8
from keysift.methods.deep.runtime import Runtime
from keysift.methods.losses import fit_temperature
from keysift.methods.sift.fit import steps as sift_training
from keysift.methods.sift.fit.packing import pack
from keysift.methods.sift.sift import Sift
from keysift.methods.tally import Tally

EFFORTS = (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)
ENOUGH_GAIN = 0.9  # by default, the least effort that brings this share of what reading every text brings
MOST_INT8_COST = 0.002  # of accuracy
TIMED_TEXTS, AT_ONCE = 20, 256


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


def _sift_seconds(data: TrainingSet, saved: Section) -> float:
    """For one text."""
    sift, chunk = Sift(saved, data.targets.count, data.targets.multilabel), data.texts.chunks[0]
    sift.read(scan(chunk))  # loads the kernels
    start = time.perf_counter()
    texts = len(sift.read(scan(chunk)).logits)
    return (time.perf_counter() - start) / texts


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
    return Blend.fit(trial.sift, trial.encoder, truth, weights, data.targets.multilabel)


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


def _helps(data: TrainingSet, trial: _Trial, blended: Array) -> bool | None:
    """Whether the blend is right more often than sift, and has the lower loss too. None: too few rows."""
    if not len(rows := trial.rows):
        return None
    truth, weights, multilabel = data.targets.take(rows), data.held_out_weights[rows], data.targets.multilabel

    def scores(logits: Array) -> tuple[float, float]:
        loss = fit_temperature(logits, truth.table(), weights, multilabel)[1]
        return Tally.of(truth, predicted_by(logits, multilabel), weights).micro_f1, -loss

    return all(new > old for new, old in zip(scores(blended), scores(trial.sift), strict=True))


def _default_effort(data: TrainingSet, sift: Array, blended: Array, doubted: dict[float, Array]) -> float:
    gains = expected_gains(blended, sift, data.targets.multilabel)
    return next(effort for effort in EFFORTS if gains[doubted[effort]].sum() >= ENOUGH_GAIN * gains.sum())


def _no_help(helps: bool | None, effort: float) -> str:
    finding = (
        "There are too few rows to tell whether the encoder helps."
        if helps is None
        else "The encoder did not help on the held-out rows."
    )
    outcome = "The method sift is faster." if effort else "The effort is 0, so sift decides every text."
    return f"{finding} {outcome}"


def train(data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
    for_encoder, multilabel = chosen_settings(data, settings), data.targets.multilabel
    trained = sift_training.train(data, settings)
    of_sift, out_of_fold, importances = pack(data, trained), trained.held_out, trained.importances
    del trained
    tuned = tune(data, for_encoder, importances)
    trial = _Trial.of(out_of_fold, tuned)
    blend = _fit_blend(data, trial)
    graph, blended, seconds, is_int8, cost = _ship(data, tuned, trial, blend, settings.get("int8", "auto"))

    confidences = confidences_of(out_of_fold.logits.astype(np.float64), multilabel)
    efforts = sorted({*EFFORTS, settings.get("effort", 0.0)})
    thresholds = {effort: threshold_for(effort, confidences) for effort in efforts}
    doubted = {effort: confidences_of(trial.sift, multilabel) < least for effort, least in thresholds.items()}
    helps = _helps(data, trial, blended)
    effort = settings.get("effort", _default_effort(data, trial.sift, blended, doubted) if helps else 0.0)
    if not helps:
        warn(_no_help(helps, effort))

    sift_seconds = _sift_seconds(data, of_sift)
    curve = {}
    for share, is_doubted in doubted.items():
        logits = np.where(is_doubted[:, None], blended, trial.sift)
        curve[share] = Effort(share, logits, 1 / (sift_seconds + share * seconds))
    values = {"effort": effort, "encoder_helps": helps, "is_int8": is_int8, "int8_cost": cost}
    arrays = {
        "graph": np.frombuffer(graph, np.uint8),
        "blend": np.array(blend),
        "curve": np.array([list(thresholds), list(thresholds.values())]),
    }
    saved = Section(values | tuned.saved.values | of_sift.values, arrays | tuned.saved.arrays)
    held_out = HeldOut(trial.rows, curve[effort].logits)
    return MethodFit(saved.with_part("sift", of_sift.arrays), held_out, list(curve.values()))
