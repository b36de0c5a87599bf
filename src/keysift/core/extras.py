"""The optional parts of the install."""

from importlib.util import find_spec

from keysift.errors import KeysiftError

# The modules that each extra of pyproject.toml brings, on every platform.
EXTRAS = {
    "compare": ("matplotlib", "sklearn"),
    "llm": ("openai",),
    "nets": ("torch", "Stemmer", "transformers", "onnxscript"),
    "parquet": ("pyarrow",),
    "serve": ("fastapi", "httptools", "prometheus_client"),
    "sklearn": ("sklearn",),
    "spark": ("pyspark", "pyarrow", "pandas"),
}


def missing_modules(extra: str) -> list[str]:
    """This only looks for the modules, so that a broken install keeps its own traceback."""
    return [module for module in EXTRAS[extra] if not find_spec(module)]


def require(extra: str, needed_by: str) -> None:
    if missing := missing_modules(extra):
        raise KeysiftError(f'{needed_by} needs {missing[0]}. Run: pip install "keysift[{extra}]"')
