"""Which tab made each change. Undo goes back through the whole project, so a tab must ask first."""

from threading import Lock
from typing import TYPE_CHECKING

from keysift.apps.label.actions import Action, undo
from keysift.apps.label.fields import RequestFields
from keysift.apps.label.replies import Reply

if TYPE_CHECKING:
    from keysift.workflows.labelling.project.project import Project


class TabChanges:
    def __init__(self) -> None:
        self._tabs: dict[int | None, str | None] = {}  # by change; those of earlier runs are anyone's
        self._undone: set[str] = set()  # requests, which may come again
        self._lock = Lock()

    def change(self, action: Action, project: "Project", asked: RequestFields) -> Reply | None:
        with self._lock:
            before = project.last_change
            reply = action(project, asked)
            if project.last_change != before:
                self._tabs[project.last_change] = asked.optional("tab", str)
            return reply

    def undo(self, project: "Project", asked: RequestFields) -> Reply:
        """Another tab's change is undone only if the request names it as `confirmed`."""
        tab, request = asked.optional("tab", str), asked.one("request_id", str)
        with self._lock:
            last = project.last_change
            is_own = self._tabs.get(last, tab) == tab
            if not (is_own or request in self._undone or asked.optional("confirmed", int) == last):
                return {"kind": None, "texts": 0, "card": None, "to_confirm": last}
            reply = undo(project, asked)
            self._undone.add(request)
            return reply
