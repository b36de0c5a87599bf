"""What the page can ask of an open project. Each action takes a request's fields and gives a reply."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from keysift.apps.label.fields import RequestFields
from keysift.apps.label.replies import Reply, card_of, entry_of, names
from keysift.core.names import label_key
from keysift.errors import KeysiftError

if TYPE_CHECKING:
    from keysift.workflows.labelling.project.project import Project

Action = Callable[["Project", RequestFields], Reply | None]

_MOST_DOUBTED = 200


def card(project: "Project", asked: RequestFields) -> Reply:
    return {"card": card_of(project, asked.optional("text", int))}


def answer(project: "Project", asked: RequestFields) -> Reply:
    """The reply brings the text to show next, which saves a round trip and has the newest guess."""
    labels = None if asked.raw("labels") is None else asked.many("labels", str)
    quotes = [tuple(span) for span in asked.many("quotes", list)] or None
    project.answer(asked.many("texts", int), labels, quotes, request_id=asked.one("request_id", str))
    if asked.raw("then") is None:
        return {}
    return {"card": card_of(project, None if asked.raw("then") == "next" else asked.one("then", int))}


def undo(project: "Project", asked: RequestFields) -> Reply:
    undone = project.undo(asked.one("request_id", str))
    texts = undone.texts if undone else ()
    shown = card_of(project, texts[0]) if len(texts) == 1 else None
    return {"kind": undone and undone.kind, "texts": len(texts), "card": shown}


def search(project: "Project", asked: RequestFields) -> Reply:
    found = project.search(asked.one("query", str), limit=asked.one("limit", int))
    return {"total": found.total, "entries": [entry_of(project, hit.text, hit.spans) for hit in found.hits]}


def answers(project: "Project", asked: RequestFields) -> Reply:
    page = project.answers(limit=asked.one("limit", int), skipped=bool(asked.optional("skipped", bool)))
    return {"total": page.total, "entries": [entry_of(project, one.text, one.quotes) for one in page.answers]}


def doubted(project: "Project", asked: RequestFields) -> Reply:
    found = project.doubted(_MOST_DOUBTED)
    entries = [
        entry_of(project, one.answer.text, one.answer.quotes)
        | {"guess": names(one.suggested), "is_edited": one.reason == "edited"}
        for one in found[: asked.one("limit", int)]
    ]
    return {"total": len(found), "entries": entries}


def _keywords_by_name(asked: RequestFields) -> dict[str, list[str]]:
    given = list(map(RequestFields, asked.many("categories", dict)))
    keywords = {one.one("name", str): one.many("keywords", str) for one in given}
    if len(keywords) < len(given):
        raise KeysiftError("Two categories have the same name. Give each its own.")
    return keywords


def add_categories(project: "Project", asked: RequestFields) -> None:
    project.add_categories(_keywords_by_name(asked))


def ensure_category(project: "Project", asked: RequestFields) -> None:
    """It may be sent twice."""
    name = asked.one("name", str)
    if all(label_key(one.name) != label_key(name) for one in project.categories):
        project.add_category(name)


def edit_category(project: "Project", asked: RequestFields) -> None:
    name, new_name, keywords = asked.one("name", str), asked.one("new_name", str), asked.many("keywords", str)
    if new_name != name:
        project.rename_category(name, new_name)
    if all((str(one.name), list(one.keywords)) != (new_name, keywords) for one in project.categories):
        project.set_keywords(new_name, keywords)


def merge_categories(project: "Project", asked: RequestFields) -> None:
    into = asked.one("into", str)
    project.merge_categories([asked.one("name", str), into], into)


def split_category(project: "Project", asked: RequestFields) -> None:
    project.split_category(asked.one("name", str), _keywords_by_name(asked))


def delete_category(project: "Project", asked: RequestFields) -> None:
    project.delete_category(asked.one("name", str))


LOOKUPS: dict[str, Action] = {"card": card, "search": search, "answers": answers, "doubted": doubted}
CHANGES: dict[str, Action] = {
    "answer": answer,
    "categories/add": add_categories,
    "categories/ensure": ensure_category,
    "categories/edit": edit_category,
    "categories/merge": merge_categories,
    "categories/split": split_category,
    "categories/delete": delete_category,
}
