"""`discover`, and the same for texts that are already scanned and encoded."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from keysift.api import train
from keysift.core.arrays import Array
from keysift.core.checks import checked, whole_number
from keysift.core.names import name_key
from keysift.core.phrasing import counted, shortened
from keysift.core.progress import Progress, reporting
from keysift.core.threads import one_blas_thread, thread_count
from keysift.data.text.containers import as_texts
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.near_copies import group_copies, originals
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.text.visible_text import visible
from keysift.data.text.word_ids import number_words
from keysift.data.vectors.language import source_of
from keysift.data.vectors.sentence_encoder import SentenceEncoder
from keysift.data.vectors.sources import VectorSource
from keysift.data.vectors.word_table import WordTable
from keysift.errors import KeysiftError, warn, without_warnings
from keysift.model.options import Options
from keysift.training.encoded_texts import EncodedTexts
from keysift.workflows.discover.describing import CleanTexts, describe
from keysift.workflows.discover.grouping import find_groups
from keysift.workflows.discover.noise import without_noise
from keysift.workflows.discover.topics import Topic, Topics
from keysift.workflows.llm.category_names import category_names
from keysift.workflows.llm.labeller import Llm
from keysift.workflows.llm.prompts import excerpt

MOST_TEXTS = 20_000  # that are grouped; a model that learns from those places the others
MOST_CATEGORIES = 200
MOSTLY_UNCLEAR = 0.2  # the share of the texts without a category from which a warning is given
LEAST_TEXTS, TEXTS_A_CATEGORY = 6, 3
SENT_OF_AN_EXAMPLE = 500  # characters
_NO_VECTORS = np.zeros((0, 0), np.float32)


def _checked_count(n: int | None) -> int | None:
    if n is not None and not 2 <= (n := checked("n", n, whole_number)) <= MOST_CATEGORIES:
        raise KeysiftError(f"Cannot propose {n:,} categories. Ask for 2 to {MOST_CATEGORIES}.")
    return n


def placed_topics(categories: Sequence[Topic], labels: list[str | None], rows: Array) -> Topics:
    """With sizes counted in the `labels`, and each example's row looked up in `rows`."""
    sizes = Counter(labels)
    placed = [
        replace(
            topic,
            size=sizes[topic.name],
            examples=[replace(example, row=int(rows[example.row])) for example in topic.examples],
        )
        for topic in categories
    ]
    return Topics(sorted(placed, key=lambda topic: -topic.size), labels)


def _encoded_among(encoded: EncodedTexts, rows: Array) -> EncodedTexts:
    """Renumbered by their places in `rows`, which rise."""
    is_kept = np.isin(encoded.rows, rows)
    return EncodedTexts(np.searchsorted(rows, encoded.rows[is_kept]), encoded.vectors[is_kept], _NO_VECTORS)


def _encoded_again(
    encoded: EncodedTexts,
    texts: ScannedTexts,
    had_noise: Array,
    encoder: SentenceEncoder,
    threads: int,
    progress: Progress,
) -> EncodedTexts:
    """A vector that was made with the noise would group tweets by the account that they address."""
    is_stale = had_noise[encoded.rows]
    if not is_stale.any():
        return encoded
    _, read = encoder.read_some(texts, encoded.rows[is_stale], threads, progress)
    rows = np.append(encoded.rows[~is_stale], encoded.rows[is_stale][: len(read)])
    return EncodedTexts(rows, np.vstack([encoded.vectors[~is_stale], read]), _NO_VECTORS)


def topics_of(
    texts: ScannedTexts,
    encoded: EncodedTexts | None,
    source: str | None,
    n: int | None = None,
    *,
    taken: Sequence[str] = (),
    encoder: SentenceEncoder | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> Topics:
    """Categories for the texts. Of over MOST_TEXTS, a sample is placed.

    `labels` has an entry for each of the `texts`, with None for those that were left out.
    If `encoded` is given, only its texts with noise are encoded here. `source` is the model that it came
    from, if any, and `encoder` is that model's, if it is loaded. No category gets a name that is `taken`.
    """
    n, threads, chance = _checked_count(n), thread_count(threads), np.random.default_rng(seed)
    labels: list[str | None] = [None] * (len(texts.text_words) - 1)
    rows = np.arange(len(labels))
    if len(rows) > MOST_TEXTS:
        is_unread = ~np.isin(rows, encoded.rows if encoded else [])
        rows = np.sort(rows[np.lexsort((chance.random(len(rows)), is_unread))[:MOST_TEXTS]])
    with reporting(progress) as report, one_blas_thread():
        report("Scanning texts", 0, 1)
        rows = rows[np.diff(texts.text_words)[rows] > 0]
        _check_enough(len(rows), n)
        texts = texts.take(rows, threads)
        copies = group_copies(texts, number_words(texts), threads)
        lengths, texts = np.diff(texts.text_words), without_noise(texts, copies, threads)
        had_noise = np.diff(texts.text_words) != lengths
        readable = np.flatnonzero(WordTable.of(texts, number_words(texts), None, []).presence.sum(1))
        _check_enough(len(readable), n)
        texts, rows, copies = texts.take(readable, threads), rows[readable], copies[readable]
        numbered = number_words(texts)
        # The source is added afterwards, since its own common words are of no use here.
        vectors = VectorSource(source) if source else None
        words = replace(WordTable.of(texts, numbered, None, []), source=vectors)
        encoder = encoder or (SentenceEncoder.of(vectors) if vectors else None)

        # Near-copies would make groups of their own, so they are only placed, if enough else is left.
        order = originals(copies)
        order = chance.permutation(order if len(order) >= _texts_needed(n) else len(rows))
        if encoded is not None:
            encoded = _encoded_among(encoded, rows)
            if encoder is not None:
                encoded = _encoded_again(encoded, texts, had_noise[readable], encoder, threads, report)
        elif encoder is None:
            encoded = EncodedTexts.none()
        else:
            queue = np.append(order, np.setdiff1d(np.arange(len(rows)), order))
            _, read = encoder.read_some(texts, queue, threads, report)
            encoded = EncodedTexts(queue[: len(read)], read, _NO_VECTORS)
        report("Grouping texts", 0, 1)
        groups = find_groups(words, encoded, order, n, seed)
        report("Naming categories", 0, 1)
        categories = describe(
            CleanTexts(texts, numbered, words, copies, encoded), groups, encoder, taken, threads
        )
    for row, number in zip(rows.tolist(), groups.numbers.tolist(), strict=True):
        labels[row] = categories[number].name if number >= 0 else None
    return placed_topics(categories, labels, rows)


def _texts_needed(n: int | None) -> int:
    return max(LEAST_TEXTS, TEXTS_A_CATEGORY * (n or 0))


def _check_enough(count: int, n: int | None) -> None:
    if count < _texts_needed(n):
        raise KeysiftError(
            f"Found {counted(count, 'different text')} with words, and {n or 'any'} categories need at least "
            f"{_texts_needed(n)}. Check the column, or give more texts."
        )


def with_the_rest(
    texts: list[str], known: list[str | None], threads: int, report: Progress
) -> list[str | None]:
    """The categories of all the texts, of which the first are `known`."""
    names, rest = list(dict.fromkeys(known)), texts[len(known) :]
    if len(names) == 1 or not rest:
        return known + names * len(rest)
    report("Placing the other texts", 0, 1)
    with without_warnings():  # they would be of our labels
        model = train(texts[: len(known)], list(map(names.index, known)), threads=threads)
    return known + [names[number] for number in np.asarray(model.predict(rest, threads=threads))]


def _named_by(llm: Llm, topics: Topics, texts: list[str], rules: IgnoreRules) -> Topics:
    # Examples are taken from the whole texts, since a pattern may not match in a passage.
    shown = [
        (
            [word for word in topic.words if visible(word, rules) == word],
            [
                shortened(excerpt(visible(texts[one.row], rules)), SENT_OF_AN_EXAMPLE)
                for one in topic.examples
            ],
        )
        for topic in topics.categories
    ]
    taken, names = {name_key(topic.name) for topic in topics.categories}, {}
    for place, name in sorted(category_names(llm.server, shown).items()):
        old = topics.categories[place].name
        if name_key(name) not in taken - {name_key(old)}:
            taken.add(name_key(name))
            names[old] = name
    if kept := len(shown) - len(names):
        warn(
            f"The LLM gave no name of their own to {kept} of the categories, which are named by their words."
        )
    return topics.renamed(names)


def discover(
    texts: Iterable[str | None],
    n: int | None = None,
    vectors: str | os.PathLike[str] | None = None,
    *,
    llm: Llm | None = None,
    ignore_words: Iterable[str] | None = None,
    ignore_patterns: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> Topics:
    """Propose categories for texts that have no labels. The groups follow the subject, and not the tone.

    Args:
        texts, ignore_words, ignore_patterns, strip, threads, progress: As for `keysift.train`.
        n: How many categories, from 2 to 200. By default the number is chosen from the texts, up to 64.
        vectors: As for `keysift.train`, but by default MiniLM is always used. With "none", nothing is
            fetched, and the categories are looser.
        llm: A `keysift.llm`, to name the categories. It is sent the words and three examples of each.
        seed: The same seed gives the same categories. One that appears under several seeds is more likely to
            be real.

    Returns:
        `keysift.Topics`.

    Example:
        >>> topics = keysift.discover(texts, n=4, vectors="none")
        >>> keysift.train(texts, keywords=topics.keywords, vectors="none")
        <keysift.Model: sift, 4 labels, ...>
    """
    options = Options.of(Options.among(locals()))
    if not isinstance(llm, Llm | None):
        raise KeysiftError(f"llm is of type {type(llm).__name__}. Give keysift.llm(model, url).")
    n, threads, given = _checked_count(n), thread_count(threads), list(as_texts(texts))
    first_rows: dict[str, int] = {}
    for row, text in enumerate(given):
        if text.strip():
            first_rows.setdefault(text, row)
    _check_enough(len(first_rows), n)
    rows = np.random.default_rng(options.seed).permutation(list(first_rows.values()))
    distinct = [given[row] for row in rows.tolist()]
    with reporting(progress) as report:
        report("Scanning texts", 0, 1)
        scanned = ScannedTexts(as_texts(distinct[:MOST_TEXTS]), options.training_ignore_rules(), threads)
        source = source_of(options.vectors, True, scanned)
        found = topics_of(scanned, None, source, n, seed=options.seed, threads=threads, progress=report)
        labels = with_the_rest(distinct, found.labels, threads, report)
        report("Done", 1, 1)
    if n and len(found.categories) < n:
        warn(f"The texts fall into only {len(found.categories)} of the {n} categories that were asked for.")
    if found.labels.count(None) > MOSTLY_UNCLEAR * len(found.labels):
        warn(
            "Many of these texts fit no category, so the categories may mean little. "
            "If only a part of each text matters, give that part, or name the categories yourself."
        )
    by_text = dict(zip(distinct, labels, strict=True))
    topics = placed_topics(found.categories, [by_text.get(text) for text in given], rows)
    return _named_by(llm, topics, given, options.ignore_rules()) if llm else topics
