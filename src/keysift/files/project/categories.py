"""A project's categories, as its events leave them. An answer names categories by ids, which never change."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from keysift.core.names import label_key
from keysift.data.labels import Label

CATEGORY_EVENTS = ("add", "change", "merge", "split", "delete")


@dataclass(frozen=True, slots=True)
class StoredCategory:
    name: Label
    keywords: tuple[str, ...] = ()
    description: str = ""
    role: str | None = None  # "other" or "find"


class CategoryTable:
    def __init__(self) -> None:
        self.live: dict[int, StoredCategory] = {}
        self.names: dict[int, Label] = {}  # of those that are gone, too
        self._ids: dict[str, int] = {}  # by every name that a category has had
        self._merged_into: dict[int, int] = {}
        self._split: set[int] = set()

    def apply(self, kind: str, body: dict[str, Any]) -> None:
        if kind in ("split", "delete"):
            del self.live[body["id"]]
        if kind == "split":
            self._split.add(body["id"])
        if kind == "merge":
            for old in body["ids"]:
                del self.live[old]
                self._merged_into[old] = body["into"]
        for entry in body.get("categories", ()):
            self._put(**entry)

    def _put(self, id: int, **fields: Any) -> None:
        if "keywords" in fields:
            fields["keywords"] = tuple(fields["keywords"])
        category = replace(self.live[id], **fields) if id in self.live else StoredCategory(**fields)
        self.live[id], self.names[id] = category, category.name
        self._ids[label_key(category.name)] = id

    def current(self, id: int) -> int | None:
        """The category that this one is today, after any merges."""
        id = self._after_merges(id)
        return id if id in self.live else None

    def _after_merges(self, id: int) -> int:
        while id in self._merged_into:
            id = self._merged_into[id]
        return id

    def named(self, name: Label, formerly: bool = False) -> int | None:
        """With `formerly`, a name from before a renaming or a merge counts too."""
        key = label_key(name)
        id = self.current(self._ids[key]) if key in self._ids else None
        if id is not None and label_key(self.live[id].name) == key:
            return id
        same = (id for id, category in self.live.items() if category.name == name)  # True is 1 to a dict
        return next(same, id if formerly else None)

    def with_role(self, role: str) -> int | None:
        return next((id for id, category in self.live.items() if category.role == role), None)

    def resolved(self, ids: Iterable[int]) -> tuple[int, ...] | None:
        """What an answer means today; None if it has to be given again."""
        merged = dict.fromkeys(map(self._after_merges, ids))
        left = tuple(id for id in merged if id in self.live)
        is_reopened = (merged and not left) or not self._split.isdisjoint(merged)
        return None if is_reopened else left
