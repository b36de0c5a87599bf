"""Check the arguments of `Model.explain`, and make a Request of them."""

from collections.abc import Sequence
from typing import Any

from keysift.core.checks import checked, whole_number
from keysift.data.labels import Label, find_label
from keysift.errors import KeysiftError
from keysift.model.explain.findings import Request
from keysift.model.explain.selection import Count

_USUAL_REQUEST = Request(None, None, None, 0)


def _count(value: Any) -> Count:
    """a whole number from 0, or 'all'"""
    return "all" if value == "all" else whole_number(value)


def request_for(
    labels: Sequence[Label],
    multilabel: bool,
    sentences: Count | None = None,
    keywords: Count | None = None,
    label: Label | None = None,
    top: int | None = None,
    against: bool = False,
    why_not: Label | None = None,
) -> Request:
    """`labels` and `multilabel` are the model's."""
    if sentences is keywords is label is top is why_not is None and not against:
        return _USUAL_REQUEST
    if label is not None and why_not is not None:
        raise KeysiftError("Both label and why_not are given. Ask one of the two at a time.")
    request = Request(
        None if sentences is None else checked("sentences", sentences, _count),
        None if keywords is None else checked("keywords", keywords, _count),
        None if label is None else find_label(label, labels, "label="),
        checked("top", top or 0, whole_number),
        bool(against),
    )
    if why_not is None:
        return request
    asked = find_label(why_not, labels, "why_not=")
    return request._replace(label=asked, against=True) if multilabel else request._replace(why_not=asked)
