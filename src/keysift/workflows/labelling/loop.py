"""`keysift.label`: the labelling loop, with a function in the person's place."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any

from keysift.core.checks import checked, fraction, whole_number
from keysift.core.names import label_key
from keysift.core.phrasing import counted, quoted
from keysift.core.progress import Progress, reporting
from keysift.data.label_shapes import COLLECTIONS
from keysift.data.labels import Label, clean_label
from keysift.errors import KeysiftError, warn
from keysift.model.options import Options
from keysift.workflows.labelling.llm_loop import ask_llm
from keysift.workflows.labelling.project.project import Project
from keysift.workflows.llm.labeller import Llm

Ask = Callable[[list[str]], Iterable[Any]]
BATCH, BUDGET = 10, 200


def label(
    texts: Iterable[str | None],
    ask: Ask,
    keywords: Mapping[Any, Iterable[str]] | None = None,
    budget: int | None = BUDGET,
    *,
    labels: Iterable[Any] | None = None,
    project: str | os.PathLike[str] | None = None,
    find: Label | None = None,
    other: Label | None = None,
    agreement: float | None = None,
    batch_size: int = BATCH,
    vectors: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    ignore_words: Iterable[str] | None = None,
    ignore_patterns: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
    progress: bool | Progress = False,
) -> Project:
    """Ask for the labels of the texts that teach most, and let a model label the rest.

    This is the loop of `keysift label`, with a function in the person's place.

    Args:
        texts: As for `keysift.train`. A text with copies is asked once.
        ask: A `keysift.llm`, or a function that takes a list of texts and gives an answer for each. An answer
            is a label, a list of labels, or None to skip the text. A pair `(answer, quote)` adds the passage
            that decided it. A new label becomes a category, and a list makes the project multi-label.
        keywords: The categories to start from, as for `keysift.train`. Without it, the answers bring them.
        budget: The most texts to ask, counting skips and those of the project's earlier runs. For an LLM it
            counts calls, retries included. None sets no limit.
        labels: The labels that some rows have already, and None for the others. They cost no budget.
        project: A file that keeps each answer as it comes. The same call with a larger budget goes on from
            it.
        find: Ask about this label's likeliest texts first, and stop once 95% of its texts are found, with 95%
            confidence. An answer may then be True or False.
        agreement: For an LLM: spend the rest of the budget on the least sure rows, until this share of the
            finished sheet should agree with the LLM. Without it, the run stops once more answers no longer
            help.
        batch_size: The most texts in one call of `ask`. The model is retrained between calls.
        vectors: As for `keysift.discover`.
        other, seed, threads, ignore_words, ignore_patterns, strip, progress: As for `keysift.train`.

    Returns:
        A `keysift.Project`, with counts, a model and each text's label. If it has a file, it is closed. Open
        it again with `Project.open` to change it.

    Example:
        >>> truth = dict(zip(texts, labels))  # in place of a person
        >>> def ask(batch):
        ...     return [truth[text] for text in batch]
        >>> project = keysift.label(texts, ask, budget=40, vectors="none")
        >>> project
        <Project: 40 of 360 texts answered; categories: 4>
        >>> project.counts["billing"]
        Estimate(estimate=..., low=..., high=...)
    """
    given = Options.among(locals())
    if not callable(ask):
        raise KeysiftError(
            f"ask is of type {type(ask).__name__}. Give a function that takes a list of texts."
        )
    budget = None if budget is None else checked("budget", budget, whole_number)
    if checked("batch_size", batch_size, whole_number) < 1:
        raise KeysiftError(f"batch_size is {batch_size!r}. Give a whole number from 1.")
    agreement = None if agreement is None else checked("agreement", agreement, fraction)
    if agreement is not None and not isinstance(ask, Llm):
        raise KeysiftError("agreement is for an LLM. Give keysift.llm(...) as ask, or leave it out.")
    # A bar would draw over the questions of an `ask` that uses the terminal, so it is off by default.
    with reporting(progress) as report:
        opened = Project.open(
            project, texts, labels=labels, find=find, threads=threads, progress=report, **given
        )
        # The file is let go of, so that a notebook can run the same line again.
        with nullcontext() if project is None else opened:
            for notice in opened.notices if project is not None else ():
                warn(notice)
            if isinstance(ask, Llm):
                ask_llm(opened, ask, budget, agreement, batch_size, report)
            else:
                ask_until_done(opened, ask, budget, batch_size, report)
    return opened


def ask_until_done(project: Project, ask: Ask, budget: int | None, batch_size: int, report: Progress) -> None:
    asked = project.asked()
    while not ((stop := project.status().search_stop) and stop.is_safe):
        numbers = project.next_texts(batch_size if budget is None else min(batch_size, budget - asked))
        if not numbers:
            if stop:
                warn(f"The search ended before it was safe to stop. {stop.sentence}")
            return
        report("Asking", asked, budget or project.status().texts)
        _take_answers(project, numbers, ask(list(map(project.text, numbers))))
        asked += len(numbers)


def _take_answers(project: Project, numbers: list[int], answers: Any) -> None:
    if isinstance(answers, str | bytes | Mapping | set) or not isinstance(answers, Iterable):
        raise KeysiftError(f"ask gave {quoted(answers)}. It must give a list with one answer for each text.")
    received: list[Any] = []
    try:
        for answer in answers.to_pylist() if hasattr(answers, "to_pylist") else answers:
            received.append(answer)
            if len(received) > len(numbers):
                break
    except BaseException:  # a generator was interrupted, and the answers that it gave are as good as any
        _store(project, numbers, received)
        raise
    if len(received) != len(numbers):
        found = "more answers" if len(received) > len(numbers) else counted(len(received), "answer")
        raise KeysiftError(
            f"ask was given {counted(len(numbers), 'text')} and gave {found}, so none of them was kept. "
            "Give one for each text, and None to skip one."
        )
    _store(project, numbers, received)


def _store(project: Project, numbers: list[int], answers: list[Any]) -> None:
    """One answer that cannot be used does not cost the others."""
    refusals = []
    for number, answer in zip(numbers, answers, strict=False):
        try:
            labels, quote = _parts_of(answer, project, project.text(number))
            if isinstance(labels, list):
                project.allow_several()
            project.answer(number, labels, quote, may_add=True)
        except KeysiftError as error:
            refusals.append(
                f"The answer {quoted(answer)} to {quoted(project.text(number))} was not kept. {error}"
            )
    if refusals:
        raise KeysiftError(refusals[0])


def _parts_of(answer: Any, project: Project, text: str) -> tuple[Any, Any]:
    """A label, a list of labels or None; and the quote."""
    quote = None
    if isinstance(answer, Mapping):
        if "label" not in answer:
            raise KeysiftError("Give a dict the keys 'label' and, if there is one, 'quote'.")
        answer, quote = answer["label"], answer.get("quote")
    elif isinstance(answer, tuple) and len(answer) == 2 and not _are_two_labels(answer, project, text):
        answer, quote = answer
    if hasattr(answer, "to_list") or getattr(answer, "ndim", 0) > 0:
        answer = list(answer)
    if isinstance(answer, COLLECTIONS):
        ordered = sorted(answer, key=str) if isinstance(answer, set | frozenset) else answer
        return [name for name in map(clean_label, ordered) if name is not None], quote
    return clean_label(answer), quote


def _are_two_labels(pair: tuple[Any, Any], project: Project, text: str) -> bool:
    """("billing", "delivery") is, unless one label a text is asked for and the text says "delivery"."""
    first, second = map(clean_label, pair)
    if not (isinstance(first, Label) and isinstance(second, Label)):
        return False
    if not isinstance(second, str):
        return True
    is_category = label_key(second) in {label_key(category.name) for category in project.categories}
    is_quoted = project.task != "several" and label_key(second) in text.casefold()
    return is_category and label_key(first) != label_key(second) and not is_quoted
