"""A project's results on one page, for someone who did not do the labelling."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from keysift.core.phrasing import shortened
from keysift.data.labels import Label
from keysift.files.html.page import render_page
from keysift.workflows.labelling.figures.estimates import Estimate
from keysift.workflows.labelling.project.export import FinalLabels
from keysift.workflows.labelling.project.views import LlmCheck

_LABELS_WITH_QUOTES, _QUOTES, _CANDIDATES, _QUOTE_WIDTH, _SHORT_QUOTE = 8, 2, 12, 150, 30


@dataclass(frozen=True)
class _LabelLine:
    name: Label
    count: Estimate
    in_sheet: int  # the rows that the finished sheet gives this label
    quotes: list[tuple[str, bool]]  # each with whether the label is the model's guess


def summary_page(final: FinalLabels, source: str, check: LlmCheck | None) -> str:
    outcome, copies, lesson = final.outcome, final.taken.copies, final.outcome.round.lesson
    sought = outcome.snapshot.place_of("find")
    places = sorted(range(len(lesson.labels)), key=lambda place: -outcome.counts[place].estimate)
    lines = [
        _LabelLine(
            lesson.labels[place],
            outcome.counts[place],
            int(copies[final.given[:, place]].sum()),
            _quotes(final, place, _QUOTES if sought is None else 4 * _QUOTES)
            if rank < _LABELS_WITH_QUOTES
            else [],
        )
        for rank, place in enumerate(places if sought is None else [sought])
    ]
    return render_page(
        "project_summary.html",
        source=source,
        day=date.today().isoformat(),
        rows=int(copies.sum()),
        rows_by={by: int(copies[final.by == by].sum()) for by in ("person", "file", "llm", "model")},
        lines=lines,
        widest=max(1, *(line.count.high for line in lines)),
        multilabel=lesson.multilabel,
        accuracy=check.model_accuracy if check else outcome.accuracy,
        sampled=int(lesson.is_random.sum()),
        check=check,
        stop=outcome.search_stop,
    )


def _quotes(final: FinalLabels, place: int, most: int) -> list[tuple[str, bool]]:
    """Marked passages first, then answered texts, and among equals the most typical."""
    texts = np.flatnonzero(final.given[:, place] & (final.taken.copies > 0))
    is_marked = np.isin(texts, [text for text, spans in final.quotes.items() if spans])
    ranks = (
        is_marked.astype(float)
        + (final.by[texts] != "model")
        + final.outcome.round.probabilities[texts, place]
    )
    found = {
        shortened(final.evidence(text, [place]), _QUOTE_WIDTH): bool(final.by[text] == "model")
        for text in texts[np.argsort(-ranks, kind="stable")[:_CANDIDATES]].tolist()
    }
    found.pop("", None)
    return sorted(found.items(), key=lambda pair: (pair[1], len(pair[0]) < _SHORT_QUOTE))[:most]
