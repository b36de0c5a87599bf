"""The published models, in PyTorch. They need the extra `nets`."""

from importlib.util import find_spec

from keysift.errors import KeysiftError


def require_nets(what: str, *more: str) -> None:
    """Only looks for the packages, so that a broken install keeps its own traceback."""
    if not all(map(find_spec, ("torch", "Stemmer", "transformers", *more))):
        raise KeysiftError(f'{what} needs PyTorch and more. Run: pip install "keysift[nets]"')
