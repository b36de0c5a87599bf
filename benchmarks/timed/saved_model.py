"""A set's model as a file, for a command or another process to load."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measuring import temporary_folder


@contextmanager
def saved_model(bench: Bench, name: str) -> Iterator[Path]:
    """It lies alone in a temporary folder, so other files can be put beside it."""
    with temporary_folder() as folder:
        path = folder / "model.keysift"
        bench.model(name).save(path)
        yield path
