"""What training is for every method: folds before it, and calibration, `unsure` and the score after it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.progress import Progress, reporting
from keysift.core.threads import one_blas_thread, thread_count
from keysift.data.labels import find_label
from keysift.data.row_roles import OLD_LABEL
from keysift.data.text.near_copies import copy_damping, group_copies
from keysift.data.text.scanner import SCANNER_VERSION
from keysift.data.text.unshown import with_unshown
from keysift.data.text.vocabulary import Vocabulary
from keysift.data.text.word_ids import WordIds, number_words
from keysift.data.vectors.language import source_of
from keysift.files.model_file import FORMAT_VERSION
from keysift.methods.contract import Method, TrainingSet
from keysift.model.adjusting import guessed_counts, held_out_scores, warn_of_shortfalls
from keysift.model.chance import warn_if_guessing
from keysift.model.decision import wanted_recalls
from keysift.model.efforts import with_point, with_point_refitted
from keysift.model.facts import Facts
from keysift.model.model import Model
from keysift.model.options import Options
from keysift.model.report import Report
from keysift.training.corrections import logits_once_corrected
from keysift.training.examples import Examples, read_examples
from keysift.training.held_out_scoring import HeldOutScoring, held_out_rows
from keysift.training.marked_rows import count_marked, with_marks
from keysift.training.out_of_core import is_large, on_disk, sample_examples
from keysift.training.rows import Rows
from keysift.training.shard_folds import FoldAssigner
from keysift.training.unlabelled import examples_with_unlabelled
from keysift.training.validation import ValidationPlan
from keysift.version import __version__

# Gives the unlabelled rows their guesses, for a caller that has a teacher of its own.
Teach = Callable[[TrainingSet], TrainingSet]


class Job(NamedTuple):
    """How a training runs. None of this changes the model."""

    threads: int
    progress: Progress
    checkpoint: Path | None = None


@contextmanager
def running(threads: int | None, progress: bool | Progress, checkpoint: Path | None = None) -> Iterator[Job]:
    threads = thread_count(threads)
    with reporting(progress) as report, one_blas_thread():
        yield Job(threads, report, checkpoint)


class ModelFit(NamedTuple):
    model: Model
    rows: Array  # that were held out
    probabilities: Array  # (those rows, labels)
    copies: Array  # a group number for each row
    together: Array  # the same, with the caller's groups joined in
    words: WordIds


def _training_set(
    examples: Examples, words: WordIds, plan: ValidationPlan, options: Options, job: Job, teach: Teach | None
) -> TrainingSet:
    keywords: list[list[str]] = [[] for _ in examples.labels]
    for label, words_of_label in options.keywords:
        keywords[find_label(label, examples.labels, "keywords")] += words_of_label
    vocabulary = Vocabulary.of(examples.texts, words)
    data = TrainingSet(
        labels=examples.labels,
        keywords=keywords,
        vectors=examples.default_encoder
        or source_of(options.vectors, options.is_guided and bool(options.keywords), examples.texts),
        encoder=examples.encoder,
        validation=plan.single_part(),
        texts=examples.texts,
        words=words,
        vocabulary=with_unshown(vocabulary, examples.texts, words, examples.targets, plan.copies),
        targets=examples.targets,
        is_labelled=examples.is_labelled,
        row_weights=examples.row_weights * copy_damping(plan.copies),
        roles=examples.rows.roles,
        held_out_weights=examples.row_weights * plan.fitting_shares,
        copies=plan.copies,
        folds=plan.folds,
        seed=options.seed,
        **job._asdict(),
    )
    data = with_marks(data, examples)
    if teach is not None:
        data = teach(data)
    elif options.is_guided or not examples.is_labelled.all():
        from keysift.training.pseudo_labels import add_pseudo_labels  # slow to import

        data = add_pseudo_labels(data, options)
    if examples.origin is not None:
        job.progress("Assigning the folds", 0, 1)
        data = replace(data, shards=examples.origin.shards.map(FoldAssigner(data, examples)))
    return data


def _unknown_word_share(data: TrainingSet) -> float:
    """The share of a new text's words that will be unknown: that of the words which only one text has."""
    words, copies = data.words, data.copies
    first_rows = np.searchsorted(data.texts.text_words, words.first_place, side="right") - 1
    is_alone = words.text_counts <= np.bincount(copies)[copies[first_rows]]
    return float(words.text_counts[is_alone].sum() / words.text_counts.sum())


def _unlabelled_logits(method: Method, data: TrainingSet) -> Array:
    """What the finished method makes of the texts whose labels were guessed."""
    if data.is_labelled.all():
        return np.zeros((0, len(data.labels)))
    logits = np.concatenate([method.read(scan).logits for scan in data.texts.scans()])
    return np.asarray(logits[~data.is_labelled])


def fit(examples: Examples, options: Options, job: Job, teach: Teach | None = None) -> ModelFit:
    wanted_recalls(options, examples.labels)  # refuses an unknown label before the work
    words, counts = number_words(examples.texts), examples.counts
    plan = ValidationPlan(examples, group_copies(examples.texts, words, job.threads), options.seed)
    data = _training_set(examples, words, plan, options, job, teach)
    saved, (held, logits), efforts, unlabelled = options.method_type.train(data, options.settings)
    method = options.method_type.restore(saved, len(data.labels), data.targets.multilabel)

    is_fairly_held = plan.is_fairly_held(held)
    held = held[is_fairly_held]
    if unlabelled is None:
        unlabelled = _unlabelled_logits(method, data)
    logits, labels = logits[is_fairly_held].astype(np.float32), examples.labels
    rows, novelty = held_out_rows(examples, data, plan, held, logits.argmax(1))
    scoring = HeldOutScoring(rows, unlabelled, options, labels)

    # Folds go without the corrections. A method that holds out only once learns them before it is calibrated.
    bolder = None
    if (
        options.method_type.is_cross_validated
        and data.shards is None
        and rows.is_checked
        and OLD_LABEL in data.roles
    ):
        bolder = logits_once_corrected(method, data).logits[is_fairly_held]
    kept_logits, rules, verdict = scoring.decided(logits, bolder)
    warn_of_shortfalls(rules.calibration, labels)

    is_counted = data.is_labelled & (data.roles != OLD_LABEL)
    facts = Facts(
        format_version=FORMAT_VERSION,
        keysift_version=__version__,
        scanner_version=SCANNER_VERSION,
        labels=examples.labels,
        multilabel=examples.targets.multilabel,
        label_counts=counts.sizes(examples.labels).tolist(),
        guessed_counts=guessed_counts(rules.calibration, unlabelled, len(unlabelled)),
        rows=counts.labelled,
        rows_marked=count_marked(data, examples),
        rows_picked=counts.picked,
        rows_guessed=len(unlabelled),
        teacher=data.vectors if len(unlabelled) else None,
        rows_without_text=counts.without_text,
        rows_without_label=counts.without_label,
        rows_sampled=None if examples.origin is None else len(examples.rows),
        near_copies=int(is_counted.sum()) - len(np.unique(plan.copies[is_counted])),
        unsure_is_checked=rows.is_checked,
        unknown_word_share=_unknown_word_share(data),
        split=plan.split,
        options=options,
        data_hash=counts.data_hash,
        **vars(held_out_scores(rows, verdict, labels)),
    )
    sections = {
        "model": facts.saved(),
        "method": saved,
        "vocabulary": data.vocabulary.saved(),
        "novelty": novelty.saved(),
        "held_out": scoring.kept.saved(),
        "held_out_logits": kept_logits,
        **rules.saved(),
    }
    for number, effort in enumerate(efforts):
        kept_logits, rules, said = scoring.decided(effort.logits[is_fairly_held].astype(np.float32))
        sections = with_point(sections, effort, kept_logits)
        sections = with_point_refitted(sections, number, rules, held_out_scores(rows, said, labels))
    return ModelFit(Model(sections), held, verdict.probabilities, plan.copies, plan.together, words)


def fit_rows(rows: Rows, options: Options, job: Job) -> Model:
    """In memory, or from shards on disk if the rows are too many and the method can."""
    if examples := examples_with_unlabelled(rows, options, job.threads):
        return fit(examples, options, job).model
    if options.takes_shards and is_large(rows):
        with on_disk(rows, options, job.threads) as shards:
            return fit(sample_examples(shards, options, job.threads, job.progress), options, job).model
    return fit(read_examples(rows, options, job.threads), options, job).model


def finished(
    model: Model, source: dict[str, Any], score: Callable[[Model], Report] | None, job: Job
) -> Model:
    """With what the caller wants remembered, and its `score` on test data."""
    warn_if_guessing(model.validation)
    test = None
    if score is not None:
        job.progress("Scoring the test data", 0, 1)
        test = score(model)
    job.progress("Done", 1, 1)
    return model.with_facts(replace(model.facts, source=source, test=test))
