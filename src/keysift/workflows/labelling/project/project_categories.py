"""List, change and propose a project's categories."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from keysift.core.progress import Progress, reporting
from keysift.data.labels import Label
from keysift.files.project.store import NewEvent
from keysift.workflows.labelling.project.category_changes import CategoryChanges, checked_keywords
from keysift.workflows.labelling.project.project_results import ProjectResults
from keysift.workflows.labelling.project.views import (
    Category,
)

if TYPE_CHECKING:
    from keysift.workflows.discover.topics import Topics


class ProjectCategories(ProjectResults):
    """A part of `Project`. `undo` takes back each of these changes."""

    @property
    def categories(self) -> tuple[Category, ...]:
        """The categories. Each has a `name`, `keywords`, `description`, count of `answers` and `is_other`."""
        with self._lock:
            return tuple(
                Category(
                    one.name, one.keywords, one.description, self._history.sizes[id], one.role == "other"
                )
                for id, one in self._history.categories.live.items()
            )

    def add_category(
        self, name: Label, keywords: Iterable[str] = (), description: str = "", is_other: bool = False
    ) -> None:
        """Add a category. Earlier answers stay as they are.

        Args:
            name: Its label.
            keywords: Words or phrases that are typical of it.
            description: A line that tells a labeller what belongs in it.
            is_other: Make it the category for texts that fit no other, if there is none yet.

        Example:
            >>> project.add_category("returns", ["send back"], "The customer wants to return something.")
        """
        with self._lock:
            changes = CategoryChanges(self._history)
            role = "other" if is_other and self._history.categories.with_role("other") is None else None
            changes.new(name, keywords, description=str(description), role=role)
            self._change(*changes.additions())

    def add_categories(self, keywords: Mapping[Any, Iterable[str]]) -> None:
        """Add several categories. One `Project.undo` takes back all of them.

        Args:
            keywords: `{name: [word or phrase, ...]}`, such as `Topics.keywords`.

        Example:
            >>> project.add_categories({"returns": ["send back"], "account": ["password"]})
        """
        with self._lock:
            changes = CategoryChanges(self._history)
            for name, words in keywords.items():
                changes.new(name, words)
            self._change(*changes.additions())

    def rename_category(self, name: Label, new_name: Label) -> None:
        """Give a category another name. It keeps its answers.

        Args:
            name, new_name: Its label, and the label that it gets.

        Example:
            >>> project.rename_category("billing", "money")
        """
        with self._lock:
            self._change(CategoryChanges(self._history).change(name, name=new_name))

    def set_keywords(self, name: Label, keywords: Iterable[str]) -> None:
        """Replace a category's keywords.

        Args:
            name, keywords: As for `Project.add_category`.

        Example:
            >>> project.set_keywords("billing", ["refund", "charged twice"])
        """
        with self._lock:
            self._change(CategoryChanges(self._history).change(name, keywords=checked_keywords(keywords)))

    def set_description(self, name: Label, description: str) -> None:
        """Replace a category's description.

        Args:
            name, description: As for `Project.add_category`.

        Example:
            >>> project.set_description("billing", "Charges and refunds, but not the price itself.")
        """
        with self._lock:
            self._change(CategoryChanges(self._history).change(name, description=str(description)))

    def merge_categories(self, names: Iterable[Label], into: Label) -> None:
        """Make one category of several. It gets all their answers and keywords.

        Args:
            names: The categories to merge.
            into: One of them, another category, or a new name.

        Example:
            >>> project.merge_categories(["billing", "defect", "delivery"], into="complaint")
            >>> sorted(category.name for category in project.categories)
            ['complaint', 'praise']
        """
        with self._lock:
            self._change(CategoryChanges(self._history).merge(names, into))

    def split_category(self, name: Label, parts: Mapping[Any, Iterable[str]] | None = None) -> None:
        """Replace a category with narrower ones. Its texts are asked again.

        Args:
            name: The category.
            parts: `{name: [word or phrase, ...]}`. By default, two are proposed from its texts.

        Example:
            >>> project.split_category("delivery", {"late": ["delayed"], "lost": ["never arrived"]})
        """
        if parts is None:
            proposed, taken = self.propose_categories(2, within=name).keywords, self._history.categories.named
            parts = {
                f"{name}: {part}" if taken(part) is not None else part: proposed[part] for part in proposed
            }
        with self._lock:
            self._change(CategoryChanges(self._history).split(name, parts))

    def delete_category(self, name: Label) -> None:
        """Remove a category. The texts that this leaves without a label are asked again.

        Args:
            name: The category.

        Example:
            >>> project.delete_category("praise")
        """
        with self._lock:
            self._change(CategoryChanges(self._history).delete(name))

    def _change(self, *events: NewEvent) -> None:
        self._record([(kind, body | {"by": "person"}) for kind, body in events])

    def propose_categories(
        self, n: int | None = None, *, within: Label | None = None, progress: bool | Progress = False
    ) -> "Topics":
        """Propose categories as `keysift.discover` does. This changes nothing in the project.

        Args:
            n, progress: As for `keysift.discover`.
            within: A category. Only its texts are grouped.

        Returns:
            `keysift.Topics`.

        Example:
            >>> len(project.propose_categories(2, within="delivery").categories)
            2
        """
        from keysift.workflows.labelling.project.proposals import propose  # slow to import

        numbers, taken = np.flatnonzero(self._taken.copies), []
        if within is not None:
            with self._lock:
                id = CategoryChanges(self._history).id_of(within)
                taken = [str(category.name) for category in self.categories]
            numbers = np.array(self._final_labels().texts_of(id), np.int64)
        with reporting(progress) as report:
            return propose(self._retrainer.read_pile(report), self._taken.texts, numbers, n, taken, report)
