"""What held-out loss chooses: the recipe, the cost, parts of words, balance, and the weight of guesses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels.lanes import LANES
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS
from keysift.methods.contract import TrainingSet
from keysift.methods.sift.fit.candidate import SvmCandidate
from keysift.methods.sift.fit.corpus import FEW_TEXTS, MANY_WORDS, Bags, Corpus, build_corpora
from keysift.methods.sift.fit.parts import may_help, parted, with_unknown_words
from keysift.methods.sift.fit.prior import Prior, with_hint_phrases
from keysift.methods.sift.fit.problems import WHOLE, FoldedRows
from keysift.methods.sift.fit.rare_labels import Rarity
from keysift.methods.sift.fit.scales import Scales, presence_of, rare_label_scales, shared_scales
from keysift.methods.sift.fit.search import CHOOSING_ROWS, GridSearch
from keysift.methods.sift.fit.sharded import ShardedBags, build_sharded
from keysift.methods.sift.fit.title_stems import FEWEST_TITLES, TITLE_SCALE, title_stems
from keysift.methods.sift.titles import have_titles

COSTS = (1.0, 0.3, 0.1, 0.03)
GUESS_WEIGHTS = (0.3, 0.03, 0.0)  # against a labelled row's
CLEAR_HARM = 0.03  # a lower weight must win by this share of the loss
CLEAR_PARTS_GAIN = 0.01  # of the loss: parts of words make a model larger and slower
SAMPLE_FRACTION, LEAST_SAMPLED, SAMPLED_A_LABEL = 6, 2000, 100  # a sixth of the rows, and at least so many
NEAR_BEST = 0.03  # of the loss on that sample
STEPS = 6


def summed_vectors(prior: Prior | None, bags: Bags) -> Array:
    return prior.sums(bags) if prior else np.zeros((len(bags.offsets) - 1, 0), np.float32)


def _scales(corpus: Corpus, bags: Bags, rows: FoldedRows) -> Scales:
    """A fold's scales go by its own guesses, since the others' have seen its labels."""
    scales_from = rare_label_scales if rows.rarity.rows else shared_scales
    if rows.guesses is None or not (rows.guess_weight and rows.is_labelled.any()):
        return scales_from(corpus, bags, rows.targets, presence_of(rows.is_learnt, rows.weights))
    squares, texts = np.zeros((2, WHOLE + 1, len(corpus.keys)), np.float32)
    for fold, (targets, is_trusted) in enumerate(zip(*rows.guesses, strict=True)):
        scales = scales_from(corpus, bags, targets, presence_of(rows.is_learnt, rows.weights * is_trusted))
        squares[fold], texts[fold] = scales.squares[fold], scales.texts[fold]
    return Scales(squares, texts)


def _stress_titles(data: TrainingSet, rows: FoldedRows, corpus: Corpus, scales: Scales) -> None:
    if rows.rarity.is_scarce and corpus.recipe == "titled":
        scales.squares[:, title_stems(data.texts, corpus)] *= TITLE_SCALE**2


def _recipes(data: TrainingSet) -> list[str]:
    """Those worth trying. Shards are counted for one recipe with stems, and have rows enough for titles."""
    if not have_titles(data.texts):
        return ["topic", "tone"]
    return ["topic", "tone", "titled"] if data.shards is None else ["titled", "tone"]


def _contenders(data: TrainingSet, recipes: list[str], cost: float) -> list[str]:
    """Of large data, only the recipes that come near the best on a sample are counted in every text."""
    count = max(len(data.folds) // SAMPLE_FRACTION, LEAST_SAMPLED, SAMPLED_A_LABEL * data.targets.count)
    is_plain = data.shards is None and data.hints is None and data.guesses is None and data.marks is None
    if (
        not is_plain
        or len(recipes) == 1
        or len(data.words.numbers) <= MANY_WORDS
        or 2 * count > len(data.folds)
    ):
        return recipes
    sample = data.take(np.sort(np.random.default_rng(data.seed).permutation(len(data.folds))[:count]))
    if not sample.held_out_weights.any():
        return recipes
    rows = FoldedRows(sample, 1, Rarity())

    def loss(corpus: Corpus) -> float:
        bags = corpus.bags()
        candidate = SvmCandidate(
            corpus, bags, summed_vectors(None, bags), None, _scales(corpus, bags, rows), {}, cost
        )
        return GridSearch(rows, [cost], None).choose([candidate], [cost])[1]

    losses = run_all(loss, build_corpora(sample, recipes, rows.order), data.threads)
    return [
        recipe for recipe, own in zip(recipes, losses, strict=True) if own <= min(losses) * (1 + NEAR_BEST)
    ]


def _loses_at_once(search: GridSearch, candidate: SvmCandidate, rival: SvmCandidate) -> bool:
    """Whether it does worse on the folds that one run of the solver takes, if those have rows enough."""
    rows = search.rows
    folds = range(FOLDS)[-max(LANES // rows.columns, 1) :]
    if len(folds) == FOLDS or rows.held_out_weights[rows.starts[folds[0]] :].sum() < CHOOSING_ROWS:
        return False
    own, other = (search.choose([one], [rival.cost], folds)[1] for one in (candidate, rival))
    return own > other


def _with_parts(
    data: TrainingSet, settings: Mapping[str, Any], search: GridSearch, plain: SvmCandidate, plain_loss: float
) -> tuple[SvmCandidate, float]:
    """The candidate with parts of words if they are asked for or help, else `plain`; and its loss."""
    rows, is_asked = search.rows, settings.get("parts") == "use"
    is_possible = not (plain.prior or plain.sharded or rows.marked) and rows.guesses is None
    is_wanted = (
        is_asked if "parts" in settings else not rows.rarity.is_scarce and may_help(data, rows.columns)
    )
    if not (is_possible and is_wanted):
        return plain, plain_loss
    if not (found := parted(data, plain.corpus, plain.bags, rows, partial(_scales, rows=rows))):
        return plain, plain_loss
    corpus, scales = found
    _stress_titles(data, rows, plain.corpus, scales)
    candidate = replace(plain, corpus=corpus, bags=corpus.bags(), scales=scales, solutions={})
    if not is_asked and _loses_at_once(search, candidate, plain):
        return plain, plain_loss
    chosen, loss = search.choose([candidate], [plain.cost])
    if not is_asked and loss * (1 + CLEAR_PARTS_GAIN) >= plain_loss:
        return plain, plain_loss
    return replace(chosen, corpus=with_unknown_words(data, corpus, rows, scales)), loss


def choose(data: TrainingSet, settings: Mapping[str, Any]) -> tuple[GridSearch, SvmCandidate]:
    """The weight of guessed labels, the recipe and the cost with the least loss on held-out labelled rows."""
    costs: Sequence[float] = [settings["cost"]] if "cost" in settings else COSTS
    recipes = [settings["recipe"]] if "recipe" in settings else _recipes(data)
    guess_weights: Sequence[float] = GUESS_WEIGHTS
    if data.guesses is None:
        guess_weights = guess_weights[:1]
    elif not data.held_out_weights.any():
        costs, recipes, guess_weights = costs[:1], recipes[:1], guess_weights[:1]
    data.progress("Counting phrases", 0, STEPS)
    rarity = Rarity.of(data)
    choices = [FoldedRows(data, weight, rarity) for weight in guess_weights]
    if rarity.is_scarce:
        is_titled = rarity.rows >= FEWEST_TITLES and have_titles(data.texts)
        recipes = [settings.get("recipe", "titled" if is_titled else "topic")]
    elif rarity.rows and data.guesses is None:  # a label that a few words give away does better unbalanced
        choices.append(FoldedRows(data, guess_weights[0], Rarity()))
    elif not rarity.columns:
        recipes = _contenders(data, recipes, costs[0])
    sharded: dict[str, ShardedBags] = {}
    if data.shards is None:
        corpora = build_corpora(data, recipes, choices[0].order)
    else:
        corpora, sharded = build_sharded(data, recipes, choices[0].order)
    if data.hints:
        corpora = [with_hint_phrases(corpus, data.hints) for corpus in corpora]
    data.progress("Choosing a recipe", 1, STEPS)

    def best_with(rows: FoldedRows) -> tuple[float, GridSearch, SvmCandidate]:
        # At a low cost, keywords would drown what the rows teach.
        starts_low = rows.rarity.rows and "cost" not in settings and not any(data.keywords)
        search = GridSearch(rows, rows.rarity.costs if starts_low else costs, settings.get("prune"))
        # Word vectors can do harm too, so the last resort is the model of the labelled rows alone.
        hints = data.hints if rows.guess_weight or any(data.keywords) else None

        def start(corpus: Corpus) -> SvmCandidate:
            bags, shards = corpus.bags(), sharded.get(corpus.recipe)
            if not rows.guess_weight:
                corpus = replace(corpus, is_small=bool(rows.is_labelled.sum() <= FEW_TEXTS))
            scales = shards.scales(corpus, rows.targets) if shards else _scales(corpus, bags, rows)
            _stress_titles(data, rows, corpus, scales)
            if rows.marked:
                scales.squares[:] *= rows.marked.scale_factors(corpus)
            prior = Prior(hints, rows, corpus, bags, scales) if hints else None
            bags = rows.with_passages(corpus, bags)
            return SvmCandidate(
                corpus, bags, summed_vectors(prior, bags), prior, scales, {}, search.costs[0], shards
            )

        chosen, loss = search.choose(search.shortlisted(run_all(start, corpora, data.threads)), search.costs)
        chosen, loss = _with_parts(data, settings, search, chosen, loss)
        if rows.guess_weight != GUESS_WEIGHTS[0]:
            loss *= 1 + CLEAR_HARM
        return loss, search, chosen

    if not data.targets.take(np.flatnonzero(data.is_labelled)).sizes().all():
        choices = choices[:1]  # the labelled rows cannot speak for a label that only pseudo-labels have
    _, search, chosen = min(map(best_with, choices), key=lambda option: option[0])
    return search, chosen
