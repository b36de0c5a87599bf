"""Label text, and see the key sentences and keywords behind each label."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from keysift.errors import KeysiftError, KeysiftWarning
from keysift.version import __version__

if TYPE_CHECKING:
    from keysift.analysis.audit import audit
    from keysift.analysis.compare import compare
    from keysift.analysis.comparison import Comparison, ComparisonRow
    from keysift.analysis.digest.digest import digest
    from keysift.analysis.digest.results import Digest
    from keysift.analysis.drift import Drift, drift
    from keysift.analysis.evaluation import Evaluation, evaluate
    from keysift.analysis.proposals import propose_keywords
    from keysift.analysis.suggest import Suggestion, suggest
    from keysift.analysis.suspects import Audit
    from keysift.api import load, sentences, train
    from keysift.estimator import KeysiftClassifier
    from keysift.explain.explanation import Explanation, Explanations, Span
    from keysift.metrics import Report
    from keysift.model import Model

# Both libraries read these as they are imported, and others import them too, so this cannot wait.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = [
    "Audit",
    "Comparison",
    "ComparisonRow",
    "Digest",
    "Drift",
    "Evaluation",
    "Explanation",
    "Explanations",
    "KeysiftClassifier",
    "KeysiftError",
    "KeysiftWarning",
    "Model",
    "Report",
    "Span",
    "Suggestion",
    "__version__",
    "audit",
    "compare",
    "digest",
    "drift",
    "evaluate",
    "load",
    "propose_keywords",
    "sentences",
    "suggest",
    "train",
]

# Imported on first use: numba takes half a second, which `keysift --help` should not wait for.
_HOMES = {
    **dict.fromkeys(("load", "sentences", "train"), "api"),
    **dict.fromkeys(("Explanation", "Explanations", "Span"), "explain.explanation"),
    **dict.fromkeys(("Comparison", "ComparisonRow"), "analysis.comparison"),
    **dict.fromkeys(("Suggestion", "suggest"), "analysis.suggest"),
    "compare": "analysis.compare",
    "audit": "analysis.audit",
    "Audit": "analysis.suspects",
    **dict.fromkeys(("drift", "Drift"), "analysis.drift"),
    **dict.fromkeys(("evaluate", "Evaluation"), "analysis.evaluation"),
    "digest": "analysis.digest.digest",
    "Digest": "analysis.digest.results",
    "propose_keywords": "analysis.proposals",
    "KeysiftClassifier": "estimator",
    "Model": "model",
    "Report": "metrics",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'keysift' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"keysift.{_HOMES[name]}"), name)
        return value
