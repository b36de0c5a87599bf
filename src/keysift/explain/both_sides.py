"""Explanations that also hold what speaks against the label."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from keysift.explain.explanation import Explanations
from keysift.explain.findings import Request, find, join
from keysift.text.texts import Texts, as_texts

if TYPE_CHECKING:
    from keysift.model import Model

USUAL = Request(sentences=None, keywords=None, label=None, top=0)


def find_both_sides(
    model: "Model", request: Request, threads: int | None, texts: Texts | Iterable[str | None]
) -> Explanations:
    given = as_texts(texts)
    finish = partial(find, request._replace(against=True), model._judge, model._bases)
    findings = join(model._read(given, finish, threads))
    return Explanations(given, findings, model.labels, model.multilabel, model._method.kind)


def explain_both_sides(
    model: "Model", texts: Iterable[str | None], *, threads: int | None = None
) -> Explanations:
    """As `model.explain`, but the spans end with the strongest against the label, weighted below 0."""
    from keysift.model import checked_model

    return find_both_sides(checked_model(model), USUAL, threads, texts)
