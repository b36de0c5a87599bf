"""Explanations as HTML: cards that a page can filter, the report, and the view in a notebook."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, count, repeat
from typing import TYPE_CHECKING, Any

import polars as pl
from markupsafe import Markup

from keysift.files.html.highlight import Result, labels_of, named, render_result
from keysift.files.html.page import macro, render_page

if TYPE_CHECKING:
    from keysift.model.explain.explanation import Explanation

# Past either of these a browser is slow to open the page.
MOST_CARDS, MOST_CHARACTERS = 10_000, 25_000_000
EXPLAINED_AT_ONCE = 1_000  # so that little work is lost when the page is full

Facts = Sequence[tuple[str, str]]  # names and values, to show under a text


class Cards:
    def __init__(self) -> None:
        self.html: list[Markup] = []
        self.kind, self._characters = "exact", 0

    def __len__(self) -> int:
        return len(self.html)

    @property
    def is_full(self) -> bool:
        return len(self.html) >= MOST_CARDS or self._characters >= MOST_CHARACTERS

    def add(self, row: int, explanation: "Explanation", groups: Iterable[str], facts: Facts) -> None:
        """`groups` are the names, of our own making, by which the page's filters know this card."""
        result = render_result(result_of(explanation))
        groups = " ".join([*groups, "unsure" if explanation.unsure else "sure"])
        self.html.append(macro("cards.html", "card")(row + 1, explanation.confidence, groups, result, facts))
        if self.kind != "blend":  # one text that went to the encoder is enough to need its legend
            self.kind = explanation.kind
        self._characters += len(self.html[-1])


class ReportPage:
    """Every row is counted, and the first are shown."""

    def __init__(self, source: str = "", about: object = None, model: str = "") -> None:
        """`source` and `model` are names. `about` is a label that every text is explained for."""
        self.cards, self.rows, self.unsure = Cards(), 0, 0
        self.without_text = 0  # further rows, which get no label and no card
        self._source, self._about, self._model = source, about, model
        self._reasons: Counter[str] = Counter()
        self._counts: Counter[str | None] = Counter()  # None for no label
        self._groups: dict[str | None, str] = {}

    def count(self, results: pl.DataFrame) -> None:
        self.rows += len(results)
        self.unsure += int(results["unsure"].sum())
        self._reasons.update(results["unsure_reason"].drop_nulls())
        self._counts.update(chain.from_iterable(map(_names, map(labels_of, results["predicted"].to_list()))))

    def show(
        self,
        explanations: Iterable["Explanation"],
        facts: Iterable[Facts] = (),
        about: Iterable["Explanation"] | None = None,
        rows: Iterable[int] | None = None,
    ) -> None:
        """`about` explains the same texts for the page's one label. `rows` are their places, from 0."""
        places = count(len(self.cards)) if rows is None else iter(rows)
        others = repeat(None) if about is None else about
        for found, its_facts, other in zip(explanations, chain(facts, repeat(())), others, strict=False):
            if self.cards.is_full:
                return
            shown, predicted = found, []
            if other is not None:
                shown = replace(other, unsure=found.unsure, unsure_reason=found.unsure_reason)
                predicted = [("predicted", named(list(found.by_label)))]
            groups = map(self._group, _names(found.by_label))
            self.cards.add(next(places), shown, groups, [*predicted, *its_facts])

    def _group(self, label: str | None) -> str:
        return self._groups.setdefault(label, f"label{len(self._groups)}")

    def render(self) -> str:
        return render_page(
            "report.html",
            source=self._source,
            about=self._about,
            model=self._model,
            reasons=self._reasons,
            rows=self.rows,
            unsure=self.unsure,
            without_text=self.without_text,
            labels=[(self._group(label), label, size) for label, size in self._counts.most_common()],
            cards=self.cards,
        )


def _names(labels: Iterable[object]) -> Sequence[str | None]:
    return [str(label) for label in labels] or [None]


def result_of(explanation: "Explanation") -> Result:
    """In the shape of a JSONL row, and with the confidence of every label."""
    each = explanation.by_label.values()
    nearest: dict[Any, Explanation] = {None: explanation}
    return {
        "text": explanation.text,
        "predicted": [one.label for one in each],
        "confidence": explanation.confidence,
        "confidences": [one.confidence for one in each],
        "unsure": explanation.unsure,
        "unsure_reason": explanation.unsure_reason,
        **{
            name: [
                {"start": span.start, "end": span.end, "weight": span.weight, "label": label}
                for label, one in (explanation.by_label or nearest).items()
                for span in getattr(one, spans)
            ]
            for name, spans in (("key_sentences", "sentences"), ("keywords", "keywords"))
        },
        "notices": [one.notice for one in each or [explanation]],
        "rival": explanation.rival,
        "rival_probability": explanation.rival_probability,
        "nearest": None if each else explanation.label,
        "tier": explanation.tier,
        "read_sentences": [{"start": span.start, "end": span.end} for span in explanation.read_sentences],
        "top": [
            {"label": label, "probability": probability}
            for label, probability in explanation.top or [(explanation.label, explanation.confidence)]
        ],
    }


def render_notebook(explanations: Sequence["Explanation"], total: int) -> str:
    """With no script, which a notebook may not run. These are the first of `total`."""
    results = [render_result(result_of(explanation)) for explanation in explanations]
    has_blend = any(explanation.kind == "blend" for explanation in explanations)
    return render_page("explanations.html", results=results, total=total, has_blend=has_blend)
