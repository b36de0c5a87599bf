"""Fit the attention network, the temperature and gamma by log loss on held-out evidence, and on any marks."""

from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, cut
from keysift.core.kernels import kernel
from keysift.core.kernels.lanes import LANES, larger, load, root, store, total
from keysift.core.threads import run_all
from keysift.data.marks import UNKNOWN
from keysift.methods.losses import SUREST, log_loss, minimise
from keysift.methods.sift.scoring import CUES, HIDDEN, HIDDEN_BIAS, NETWORK_ROWS, OUTPUT, OUTPUT_BIAS, attend

# The loss is a sum over texts and these penalties are fixed, so small data stays near the linear model.
NETWORK_PENALTY, SHIFT_PENALTY, GAMMA_PENALTY, TEMPERATURE_PENALTY = 10.0, 1.0, 16.0, 2.0
START_LOG_TEMPERATURE, START_GAMMA = 1.5, 0.5
GAMMA_BOUNDS = -1.0, 3.0
MARK_WEIGHT = 0.5  # of a sentence's mark, against a text's label
ITERATIONS, WARM_ITERATIONS = 30, 12
PIECES = 4
PIECE_CELLS = 1 << 18  # less work than this is not worth a thread
NETWORK_SIZE = NETWORK_ROWS * HIDDEN


class Sample(NamedTuple):
    """Held-out texts."""

    text_sentences: Array  # (texts + 1,)
    cues: Array  # (sentences, CUES) float32
    evidence: Array  # (sentences, padded columns) float32
    squares: Array  # (sentences,) float32 squared norms
    biases: Array  # (texts, columns) of the weights that gave the evidence
    truth: Array  # (texts, labels) bool
    row_weights: Array  # (texts,)
    marks: Array  # (sentences,) see data/marks.py

    def between(self, start: int, stop: int) -> "Sample":
        offsets = self.text_sentences[start : stop + 1]
        sentences, texts = slice(offsets[0], offsets[-1]), slice(start, stop)
        by_sentence = self.cues[sentences], self.evidence[sentences], self.squares[sentences]
        by_text = self.biases[texts], self.truth[texts], self.row_weights[texts]
        return Sample(offsets - offsets[0], *by_sentence, *by_text, self.marks[sentences])


class AttentionFit(NamedTuple):
    network: Array  # reads the cues as they come
    temperature: float
    gamma: float
    shifts: Array  # (columns,)
    parameters: Array | None = None  # as the minimiser has them, for a later fit to start from


@kernel
def _pool(
    text_sentences: Array, evidence: Array, squares: Array, gates: Array, sums: Array, norms: Array
) -> None:
    width = evidence.shape[1]
    for text in range(len(text_sentences) - 1):
        for sentence in range(text_sentences[text], text_sentences[text + 1]):
            gate = gates[sentence]
            norms[text] += gate * gate * squares[sentence]
            for block in range(0, width, LANES):
                at = text * width + block
                store(sums, at, load(sums, at) + load(evidence, sentence * width + block) * gate)


@kernel
def _backward(
    text_sentences: Array,
    cues: Array,
    evidence: Array,
    squares: Array,
    network: Array,
    hidden: Array,
    gates: Array,
    sum_slopes: Array,
    norm_slopes: Array,
    mark_slopes: Array,  # (sentences,) on the network's output
    slopes: Array,  # out, shaped like the network
) -> None:
    width = evidence.shape[1]
    for text in range(len(text_sentences) - 1):
        for sentence in range(text_sentences[text], text_sentences[text + 1]):
            gate = gates[sentence]
            gate_slope = 2 * gate * squares[sentence] * norm_slopes[text]
            for block in range(0, width, LANES):
                gate_slope += total(
                    load(evidence, sentence * width + block) * load(sum_slopes, text * width + block)
                )
            output_slope = np.float32(gate_slope * gate * (1 - gate / 2)) + mark_slopes[sentence]
            slopes[OUTPUT_BIAS, 0] += output_slope
            for unit in range(0, HIDDEN, LANES):
                active = load(hidden, sentence * HIDDEN + unit)
                at = OUTPUT * HIDDEN + unit
                store(slopes, at, load(slopes, at) + active * output_slope)
                flatness = larger(np.float32(1) - active * active, np.float32(0))
                drive_slope = load(network, at) * output_slope * flatness * root(flatness)
                at = HIDDEN_BIAS * HIDDEN + unit
                store(slopes, at, load(slopes, at) + drive_slope)
                for cue in range(CUES):
                    at = cue * HIDDEN + unit
                    store(slopes, at, load(slopes, at) + drive_slope * cues[sentence, cue])


def _mark_loss(gates: Array, marks: Array) -> tuple[float, Array]:
    """The log loss of half a gate, as the chance that its sentence is marked, and the slopes."""
    slopes, known = np.zeros_like(gates), np.flatnonzero(marks != UNKNOWN)
    errors = gates[known] / 2 - marks[known]
    slopes[known] = MARK_WEIGHT * errors
    return -MARK_WEIGHT * float(np.log(np.maximum(1 - np.abs(errors), 1e-7)).sum(dtype=np.float64)), slopes


def _loss(sample: Sample, parameters: Array, multilabel: bool) -> tuple[float, Array]:
    """The summed loss and its gradient. Parameters: the network, log temperature, gamma, the shifts."""
    network = parameters[:NETWORK_SIZE].astype(np.float32).reshape(NETWORK_ROWS, HIDDEN)
    # A line search may overshoot far enough to overflow. The penalties then turn it back.
    temperature = np.exp(min(parameters[NETWORK_SIZE], SUREST))
    gamma = np.clip(parameters[NETWORK_SIZE + 1], *GAMMA_BOUNDS)
    shifts = parameters[NETWORK_SIZE + 2 :]
    (texts, columns), sentences = sample.biases.shape, len(sample.cues)
    hidden, gates = np.empty((sentences, HIDDEN), np.float32), np.empty(sentences, np.float32)
    attend(sample.cues, network, hidden, gates)
    sums, norms = np.zeros((texts, sample.evidence.shape[1]), np.float32), np.ones(texts)
    _pool(sample.text_sentences, sample.evidence, sample.squares, gates, sums, norms)
    factors = (temperature / norms**gamma).astype(np.float32)[:, None]
    pooled = sums[:, :columns] * factors
    unshifted = pooled + np.float32(temperature) * sample.biases
    logits = unshifted + shifts.astype(np.float32)
    loss, logit_slopes = log_loss(logits, sample.truth, sample.row_weights, multilabel)

    through_pooling = np.einsum("tc,tc->t", logit_slopes, pooled)
    sums[:, :columns] = logit_slopes * factors
    slopes = np.zeros_like(network)
    inputs = sample.text_sentences, sample.cues, sample.evidence, sample.squares
    mark_loss, mark_slopes = _mark_loss(gates, sample.marks)
    loss += mark_loss
    _backward(*inputs, network, hidden, gates, sums, -gamma * through_pooling / norms, mark_slopes, slopes)
    temperature_slope = np.einsum("tc,tc->t", logit_slopes, unshifted).sum(dtype=np.float64)
    gamma_slope = -(through_pooling * np.log(norms)).sum()
    return loss, np.concatenate([slopes.ravel(), [temperature_slope, gamma_slope], logit_slopes.sum(0)])


def fit_attention(
    sample: Sample, multilabel: bool, seed: int, threads: int | None, earlier: Array | None = None
) -> AttentionFit:
    columns, texts = sample.biases.shape[1], len(sample.truth)
    mean, spread = sample.cues.mean(0, np.float64), sample.cues.std(0, np.float64) + 1e-3
    sample = sample._replace(cues=((sample.cues - mean) / spread).astype(np.float32))
    piece_size = max(len(sample.cues) // PIECES + 1, PIECE_CELLS // (columns + HIDDEN))
    pieces = [sample.between(*run) for run in cut(sample.text_sentences, piece_size)]

    penalties = np.full((NETWORK_ROWS, HIDDEN), NETWORK_PENALTY)
    penalties[HIDDEN_BIAS] = 0
    penalty = np.concatenate(
        [penalties.ravel(), [TEMPERATURE_PENALTY, GAMMA_PENALTY], [SHIFT_PENALTY] * columns]
    )
    centre = np.concatenate([np.zeros(NETWORK_SIZE), [START_LOG_TEMPERATURE, START_GAMMA], np.zeros(columns)])
    start = centre.copy()  # the output layer is 0, so every gate starts at 1
    start[: OUTPUT * HIDDEN] = np.random.default_rng(seed).uniform(-1, 1, OUTPUT * HIDDEN) / CUES**0.5

    def objective(parameters: Array) -> tuple[float, Array]:
        parts = run_all(lambda piece: _loss(piece, parameters, multilabel), pieces, threads)
        distance = parameters - centre
        loss = sum(loss for loss, _ in parts) + (penalty * distance**2).sum()
        return loss / texts, (sum(slopes for _, slopes in parts) + 2 * penalty * distance) / texts

    if earlier is None:
        best, _ = minimise(objective, start, ITERATIONS)
    else:
        best, _ = minimise(objective, earlier, WARM_ITERATIONS)
    network = best[:NETWORK_SIZE].reshape(NETWORK_ROWS, HIDDEN).copy()
    network[:CUES] /= spread[:, None]
    network[HIDDEN_BIAS] -= (network[:CUES] * mean[:, None]).sum(0)
    temperature, gamma = float(np.exp(best[NETWORK_SIZE])), float(best[NETWORK_SIZE + 1])
    return AttentionFit(network.astype(np.float32), temperature, gamma, best[NETWORK_SIZE + 2 :], best)
