"""Check a change to the categories, and make the event that records it."""

from collections.abc import Iterable, Mapping
from typing import Any

from keysift.core.checks import checked, strings
from keysift.core.names import label_key, whole_characters
from keysift.core.phrasing import listed, quoted
from keysift.data.labels import Label, clean_label, refuse_many_labels
from keysift.errors import KeysiftError
from keysift.files.project.history import ProjectHistory
from keysift.files.project.store import NewEvent

_YES, _NO = {"true", "yes", "1"}, {"false", "no", "0"}


def checked_name(value: Any) -> Label:
    name = clean_label(value)
    if not isinstance(name, Label):
        raise KeysiftError(
            f"{value!r} cannot name a category. Give some text, a whole number, True or False."
        )
    if isinstance(name, str) and whole_characters(name) != name:
        raise KeysiftError(f"The name {name!a} holds half a character. Mend how it was decoded.")
    return name.strip() if isinstance(name, str) else name


def checked_keywords(keywords: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, checked("keywords", keywords, strings)))))


def name_for_the_rest(sought: Label, others: Iterable[Label]) -> Label:
    """When finding: the caller's own name for what is not sought, if there is just one."""
    names = {label_key(name): name for name in others if label_key(name) != label_key(sought)}
    if len(names) == 1:
        return checked_name(*names.values())
    if isinstance(sought, bool) or sought in (0, 1):
        return type(sought)(not sought)
    return "not other" if label_key(sought) == "other" else "other"


class CategoryChanges:
    """One event's worth of changes. Nothing happens until the event is stored."""

    def __init__(self, history: ProjectHistory) -> None:
        self._table, self._next_id = history.categories, history.next_category
        self._is_finding = self._table.with_role("find") is not None
        self._new: dict[str, dict[str, Any]] = {}
        self._ids: dict[tuple[type, Label], int] = {}

    def id_of(self, name: Label) -> int:
        if (id := self._table.named(checked_name(name))) is None:
            names = [category.name for category in self._table.live.values()]
            known = f"The categories are {listed(names)}" if names else "Add it first"
            raise KeysiftError(f"There is no category {quoted(name)}. {known}.")
        return id

    def id_in_answer(self, name: Label, may_add: bool) -> int:
        """A name from before a renaming or a merge still counts: a file or another tab may not know."""
        if (type(name), name) not in self._ids:
            id = self._table.named(checked_name(name), formerly=True)
            if id is None and may_add and self._is_finding:
                id = self._yes_or_no(name)
            if id is None and may_add:
                known = self._new.get(label_key(name))
                id = known["id"] if known else self.new(name)
            self._ids[type(name), name] = self.id_of(name) if id is None else id
        return self._ids[type(name), name]

    def _yes_or_no(self, name: Label) -> int | None:
        sought = self._table.with_role("find")
        assert sought is not None
        key = label_key(self._table.names[sought])
        # Among stars from 1 to 5, a 1 is no yes.
        is_yes = name is True or (label_key(name) in _YES and key not in _NO and not key.isdecimal())
        return sought if is_yes else self._table.with_role("other")

    def new(
        self, name: Label, keywords: Iterable[str] = (), replacing: int | None = None, **fields: Any
    ) -> int:
        self._refuse_when_finding()
        name = self._free(name, replacing)
        refuse_many_labels(len(self._table.live) + len(self._new) + 1)
        id = self._next_id + len(self._new)
        self._new[label_key(name)] = {
            "id": id,
            "name": name,
            "keywords": checked_keywords(keywords),
            **fields,
        }
        return id

    def additions(self) -> list[NewEvent]:
        return [("add", {"categories": list(self._new.values())})] if self._new else []

    def change(self, category: Label, **fields: Any) -> NewEvent:
        id = self.id_of(category)
        if "name" in fields:
            fields["name"] = self._free(fields["name"], id)
        return "change", {"categories": [{"id": id, **fields}]}

    def merge(self, names: Iterable[Label], into: Label) -> NewEvent:
        self._refuse_when_finding()
        ids = [self.id_of(name) for name in ([names] if isinstance(names, str) else names)]
        kept = self._table.named(checked_name(into))
        ids = list(dict.fromkeys(ids if kept is None else [kept, *ids]))
        if len(ids) < 2:
            raise KeysiftError("A merge needs two categories or more. Pick another one as well.")
        merged = [self._table.live[id] for id in ids]
        fields = {
            "id": ids[0],
            "name": checked_name(into) if kept is None else merged[0].name,
            "keywords": list(dict.fromkeys(word for category in merged for word in category.keywords)),
            "description": " ".join(filter(None, (category.description for category in merged))),
            "role": next(filter(None, (category.role for category in merged)), None),
        }
        return "merge", {"ids": ids[1:], "into": ids[0], "categories": [fields]}

    def split(self, name: Label, parts: Mapping[Any, Iterable[str]]) -> NewEvent:
        id = self.id_of(name)
        for part, keywords in parts.items():
            self.new(part, keywords, replacing=id)
        if len(self._new) < 2:
            raise KeysiftError(f"A split of {quoted(name)} needs two parts or more. Name them.")
        return "split", {"id": id, "categories": list(self._new.values())}

    def delete(self, name: Label) -> NewEvent:
        self._refuse_when_finding()
        return "delete", {"id": self.id_of(name)}

    def _free(self, name: Label, own: int | None) -> Label:
        name = checked_name(name)
        is_new = label_key(name) in self._new or any(name == entry["name"] for entry in self._new.values())
        if is_new or self._table.named(name) not in (None, own):
            raise KeysiftError(
                f"There is a category {quoted(name)} already. Give another name, or merge them."
            )
        return name

    def _refuse_when_finding(self) -> None:
        if self._is_finding:
            raise KeysiftError(
                "A search has just two categories, which can be renamed but not added or removed."
            )
