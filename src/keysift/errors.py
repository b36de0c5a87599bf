"""The one error type, the one warning type, and the limits that raise them."""

from collections.abc import Iterator
from contextlib import contextmanager

MAX_TEXT_BYTES = 50_000_000
MAX_LABELS = 10_000
MAX_REQUEST_BYTES = 16_000_000


class KeysiftError(ValueError):
    """A refusal. Its message says what was found, where, and what to do."""


class KeysiftWarning(UserWarning):
    """Something that did not stop the work, but that the caller should know."""


class Notice(str):
    """A stage of progress that is worth keeping on the screen, and worth printing where there is no bar."""


@contextmanager
def scratch_space() -> Iterator[None]:
    """Write temporary files inside this."""
    try:
        yield
    except OSError as error:
        raise KeysiftError(
            f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with room for about "
            "six times the texts."
        ) from None
