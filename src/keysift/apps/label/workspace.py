"""The project behind the page, from before it is opened until it is closed."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keysift.core.progress import Progress
from keysift.errors import KeysiftError
from keysift.files.column_roles import ColumnRoles
from keysift.files.table import ReadOptions

if TYPE_CHECKING:
    from keysift.workflows.labelling.project.project import Project


class NotOpenYet(KeysiftError):
    """The request may be sent again."""


@dataclass
class Workspace:
    data: Path
    path: Path  # of the project
    options: ReadOptions | None = None  # None, as `roles`, if the user gave none
    roles: ColumnRoles | None = None
    choices: dict[str, Any] = field(default_factory=dict)  # for `Project.of_file`
    project: "Project | None" = None
    problem: str | None = None  # why it could not be opened
    work: tuple[str, float | None] | None = None  # the stage of what the user waits for, and its share
    _opening: threading.Lock = field(default_factory=threading.Lock)

    @property
    def phase(self) -> str:
        return "open" if self.project else "opening" if self._opening.locked() else "start"

    def opened(self) -> "Project":
        if self.project is None:
            raise NotOpenYet("The project is not open yet.")
        return self.project

    def resume(self) -> None:
        """Begin to open the project, unless the user has yet to say what the texts are."""
        if os.path.lexists(self.path) or (self.roles and self.roles.text and "task" in self.choices):
            self.begin(self.options, self.roles, {})

    def begin(self, options: ReadOptions | None, roles: ColumnRoles | None, choices: dict[str, Any]) -> None:
        """Open it on a thread, so that the page can show the progress. A second tab's call does nothing."""
        if self.project is None and self._opening.acquire(blocking=False):
            self.problem = None
            threading.Thread(target=self._open_reporting, args=(options, roles, choices), daemon=True).start()

    def open(self, options: ReadOptions | None, roles: ColumnRoles | None, **choices: Any) -> "Project":
        from keysift.workflows.labelling.project.project import Project

        return Project.of_file(self.data, options, roles, path=self.path, **(self.choices | choices))

    def _open_reporting(self, options: ReadOptions | None, roles: ColumnRoles | None, more: Any) -> None:
        try:
            with self.working("Reading the file"), ExitStack() as if_failing:
                project = if_failing.enter_context(self.open(options, roles, background=True, **more))
                self.work = ("Getting ready. The very first time, this takes half a minute", None)
                for text in project.next_texts():
                    project.card(text)  # it compiles here, under a progress bar
                if_failing.pop_all()
            self.project = project
        except KeysiftError as error:
            self.problem = str(error)
        except Exception as error:  # or the page would wait with no word of it
            logging.getLogger("keysift").exception("The project could not be opened")
            self.problem = f"The file could not be opened ({type(error).__name__}: {error})."
        finally:
            self._opening.release()

    def back_to_start(self) -> None:
        """Let the user choose other columns or another job."""
        project = self.opened()
        if project.asked():
            raise KeysiftError("There are answers already, so the texts and the job stay as they are.")
        with self._opening:
            self.project = None
            project.close()

    @contextmanager
    def working(self, first_stage: str) -> Iterator[Progress]:
        def report(stage: str, done: float, total: float) -> None:
            self.work = (stage, done / total if done and total else None)

        self.work = (first_stage, None)
        try:
            yield report
        finally:
            self.work = None

    def close(self) -> None:
        if self.project:
            self.project.close()
