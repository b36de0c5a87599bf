"""Explanations as plain rows. A frame takes a millisecond to set up, which one text should not wait for."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from keysift.data.labels import Label, of_one_type
from keysift.data.text.containers import Texts
from keysift.data.text.offsets import END
from keysift.methods.contract import TIERS
from keysift.model.explain.findings import Findings, Spans
from keysift.model.unsure import REASONS


def _flat(spans: Spans) -> Iterator[Any]:
    return zip(*spans.places[:, : END + 1].T.tolist(), spans.weights.tolist(), strict=True)


def _next_spans(flat: Iterator[Any], count: int, text: str) -> list[dict[str, Any]]:
    return [
        {"start": start, "end": end, "text": text[start:end], "weight": weight}
        for start, end, weight in islice(flat, count)
    ]


def to_rows(
    texts: Texts, findings: Findings, labels: Sequence[Label], multilabel: bool
) -> list[dict[str, Any]]:
    """With the fields of `frame.to_frame`."""
    verdicts, entries, labels = findings.verdicts, findings.entries, of_one_type(labels)
    sentences, keywords = _flat(findings.sentences), _flat(findings.keywords)
    columns = (
        entries.labels,
        entries.confidences,
        entries.is_predicted,
        *(own.counts for own in findings[2:4]),
    )
    each_entry, rows = zip(*(column.tolist() for column in columns), strict=True), []
    reasons = verdicts.reasons.tolist()
    for place, count in enumerate(verdicts.entry_counts.tolist()):
        text, own = texts[place], list(islice(each_entry, count))
        row = {
            "predicted": [],
            "confidence": own[0][1],
            "unsure": reasons[place] != 0,
            "key_sentences": [],
            "keywords": [],
        }
        for number, _, is_predicted, sentence_count, keyword_count in own:
            for name, found in (
                ("key_sentences", _next_spans(sentences, sentence_count, text)),
                ("keywords", _next_spans(keywords, keyword_count, text)),
            ):
                if is_predicted:
                    row[name] += [span | {"label": labels[number]} for span in found] if multilabel else found
        predicted = [labels[entry[0]] for entry in own if entry[2]]
        rows.append(row | {"predicted": predicted if multilabel else predicted[0]})
    if findings.closely_read is not None:
        read = _flat(findings.closely_read)
        for place, count in enumerate(findings.closely_read.counts.tolist()):
            rows[place]["tier"] = TIERS[count > 0]
            rows[place]["read_sentences"] = _next_spans(read, count, texts[place]) if count else []
    if verdicts.top_labels.shape[1]:
        for row, *top in zip(
            rows, verdicts.top_labels.tolist(), verdicts.top_probabilities.tolist(), strict=True
        ):
            row["top"] = [
                {"label": labels[number], "probability": share} for number, share in zip(*top, strict=True)
            ]
    for row, reason in zip(rows, reasons, strict=True):
        row["unsure_reason"] = REASONS[reason]
    return rows
