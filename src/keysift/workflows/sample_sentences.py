"""Sentences that show what a model takes each label to mean."""

from typing import Any

from keysift.data.labels import Label
from keysift.data.text.containers import as_texts
from keysift.model.model import Model

TEXTS_READ = 5000


def sample_sentences(model: Model, texts: Any, count: int, threads: int | None) -> dict[Label, list[str]]:
    """Key sentences from the surer half of each label's texts, evenly spread: the surest would flatter."""
    given = as_texts(texts)
    some = [given[row] for row in range(0, len(given), len(given) // TEXTS_READ + 1)]
    found = model.explain(some, sentences=1, keywords=0, threads=threads)
    by_label: dict[Label, dict[str, None]] = {label: {} for label in model.labels}
    for explanation in sorted(found, key=lambda explanation: -explanation.confidence):
        by_label[explanation.label].update((span.text, None) for span in explanation.sentences)
    return {label: _spread_over_first_half(list(found), count) for label, found in by_label.items()}


def _spread_over_first_half(sentences: list[str], count: int) -> list[str]:
    step = max(len(sentences) // (2 * count), 1)
    return sentences[::step][:count]
