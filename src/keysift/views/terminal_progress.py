"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from keysift.errors import Notice


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """Yield a function of (stage, done, total). The bar is on stderr, and is gone when the block ends."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)

        def show(stage: str, done: float, total: float) -> None:
            if isinstance(stage, Notice):
                bar.console.print(Text(stage))
            else:
                # A task that reaches its total stops its clock for good, and more stages are to come.
                bar.update(task, description=stage, total=1, completed=min(done / (total or 1), 0.999))

        yield show
