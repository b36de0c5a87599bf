"""sift's training, step by step: choose a recipe and a cost, solve, attend, and once more."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from keysift.arrays import Array
from keysift.folds import FOLDS
from keysift.method import HeldOut, TrainingSet
from keysift.sift.corpus import Corpus, build_corpora
from keysift.sift.linear import Candidate, Linear
from keysift.sift.phrases import RECIPES
from keysift.sift.relevance import presence_of, shared_scales
from keysift.sift.rounds import Round, saliences_of
from keysift.sift.rows import WHOLE, Rows
from keysift.sift.weights import Attention, Columns
from keysift.threads import run_all

COSTS = (1.0, 0.3, 0.1, 0.03)
# How much the gates vary, against their mean. Below the first, a second round gains nothing. Below the second
# saliences gain nothing, and they would keep every word in the table, which slows prediction.
EVEN_GATES, NOISY_GATES = 0.1, 0.7
STEPS = 6


class Trained(NamedTuple):
    corpus: Corpus
    columns: Columns
    masses: Array  # (phrases,)
    saliences: Array  # (phrases,) or empty
    attention: Attention
    cost: float
    rounds: int
    held_out: HeldOut


def train(data: TrainingSet, settings: Mapping[str, Any]) -> Trained:
    rows = Rows(data)
    linear = Linear(rows, [settings["cost"]] if "cost" in settings else COSTS, settings.get("prune"))
    recipes, presence = (
        [settings["recipe"]] if "recipe" in settings else list(RECIPES),
        presence_of(rows.folds, rows.weights),
    )

    def start(corpus: Corpus) -> Candidate:
        bags = corpus.bags()
        return Candidate(
            corpus, bags, shared_scales(corpus, bags, rows.targets, presence), {}, linear.costs[0]
        )

    data.progress("Counting phrases", 0, STEPS)
    candidates = run_all(start, build_corpora(data, recipes, rows.order), data.threads)
    data.progress("Choosing a recipe", 1, STEPS)
    chosen = linear.choose(candidates)
    del candidates
    linear.solve(chosen, range(FOLDS), {})
    data.progress("Learning attention", 2, STEPS)
    last_round = Round(rows, chosen)
    held_out, gates = last_round.hold_out()
    spread = gates.std() / max(gates.mean(), 1e-9)
    rounds = settings.get("rounds", 2 if spread > EVEN_GATES else 1)
    data.progress("Weighing phrases", 3, STEPS)
    if rounds == 2:
        earlier = chosen.solutions
        del last_round
        chosen = replace(chosen, bags=chosen.corpus.bags(gates), solutions={})
        if chosen.cost < linear.costs[0]:  # with the noise turned down, a higher cost may pay again
            chosen = linear.choose([chosen])
            earlier = chosen.solutions
        linear.solve(chosen, range(WHOLE + 1), dict(earlier))
        data.progress("Learning attention again", 4, STEPS)
        last_round = Round(
            rows, chosen, saliences_of(chosen.corpus, rows, gates) if spread > NOISY_GATES else None
        )
        held_out, _ = last_round.hold_out()
    else:
        linear.solve(chosen, [WHOLE], chosen.solutions)
    data.progress("Packing the model", 5, STEPS)
    columns, biases = chosen.of_fold(WHOLE, rows.columns)
    masses, saliences = chosen.scales.squares[WHOLE], last_round.saliences[WHOLE]
    return Trained(
        chosen.corpus, columns, masses, saliences, last_round.attention(biases), chosen.cost, rounds, held_out
    )
