"""What `explain` returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from keysift.core.arrays import Array, offsets_of, take_rows
from keysift.core.frozen import quick_maker
from keysift.data.labels import Label
from keysift.data.text.containers import Texts, as_texts
from keysift.data.text.offsets import END
from keysift.methods.contract import Kind, Tier
from keysift.model.explain.findings import Entries, Findings, Spans, Verdicts
from keysift.model.explain.to_rows import Columns, to_columns, to_rows
from keysift.model.explain.why_not import Rivals
from keysift.model.unsure import REASONS, Reason

if TYPE_CHECKING:
    import polars

NOTEBOOK_ROWS = 25
_SHOWN_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Span:
    start: int  # text[start:end] is the passage, counted in code points of the caller's own string
    end: int
    text: str
    weight: float  # for the label if positive, against it if negative


@dataclass(frozen=True, slots=True)
class Explanation:
    text: str
    label: Label
    confidence: float
    unsure: bool
    sentences: list[Span]  # strongest first
    keywords: list[Span]
    score: float  # the label's log-probability less the mean of the others'; multi-label: its log-odds
    base: float  # the score of an empty text
    kind: Kind  # "exact": the base plus the weights of all sentences, or of all words, is the score
    top: list[tuple[Label, float]] = field(default_factory=list)  # the likeliest labels, if asked for
    tier: Tier | None = None  # of an embed or deep model: whether sift decided alone
    read_sentences: list[Span] = field(default_factory=list)  # what the encoder read, in reading order
    _by_label: "dict[Label, Explanation] | None" = field(default=None, repr=False)
    unsure_reason: Reason | None = None
    _lacks_keywords: bool = field(default=False, repr=False, compare=False)  # though they were asked for
    # With `why_not`: what the label is compared with. The score is then the gap between the two logits.
    rival: Label | None = None
    rival_probability: float | None = None

    def __setstate__(self, values: list[Any]) -> None:
        Explanation.__init__(self, *values)  # an older pickle has fewer fields

    @property
    def notice(self) -> str | None:
        """What to tell a reader in place of keywords, if there are none."""
        if not self._lacks_keywords:
            return None
        if any(span.weight > 0 for span in self.sentences):
            return "No word in this text stands out."
        if self.rival is not None:
            return f"Nothing in this text speaks clearly for {self.label} rather than {self.rival}."
        return "Nothing in this text speaks clearly for the label."

    @property
    def by_label(self) -> "dict[Label, Explanation]":
        """An explanation for each predicted label, the likeliest first."""
        return {self.label: self} if self._by_label is None else dict(self._by_label)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        values = asdict(replace(self, _by_label=None))
        del values["_by_label"], values["_lacks_keywords"], values["top"]
        if self.tier is None:
            del values["tier"], values["read_sentences"]
        if self.rival is None:
            del values["rival"], values["rival_probability"]
        if self.top:
            values["top"] = [{"label": label, "probability": probability} for label, probability in self.top]
        if self._by_label is not None:
            values["by_label"] = {label: one.to_dict() for label, one in self._by_label.items()}
        return values

    def _repr_html_(self) -> str:
        from keysift.model.explain.to_html import render_notebook

        return render_notebook([self], total=1)


make_span, make_explanation = quick_maker(Span), quick_maker(Explanation)


class Explanations(Sequence[Explanation]):
    """Backed by arrays: an Explanation is built only when it is asked for."""

    _seeks_keywords = True  # pickles of 0.3.0 do not say

    def __init__(
        self,
        texts: Texts,
        findings: Findings,
        labels: Sequence[Label],
        multilabel: bool,
        kind: Kind,
        both_sides: "Callable[[Texts], Explanations] | None" = None,
        seeks_keywords: bool = True,
    ) -> None:
        """`both_sides` explains texts again with the evidence against, which only a page has to pay for."""
        self._both_sides, self._seeks_keywords = both_sides, seeks_keywords
        self._texts, self._findings, self._labels = texts, findings, labels
        self._multilabel, self._kind = multilabel, kind
        self._text_entries = offsets_of(findings.verdicts.entry_counts)
        self._entry_sentences = offsets_of(findings.sentences.counts)
        self._entry_keywords = offsets_of(findings.keywords.counts)
        self._text_read = None if findings.closely_read is None else offsets_of(findings.closely_read.counts)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_both_sides": None}  # or a pickle would carry the whole model

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[Explanation]:
        return map(self._build, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Explanation: ...

    @overload
    def __getitem__(self, index: slice) -> "Explanations": ...

    def __getitem__(self, index: int | slice) -> "Explanation | Explanations":
        if not isinstance(index, slice):
            return self._build(range(len(self))[index])
        rows = np.arange(*index.indices(len(self)))
        verdicts, entries, sentences, keywords, closely_read, rivals = self._findings
        kept = take_rows(self._text_entries, rows)[0]
        findings = Findings(
            Verdicts(*(column[rows] for column in verdicts)),
            Entries(*(column[kept] for column in entries)),
            sentences.take(kept),
            keywords.take(kept),
            None if closely_read is None else closely_read.take(rows),
            None if rivals is None else Rivals(*(column[rows] for column in rivals)),
        )
        texts = as_texts([self._texts[row] for row in rows.tolist()])
        task = self._labels, self._multilabel, self._kind
        return Explanations(texts, findings, *task, self._both_sides, self._seeks_keywords)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(other) == len(self) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<Explanations of {len(self):,} texts>"

    def _build(self, row: int) -> Explanation:
        text, (verdicts, entries, sentences, keywords, closely_read, rivals) = (
            self._texts[row],
            self._findings,
        )

        def spans_of(spans: Spans, offsets: Array, entry: int) -> list[Span]:
            kept = slice(offsets.item(entry), offsets.item(entry + 1))
            ranges = zip(spans.places[kept, : END + 1].tolist(), spans.weights[kept].tolist(), strict=True)
            return [make_span(start, end, text[start:end], weight) for (start, end), weight in ranges]

        top = zip(verdicts.top_labels[row].tolist(), verdicts.top_probabilities[row].tolist(), strict=True)
        likeliest = [(self._labels[label], probability) for label, probability in top]
        tier: Tier | None = None
        read, reason = [], verdicts.reasons.item(row)
        if closely_read is not None and self._text_read is not None:
            read = spans_of(closely_read, self._text_read, row)
            tier = "encoder" if read else "sift"
        text_entries = range(self._text_entries[row], self._text_entries[row + 1])
        built = [
            make_explanation(
                text,
                self._labels[entries.labels[entry]],
                float(entries.confidences[entry]),
                reason != 0,
                spans_of(sentences, self._entry_sentences, entry),
                found := spans_of(keywords, self._entry_keywords, entry),
                float(entries.scores[entry]),
                float(entries.bases[entry]),
                "blend" if read else self._kind,
                likeliest,
                tier,
                read,
                None,
                REASONS[reason],
                self._seeks_keywords and not (found and found[0].weight > 0),
                None if rivals is None else self._labels[rivals.labels[row]],
                None if rivals is None else rivals.probabilities.item(row),
            )
            for entry in text_entries
        ]
        if not self._multilabel:
            return built[0]
        is_predicted = entries.is_predicted[text_entries.start : text_entries.stop]
        chosen = {one.label: one for one in compress(built, is_predicted)}
        return replace(built[0], _by_label=chosen)

    def to_polars(self, text: bool = True) -> "polars.DataFrame":
        """A row a text: text, predicted, confidence, unsure, key_sentences, keywords and unsure_reason.

        Before the last, embed and deep add tier and read_sentences, and `top` adds top.
        After it, `why_not` adds rival and rival_probability.
        """
        from keysift.model.explain.to_polars import to_frame  # Polars is slow to import

        return to_frame(self._texts if text else None, self._findings, self._labels, self._multilabel)

    def to_rows(self) -> list[dict[str, Any]]:
        """The rows of `to_polars(text=False)` as plain values, ready for `json.dumps`."""
        return to_rows(self._texts, columns_of(self))

    def _to_show(self) -> Iterator[Explanation]:
        for start in range(0, len(self), _SHOWN_AT_ONCE):
            some = self[start : start + _SHOWN_AT_ONCE]
            yield from self._both_sides(some._texts) if self._both_sides else some

    def to_html(self) -> str:
        """The report: a self-contained page of highlighted texts, to filter, search and sort."""
        from keysift.model.explain.to_html import ReportPage

        page = ReportPage()
        page.count(self.to_polars(text=False))
        page.show(self._to_show())
        return page.render()

    def _repr_html_(self) -> str:
        from keysift.model.explain.to_html import render_notebook

        return render_notebook(list(self[:NOTEBOOK_ROWS]._to_show()), total=len(self))


def columns_of(found: Explanations) -> Columns:
    """What `to_rows` gives, by column, for the server to write."""
    return to_columns(found._findings, found._labels, found._multilabel)
