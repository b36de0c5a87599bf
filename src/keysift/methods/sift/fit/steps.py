"""sift's training, step by step: choose a recipe and a cost, solve, attend, and once more."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from keysift.core.arrays import Array, take_rows
from keysift.core.progress import silent
from keysift.data.folds import FOLDS
from keysift.errors import warn
from keysift.methods.contract import HeldOut, TrainingSet
from keysift.methods.losses import fit_temperature
from keysift.methods.sift.fit.choice import STEPS, choose, summed_vectors
from keysift.methods.sift.fit.corpus import Corpus
from keysift.methods.sift.fit.gates import AttentionRound, saliences_of
from keysift.methods.sift.fit.marked import are_borne_out, has_telling_marks
from keysift.methods.sift.fit.parts import PartedCorpus
from keysift.methods.sift.fit.problems import WHOLE
from keysift.methods.sift.fit.sharing import with_shared_weights
from keysift.methods.sift.weights import Attention, Columns

# How much the gates vary, against their mean. Below the first, a second round gains nothing. Below the second
# saliences gain nothing, and they would keep every word in the table, which slows prediction.
EVEN_GATES, NOISY_GATES = 0.1, 0.7
# The held-out loss that marks may have, against that of the labels alone. Sound ones give better key
# sentences even where the loss is level, and the seed alone moves it by 5%. Doubtful ones must win clearly.
SOUND_MARKS_LOSS, DOUBTFUL_MARKS_LOSS = 1.1, 0.97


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


def _fit(data: TrainingSet, settings: Mapping[str, Any]) -> SiftFit:
    search, chosen = choose(data, settings)
    rows = search.rows
    search.solve(chosen, range(FOLDS), {})
    chosen = search.with_platt_scaling(chosen)
    data.progress("Learning attention", 2, STEPS)
    taught = rows.marked.saliences(chosen.corpus) if rows.marked else None
    last_round = AttentionRound(rows, chosen, taught)
    held_out, gates, importances = last_round.hold_out()
    parameters = last_round.parameters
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
        chosen = replace(chosen, bags=bags, vectors=summed_vectors(chosen.prior, bags), solutions={})
        if chosen.cost < max(search.costs):  # with the noise turned down, a higher cost may pay again
            chosen, _ = search.choose([chosen], [cost for cost in search.costs if cost >= chosen.cost])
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
        last_round = AttentionRound(rows, chosen, saliences, parameters)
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


def _with_or_without_marks(data: TrainingSet, settings: Mapping[str, Any]) -> SiftFit:
    """With the marks, unless the labels alone do better on held-out rows."""
    unmarked = replace(data, marks=None, marked_words=None)
    if settings.get("marks") == "ignore" or not has_telling_marks(data):
        return _fit(unmarked, settings)
    marked = _fit(data, settings)._replace(uses_marks=True)
    if "marks" in settings or not data.held_out_weights.any():
        return marked
    plain = _fit(replace(unmarked, progress=silent), settings)
    allowed = SOUND_MARKS_LOSS if are_borne_out(data, plain.importances) else DOUBTFUL_MARKS_LOSS
    return marked if _held_out_loss(data, marked) <= allowed * _held_out_loss(data, plain) else plain


def train(data: TrainingSet, settings: Mapping[str, Any]) -> SiftFit:
    trained = _with_or_without_marks(data, settings)
    if settings.get("parts") == "use" and not isinstance(trained.corpus, PartedCorpus):
        warn(
            "The setting parts=use had no effect. Parts of words are not used with keywords, word vectors, "
            "unlabelled rows that teach or marks, on disk, or where no three texts share one. Leave it out."
        )
    return trained
