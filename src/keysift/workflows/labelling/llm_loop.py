"""The labelling loop with an LLM in the person's place: what to ask it, and when to stop."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from keysift.core.names import label_key
from keysift.core.phrasing import counted, listed
from keysift.core.progress import Progress
from keysift.data.text.visible_text import visible
from keysift.errors import KeysiftError, warn
from keysift.workflows.labelling.figures.estimates import Estimate
from keysift.workflows.labelling.figures.stopping import RANDOM_TO_JUDGE
from keysift.workflows.labelling.project.project import Project
from keysift.workflows.llm.calls import LlmCalls
from keysift.workflows.llm.labeller import Llm
from keysift.workflows.llm.prompts import MOST_CHARACTERS, Prompt, excerpt, label_prompt, quoted_spans
from keysift.workflows.llm.replies import CallFailure, Tokens

GROWTH, LARGEST_BATCH = 8, 64  # a batch adds an eighth to the answers, since a few more change little
ROUNDS_A_TEXT = 2  # of tries, after which a text whose failures may pass is given up
KEYWORDS_SENT = 10  # of a label


@dataclass(frozen=True, slots=True)
class LlmRun:
    calls: int  # in this run
    ending: str  # why it stopped
    failures: str


def ask_llm(
    project: Project, llm: Llm, budget: int | None, agreement: float | None, batch_size: int, report: Progress
) -> LlmRun:
    """`budget` counts every call of this run, and the calls of earlier runs that the model replied to."""
    if agreement is not None and project.task == "find":
        raise KeysiftError("A search stops when it has found enough, and takes no agreement. Leave that out.")
    server, prompt, rules = llm.server, _prompt_for(project, llm), project.ignore_rules
    shown: dict[int, str] = {}  # the texts of the batch, without their ignored parts

    def keep(number: int, answer: tuple[Any, str], tokens: Tokens) -> None:
        spans = quoted_spans(answer[1], shown[number]) or None
        project.answer(number, answer[0], spans, "llm", model=server.model, tokens=tokens)

    def count(number: int, failure: CallFailure) -> None:
        project.note_failure(failure.kind, server.model, [number], failure.tokens)

    left = None if budget is None else max(budget - project.llm_usage.replies, 0)
    skips = project.answers(0, project.status().skipped, by="llm", skipped=True).answers
    for_this_model = [skip.text for skip in skips if skip.model not in (None, server.model)]
    rounds: Counter[int] = Counter()
    is_learning = True
    with LlmCalls(server, prompt, left, keep, count) as calls:
        while True:
            status = project.status()
            is_learning = is_learning and (status.advice is None or status.advice.helps)
            put_off = [number for number, failed in rounds.items() if failed >= ROUNDS_A_TEXT]
            size = max(batch_size, server.parallel)
            if project.task != "find":
                size = max(size, min(status.answered // GROWTH, LARGEST_BATCH))
            size = min(size, calls.left)
            numbers, for_this_model = for_this_model[:size], for_this_model[size:]
            if not numbers:
                if ending := _reason_to_stop(project, is_learning, agreement, calls.left):
                    break
                numbers = (project.next_texts if is_learning else project.least_sure)(size, put_off)
            if not numbers:
                ending = "No text is left to ask."
                break
            if not shown:
                server.announce(_plan(project, prompt, min(calls.left, status.remaining + len(skips)), left))
            report("Asking the LLM", calls.made, left or status.texts)
            shown = {number: visible(project.text(number), rules) for number in numbers}
            sent = {
                number: excerpt(text, project.key_sentences(number) if len(text) > MOST_CHARACTERS else ())
                for number, text in shown.items()
                if text.strip()
            }
            project.answer(shown.keys() - sent.keys(), None, by="llm")
            failed = calls.ask(sent)
            rounds.update(number for number, failure in failed.items() if failure.is_passing)
            # An open text holds the random sample back. So one that fails while others work is skipped.
            lasting = [
                number
                for number, failure in failed.items()
                if not failure.is_passing or (rounds[number] >= ROUNDS_A_TEXT and calls.has_answer)
            ]
            project.answer(lasting, None, by="llm", model=server.model)
    if still_open := sum(not project.answers_to(number) for number in rounds):
        warn(
            f"The server failed on {counted(still_open, 'text')}, left open for the next run. "
            "Until then, the figures may rest on fewer random texts."
        )
    if (stop := status.search_stop) and not stop.is_safe:
        warn(f"The search ended before it was safe to stop. {stop.sentence}")
    if agreement is not None and not _agrees(project, agreement):
        warn(f"The sheet cannot yet be expected to agree with the LLM on {agreement:.1%} of rows. {ending}")
    return LlmRun(calls.made, ending, calls.failures_in_words())


def likely_least(expected: Estimate) -> float:
    """About one standard error below. A noisy estimate is often too high when it first passes."""
    return (expected.estimate + expected.low) / 2


def _agrees(project: Project, agreement: float) -> bool:
    expected = project.sheet_agreement
    return expected is not None and likely_least(expected) >= agreement


def _reason_to_stop(project: Project, is_learning: bool, agreement: float | None, left: int) -> str | None:
    status = project.status()
    if status.search_stop and status.search_stop.is_safe:
        return status.search_stop.sentence
    if not status.remaining:
        return "No text is left to ask."
    can_judge = not is_learning or status.random_answers >= RANDOM_TO_JUDGE
    if agreement is not None and can_judge and _agrees(project, agreement):
        return "The wanted agreement is reached."
    if agreement is None and not is_learning:
        return (
            "More answers no longer help the model. To have the least sure rows asked too, give an agreement."
        )
    return None if left else "The budget is spent."


def _prompt_for(project: Project, llm: Llm) -> Prompt:
    """The project takes in the LLM's labels and their descriptions."""
    if not project.categories:
        if len(llm.labels) < 2:
            raise KeysiftError(
                "The LLM has no labels to choose from. Give them as keywords; `discover` proposes some."
            )
        project.add_categories(dict.fromkeys(llm.labels, ()))
    by_key = {label_key(category.name): category for category in project.categories}
    if unknown := [label for label in llm.labels if label_key(label) not in by_key]:
        warn(f"The project has no category {listed(unknown)}, so the LLM is not told of it.")
    for label, description in llm.labels.items():
        if description and (known := by_key.get(label_key(label))) and known.description != description:
            project.set_description(known.name, description)
    if llm.several:
        project.allow_several()
    if len(by_key) < 2 and project.task == "one":
        raise KeysiftError("The LLM has only one label to choose. Add another, or ask to find this one.")
    descriptions = {}
    for category in project.categories:
        words = [word for word in category.keywords if visible(word, project.ignore_rules) == word]
        parts = (
            category.description,
            "(any text that fits no other label)" if category.is_other else "",
            f"(typical words: {', '.join(words[:KEYWORDS_SENT])})" if words else "",
        )
        descriptions[category.name] = " ".join(filter(None, parts))
    return label_prompt(descriptions, project.task == "several")


def _plan(project: Project, prompt: Prompt, calls: int, left: int | None) -> str:
    texts = project.status().texts
    sample = range(0, texts, max(texts // 500, 1))
    each = prompt.tokens_for(sum(min(len(project.text(at)), MOST_CHARACTERS) for at in sample) / len(sample))
    limit = "There is no budget." if left is None else f"The budget allows {counted(left, 'call')}."
    return f"up to about {counted(calls, 'call')} and {calls * each:,} tokens. {limit}"
