"""The optional parts of the install."""

from importlib.util import find_spec

from keysift.errors import KeysiftError

# The modules that each extra of pyproject.toml brings.
EXTRAS = {
    "nets": ("torch", "Stemmer", "transformers", "onnxscript"),
    "serve": ("fastapi", "uvicorn", "prometheus_client"),
    "spark": ("pyspark", "pyarrow", "pandas"),
}


def require(extra: str, needed_by: str) -> None:
    """This only looks for the modules, so that a broken install keeps its own traceback."""
    if missing := [module for module in EXTRAS[extra] if not find_spec(module)]:
        raise KeysiftError(f'{needed_by} needs {missing[0]}. Run: pip install "keysift[{extra}]"')
