"""Label text, and see the key sentences and keywords behind each label."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from keysift.core.extras import missing_modules
from keysift.errors import KeysiftError, KeysiftWarning
from keysift.version import __version__

if TYPE_CHECKING:
    from keysift.api import load, sentences, train
    from keysift.estimator import KeysiftClassifier
    from keysift.model.explain.explanation import Explanation, Explanations, Span
    from keysift.model.model import Model
    from keysift.model.report import Report
    from keysift.workflows.audit.run_audit import audit
    from keysift.workflows.audit.suspects import Audit
    from keysift.workflows.compare.comparison import Comparison, ComparisonRow
    from keysift.workflows.compare.run_compare import compare
    from keysift.workflows.digest.results import Digest
    from keysift.workflows.digest.run_digest import digest
    from keysift.workflows.discover.run_discover import discover
    from keysift.workflows.discover.topics import Topic, Topics
    from keysift.workflows.drift import Drift, drift
    from keysift.workflows.evaluate.evaluation import Evaluation, evaluate
    from keysift.workflows.labelling.keywords.propose_keywords import propose_keywords
    from keysift.workflows.labelling.loop import label
    from keysift.workflows.labelling.project.project import Project
    from keysift.workflows.labelling.suggestions import Suggestion, suggest
    from keysift.workflows.llm.labeller import llm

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
    "Project",
    "Report",
    "Span",
    "Suggestion",
    "Topic",
    "Topics",
    "__version__",
    "audit",
    "compare",
    "digest",
    "discover",
    "drift",
    "evaluate",
    "label",
    "llm",
    "load",
    "propose_keywords",
    "sentences",
    "suggest",
    "train",
]
if missing_modules("sklearn"):  # or `import *` and `help` would fail on a plain install
    __all__.remove("KeysiftClassifier")

# Imported on first use: numba takes half a second, which `keysift --help` should not wait for.
_HOMES = {
    **dict.fromkeys(("load", "sentences", "train"), "api"),
    **dict.fromkeys(("Explanation", "Explanations", "Span"), "model.explain.explanation"),
    **dict.fromkeys(("Comparison", "ComparisonRow"), "workflows.compare.comparison"),
    **dict.fromkeys(("Suggestion", "suggest"), "workflows.labelling.suggestions"),
    "compare": "workflows.compare.run_compare",
    "audit": "workflows.audit.run_audit",
    "Audit": "workflows.audit.suspects",
    **dict.fromkeys(("drift", "Drift"), "workflows.drift"),
    **dict.fromkeys(("evaluate", "Evaluation"), "workflows.evaluate.evaluation"),
    "digest": "workflows.digest.run_digest",
    "Digest": "workflows.digest.results",
    "discover": "workflows.discover.run_discover",
    **dict.fromkeys(("Topic", "Topics"), "workflows.discover.topics"),
    "propose_keywords": "workflows.labelling.keywords.propose_keywords",
    "label": "workflows.labelling.loop",
    "llm": "workflows.llm.labeller",
    "Project": "workflows.labelling.project.project",
    "KeysiftClassifier": "estimator",
    "Model": "model.model",
    "Report": "model.report",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'keysift' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"keysift.{_HOMES[name]}"), name)
        return value
