"""What the page is told, as JSON. assets/label/types.js gives the same shapes. Labels are sent as text."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from keysift.apps.label.workspace import Workspace
from keysift.apps.page_wording import without_options

if TYPE_CHECKING:
    from keysift.workflows.labelling.figures.estimates import Estimate
    from keysift.workflows.labelling.project.project import Project
    from keysift.workflows.labelling.project.views import Answer, ProjectStatus

Reply = dict[str, Any]

_EXCERPT, _BEFORE_A_HIT = 360, 100  # characters
_CHECKED_AT_ONCE = 50
_PLAIN_FIGURES = ("task", "rows", "texts", "answered", "answered_by", "skipped", "remaining", "found")


def state_of(workspace: Workspace) -> Reply:
    phase, work, problem = workspace.phase, workspace.work, workspace.problem
    state: Reply = {"file": workspace.data.name, "phase": phase, "notices": [], "project": None}
    if phase == "open":
        project = workspace.opened()
        status = project.status()
        state |= {"project": _project(project, status), "notices": list(map(without_options, status.notices))}
        problem = status.failure
        if work is None and status.stage:
            work = (status.stage, status.stage_share or None)
    return state | {
        "work": work and {"stage": work[0], "share": work[1]},
        "problem": problem and without_options(problem),
    }


def _project(project: "Project", status: "ProjectStatus") -> Reply:
    counts, stop = {name: _interval(count) for name, count in status.counts.items()}, status.search_stop
    check = status.llm_check
    return {name: getattr(status, name) for name in _PLAIN_FIGURES} | {
        "find": None if status.find is None else str(status.find),
        "is_current": status.is_current,
        "round": status.round,
        "random_answers": status.random_answers,
        "categories": [
            {
                "name": str(one.name),
                "keywords": one.keywords,
                "answers": one.answers,
                "count": counts.get(one.name),
            }
            for one in project.categories
        ],
        "accuracy": status.accuracy and _interval(status.accuracy),
        "curve": [{"answers": one.answers, "accuracy": _interval(one.accuracy)} for one in status.curve],
        "llm_check": check and asdict(check) | {"unchecked": check.unchecked[:_CHECKED_AT_ONCE]},
        "advice": status.advice and status.advice.sentence,
        "search_stop": stop and {"is_safe": stop.is_safe, "recall": stop.recall, "message": stop.sentence},
    }


def _interval(figure: "Estimate") -> Reply:
    """With many categories, `asdict` would take most of an answer's time."""
    return {"estimate": figure.estimate, "low": figure.low, "high": figure.high}


def names(labels: Iterable[object] | None) -> list[str] | None:
    return None if labels is None else list(map(str, labels))


def _answer(answer: "Answer | None") -> Reply | None:
    if answer is None:
        return None
    return {"labels": names(answer.labels), "quotes": answer.quotes, "by": answer.by}


def card_of(project: "Project", number: int | None) -> Reply | None:
    """With no number, the text to ask next, if any is left."""
    if number is None and (number := next(iter(project.next_texts()), None)) is None:
        return None
    card = project.card(number)
    return {
        "number": card.number,
        "text": card.text,
        "copies": card.copies,
        "guess": names(card.guess),
        "ranked": [(str(name), probability) for name, probability in card.ranked],
        "key_sentence": card.key_sentence,
        "sentences": card.sentences,
        "answer": _answer(card.answer),
    }


def entry_of(project: "Project", number: int, marked: Sequence[tuple[int, int]]) -> Reply:
    card = project.card(number)
    shown = {"excerpt": _excerpt(card.text, sorted(marked)), "answer": _answer(card.answer)}
    return {"number": number, "guess": names(card.guess), **shown}


def _excerpt(text: str, marked: Sequence[tuple[int, int]]) -> list[str]:
    """The opening, or the passage around the first mark. Every second piece is marked."""
    start = max(0, marked[0][0] - _BEFORE_A_HIT) if marked and marked[0][1] > _EXCERPT else 0
    end, pieces = start + _EXCERPT, []
    reached = start
    for left, right in marked:
        if reached <= left < end:
            pieces += [text[reached:left], text[left : min(right, end)]]
            reached = min(right, end)
    pieces.append(text[reached:end] + ("…" if end < len(text) else ""))
    return [("…" if start else "") + pieces[0], *pieces[1:]]
