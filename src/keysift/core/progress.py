"""Report the progress of long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, float, float], None]  # stage, done, total


class Notice(str):
    """A stage of progress that is worth keeping on the screen, and worth printing where there is no bar."""


def silent(stage: str, done: float, total: float) -> None:
    """The Progress that shows nothing."""


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """The bar is on stderr, and is gone when the block ends."""
    from rich import progress  # prediction should not wait for rich
    from rich.console import Console
    from rich.text import Text

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Starting", total=None)

        def show(stage: str, done: float, total: float) -> None:
            if isinstance(stage, Notice):
                bar.console.print(Text(stage))
            else:
                # A task that reaches its total stops its clock for good, and more stages are to come.
                bar.update(task, description=stage, total=1, completed=min(done / (total or 1), 0.999))

        yield show


@contextmanager
def reporting(progress: bool | Progress) -> Iterator[Progress]:
    """The caller's own function, a bar for True, and silence for False."""
    if callable(progress):
        yield progress
    elif progress:
        with progress_bar() as report:
            yield report
    else:
        yield silent
