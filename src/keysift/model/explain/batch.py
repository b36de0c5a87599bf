"""Explain any number of texts, with any method."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from keysift.core.arrays import Array
from keysift.data.labels import Label
from keysift.data.text.containers import Texts
from keysift.data.text.scanner import Scan
from keysift.methods.contract import Kind, Reading
from keysift.model.decision import Decider
from keysift.model.explain.explanation import Explanations
from keysift.model.explain.findings import Findings, Request, find, join


class BatchExplainer(NamedTuple):
    read: Callable[[Texts, Callable[[Scan, Reading], Any], int | None], list[Any]]  # a result for each chunk
    decider: Decider
    blank: Array  # the logits of an empty text
    bases: Array  # its scores
    labels: Sequence[Label]
    multilabel: bool
    kind: Kind

    def explain(self, request: Request, threads: int | None, texts: Texts) -> Explanations:
        return self.explain_each([request], threads, texts)[0]

    def explain_each(self, requests: list[Request], threads: int | None, texts: Texts) -> list[Explanations]:
        """The texts are read once, however many the requests."""
        given = self.decider, self.blank, self.bases

        def find_each(scan: Scan, reading: Reading) -> list[Findings]:
            return [find(request, *given, scan, reading) for request in requests]

        by_request, explained = zip(*self.read(texts, find_each, threads), strict=True), []
        for request, parts in zip(requests, by_request, strict=True):
            kind, both_sides = self.kind, None
            if kind == "attention" and request.why_not is not None:
                kind = "occlusion"  # attention is the same whatever the label
            task = self.labels, self.multilabel, kind
            if not request.against:
                both_sides = partial(self.explain, request._replace(against=True), threads)
            explained.append(Explanations(texts, join(parts), *task, both_sides, request.keywords != 0))
        return explained
