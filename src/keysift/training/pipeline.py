"""What training is for every method: folds before it, and calibration, `unsure` and the score after it."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.progress import Progress
from keysift.core.sections import Section
from keysift.data.labels import find_label
from keysift.data.row_roles import OLD_LABEL, is_fair
from keysift.data.text.near_copies import copy_damping, group_copies
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.scanner import SCANNER_VERSION
from keysift.data.text.vocabulary import Vocabulary
from keysift.data.text.word_ids import WordIds, number_words
from keysift.data.vectors.sources import source_of
from keysift.files.model_file import FORMAT_VERSION
from keysift.methods.contract import HeldOut, Method, TrainingSet
from keysift.model.decision import Decider, Verdict
from keysift.model.efforts import with_point
from keysift.model.options import Options
from keysift.model.report import Report
from keysift.training.examples import Examples
from keysift.training.validation import ValidationPlan
from keysift.version import __version__


class ModelFit(NamedTuple):
    sections: dict[str, Section]  # of a model
    rows: Array  # that were held out
    probabilities: Array  # (those rows, labels)
    copies: Array  # a group number for each row
    together: Array  # the same, with the caller's groups joined in
    words: WordIds


def _unknown_word_share(texts: ScannedTexts, words: WordIds, copies: Array) -> float:
    """The share of a new text's words that will be unknown: that of the words which only one text has."""
    first_rows = np.searchsorted(texts.text_words, words.first_place, side="right") - 1
    is_alone = words.text_counts <= np.bincount(copies)[copies[first_rows]]
    return float(words.text_counts[is_alone].sum() / words.text_counts.sum())


def _learnt_logits(method: type[Method], saved: Section, data: TrainingSet) -> Array:
    """What the finished model makes of the texts whose labels were guessed."""
    if data.guesses is None:
        return np.zeros((0, len(data.labels)))
    finished = method.restore(saved, len(data.labels), False)
    return np.asarray(
        np.concatenate([finished.read(scan).logits for scan in data.texts.scans()])[~data.is_labelled]
    )


def fit(
    method: type[Method],
    examples: Examples,
    options: Options,
    groups: list[Any] | None,
    times: list[Any] | None,
    threads: int | None,
    progress: Progress,
    checkpoint: Path | None,
    widen: Callable[[TrainingSet], TrainingSet] | None = None,
) -> ModelFit:
    """If the examples are a sample, `widen` adds the shards."""
    texts, targets, is_labelled = examples.texts, examples.targets, examples.is_labelled
    words = number_words(texts)
    plan = ValidationPlan(examples, group_copies(texts, words, threads), groups, times, options.seed)
    copies = plan.copies
    keywords: list[list[str]] = [[] for _ in examples.labels]
    for label, words_of_label in options.keywords:
        keywords[find_label(label, examples.labels, "keywords")] += words_of_label
    data = TrainingSet(
        labels=examples.labels,
        keywords=keywords,
        vectors=source_of(options.vectors, method.takes_guide and bool(options.keywords)),
        validation=plan.single_part(),
        checkpoint=checkpoint,
        data_hash=examples.digest(),
        texts=texts,
        words=words,
        vocabulary=Vocabulary.of(texts, words),
        targets=targets,
        is_labelled=is_labelled,
        row_weights=examples.row_weights * copy_damping(copies),
        roles=examples.roles,
        held_out_weights=examples.row_weights * plan.fitting_shares,
        copies=copies,
        folds=plan.folds,
        seed=options.seed,
        threads=threads,
        progress=progress,
    )
    if method.takes_guide and options.is_guided:
        from keysift.training.pseudo_labels import add_pseudo_labels  # slow to import

        data = add_pseudo_labels(data, options)
    saved, (held, logits), efforts = method.train(widen(data) if widen else data, options.settings)
    is_fairly_held = plan.is_fairly_held(held)
    held, learnt = held[is_fairly_held], _learnt_logits(method, saved, data)
    is_checked = plan.is_checked and (data.guesses is None or bool(data.held_out_weights.any()))
    fair_shares, scored = plan.fair_shares if is_checked else None, plan.scored(held)

    def judged(logits: Array) -> tuple[Decider, Verdict, dict[str, Any]]:
        judge, verdict = Decider.fit(
            data, HeldOut(held, logits[is_fairly_held]), fair_shares, options, learnt
        )
        report = None
        if plan.can_tell(held[scored]):
            truth, own = targets.take(held[scored]), verdict.take(scored)
            report = Report.of(truth, own.predicted, own.confidences, own.unsure, examples.labels)
        is_told = report or not is_labelled.all()
        unsure_share = float(verdict.unsure[plan.is_usual[held]].mean()) if is_told else None
        return judge, verdict, {"validation": report and report.saved(), "unsure_share": unsure_share}

    judge, verdict, scores = judged(logits)
    is_final = examples.roles != OLD_LABEL
    is_counted = is_labelled & is_final
    facts = {
        "format_version": FORMAT_VERSION,
        "keysift_version": __version__,
        "scanner_version": SCANNER_VERSION,
        "labels": examples.labels,
        "multilabel": targets.multilabel,
        "label_counts": targets.take(np.flatnonzero(is_final)).sizes().tolist(),
        "guessed_counts": judge.calibration.decide(judge.calibration.probabilities(learnt)).sizes().tolist(),
        "rows": int(is_counted.sum()),
        "rows_picked": int((is_counted & ~is_fair(examples.roles)).sum()),
        "rows_guessed": int((~is_labelled).sum()),
        "rows_without_text": examples.without_text,
        "rows_without_label": examples.without_label,
        "near_copies": int(is_counted.sum()) - len(np.unique(copies[is_counted])),
        "unsure_is_checked": is_checked,
        "unknown_word_share": _unknown_word_share(texts, words, copies),
        "split": "time" if times is not None else "folds" if groups is None else "groups",
        "options": asdict(options),
        "data_hash": data.data_hash,
        **scores,
        "test": None,
        "source": {},
    }
    sections = {"model": Section(facts), "method": saved, **judge.saved()}
    for effort in efforts:
        own_judge, _, own_scores = judged(effort.logits)
        sections = with_point(sections, effort, own_judge, own_scores)
    return ModelFit(sections, held, verdict.probabilities, copies, plan.together, words)
