"""Figures for Prometheus. None holds anything that a client sent."""

from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest

_PATHS = frozenset(
    ["/", "/predict", "/highlight", "/label-file", "/preview-file", "/health", "/model", "/info", "/metrics"]
)
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        requests = Histogram(
            "keysift_request_seconds", "Requests.", ["path", "status"], buckets=_SECONDS, registry=registry
        )
        self._requests: Any = cache(requests.labels)
        self.texts = Counter("keysift_texts", "Texts labelled by /predict.", registry=registry)
        self.unsure = Counter("keysift_unsure_texts", "Those of them that were unsure.", registry=registry)

    def count_request(self, path: str, status: int, seconds: float) -> None:
        self._requests(path if path in _PATHS else "other", status).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)
