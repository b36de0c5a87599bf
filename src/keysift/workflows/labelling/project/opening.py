"""Bring a project's store in line with what it is opened with: the rows, the task, keywords and labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from keysift.core.names import label_key
from keysift.core.phrasing import counted, quoted
from keysift.data.labels import Label, RowLabels
from keysift.errors import KeysiftError
from keysift.files.project.history import ProjectHistory
from keysift.files.project.store import NewEvent
from keysift.model.options import Options
from keysift.workflows.labelling.project.category_changes import (
    CategoryChanges,
    checked_keywords,
    checked_name,
    name_for_the_rest,
)
from keysift.workflows.labelling.project.intake import TakenTexts, changed_labels

Record = Callable[[Sequence[NewEvent]], object]
TASKS = {"one": "gives each text one label", "several": "gives texts several labels", "find": "is a search"}
STORED_OPTIONS = ("vectors", "seed", "ignore_words", "ignore_patterns", "strip")


def options_for(history: ProjectHistory, given: dict[str, Any]) -> Options:
    """Those given, and the rest as the project had them."""
    return Options.of(given, Options.of(history.settings.get("options", {}))).checked_for_method()


def without_categories(options: Options) -> Options:
    """For the pile, since each lesson brings the categories of its day."""
    return replace(options, keywords=[], other=None)


def has_own_answers(history: ProjectHistory) -> bool:
    """Whether it holds work that the data could not give again."""
    return any(
        answer.by == "person" or (answer.by == "llm" and (answer.model or text not in history.file_labels))
        for text, answers in history.answers.items()
        for answer in answers
    )


def settings_events(
    history: ProjectHistory,
    task: str | None,
    find: Label | None,
    has_lists: bool,
    options: Options,
    source: dict[str, Any] | None,
) -> list[NewEvent]:
    before, table = history.settings.get("task"), history.categories
    task = task or ("find" if find is not None else before or "one")
    if task not in TASKS or (find is not None and task != "find"):
        raise KeysiftError(f"task is {task!r}. Give 'one' or 'several', or 'find' with the label to find.")
    sought = table.with_role("find")
    if task == "find" and find is None and sought is None:
        raise KeysiftError("A search needs the name of what to find. Give one.")
    task = "several" if task == "one" and has_lists else task
    is_other_search = find is not None and sought is not None and table.named(find, formerly=True) != sought
    events: list[NewEvent] = []
    if is_other_search or (before not in (None, task) and (before, task) != ("one", "several")):
        if has_own_answers(history):
            purpose = TASKS[str(before)] + ("" if sought is None else f" for {quoted(table.names[sought])}")
            raise KeysiftError(
                f"This project {purpose}, and has answers. Go on with that, or start another project."
            )
        events.append(("restart", {}))
    wanted = {"task": task, "options": {name: getattr(options, name) for name in STORED_OPTIONS}}
    wanted |= {"source": source} if source else {}
    if changed := {name: value for name, value in wanted.items() if history.settings.get(name) != value}:
        events.append(("settings", changed))
    return events


def take_in_categories(
    history: ProjectHistory,
    record: Record,
    options: Options,
    find: Label | None,
    labels: Sequence[RowLabels | None],
) -> None:
    """Keywords that were taken in before are passed over, or a rerun would undo the changes made since."""
    table, changes = history.categories, CategoryChanges(history)
    given = {
        label_key(name): (checked_name(name), checked_keywords(words)) for name, words in options.keywords
    }
    seen, other = history.settings.get("keywords", {}), options.other
    roles = {} if other is None else {label_key(other): "other"}
    if find is not None and not table.live:
        names = [*(name for name, _ in given.values()), *(name for row in labels for name in row or ())]
        other = name_for_the_rest(find, names) if other is None else other
        for name, part in ((other, "other"), (find, "find")):
            changes.new(name, given.get(label_key(name), (name, []))[1], role=part)
        record(changes.additions())
        changes = CategoryChanges(history)
    if other is not None:
        given.setdefault(label_key(other), (checked_name(other), []))
    events: list[NewEvent] = []
    for key, (name, words) in given.items():
        id = table.named(name, formerly=True)
        role = roles.get(key) if table.with_role("other") is None else None
        if id is not None and role:
            events.append(changes.change(table.names[id], role=role))
        if seen.get(key) == words:
            continue
        if id is not None:
            dropped = set(seen.get(key, ())) - set(words)
            kept = [word for word in table.live[id].keywords if word not in dropped]
            events.append(changes.change(table.names[id], keywords=list(dict.fromkeys([*kept, *words]))))
        elif history.settings["task"] != "find":
            changes.new(name, words, role=role)
    if (now := seen | {key: words for key, (_, words) in given.items()}) != seen:
        events.append(("settings", {"keywords": now}))
    record([*changes.additions(), *events])


def take_in_labels(
    history: ProjectHistory,
    record: Record,
    taken: TakenTexts,
    labels: Sequence[RowLabels | None],
    llm_rows: Sequence[int],
) -> list[str]:
    """Gives notices for the user."""
    changed, ties = changed_labels(history, taken.rows, labels)
    # A label stays an LLM's until it is changed, or the data no longer says so.
    of_llm = {text for text in taken.rows[list(llm_rows)].tolist() if text >= 0}
    for text in history.file_labels.keys() - history.gone - changed.keys() - of_llm:
        if all(answer.by != "file" for answer in history.answers[text]):
            changed[text] = history.file_labels[text]
    of_llm = {text for text in of_llm - history.file_labels.keys() if changed.get(text) is not None}
    changes = CategoryChanges(history)
    answers: list[dict[str, Any]] = []
    for text, cell in changed.items():
        ids = [changes.id_in_answer(name, may_add=True) for name in cell or ()]
        categories = None if cell is None else as_task_allows(history, ids)
        answers.append({"text": text, "categories": categories, "cell": cell})
    events = list(changes.additions())
    for by in ("file", "llm"):
        if own := [answer for answer in answers if (answer["text"] in of_llm) == (by == "llm")]:
            events.append(("answers", {"by": by, "answers": own}))
    record(events)
    overruled = sum(
        verdict.answer.by == "person" and set(verdict.categories or ()) != set(answer["categories"])
        for answer in answers
        if answer["categories"] is not None and (verdict := history.verdicts.get(answer["text"]))
    )
    new = sum(cell is not None for cell in changed.values())
    notices = {
        f"Took in the data's labels for {counted(new, 'text')}.": new,
        f"The data no longer has a label for {counted(len(changed) - new, 'text')}.": len(changed) - new,
        f"For {counted(overruled, 'text')}, the data's label differs from yours. Yours counts.": overruled,
        f"Left out the labels of {counted(ties, 'text')} whose copies disagree.": ties,
    }
    return [notice for notice, count in notices.items() if count]


def as_task_allows(history: ProjectHistory, ids: Sequence[int]) -> list[int]:
    """The categories of one answer."""
    ids, task = list(dict.fromkeys(ids)), history.settings["task"]
    if task == "find":
        sought, rest = (history.categories.with_role(role) for role in ("find", "other"))
        assert sought is not None
        assert rest is not None
        return [sought if sought in ids else rest]
    if task == "one" and len(ids) != 1:
        raise KeysiftError(
            f"This project gives each text one label, but the answer has {len(ids)}. Give one."
        )
    return ids
