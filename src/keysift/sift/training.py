"""sift's training, step by step: choose a recipe and a cost, solve, attend, and once more."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from keysift.arrays import Array, offsets_of
from keysift.folds import FOLDS
from keysift.kernels.lanes import LANES, padded
from keysift.losses import fit_temperature
from keysift.method import HeldOut, TrainingSet
from keysift.sift.attention import Fitted, Sample, fit_attention
from keysift.sift.corpus import Bags, Corpus, build_corpora
from keysift.sift.phrases import RECIPES
from keysift.sift.relevance import Scales, presence_of, shared_scales
from keysift.sift.scoring import CUES, HIDDEN, NETWORK_ROWS, STRENGTH
from keysift.sift.solver import Problem, solve
from keysift.sift.weights import Attention, Columns, Scorer, arrange
from keysift.text.vocabulary import far_beyond
from keysift.threads import run_all

COSTS = (1.0, 0.3, 0.1, 0.03)  # tried in this order, for as long as each beats the last
CLEAR_GAIN = 0.005  # a lower cost must win by this share of the loss, since attention favours a higher one
WHOLE = FOLDS  # the "fold" that holds out nothing
ALL_FOLDS_UP_TO = 60_000_000  # words times labels; past that, one fold chooses the recipe and the cost
SAMPLE_SENTENCES, SAMPLE_CELLS = 200_000, 6_000_000
HELD_OUT_CELLS = 30_000_000
PART_ENTRIES = 150_000
EVEN_GATES = 0.1  # gates that vary less than this, against their mean, are not worth a second solve
LEAST_PRUNED, MOST_PRUNED, PRUNING_SAMPLE = 0.001, 0.05, 20_000
WEIGHTS_FOR_A_LABEL, WEIGHTS_IN_ALL = 140_000, 1_200_000
STEPS = 6


class Key(NamedTuple):
    cost: float
    fold: int
    column: int


class Solution(NamedTuple):
    """One problem's answer, with the zeros left out."""

    phrases: Array
    weights: Array
    bias: float
    supports: Array
    duals: Array
    held_out: Array  # the decisions on its fold's first rows


class Trained(NamedTuple):
    corpus: Corpus
    columns: Columns
    masses: Array
    attention: Attention
    cost: float
    rounds: int
    held_out: HeldOut


@dataclass(frozen=True)
class Candidate:
    """A recipe, as far as it is solved."""

    corpus: Corpus
    bags: Bags
    scales: Scales
    solutions: dict[Key, Solution]
    cost: float = COSTS[0]

    def of_fold(self, fold: int, columns: int) -> tuple[Columns, Array]:
        """A fold's weights and biases."""
        solved = [self.solutions[Key(self.cost, fold, column)] for column in range(columns)]
        phrases, weights = (np.concatenate([solution[field] for solution in solved]) for field in (0, 1))
        offsets = offsets_of([len(solution.phrases) for solution in solved])
        return Columns(offsets, phrases, weights), np.array([solution.bias for solution in solved])


def _prune(weights: Array, texts: Array, budget: int, share: float | None) -> Array:
    """The phrases to keep: all but the faintest, which together have `share` of the weights' energy.

    By default that share is as small as fits the budget, within bounds: a small table is a fast one.
    """
    energy = weights * weights * np.sqrt(texts)
    stride = len(energy) // PRUNING_SAMPLE + 1
    ranked = np.sort(energy[::stride])
    running = np.cumsum(ranked, dtype=np.float64)
    if share is None:
        over_budget = running[max(len(ranked) - budget // stride - 1, 0)] / max(running[-1], 1e-30)
        share = min(max(over_budget, LEAST_PRUNED), MOST_PRUNED)
    least = ranked[np.searchsorted(running, share * running[-1])]
    return np.flatnonzero(energy >= max(least, 1e-12)).astype(np.uint32)


class Trainer:
    """Rows are put in the order of their folds, shuffled within each, so any first few are a fair sample."""

    def __init__(self, data: TrainingSet, settings: Mapping[str, Any]) -> None:
        self.data, self.settings = data, settings
        shuffled = np.random.default_rng(data.seed).permutation(len(data.folds))
        self.order = shuffled[np.argsort(data.folds[shuffled], kind="stable")]
        self.folds, self.row_weights = data.folds[self.order], data.row_weights[self.order]
        self.held_out_weights = data.held_out_weights[self.order]
        self.targets = data.targets.take(self.order)
        self.labels, self.multilabel = self.targets.count, self.targets.multilabel
        self.members = self.targets.rows_by_label()
        if self.labels == 2 and not self.multilabel:
            del self.members[0]  # one column serves both
        self.columns = len(self.members)
        self.starts = np.searchsorted(self.folds, np.arange(FOLDS + 2))
        self.presence = presence_of(self.folds, self.row_weights)

    def run(self) -> Trained:
        report = self.data.progress
        report("Counting phrases", 0, STEPS)
        recipes = [self.settings["recipe"]] if "recipe" in self.settings else list(RECIPES)
        candidates = run_all(self._start, build_corpora(self.data, recipes, self.order), self.data.threads)
        report("Choosing a recipe", 1, STEPS)
        chosen = self._choose(candidates)
        del candidates
        self._solve([chosen], self._keys([chosen.cost], range(FOLDS)))
        report("Learning attention", 2, STEPS)
        fitted, typical_strength = self._attend(chosen)
        held_out, gates = self._hold_out(chosen, fitted, typical_strength)
        rounds = self.settings.get("rounds", 1 + bool(gates.std() > EVEN_GATES * gates.mean()))
        report("Weighing phrases", 3, STEPS)
        if rounds == 2:
            first_round: Mapping[Key, Solution] | None = chosen.solutions
            chosen = replace(chosen, bags=chosen.corpus.bags(gates), solutions={})
            if chosen.cost < COSTS[0]:  # with the noise turned down, a higher cost may pay again
                chosen = self._choose([chosen])
                first_round = chosen.solutions if Key(chosen.cost, 0, 0) in chosen.solutions else None
            self._solve([chosen], self._keys([chosen.cost], range(FOLDS + 1)), first_round)
            del first_round
            report("Learning attention again", 4, STEPS)
            fitted, typical_strength = self._attend(chosen)
            held_out, _ = self._hold_out(chosen, fitted, typical_strength, need_gates=False)
        else:
            self._solve([chosen], self._keys([chosen.cost], [WHOLE]), chosen.solutions)
        report("Packing the model", 5, STEPS)
        columns, biases = chosen.of_fold(WHOLE, self.columns)
        attention = self._attention(chosen, fitted, typical_strength, biases)
        return Trained(
            chosen.corpus, columns, chosen.scales.squares[WHOLE], attention, chosen.cost, rounds, held_out
        )

    def _start(self, corpus: Corpus) -> Candidate:
        bags = corpus.bags()
        return Candidate(corpus, bags, shared_scales(corpus, bags, self.targets, self.presence), {})

    def _keys(self, costs: Iterable[float], folds: Iterable[int]) -> list[Key]:
        return [Key(cost, fold, column) for fold in folds for cost in costs for column in range(self.columns)]

    def _scored_rows(self, fold: int) -> slice:
        """The rows of a fold whose logits are kept: all of them, unless there are very many labels."""
        start = self.starts[fold]
        return slice(start, min(self.starts[fold + 1], start + HELD_OUT_CELLS // FOLDS // self.labels))

    def _problem(self, candidate: Candidate, key: Key, earlier: Mapping[Key, Solution] | None) -> Problem:
        signs = np.full(len(self.folds), -1, np.float32)
        signs[self.members[key.column]] = 1
        signs[self.folds == key.fold] = 0
        duals = None
        if earlier is not None:
            # A fold starts only from its own duals: the others' have seen the rows that it holds out.
            sources = range(FOLDS) if key.fold == WHOLE else [key.fold]
            duals = np.zeros(len(signs), np.float32)
            for fold in sources:
                solution = earlier[key._replace(fold=fold)]
                duals[solution.supports] += solution.duals / max(len(sources) - 1, 1)
        return Problem(signs, key.cost * self.row_weights, candidate.scales.squares[key.fold], duals)

    def _solve(
        self, candidates: Sequence[Candidate], keys: list[Key], earlier: Mapping[Key, Solution] | None = None
    ) -> None:
        budget = min(WEIGHTS_FOR_A_LABEL, WEIGHTS_IN_ALL // self.columns)

        def solve_block(job: tuple[Candidate, list[Key]]) -> None:
            candidate, block = job
            solved = solve(
                candidate.bags, [self._problem(candidate, key, earlier) for key in block], self.data.seed
            )
            for key, lane, bias, duals, decisions in zip(block, *solved, strict=True):
                weights = lane.copy()
                kept = _prune(weights, candidate.scales.texts[key.fold], budget, self.settings.get("prune"))
                supports = np.flatnonzero(duals).astype(np.uint32)
                held_out = decisions[self._scored_rows(key.fold)].copy()
                candidate.solutions[key] = Solution(
                    kept, weights[kept], bias, supports, duals[supports], held_out
                )

        jobs = []
        for candidate in candidates:
            missing = [key for key in keys if key not in candidate.solutions]
            jobs += [(candidate, missing[start : start + LANES]) for start in range(0, len(missing), LANES)]
        run_all(solve_block, jobs, self.data.threads)

    def _choose(self, candidates: list[Candidate]) -> Candidate:
        """The recipe and cost whose linear model has the least held-out loss."""
        costs = [self.settings["cost"]] if "cost" in self.settings else list(COSTS)
        is_small = len(self.data.words.numbers) * self.columns <= ALL_FOLDS_UP_TO
        folds = range(FOLDS) if is_small else [FOLDS - 1]
        self._solve(candidates, self._keys(costs[:2], folds))
        rows = np.r_[*map(self._scored_rows, folds)]
        truth, row_weights = self.targets.take(rows).table(), self.held_out_weights[rows]

        def loss(option: Candidate) -> float:
            by_fold = [
                [option.solutions[key].held_out for key in self._keys([option.cost], [f])] for f in folds
            ]
            decisions: Array = np.ascontiguousarray(np.concatenate(by_fold, axis=1).T)
            _, held_out_loss = fit_temperature(decisions, truth, row_weights, self.multilabel)
            return held_out_loss * (1 + CLEAR_GAIN * costs.index(option.cost))

        options = [replace(candidate, cost=cost) for candidate in candidates for cost in costs[:2]]
        losses = run_all(loss, options, self.data.threads)
        best, least = options[int(np.argmin(losses))], min(losses)
        for previous, cost in pairwise(costs[1:]):
            if best.cost == previous:
                self._solve([best], self._keys([cost], folds))
                if (tried := loss(replace(best, cost=cost))) < least:
                    best, least = replace(best, cost=cost), tried
        return replace(best, solutions={key: s for key, s in best.solutions.items() if key.cost == best.cost})

    def _attention(
        self, chosen: Candidate, fitted: Fitted, typical_strength: float, biases: Array
    ) -> Attention:
        sentences = np.diff(chosen.corpus.texts.text_sentences)
        longest = far_beyond(sentences)
        pooling = np.array([fitted.temperature, fitted.gamma, longest, typical_strength])
        return Attention(fitted.network, pooling, fitted.temperature * biases + fitted.shifts)

    def _scorer(self, chosen: Candidate, fold: int, fitted: Fitted, typical_strength: float) -> Scorer:
        columns, biases = chosen.of_fold(fold, self.columns)
        weights = arrange(columns, chosen.scales.squares[fold])
        return Scorer(weights, self._attention(chosen, fitted, typical_strength, biases), self.labels)

    def _attend(self, chosen: Candidate) -> tuple[Fitted, float]:
        """Attention must learn from evidence that the weights have not seen, or it trusts them blindly."""
        text_sentences = chosen.corpus.texts.text_sentences
        most = min(SAMPLE_SENTENCES, SAMPLE_CELLS // self.columns) // FOLDS
        plain = Fitted(np.zeros((NETWORK_ROWS, HIDDEN), np.float32), 1.0, 0.5, np.zeros(self.columns), 0.0)

        def sample_fold(fold: int) -> Sample:
            start = self.starts[fold]
            stop = min(self.starts[fold + 1], np.searchsorted(text_sentences, text_sentences[start] + most))
            texts, scorer = chosen.corpus.texts.between(start, stop), self._scorer(chosen, fold, plain, 1.0)
            scored = scorer(texts, keep_sentences=True)
            evidence = np.zeros((len(scored.cues), padded(self.columns)), np.float32)
            evidence[:, : self.columns] = scored.evidence[:, : self.columns]
            return Sample(
                np.diff(texts.text_sentences),
                scored.cues[:, :CUES].copy(),
                evidence,
                scored.evidence[:, -1].astype(np.float32),
                np.tile(scorer.attention.base.astype(np.float32), (stop - start, 1)),
                self.targets.take(np.arange(start, stop)).table(),
                self.held_out_weights[start:stop],
            )

        lengths, *rest = map(
            np.concatenate, zip(*run_all(sample_fold, range(FOLDS), self.data.threads), strict=True)
        )
        sample = Sample(offsets_of(lengths), *rest)
        typical_strength = float(np.sqrt(np.mean(sample.cues[:, STRENGTH] ** 2, dtype=np.float64))) + 1e-6
        return fit_attention(sample, self.multilabel, self.data.seed, self.data.threads), typical_strength

    def _hold_out(
        self, chosen: Candidate, fitted: Fitted, typical_strength: float, need_gates: bool = True
    ) -> tuple[HeldOut, Array]:
        """Every text's logits and gates, by the weights that did not see it."""

        def score_fold(fold: int) -> tuple[Array, Array]:
            scorer, kept = self._scorer(chosen, fold, fitted, typical_strength), self._scored_rows(fold)
            logits, gates = [np.empty((0, self.labels), np.float32)], [np.empty(0, np.float32)]
            room = kept.stop - kept.start
            for part in chosen.corpus.parts(
                kept.start, self.starts[fold + 1] if need_gates else kept.stop, PART_ENTRIES
            ):
                scored = scorer(part)
                logits.append(scored.logits[:room].astype(np.float32))
                gates.append(np.minimum(scored.gates[: len(part.sentence_words) - 1], 2).astype(np.float32))
                room -= len(logits[-1])
            return np.concatenate(logits), np.concatenate(gates)

        logits, gates = map(
            np.concatenate, zip(*run_all(score_fold, range(FOLDS), self.data.threads), strict=True)
        )
        return HeldOut(self.order[np.r_[*map(self._scored_rows, range(FOLDS))]], logits), gates
