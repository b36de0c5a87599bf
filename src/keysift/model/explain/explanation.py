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
    """A sentence or keyword of a text, with its weight.

    Attributes:
        start, end: Where it stands in your own string, in code points, so that `text[start:end]` is the
            passage.
        text: The passage.
        weight: Above 0 if it speaks for the label, and below 0 if it speaks against it.
    """

    start: int
    end: int
    text: str
    weight: float


@dataclass(frozen=True, slots=True)
class Explanation:
    """One text's label, with the evidence for it. A notebook shows it as highlighted text.

    Attributes:
        text: The text.
        label: The label that is explained. For a multi-label model, it is the likeliest.
        confidence: The label's probability.
        unsure: Whether a person should check this text.
        unsure_reason: "too long", "unfamiliar", "low confidence" or "possible miss". None if it is sure.
        sentences: The key sentences, each a `keysift.Span`, the strongest first.
        keywords: The keywords, likewise.
        score: The label's log-probability less the mean of the other labels'. For a multi-label model, it is
            the label's log-odds. With `why_not`, it is the log of `confidence / rival_probability`, which is
            below 0 only where a wanted recall leans to a less likely label.
        base: The score of an empty text.
        kind: What the weights mean. With "exact", which sift gives, `base` plus the weights of all sentences
            is `score`, and so is `base` plus those of all words. With "blend", for a text that went to an
            encoder, that holds for the sentences, and a word's weight is sift's part alone. With "attention",
            a weight is a share of a network's attention. With "occlusion", it is how far the score falls
            without that sentence or word. With `why_not`, every published network gives "occlusion".
        top: `[(label, probability), ...]` for the likeliest labels, if they were asked for.
        tier: For an embed or deep model, "sift" if that decided alone, and otherwise "encoder". None for
            other models.
        read_sentences: The spans that the encoder read, in reading order.
        rival, rival_probability: With `why_not`, the label that `label` is compared with, and its
            probability. Otherwise None.
    """

    text: str
    label: Label
    confidence: float
    unsure: bool
    sentences: list[Span]
    keywords: list[Span]
    score: float
    base: float
    kind: Kind
    top: list[tuple[Label, float]] = field(default_factory=list)
    tier: Tier | None = None
    read_sentences: list[Span] = field(default_factory=list)
    _by_label: "dict[Label, Explanation] | None" = field(default=None, repr=False)
    unsure_reason: Reason | None = None
    _lacks_keywords: bool = field(default=False, repr=False, compare=False)  # though they were asked for
    rival: Label | None = None
    rival_probability: float | None = None

    def __setstate__(self, values: list[Any]) -> None:
        Explanation.__init__(self, *values)  # an older pickle has fewer fields

    @property
    def notice(self) -> str | None:
        """A sentence to show a reader if the text has no keywords. None if it has some."""
        if not self._lacks_keywords:
            return None
        if any(span.weight > 0 for span in self.sentences):
            return "No word in this text stands out."
        if self.rival is not None:
            return f"Nothing in this text speaks clearly for {self.label} rather than {self.rival}."
        return "Nothing in this text speaks clearly for the label."

    @property
    def by_label(self) -> "dict[Label, Explanation]":
        """A dict with an Explanation for each predicted label, the likeliest first."""
        return {self.label: self} if self._by_label is None else dict(self._by_label)

    def to_dict(self) -> dict[str, Any]:
        """Give the fields as plain values, ready for `json.dumps`. Those that do not apply are left out.

        Example:
            >>> model.explain("My parcel is late.").to_dict()["sentences"]
            [{'start': 0, 'end': 18, 'text': 'My parcel is late.', 'weight': ...}]
        """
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
    """A sequence with a `keysift.Explanation` for each text.

    It is backed by arrays, and builds an Explanation only when you ask for one. For many texts,
    `Explanations.to_polars` is much faster than a loop. A notebook shows the first 25 texts, highlighted.
    """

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
        """Give a table with a row for each text.

        Args:
            text: Whether to include the column `text`.

        Returns:
            A Polars DataFrame with the columns that `keysift predict` writes. An embed or deep model adds
            `tier` and `read_sentences`. If `explain` was given `top`, that is a column too, and `why_not`
            adds `rival` and `rival_probability`. With `label`, the column `predicted` holds that label.

        Example:
            >>> model.explain(texts).to_polars().columns
            ['text', 'predicted', 'confidence', 'unsure', 'key_sentences', 'keywords', 'unsure_reason']
        """
        from keysift.model.explain.to_polars import to_frame  # Polars is slow to import

        return to_frame(self._texts if text else None, self._findings, self._labels, self._multilabel)

    def to_rows(self) -> list[dict[str, Any]]:
        """Give the rows of `to_polars(text=False)` as a list of dicts, ready for `json.dumps`.

        Example:
            >>> model.explain(["My parcel is late."]).to_rows()[0]["predicted"]
            'delivery'
        """
        return to_rows(self._texts, columns_of(self))

    def _to_show(self) -> Iterator[Explanation]:
        for start in range(0, len(self), _SHOWN_AT_ONCE):
            some = self[start : start + _SHOWN_AT_ONCE]
            yield from self._both_sides(some._texts) if self._both_sides else some

    def to_html(self) -> str:
        """Give the report as a string: one page of highlighted texts, to filter, search and sort.

        The page fetches nothing, and holds the texts. It also marks the evidence against each label.

        Example:
            >>> page = model.explain(texts).to_html()
        """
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
