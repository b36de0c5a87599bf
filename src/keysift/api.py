"""`train`, `load` and `sentences`, and the one table of methods."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keysift.core.checks import checked
from keysift.core.progress import Progress, reporting
from keysift.core.sections import DamagedError, Section, check_sound
from keysift.core.threads import thread_count
from keysift.data.labels import Label
from keysift.data.text.containers import as_texts, is_one_text
from keysift.data.text.offsets import END, locate
from keysift.data.text.scanner import SCANNER_VERSION, scan
from keysift.errors import KeysiftError
from keysift.files.model_file import read_sections
from keysift.methods.losses import one_blas_thread
from keysift.methods.registry import method_named
from keysift.model.model import Model, checked_model, upgraded_facts
from keysift.model.options import Options
from keysift.model.report import Report
from keysift.model.soundness import check_values


def checked_options(given: Mapping[str, Any], like: Model | None) -> Options:
    options = Options.of({} if like is None else checked_model(like, "like").options, given)
    method = method_named(options.method)
    if options.keywords and not method.takes_keywords:
        raise KeysiftError(f"{method.name} takes no keywords. Leave them out, or use the method sift.")
    if options.other is not None and not method.takes_guide:
        raise KeysiftError(f"{method.name} has no label for the rest. Leave it out, or use the method sift.")
    if options.vectors not in ("auto", "none") and not method.takes_vectors:
        raise KeysiftError(
            f"{method.name} takes no word vectors. Leave them out, or use a method such as han."
        )
    known = method.setting_types
    if unknown := [name for name in options.settings if name not in known]:
        raise KeysiftError(
            f"{method.name} has no setting {unknown[0]!r}. Its settings are: {', '.join(known)}."
        )
    return replace(
        options,
        settings={name: checked(name, value, known[name]) for name, value in options.settings.items()},
    )


def _as_json(value: Any) -> dict[str, Any]:
    """a dict of values that JSON can hold"""
    return dict(json.loads(json.dumps(value, allow_nan=False)))


def finished(
    sections: dict[str, Section],
    source: Mapping[str, Any],
    score: Callable[[Model], Report] | None,
    progress: Progress,
) -> Model:
    """The model of what training gave, with its `score` on test data."""
    facts = _as_json(sections["model"].values | {"source": source})
    model = Model(sections | {"model": Section(facts)}, method_named)
    if score is not None:
        progress("Scoring the test data", 0, 1)
        facts["test"] = _as_json(score(model).saved())
    progress("Done", 1, 1)
    return model


def train(
    texts: Iterable[str | None],
    labels: Iterable[Any] | None = None,
    keywords: Mapping[Any, Iterable[str]] | None = None,
    method: str | None = None,
    vectors: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    *,
    other: Label | None = None,
    sample_weight: Iterable[float] | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    groups: Iterable[Any] | None = None,
    times: Iterable[Any] | None = None,
    picked: Iterable[int] | None = None,
    corrections: Mapping[int, Any] | None = None,
    test: tuple[Iterable[str | None], Iterable[Any]] | None = None,
    balance: float | None = None,
    precision: float | None = None,
    ignore_words: Iterable[str] | None = None,
    ignore_patterns: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    like: Model | None = None,
    source: Mapping[str, Any] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | Progress = False,
) -> Model:
    """Train a model on labelled texts, on the labels' names and keywords, or on both.

    Rows without text are left out. So are rows without a label, unless there are keywords or vectors.

    Args:
        texts: Any iterable of strings, or a NumPy, pandas, Polars or Arrow column.
        labels: A str, int or bool for each text; lists of them for a multi-label task; None for no label.
        keywords: {label: [word or phrase, ...]}. A list may be empty, since the label's name counts too.
        method: "sift" by default; see METHODS.
        vectors: A Hugging Face model's name or folder, a GloVe or word2vec text file, or "none". By default
            none, but sift with keywords fetches sentence-transformers/all-MiniLM-L6-v2.
        seed: 0 by default. The same data and seed give the same model, whatever the thread count.
        threads: By default the cores that this process may use.
        other: The label for texts that fit no other.
        sample_weight: How much each row counts against the others.
        class_weight: "balanced", or {label: weight}.
        groups: A product, thread or customer for each row. Validation keeps each group whole.
        times: A number or date for each row. Validation then scores the latest quarter.
        picked: The numbers of the rows that `suggest` picked. They teach, and stay out of the score.
        corrections: {row: label} after an `audit`; None drops a row. The score keeps to the old labels.
        test: (texts, labels) to score; the Report is kept as `model.test`.
        balance: Leans the probabilities from the training shares (0) toward equal ones (1).
            By default 0 or 0.5, whichever gives the higher held-out accuracy plus macro-F1.
        precision: How often the texts that are not `unsure` should be right; 0.9 by default.
        ignore_words: Words or phrases to hide from the model, in training and ever after.
        ignore_patterns: Regular expressions to hide.
        strip: Parts of mails to hide: "headers", "quotes", "signatures".
        settings: The method's own settings.
        like: A model whose options fill in those that are not given here.
        source: Anything JSON can hold, kept as `model.source`.
        checkpoint: A file in which a neural method keeps its state until it is done, and resumes from.
        progress: True for a bar on stderr, or a function of (stage, done, total).
    """
    from keysift.data.text.spool import streamed
    from keysift.training.corrections import corrected
    from keysift.training.examples import read_examples  # prediction needs none of training
    from keysift.training.out_of_core import fit_shards, is_large, on_disk
    from keysift.training.pipeline import fit

    given = {
        "keywords": keywords,
        "other": other,
        "method": method,
        "vectors": vectors,
        "seed": seed,
        "class_weight": class_weight,
        "balance": balance,
        "precision": precision,
        "ignore_words": ignore_words,
        "ignore_patterns": ignore_patterns,
        "strip": strip,
        "settings": settings,
    }
    options = checked_options(given, like)
    method_type = method_named(options.method)
    threads, remembered = thread_count(threads), checked("source", source or {}, _as_json)
    if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
        raise KeysiftError("test is not a pair. Give (texts, labels).")
    is_guided = method_type.takes_guide and options.is_guided
    checkpoint_path = Path(checkpoint) if checkpoint is not None and method_type.takes_checkpoint else None
    with reporting(progress) as report, one_blas_thread():
        report("Scanning texts", 0, 1)
        texts, labels, weights, groups, times, roles = corrected(
            streamed(texts), labels, sample_weight, groups, times, picked, corrections
        )
        if options.method == "sift" and not is_guided and is_large(texts):
            with on_disk(texts, labels, weights, groups, times, roles, options, threads) as batches:
                sections = fit_shards(method_type, *batches, options, threads, report)
        else:
            examples = read_examples(texts, labels, weights, options, threads, is_guided, roles)
            of_groups = None if groups is None else examples.column(groups, "groups")
            of_times = None if times is None else examples.column(times, "times")
            sections, *_ = fit(
                method_type, examples, options, of_groups, of_times, threads, report, checkpoint_path
            )
        score = None if test is None else lambda model: model.evaluate(*test, threads=threads)
        model = finished(sections, remembered, score, report)
    if checkpoint_path is not None:
        checkpoint_path.unlink(missing_ok=True)
    return model


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. This runs no code from the file and needs no network."""
    try:
        sections = read_sections(Path(path))
        check_sound(sections["model"].values["scanner_version"] == SCANNER_VERSION, "its scanner is unknown")
        check_values(sections, upgraded_facts(sections))
        model = Model(sections, method_named)
        json.dumps(model.info(), allow_nan=False)
    except KeysiftError:
        raise
    except OSError as error:
        raise KeysiftError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from None
    except (
        DamagedError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        reason = error if isinstance(error, DamagedError) else "a part is missing or garbled"
        raise KeysiftError(
            f"The model {path} is damaged: {reason}. Copy it again, or train it anew."
        ) from None
    return model


def sentences(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence, in code points, without outer spaces."""
    if not is_one_text(text):
        raise KeysiftError(f"text is of type {type(text).__name__}. Give one string.")
    scanned = scan(as_texts(text).chunk(0, 1))
    words = np.column_stack([scanned.sentence_words[:-1], scanned.sentence_words[1:] - 1])
    return list(map(tuple, locate(scanned, scanned.text_sentences, words)[:, : END + 1].tolist()))
