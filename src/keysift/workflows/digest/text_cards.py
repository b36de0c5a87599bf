"""The texts of a digest's page, as cards for the list that the report has too."""

from collections.abc import Callable

import numpy as np
from markupsafe import Markup

from keysift.files.html.page import macro
from keysift.model.explain.to_html import MOST_CARDS, MOST_CHARACTERS, Facts
from keysift.workflows.digest.results import Digest
from keysift.workflows.digest.theme_texts import ThemeTexts

FactsOfRows = Callable[[list[int]], list[Facts]]  # the rows come in order


def text_cards(digest: Digest, texts: ThemeTexts, facts_of: FactsOfRows | None) -> list[Markup]:
    """In the order of the rows, and as many as a report holds."""
    queue, mentions = dict(texts.in_turns(MOST_CARDS)), digest._mentions
    rows = sorted(queue)
    facts = dict(zip(rows, facts_of(rows), strict=True)) if facts_of else {}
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
        cards[row] = card(row + 1, 0, " ".join(groups), text, facts.get(row, ()))
        characters += len(cards[row])
        if characters >= MOST_CHARACTERS:
            break
    return [cards[row] for row in sorted(cards)]
