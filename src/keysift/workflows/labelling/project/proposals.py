"""Propose categories from what a project's pile has read already."""

from collections.abc import Sequence

import numpy as np

from keysift.core.arrays import Array
from keysift.core.progress import Progress
from keysift.training.encoded_texts import EncodedTexts
from keysift.workflows.discover.run_discover import placed_topics, topics_of, with_the_rest
from keysift.workflows.discover.topics import Topics
from keysift.workflows.labelling.learning.pile import Pile


def propose(
    pile: Pile, texts: Sequence[str], numbers: Array, n: int | None, taken: Sequence[str], report: Progress
) -> Topics:
    """For the texts with these `numbers`, which rise. The rows of the result are places among them."""
    order = pile.random_order[np.isin(pile.random_order, numbers)]  # so those with vectors come first
    grouped = order[: len(pile.first_texts)]
    rows = np.flatnonzero(np.isin(grouped, list(pile.vectors)))
    vectors = np.array([pile.vectors[text] for text in grouped[rows].tolist()], np.float32)
    source = pile.words.source
    found = topics_of(
        pile.scanned(grouped),
        EncodedTexts(rows, vectors, vectors[:0]) if len(rows) else EncodedTexts.none(),
        source.name if source else None,
        n,
        taken=taken,
        encoder=pile.encoder,
        seed=pile.options.seed,
        threads=pile.threads,
        progress=report,
    )
    labels = with_the_rest([texts[text] for text in order.tolist()], found.labels, pile.threads, report)
    in_given_order = [labels[place] for place in np.argsort(order).tolist()]
    return placed_topics(found.categories, in_given_order, np.searchsorted(numbers, order))
