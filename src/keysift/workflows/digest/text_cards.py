"""The texts of a digest's page, as cards for the list that the report has too."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from keysift.core.phrasing import shortened
from keysift.files.cells import cell_text, is_blank
from keysift.files.html.page import macro
from keysift.model.explain.to_html import MOST_CARDS, MOST_CHARACTERS, Facts
from keysift.workflows.digest.results import Digest
from keysift.workflows.digest.theme_texts import ThemeTexts

Columns = Mapping[str, Sequence[Any]]  # each has a cell for every row


def _facts(columns: Columns, row: int) -> Facts:
    cells = ((name, column[row]) for name, column in columns.items())
    return [(shortened(name), shortened(cell_text(cell))) for name, cell in cells if not is_blank(cell)]


def text_cards(digest: Digest, texts: ThemeTexts, columns: Columns) -> list[Markup]:
    """In the order of the rows, and as many as a report holds."""
    queue, mentions = dict(texts.in_turns(MOST_CARDS)), digest._mentions
    rows = sorted(queue)
    labels = dict(zip(rows, mentions.targets.take(np.array(rows)).lists(), strict=True))
    card, themed_text = macro("cards.html", "card"), macro("digest_parts.html", "themed_text")
    cards, characters = {}, 0
    for row, groups in queue.items():
        text = themed_text(
            [mentions.labels[number] for number in labels[row]],
            digest._is_predicted[row],
            texts.theme_names(groups),
            texts.pieces(row, groups),
        )
        cards[row] = card(row + 1, 0, " ".join(groups), text, _facts(columns, row))
        characters += len(cards[row])
        if characters >= MOST_CHARACTERS:
            break
    return [cards[row] for row in sorted(cards)]
