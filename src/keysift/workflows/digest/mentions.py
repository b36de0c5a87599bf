"""Every place where a theme comes up."""

from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Self

import numpy as np

from keysift.core.arrays import Array, offsets_of, owners
from keysift.core.names import whole_characters
from keysift.core.threads import run_all
from keysift.data.labels import Label, Targets
from keysift.data.text.containers import Texts
from keysift.data.text.ignore_rules import IgnoreRules
from keysift.data.text.offsets import END, START, locate
from keysift.workflows.digest.matching import Matcher
from keysift.workflows.digest.results import Quote

if TYPE_CHECKING:
    import polars

LONGEST_QUOTE = 1_000  # characters; of a longer sentence, the part around the theme's first word is quoted


@dataclass(frozen=True)
class Mentions:
    """A hit is one use of a theme's word. A quote is the hits of one theme in one sentence.

    Both are in the order of themes, and then of the texts.
    """

    texts: Texts
    targets: Targets
    labels: list[Label]
    names: list[str]
    theme_quotes: Array  # (themes + 1,)
    quote_hits: Array  # (quotes + 1,)
    rows: Array  # (quotes,)
    sentences: Array  # (quotes, 2) start and end
    words: Array  # (hits,) counted through all the themes
    places: Array  # (hits, 2) start and end

    @classmethod
    def of(
        cls,
        texts: Texts,
        targets: Targets,
        labels: list[Label],
        themes: dict[str, list[str]],
        ignore_rules: IgnoreRules,
        threads: int,
    ) -> Self:
        matcher = Matcher([*chain.from_iterable(themes.values())])

        def find(run: tuple[int, int]) -> tuple[Array, ...]:
            scanned = ignore_rules.scan(texts.chunk(*run))
            hits = matcher(scanned)
            order = np.argsort(hits.words[:, 0], kind="stable")
            words, sentences, ranges = (part[order] for part in hits)
            offsets = np.searchsorted(sentences, scanned.text_sentences)
            edges = scanned.sentence_words
            whole = np.stack([edges[sentences], edges[sentences + 1] - 1], 1)
            places = (locate(scanned, offsets, part)[:, [START, END]] for part in (whole, ranges))
            return owners(offsets) + run[0], words, *places

        parts = list(map(np.concatenate, zip(*run_all(find, texts.runs(), threads), strict=True)))
        theme_of = owners(offsets_of(list(map(len, themes.values()))))[parts[1]]
        order = np.argsort(theme_of, kind="stable")
        rows, words, sentences, places, theme_of = (part[order] for part in (*parts, theme_of))
        firsts = np.flatnonzero(np.diff([theme_of, rows, sentences[:, 0]], prepend=-1).any(0))
        theme_quotes = np.searchsorted(theme_of[firsts], np.arange(len(themes) + 1))
        sentences, middles = sentences[firsts], places[firsts, :1]
        is_long = np.diff(sentences) > LONGEST_QUOTE
        around = sentences.clip(middles - LONGEST_QUOTE // 2, middles + LONGEST_QUOTE // 2)
        quote_hits, sentences = np.append(firsts, len(rows)), np.where(is_long, around, sentences)
        names, rows = list(themes), rows[firsts]
        return cls(texts, targets, labels, names, theme_quotes, quote_hits, rows, sentences, words, places)

    def quote(self, number: int) -> Quote:
        row, (start, end) = int(self.rows[number]), self.sentences[number].tolist()
        matches: list[tuple[int, int]] = []
        for first, last in (self.places[slice(*self.quote_hits[number : number + 2])] - start).tolist():
            if matches and first < matches[-1][1]:
                first, earlier_last = matches.pop()
                last = max(last, earlier_last)
            if first < end - start:
                matches.append((first, min(last, end - start)))
        return Quote(row, start, end, self.texts[row][start:end], matches)

    def to_polars(self) -> "polars.DataFrame":
        import polars as pl

        sentences, matched = [], []
        for quote in map(self.quote, range(len(self.rows))):
            sentences.append(whole_characters(quote.text))
            matched.append([whole_characters(quote.text[start:end]) for start, end in quote.matches])
        series = pl.Series(self.labels, strict=False)  # gives mixed labels one type
        dtype = pl.List(series.dtype) if self.targets.multilabel else series.dtype
        labels = pl.Series(self.targets.take(self.rows).named(series.to_list()), dtype=dtype)
        names = pl.Series(list(map(whole_characters, self.names)), dtype=pl.String)
        return pl.DataFrame(
            {
                "theme": names.gather(owners(self.theme_quotes)),
                "quote": pl.Series(sentences, dtype=pl.String),
                "matched": pl.Series(matched, dtype=pl.List(pl.String)),
                "counted_as": labels,
                "row": self.rows,
            }
        )
