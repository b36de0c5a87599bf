"""sift's training, step by step: choose a recipe and a cost, solve, attend, and once more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array, take_rows
from keysift.core.threads import run_all
from keysift.data.folds import FOLDS
from keysift.methods.contract import HeldOut, TrainingSet
from keysift.methods.losses import fit_temperature
from keysift.methods.sift.fit.corpus import FEW_TEXTS, Bags, Corpus, build_corpora
from keysift.methods.sift.fit.gates import AttentionRound, saliences_of
from keysift.methods.sift.fit.marked import are_borne_out, has_telling_marks
from keysift.methods.sift.fit.parts import may_help, parted, with_unknown_words
from keysift.methods.sift.fit.prior import Prior, with_hint_phrases
from keysift.methods.sift.fit.problems import WHOLE, FoldedRows
from keysift.methods.sift.fit.rare_labels import Rarity
from keysift.methods.sift.fit.scales import Scales, presence_of, rare_label_scales, shared_scales
from keysift.methods.sift.fit.search import GridSearch, SvmCandidate
from keysift.methods.sift.fit.sharded import ShardedBags, build_sharded
from keysift.methods.sift.fit.sharing import with_shared_weights
from keysift.methods.sift.fit.title_stems import FEWEST_TITLES, TITLE_SCALE, title_stems
from keysift.methods.sift.titles import have_titles
from keysift.methods.sift.weights import Attention, Columns

COSTS = (1.0, 0.3, 0.1, 0.03)
# How much the gates vary, against their mean. Below the first, a second round gains nothing. Below the second
# saliences gain nothing, and they would keep every word in the table, which slows prediction.
EVEN_GATES, NOISY_GATES = 0.1, 0.7
GUESS_WEIGHTS = (0.3, 0.03, 0.0)  # against a labelled row's
CLEAR_HARM = 0.03  # a lower weight must win by this share of the loss
# The held-out loss that marks may have, against that of the labels alone. Sound ones give better key
# sentences even where the loss is level; doubtful ones must win clearly.
SOUND_MARKS_LOSS, DOUBTFUL_MARKS_LOSS = 1.03, 0.97
CLEAR_PARTS_GAIN = 0.01  # of the loss: parts of words make a model larger and slower
STEPS = 6


class SiftFit(NamedTuple):
    corpus: Corpus
    order: Array  # the row of each of the corpus's texts
    columns: Columns
    squares: Array  # (phrases,) squared scales
    saliences: Array  # (phrases,) or empty
    attention: Attention
    cost: float
    rounds: int
    guess_weight: float
    held_out: HeldOut
    importances: Array  # (sentences,) out of fold too, and in the order of the training set
    uses_marks: bool = False


def _vectors(prior: Prior | None, bags: Bags) -> Array:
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


def _tries_parts(
    data: TrainingSet, settings: Mapping[str, Any], rows: FoldedRows, chosen: SvmCandidate
) -> bool:
    if chosen.prior or chosen.sharded or rows.marked or rows.guesses is not None:
        return False
    if "parts" in settings:
        return bool(settings["parts"] == "use")
    return not rows.rarity.is_scarce and may_help(data, rows.columns)


def _with_parts(
    data: TrainingSet, search: GridSearch, plain: SvmCandidate, to_beat: float
) -> tuple[SvmCandidate, float] | None:
    """The candidate with parts of words, and its held-out loss, if that is low enough."""
    rows = search.rows
    if not (found := parted(data, plain.corpus, plain.bags, rows, partial(_scales, rows=rows))):
        return None
    corpus, scales = found
    _stress_titles(data, rows, plain.corpus, scales)
    chosen, loss = search.choose(
        [replace(plain, corpus=corpus, bags=corpus.bags(), scales=scales, solutions={})]
    )
    if loss * (1 + CLEAR_PARTS_GAIN) >= to_beat:
        return None
    return replace(chosen, corpus=with_unknown_words(data, corpus, rows, scales)), loss


def _choose(data: TrainingSet, settings: Mapping[str, Any]) -> tuple[GridSearch, SvmCandidate]:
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
                corpus, bags, _vectors(prior, bags), prior, scales, {}, search.costs[0], shards
            )

        chosen, loss = search.choose(search.shortlisted(run_all(start, corpora, data.threads)))
        if _tries_parts(data, settings, rows, chosen):
            chosen, loss = _with_parts(data, search, chosen, np.inf if "parts" in settings else loss) or (
                chosen,
                loss,
            )
        if rows.guess_weight != GUESS_WEIGHTS[0]:
            loss *= 1 + CLEAR_HARM
        return loss, search, chosen

    if not data.targets.take(np.flatnonzero(data.is_labelled)).sizes().all():
        choices = choices[:1]  # the labelled rows cannot speak for a label that only pseudo-labels have
    _, search, chosen = min(map(best_with, choices), key=lambda option: option[0])
    return search, chosen


def _fit(data: TrainingSet, settings: Mapping[str, Any]) -> SiftFit:
    search, chosen = _choose(data, settings)
    rows = search.rows
    search.solve(chosen, range(FOLDS), {})
    chosen = search.with_platt_scaling(chosen)
    data.progress("Learning attention", 2, STEPS)
    taught = rows.marked.saliences(chosen.corpus) if rows.marked else None
    last_round = AttentionRound(rows, chosen, taught)
    held_out, gates, importances = last_round.hold_out()
    spread = gates.std() / max(gates.mean(), 1e-9)
    rounds = settings.get("rounds", 2 if spread > EVEN_GATES else 1)
    data.progress("Weighing phrases", 3, STEPS)
    if rounds == 2:
        earlier = chosen.solutions
        if chosen.sharded:
            gated = chosen.sharded.with_gates([last_round.scorer(fold) for fold in range(FOLDS)])
            chosen = replace(chosen, sharded=gated)
        del last_round
        bags = rows.with_passages(chosen.corpus, chosen.corpus.bags(gates))
        chosen = replace(chosen, bags=bags, vectors=_vectors(chosen.prior, bags), solutions={})
        if chosen.cost < max(search.costs):  # with the noise turned down, a higher cost may pay again
            chosen, _ = search.choose([chosen])
            earlier = chosen.solutions
        search.solve(chosen, range(WHOLE + 1), dict(earlier))
        chosen = search.with_platt_scaling(chosen)
        data.progress("Learning attention again", 4, STEPS)
        saliences = saliences_of(chosen.corpus, rows, gates) if spread > NOISY_GATES else None
        if taught is not None:
            saliences = taught if saliences is None else taught + saliences
    else:
        search.solve(chosen, [WHOLE], chosen.solutions)
        saliences = taught
    unshared, chosen = chosen, with_shared_weights(search, chosen)
    if rounds == 2 or chosen is not unshared:
        last_round = AttentionRound(rows, chosen, saliences)
        held_out, _, importances = last_round.hold_out()
    data.progress("Packing the model", 5, STEPS)
    columns, biases = chosen.of_fold(WHOLE, range(rows.columns))
    columns, squares = chosen.corpus.folded(columns, chosen.scales.squares[WHOLE])
    saliences = last_round.saliences[WHOLE]
    attention = last_round.attention(biases)
    importances[take_rows(data.texts.text_sentences, rows.order)[0]] = importances.copy()
    settled = chosen.cost, rounds, rows.guess_weight
    return SiftFit(
        chosen.corpus, rows.order, columns, squares, saliences, attention, *settled, held_out, importances
    )


def _held_out_loss(data: TrainingSet, fitted: SiftFit) -> float:
    rows, logits = fitted.held_out
    truth = data.targets.take(rows).table()
    return fit_temperature(logits, truth, data.held_out_weights[rows], data.targets.multilabel)[1]


def train(data: TrainingSet, settings: Mapping[str, Any]) -> SiftFit:
    """With the marks, unless the labels alone do better on held-out rows."""
    unmarked = replace(data, marks=None, marked_words=None)
    if settings.get("marks") == "ignore" or not has_telling_marks(data):
        return _fit(unmarked, settings)
    marked = _fit(data, settings)._replace(uses_marks=True)
    if "marks" in settings or not data.held_out_weights.any():
        return marked
    plain = _fit(replace(unmarked, progress=lambda *_: None), settings)
    allowed = SOUND_MARKS_LOSS if are_borne_out(data, plain.importances) else DOUBTFUL_MARKS_LOSS
    return marked if _held_out_loss(data, marked) <= allowed * _held_out_loss(data, plain) else plain
