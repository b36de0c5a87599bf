"""Read guesses and answers out of a project's history, under today's names for the categories."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from keysift.data.labels import Label
from keysift.files.project.history import ProjectHistory, StoredAnswer
from keysift.workflows.labelling.project.snapshot import Outcome, spans_in
from keysift.workflows.labelling.project.views import Answer, DoubtedAnswer, Labeller

# Texts are asked for being close calls, so the model merely disagrees with about half of the answers.
DOUBTFUL_ODDS = 4


def guess_for(
    text: int, outcome: Outcome | None, history: ProjectHistory
) -> tuple[tuple[Label, ...] | None, tuple[tuple[Label, float], ...], int | None]:
    """The guess, all categories ranked, and the place of the likeliest in the round, which may be stale."""
    table, guess, best = history.categories, None, None
    chances = dict.fromkeys(table.live, 0.0)
    if outcome is not None:
        probabilities = outcome.round.probabilities[text]
        ids = [table.current(id) for id in outcome.snapshot.categories]
        for id, chance in zip(ids, probabilities.tolist(), strict=True):
            if id is not None:
                chances[id] = min(chances[id] + chance, 1.0)
        given = [ids[place] for place in np.flatnonzero(outcome.round.given(probabilities[None])[0])]
        if None not in given:
            guess = tuple(table.names[id] for id in dict.fromkeys(given) if id is not None)
            sought = outcome.snapshot.place_of("find")
            best = int(probabilities.argmax()) if sought is None else sought
    ranked = sorted(chances.items(), key=lambda pair: -pair[1])
    return guess, tuple((table.names[id], chance) for id, chance in ranked), best


def _shown(
    number: int, text: str, answer: StoredAnswer, ids: tuple[int, ...] | None, history: ProjectHistory
) -> Answer:
    labels = None if ids is None else tuple(history.categories.names[id] for id in ids)
    return Answer(
        number, labels, spans_in(text, answer), cast(Labeller, answer.by), answer.time, answer.model
    )


def answer_to(number: int, text: str, history: ProjectHistory) -> Answer | None:
    verdict = history.verdicts.get(number)
    return _shown(number, text, verdict.answer, verdict.categories, history) if verdict else None


def each_answer(number: int, text: str, history: ProjectHistory) -> dict[str, Answer]:
    """Without those that were reopened."""
    found = {}
    for by, answer in {answer.by: answer for answer in history.answers.get(number, ())}.items():
        ids = None if answer.categories is None else history.categories.resolved(answer.categories)
        if ids is not None or (answer.categories is None and by != "file"):
            found[by] = _shown(number, text, answer, ids, history)
    return found


def latest_first(
    history: ProjectHistory, category: int | None, by: str | None, skipped: bool | None
) -> list[int]:
    kept = [
        (-answer.event, answer.place, text)
        for text, (answer, categories, _) in history.verdicts.items()
        if text not in history.gone
        and (category is None or category in (categories or ()))
        and by in (None, answer.by)
        and skipped in (None, categories is None)
    ]
    return [text for _, _, text in sorted(kept)]


def doubted(
    outcome: Outcome | None, history: ProjectHistory, texts: Sequence[str]
) -> Iterator[DoubtedAnswer]:
    edited = [
        text
        for text, event in history.edited.items()
        if text in history.verdicts
        and history.verdicts[text].answer.event < event
        and text not in history.gone
    ]
    for text in edited:
        answer = answer_to(text, texts[text], history)
        if answer and answer.labels is not None and answer.by != "file":
            yield DoubtedAnswer(answer, "edited", answer.labels, 1.0)
    if outcome is None or not len(outcome.round.lesson.rows):
        return
    lesson, held_out, ids = outcome.round.lesson, outcome.round.held_out, list(outcome.snapshot.categories)
    given = outcome.round.given(held_out)
    if lesson.multilabel:
        chances = np.where(lesson.truth, held_out, 1 - held_out).min(1)
        rivals = 1 - chances
    else:
        chances, rivals = held_out[lesson.truth], held_out.max(1)
    wrong = np.flatnonzero((given != lesson.truth).any(1) & (rivals >= DOUBTFUL_ODDS * chances))
    for row in wrong[np.argsort(chances[wrong], kind="stable")].tolist():
        text = int(lesson.rows[row])
        verdict = history.verdicts.get(text)
        if verdict is None or verdict.answer != outcome.snapshot.verdicts[text].answer:
            continue
        # A person who answers a text that had an answer has looked twice.
        is_checked = verdict.answer.by == "person" and any(
            earlier.categories is not None and history.categories.resolved(earlier.categories) is not None
            for earlier in history.answers[text]
            if earlier.event < verdict.answer.event
        )
        suggested = history.categories.resolved(ids[place] for place in np.flatnonzero(given[row]))
        if is_checked or text in history.gone or text in edited or suggested in (None, verdict.categories):
            continue
        answer = _shown(text, texts[text], verdict.answer, verdict.categories, history)
        names = tuple(history.categories.names[id] for id in suggested or ())
        yield DoubtedAnswer(answer, "model", names, float(chances[row]))
