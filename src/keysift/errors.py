"""The one error type, the one warning type, and the limits that raise them."""

MAX_TEXT_BYTES = 50_000_000
MAX_LABELS = 10_000
MAX_REQUEST_BYTES = 16_000_000


class KeysiftError(ValueError):
    """A refusal. Its message says what was found, where, and what to do."""


class KeysiftWarning(UserWarning):
    """Something that did not stop the work, but that the caller should know."""


class Notice(str):
    """A stage of progress that is worth keeping on the screen, and worth printing where there is no bar."""
