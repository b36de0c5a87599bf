"""New texts beside those that a model was trained on."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.checks import checked, fraction
from keysift.core.threads import thread_count
from keysift.data.labels import Label
from keysift.data.text.character_kinds import DIGIT, EMOJI, KIND
from keysift.data.text.containers import as_texts
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.word_ids import number_words
from keysift.errors import KeysiftError
from keysift.model.facts import Facts
from keysift.model.model import Model, checked_model

LIMITS = {"label_mix": 0.1, "unknown_words": 0.02, "unsure": 0.1}
Z = 3.0  # standard errors; with three signals, a false alarm once in some 250 runs
NEW_WORDS = 20


@dataclass(frozen=True, slots=True)
class Signal:
    trained: float | None  # None if the model was trained on too few rows to tell
    new: float
    limit: float  # the rise that counts, with what chance could add at these sizes
    drifted: bool


@dataclass(frozen=True, slots=True)
class Shares:
    trained: float
    new: float


@dataclass(frozen=True)
class Drift:
    """How new texts differ from a model's training texts, from `keysift.drift`.

    There are three signals. Each has its value for held-out training texts (`trained`) and for the `new`
    texts, the `limit` on its rise, and whether it has `drifted`. `trained` is None if too few rows trained to
    tell.

    Attributes:
        rows: How many of the new texts are not empty.
        drifted: Whether any signal has drifted.
        label_mix: The signal for the share of the texts that would have to change label to give the old mix.
        unknown_words: The signal for the share of each text's different words that no training text had. Its
            `trained` value is the share that only one training text had.
        unsure: The signal for the share of the texts that are unsure.
        labels: For each label, its share of the predictions, as `trained` and `new`.
        new_words: The commonest words that training never saw, each with how many texts hold it.
    """

    rows: int
    drifted: bool
    label_mix: Signal
    unknown_words: Signal
    unsure: Signal
    labels: dict[Label, Shares]
    new_words: list[tuple[str, int]]

    def to_dict(self) -> dict[str, Any]:
        """Give what `keysift drift --json` prints, ready for `json.dumps`.

        Example:
            >>> keysift.drift(model, texts).to_dict()["drifted"]
            False
        """
        return asdict(self)


def _signal(trained: float | None, new: float, limit: float, chance: float) -> Signal:
    limit = max(limit, chance)
    return Signal(trained, new, limit, trained is not None and new - trained > limit)


def _share_signal(trained: float | None, new: float, limit: float, noise: float) -> Signal:
    """`noise` is the sum of 1 / size over the two samples."""
    pooled = ((trained or 0) + new) / 2
    return _signal(trained, new, limit, Z * math.sqrt(pooled * (1 - pooled) * noise))


def _mix_signal(trained: Array, new: Array, limit: float, noise: float) -> Signal:
    trained, new = (shares / max(shares.sum(), 1e-9) for shares in (trained, new))
    errors = np.sqrt(trained * (1 - trained) * noise)
    # Two samples of one mix differ too: by this mean, and with this spread at most.
    chance = errors.sum() / math.sqrt(2 * math.pi) + Z * math.sqrt((errors**2).sum() * (1 - 2 / math.pi) / 2)
    return _signal(0, float(np.abs(new - trained).sum() / 2), limit, float(chance))


def _trained_shares(facts: Facts) -> Array:
    """What the model said of held-out texts, and not their true labels: it may favour some."""
    counts, report = np.array(facts.label_counts, float), facts.validation
    if report is not None:
        scores = [report.per_label[label] for label in facts.labels]
        # Scaled to every row, since the report counts copies once.
        counts *= [score.recall / (score.precision or 1) if score.support else 1 for score in scores]
    return np.asarray((counts + facts.guessed_counts) / (facts.rows + facts.rows_guessed))


def _new_words(model: Model, texts: ScannedTexts) -> tuple[float, list[tuple[str, int]]]:
    words = number_words(texts)
    counts = words.text_counts * ~np.isin(words.keys, model.vocabulary.keys)
    kinds = texts.kinds[words.first_place] & KIND
    listable = np.flatnonzero((counts > 1) & (kinds <= EMOJI) & (kinds != DIGIT))
    top = listable[np.argsort(-counts[listable].astype(np.int64), kind="stable")[:NEW_WORDS]]
    spellings = texts.phrases(words.first_place[top].astype(np.int64), np.ones(len(top), np.int64))
    unknown_share = float(counts.sum() / words.text_counts.sum())
    return unknown_share, list(zip(spellings, counts[top].tolist(), strict=True))


def _limits(value: Any) -> dict[str, float]:
    """a dict of shares from 0 to 1, for any of label_mix, unknown_words and unsure"""
    if dict(value).keys() - LIMITS.keys():
        raise ValueError
    return LIMITS | {name: fraction(limit) for name, limit in dict(value).items()}


def drift(
    model: Model,
    texts: Iterable[str | None],
    *,
    limits: Mapping[str, float] | None = None,
    threads: int | None = None,
) -> Drift:
    """Compare new texts with a model's training texts. It needs no labels and no training data.

    Drift says that the texts have changed, and not that the model is wrong.

    Args:
        model: A `keysift.Model`.
        texts, threads: As for `keysift.train`.
        limits: How far each signal may rise. The defaults are `{"label_mix": 0.1, "unknown_words": 0.02,
            "unsure": 0.1}`. On few texts a limit grows to three standard errors, so that chance seldom raises
            an alarm.

    Returns:
        A `keysift.Drift`.

    Example:
        >>> found = keysift.drift(model, [f"The webhook failed with code {code}." for code in range(50)])
        >>> found.drifted, found.new_words[0]
        (True, ('webhook', 50))
    """
    model, given, threads = checked_model(model), as_texts(texts), thread_count(threads)
    allowed, facts = checked("limits", limits or {}, _limits), model.facts
    # Since format 3 training hides addresses and long numbers, so they do not count as new words.
    # Prediction does not hide them, which is why it cannot share this scan.
    ignore_rules = facts.options.training_ignore_rules() if facts.format_version >= 3 else model.ignore_rules
    scanned = ScannedTexts(given, ignore_rules, threads) if len(given) else None
    if scanned is None or not scanned.text_words[-1]:
        raise KeysiftError("No row has text, so there is nothing to compare. Check the columns.")
    has_text = np.diff(scanned.text_words) > 0
    predicted, _, unsure = model.verdicts(given, threads)
    rows, trained = int(has_text.sum()), _trained_shares(facts)
    new = predicted.take(np.flatnonzero(has_text)).sizes() / rows
    held_out = facts.validation.rows if facts.validation else facts.rows
    noise = 1 / rows + 1 / (held_out + facts.rows_guessed)
    unknown_share, new_words = _new_words(model, scanned)
    signals = (
        _mix_signal(trained, new, allowed["label_mix"], noise),
        _share_signal(facts.unknown_word_share, unknown_share, allowed["unknown_words"], noise),
        _share_signal(facts.unsure_share, float(unsure[has_text].mean()), allowed["unsure"], noise),
    )
    shares = dict(zip(model.labels, map(Shares, trained.tolist(), new.tolist()), strict=True))
    return Drift(rows, any(signal.drifted for signal in signals), *signals, shares, new_words)
