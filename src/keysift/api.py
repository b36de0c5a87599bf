"""`train`, `load` and `sentences`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from keysift.core.checks import checked
from keysift.core.progress import Progress
from keysift.core.sections import DamagedError, check_sound
from keysift.data.labels import Label
from keysift.data.text.containers import as_texts, is_one_text
from keysift.data.text.offsets import END, locate
from keysift.data.text.scanner import SCANNER_VERSION, scan
from keysift.errors import KeysiftError
from keysift.files.model_file import read_sections
from keysift.methods.registry import method_named
from keysift.model.adjusting import check_held_out
from keysift.model.efforts import check_efforts
from keysift.model.facts import as_json
from keysift.model.model import Model, options_like
from keysift.model.options import Options

__all__ = ["load", "method_named", "sentences", "train"]  # pickles of 0.3.0 name `method_named` here
_SIGNS_OF_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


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
    evidence: Iterable[Any] | None = None,
    sample_weight: Iterable[float] | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    groups: Iterable[Any] | None = None,
    times: Iterable[Any] | None = None,
    picked: Iterable[int] | None = None,
    corrections: Mapping[int, Any] | None = None,
    test: tuple[Iterable[str | None], Iterable[Any]] | None = None,
    balance: float | None = None,
    precision: float | None = None,
    recall: Mapping[Any, float] | None = None,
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

    Rows without text are left out. Rows without a label teach too if there are keywords or vectors, or if
    under 2,000 rows are labelled and at least as many are not. Otherwise they are left out. `Model.info`
    counts both kinds. A warning says so if the model is not clearly better than guessing.

    Args:
        texts: Any iterable of strings, or a NumPy, pandas, Polars or Arrow column. None and NaN are empty
            texts. A text may also be a list of chat turns, as dicts. Join a title to its body with a blank
            line. For data that is larger than memory, give an iterator.
        labels: A str, int or bool for each text, which predictions give back in the same type. None, NaN or a
            blank string marks an unlabelled row. Labels that differ only in case, outer spaces or type are
            one label, under its commonest spelling. For a multi-label task, give a list for each text, which
            is empty if no label applies. A 0/1 matrix or DataFrame, lists of 0 and 1, and `{label: 0 or 1}`
            dicts work too. Columns without names are the labels 0, 1, 2 and so on.
        keywords: `{label: [word or phrase, ...]}`. With it, no labelled rows are needed. A list may be empty,
            since the label's name counts too.
        method: "sift" by default. "embed" adds a sentence encoder, and "deep" fine-tunes one. The manual
            lists the published networks, such as "han".
        vectors: Where the meanings of words come from: a Hugging Face model's name or folder, or a GloVe or
            word2vec text file. A model needs `tokenizer.json` and `model.safetensors`. By default a MiniLM
            model for the texts' language is fetched once, if keywords or unlabelled rows teach. With "none",
            nothing is fetched, and unlabelled rows teach only if there are keywords.
        seed: 0 by default. With sift, the same data and seed give the same model file on one machine,
            whatever the thread count.
        threads: How many threads to use. By default, one for each core that this process may use.
        other: The label for texts that fit no other. Its name is not read as a keyword.
        evidence: For each row, the passages that decided its label, or None. A passage is a quoted string, a
            `(start, end)` pair in code points, or a `keysift.Span`. Only sift and embed learn from them.
        sample_weight: How much each row counts against the others. A row of weight 0 is left out.
        class_weight: How much each label's rows count: "balanced", or `{label: weight}`.
        groups: A product, thread or customer for each row. Validation keeps each group in one fold.
        times: A number or date for each row. Validation then scores the latest 25% of the rows.
        picked: The numbers of the rows that `keysift.suggest` picked. They teach, but they are no fair
            sample, so they stay out of the score.
        corrections: `{row: label}` after a `keysift.audit`. The label None drops a row. The model learns the
            new labels, but its score goes by the old ones.
        test: `(texts, labels)` to score. The result is `Model.test`.
        balance: Leans the probabilities from the labels' shares in training (0) toward equal shares (1), so
            that rare labels are given more often. By default it is the value up to 0.5 that gives the highest
            held-out accuracy plus macro-F1.
        precision: How often the texts that are not `unsure` should be right. The default is 0.9.
        recall: `{label: share}`. The label is given readily enough to find this share of its new texts.
        ignore_words: Words or phrases to hide from the model, in training and in prediction. They match in
            any case, and with "'s". Hiding does not move the offsets of the evidence.
        ignore_patterns: Regular expressions for text to hide. `^` and `$` match at each line.
        strip: Parts of mails to hide. "headers" is a leading block of headers, with the subject. "quotes" is
            quoted lines, the lines that introduce them, and all below "Original Message". "signatures" is all
            from a rule or a sign-off near the end.
        settings: The method's own settings, such as `{"recipe": "topic"}`. Its page in the manual lists them.
        like: A model whose options fill in those that are not given here.
        source: A dict of JSON values to keep as `Model.source`.
        checkpoint: A file in which a neural method keeps its state. After an interruption, the same call goes
            on from there. The file is removed when training ends.
        progress: True for a bar on stderr, or a function that takes `(stage, done, total)`.

    Returns:
        A `keysift.Model`.

    Example:
        >>> model = keysift.train(texts, labels)
        >>> model.predict("My parcel is late.")
        'delivery'
        >>> keywords = {"billing": ["charged", "refund"], "delivery": ["parcel", "courier"]}
        >>> keysift.train(texts, keywords=keywords, vectors="none").predict("I was charged twice.")
        'billing'
    """
    given = Options.among(locals())
    from keysift.data.text.spool import streamed  # prediction needs none of training
    from keysift.training.corrections import with_roles
    from keysift.training.examples import WITHOUT_LABELS
    from keysift.training.pipeline import finished, fit_rows, running
    from keysift.training.rows import Rows, check_test_pair

    options, remembered = options_like(like, given), checked("source", source or {}, as_json)
    check_test_pair(test)
    if evidence is not None:
        options.check_takes_marks()
    can_resume = checkpoint is not None and options.method_type.takes_checkpoint
    with running(threads, progress, Path(checkpoint or "") if can_resume else None) as job:
        job.progress("Scanning texts", 0, 1)
        rows = Rows.of(streamed(texts), labels, sample_weight, groups, times, evidence)
        if labels is None and not corrections and not (options.is_guided and options.keywords):
            raise KeysiftError(f"There are no labels. Give one for each text. {WITHOUT_LABELS}")
        model = fit_rows(with_roles(rows, picked, corrections).with_scaled_weights(), options, job)
        score = None if test is None else lambda model: model.evaluate(*test, threads=job.threads)
        model = finished(model, remembered, score, job)
    if job.checkpoint is not None:
        job.checkpoint.unlink(missing_ok=True)
    return model


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file. This runs no code from the file and needs no network.

    Args:
        path: A file that `Model.save` or `keysift train` wrote.

    Returns:
        A `keysift.Model`.

    Example:
        >>> model.save("reviews.keysift")
        >>> keysift.load("reviews.keysift")
        <keysift.Model: sift, 4 labels, 360 texts>
    """
    try:
        sections = read_sections(Path(path))
        check_sound(sections["model"].values["scanner_version"] == SCANNER_VERSION, "its scanner is unknown")
        model = Model(sections)
        check_efforts(sections, model.facts)
        check_held_out(sections, model.facts)
        as_json(model.info())  # a server must be able to describe it
    except KeysiftError:
        raise
    except OSError as error:
        raise KeysiftError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from None
    except (DamagedError, *_SIGNS_OF_DAMAGE) as error:
        reason = error if isinstance(error, DamagedError) else "a part is missing or garbled"
        raise KeysiftError(
            f"The model {path} is damaged: {reason}. Copy it again, or train it anew."
        ) from None
    return model


def sentences(text: str) -> list[tuple[int, int]]:
    """Split a text into sentences, as every model does.

    Args:
        text: One string.

    Returns:
        The `(start, end)` of each sentence, in code points, without outer spaces.

    Example:
        >>> keysift.sentences("It rose by 2.5 percent. We declined.")
        [(0, 23), (24, 36)]
    """
    if not is_one_text(text):
        raise KeysiftError(f"text is of type {type(text).__name__}. Give one string.")
    scanned = scan(as_texts(text).chunk(0, 1))
    words = np.column_stack([scanned.sentence_words[:-1], scanned.sentence_words[1:] - 1])
    return list(map(tuple, locate(scanned, scanned.text_sentences, words)[:, : END + 1].tolist()))
