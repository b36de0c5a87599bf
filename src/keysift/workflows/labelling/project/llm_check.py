"""How far the model agrees with an LLM's answers, and how often both are right where a person has checked."""

from collections.abc import Sequence

import numpy as np

from keysift.core.arrays import Array
from keysift.files.project.history import ProjectHistory
from keysift.workflows.labelling.figures.estimates import LEAST_RANDOM, Estimate, share_right
from keysift.workflows.labelling.project.snapshot import Outcome
from keysift.workflows.labelling.project.views import LlmCheck


def _share(right: Sequence[bool]) -> Estimate | None:
    return share_right(np.array(right)) if len(right) >= LEAST_RANDOM else None


def llm_check(outcome: Outcome, history: ProjectHistory, random_order: Array) -> LlmCheck | None:
    """None if the LLM has answered no text of the random sample.

    Accuracy goes by the random order up to the first text that awaits a check, so that answers which a person
    chose to correct do not count.
    """
    round, table = outcome.round, history.categories
    ids = [table.current(id) for id in outcome.snapshot.categories]
    rows = {text: row for row, text in enumerate(round.lesson.rows.tolist())}
    guesses = round.given(round.held_out)
    agrees, model_right, llm_right, unchecked = [], [], [], []
    for text in map(int, random_order):
        if text in history.gone:
            continue
        if (verdict := history.verdicts.get(text)) is None:
            break
        latest = {answer.by: answer.categories for answer in history.answers[text]}
        of_llm = None if (given := latest.get("llm")) is None else table.resolved(given)
        guess = {ids[place] for place in np.flatnonzero(guesses[rows[text]])} if text in rows else None
        if of_llm is not None and guess is not None:
            agrees.append(guess == set(of_llm))
        if verdict.answer.by == "llm":
            if latest.get("person", ()) is not None:  # or the person has skipped it
                unchecked.append(text)
        elif not unchecked and verdict.categories is not None:
            model_right += [] if guess is None else [guess == set(verdict.categories)]
            llm_right += [] if of_llm is None else [set(of_llm) == set(verdict.categories)]
    if not agrees:
        return None
    return LlmCheck(
        agreement=_share(agrees),
        sampled=len(agrees),
        llm_accuracy=_share(llm_right),
        checked=len(llm_right),
        model_accuracy=_share(model_right),
        judged=len(model_right),
        unchecked=tuple(unchecked),
    )
