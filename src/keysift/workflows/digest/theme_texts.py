"""The texts behind a digest's counts: which of them a page holds, and where the themes' words stand."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from keysift.core.arrays import Array, owners
from keysift.data.labels import Label
from keysift.workflows.digest.results import Digest
from keysift.workflows.digest.shown_text import masked_text, with_gaps

NO_THEME = "no-theme"


class MarkedPiece(NamedTuple):
    text: str
    groups: list[str]  # of the themes whose word this is


class ThemeTexts:
    """A group is the texts of one theme under one label, or those that have none of the label's themes."""

    def __init__(self, digest: Digest) -> None:
        self._digest = digest
        self._mentions = mentions = digest._mentions
        self._label_numbers = {label: number for number, label in enumerate(mentions.labels)}
        self._theme_numbers = {name: number for number, name in enumerate(mentions.names)}
        self.rows: dict[str, Array] = {}  # of each group
        self._themes: dict[str, int] = {}  # the number of each group's theme
        by_label, themed = mentions.targets.take(digest._rows).rows_by_label(), [digest._rows[:0]]
        for label in digest.labels:
            members, first = digest._rows[by_label[self._label_numbers[label.label]]], len(themed)
            for theme in label.themes:
                number = self._theme_numbers[theme.name]
                holders = mentions.rows[slice(*mentions.theme_quotes[number : number + 2])]
                themed.append(np.intersect1d(members, holders))
                group = self.group(label.label, theme.name)
                self.rows[group], self._themes[group] = themed[-1], number
            self.rows[self.group(label.label)] = np.setdiff1d(members, np.concatenate([[], *themed[first:]]))
        self.rows[NO_THEME] = np.setdiff1d(digest._rows, np.concatenate(themed))
        hit_quotes = owners(mentions.quote_hits)
        self._hit_themes = owners(mentions.theme_quotes)[hit_quotes]
        self._hits_by_row = np.argsort(mentions.rows[hit_quotes], kind="stable")
        self._hit_rows = mentions.rows[hit_quotes][self._hits_by_row]

    def group(self, label: Label, theme: str | None = None) -> str:
        """A name of our own making, safe in an attribute and in an address."""
        ending = NO_THEME if theme is None else f"theme{self._theme_numbers[theme]}"
        return f"label{self._label_numbers[label]}-{ending}"

    def theme_names(self, groups: list[str]) -> list[str]:
        numbers = dict.fromkeys(self._themes[group] for group in groups if group in self._themes)
        return [self._mentions.names[number] for number in numbers]

    def in_turns(self, most: int) -> Iterator[tuple[int, list[str]]]:
        """Up to `most` rows, with their groups. The groups take turns, so a full page has texts of each."""
        rows = np.concatenate(list(self.rows.values()))
        turns = np.concatenate([np.arange(len(part)) for part in self.rows.values()])
        queue = rows[np.argsort(turns, kind="stable")]
        chosen = queue[np.sort(np.unique(queue, return_index=True)[1])][:most]
        groups: dict[int, list[str]] = defaultdict(list)
        for group, members in self.rows.items():
            for row in np.intersect1d(members, chosen, assume_unique=True).tolist():
                groups[row].append(group)
        return ((row, groups[row]) for row in chosen.tolist())

    def pieces(self, row: int, groups: list[str]) -> list[MarkedPiece]:
        """The whole text, cut at the edges of the words of the themes among `groups`."""
        text = masked_text(self._digest, row)
        hits = self._hits_by_row[slice(*np.searchsorted(self._hit_rows, [row, row + 1]))]
        opened: dict[int, list[tuple[int, list[str]]]] = defaultdict(list)
        edges = {0, len(text)}
        for theme, (start, end) in zip(
            self._hit_themes[hits], self._mentions.places[hits].tolist(), strict=True
        ):
            if its_groups := [group for group in groups if self._themes.get(group) == theme]:
                opened[start].append((end, its_groups))
                edges |= {start, end}
        pieces: list[MarkedPiece] = []
        current: list[tuple[int, list[str]]] = []
        for start, end in pairwise(sorted(edges)):
            current = [hit for hit in current + opened[start] if hit[0] > start]
            marking = sorted({group for _, its in current for group in its})
            pieces.append(MarkedPiece(with_gaps(text[start:end]), marking))
        return pieces
