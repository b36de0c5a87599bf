"""embed's training: sift first, then the encoder reads once, and the head and the efforts are fitted."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from keysift.core.arrays import Array
from keysift.core.sections import Section
from keysift.data.label_hints import LabelHints
from keysift.data.vectors.language import default_vectors
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import VectorSource
from keysift.errors import KeysiftError, warn
from keysift.methods.cascade.blend import confidences_of
from keysift.methods.cascade.effort_curve import EffortCurve, no_help_notice
from keysift.methods.contract import HeldOut, MethodFit, TrainingSet
from keysift.methods.embed.fit_head import HeadSearch
from keysift.methods.embed.sample import ReadSample
from keysift.methods.sift.fit import steps as sift_training
from keysift.methods.sift.fit.packing import pack
from keysift.methods.sift.sift import Sift

ROOM = 100  # words, which make about 128 tokens
FEW_ROWS_ROOM = 200  # with few labels sift's choice is poor, so the gate gets more to choose from
MARKED_ROOM = 1000  # marks teach the head to find the key sentences, so it needs to see most of a text
AMPLE_ROWS = 2000  # with fewer labels, sift is too often sure and wrong to decide any text alone
# By default the least effort that gives up no more than this much accuracy, or this share of the gain.
SMALL_LOSS, SMALL_SHARE = 0.001, 0.03
SHORT_TEXT, SHORT_TEXT_FACTOR = 30, 0.1  # words; such texts are cheap to read, so far less is given up


def _open_encoder(name: str) -> SentenceEncoder:
    try:
        encoder = SentenceEncoder.of(VectorSource(name))
    except KeysiftError as error:
        raise type(error)(
            f"{error} That needs --method sift too: embed cannot do without an encoder."
        ) from None
    if encoder is None:
        raise KeysiftError(
            f"embed needs a BERT-style sentence encoder, and {name} is not one. "
            "Name such a model with `vectors` (--vectors), or leave that out."
        )
    return encoder


def _are_few(data: TrainingSet) -> bool:
    return bool(data.is_labelled.sum() < AMPLE_ROWS)


def _default_room(data: TrainingSet) -> int:
    if data.marks is not None:
        return MARKED_ROOM
    return FEW_ROWS_ROOM if _are_few(data) else ROOM


def _default_effort(data: TrainingSet, curve: EffortCurve, helps: bool | None) -> float:
    """With marks every text is read, since the encoder then picks the better key sentences too."""
    if helps is None or data.marks is not None or _are_few(data):
        return 1.0
    if not helps:
        return 0.0
    factor = SHORT_TEXT_FACTOR if np.diff(data.texts.text_words).mean() <= SHORT_TEXT else 1
    return curve.least_effort(lambda gain, most: most - gain <= factor * max(SMALL_LOSS, SMALL_SHARE * most))


def _sift_logits(data: TrainingSet, saved: Section) -> Array:
    sift = Sift(saved, data.targets.count, data.targets.multilabel)
    return np.concatenate([sift.read(scan).logits for scan in data.texts.scans()])


def train(data: TrainingSet, settings: Mapping[str, Any]) -> MethodFit:
    name = data.vectors or default_vectors(data.texts)
    data.progress("Opening the encoder", 0, 1)
    encoder = data.encoder or _open_encoder(name)
    hints = data.hints.given if data.hints else LabelHints.of(data.labels, data.keywords, None)
    if data.guesses is None and not any(data.keywords):  # naming the encoder gives sift no word vectors
        data = replace(data, hints=None)
    if settings.get("marks") == "ignore":
        data = replace(data, marks=None, marked_words=None)
    trained = sift_training.train(data, settings)
    of_sift, out_of_fold = pack(data, trained), trained.held_out
    importances, guess_weight = trained.importances, trained.guess_weight
    # The gate keeps them: among few rows, sift sometimes sets sound marks aside by chance.
    if data.marks is not None and not trained.uses_marks and "marks" not in settings:
        warn(
            "The marks did not help sift on held-out rows, or cover whole texts, so only the encoder's head "
            "learnt them. If they are not the words that decide, mark anew or use the setting marks=ignore."
        )
    del trained

    room = settings.get("max_words", _default_room(data))
    sample = ReadSample.of(data, encoder, importances, room)
    rows = sample.drawn.rows
    is_held = np.isin(out_of_fold.rows, rows[sample.drawn.is_typical])
    held_out = HeldOut(out_of_fold.rows[is_held], out_of_fold.logits[is_held].astype(np.float64))
    search = HeadSearch(data, sample, held_out, hints.encoded(encoder), guess_weight)
    chosen = search.best(settings.get("head_cost"))
    head, learnt = search.final(chosen)

    curve = EffortCurve(data, settings, out_of_fold.logits, held_out, chosen.blended)
    helps = curve.encoder_helps(allows_draw=_are_few(data))
    effort = settings.get("effort", _default_effort(data, curve, helps))
    if helps is False:
        warn(no_help_notice(helps, effort))
    values = {
        "effort": effort,
        "encoder_helps": helps,
        "encoder": name,
        "max_words": room,
        "head_cost": chosen.cost,
        "name_weight": chosen.name_weight,
        "rows_read": len(rows),
    }
    saved = Section(values).with_part("head", head._asdict()).with_part("encoder", encoder.saved().arrays)
    fit = curve.method_fit(of_sift, saved, chosen.blend, sample.seconds)
    if data.is_labelled.all():
        return fit
    logits = _sift_logits(data, of_sift)  # which stand for the rows that the encoder has not read
    is_doubted = confidences_of(logits[rows], data.targets.multilabel) < curve.thresholds[effort]
    logits[rows[is_doubted]] = chosen.blend(logits[rows], learnt[: len(rows)])[is_doubted]
    return fit._replace(unlabelled=logits[~data.is_labelled])
