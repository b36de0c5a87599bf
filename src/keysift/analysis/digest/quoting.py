"""Choose the best quotes: short, full of the theme's words, and speaking for the label."""

import numpy as np

from keysift.analysis.digest.mentions import Mentions
from keysift.analysis.digest.results import Quote
from keysift.arrays import Array, take_rows
from keysift.files.names import name_key
from keysift.model import Model

BEST_LENGTH = 80  # a sentence of about so many characters stands by itself and is quickly read
SURROUNDINGS = 500  # characters on each side, which should speak for the label too
SHORTLIST = 10  # sentences that the model reads for each one quoted
WORD_WORTH, MOST_WORDS, FIRST_WORD_WORTH = 0.2, 2, 0.6


def best_quotes(
    model: Model, mentions: Mentions, numbers: Array, label: int, n: int, threads: int
) -> list[Quote]:
    """Up to `n` of these quotes, no two from one text or with the same words."""
    if not n or not len(numbers):
        return []
    lengths = np.diff(mentions.sentences[numbers])[:, 0]
    places, offsets = take_rows(mentions.quote_hits, numbers)
    scores = WORD_WORTH * np.minimum(np.diff(offsets), MOST_WORDS) - np.abs(np.log(lengths / BEST_LENGTH)) / 2
    # A theme's first words are its surest.
    ranks = np.minimum.reduceat(mentions.words[places], offsets[:-1])
    scores += FIRST_WORD_WORTH / (1 + ranks - ranks.min())
    # The further a negation stands from its word, the less sure the match: "not bad tasting".
    widths = np.diff(mentions.places[places[offsets[:-1]]])[:, 0]
    scores -= np.maximum(np.log(widths / np.median(widths)), 0)
    best = np.argsort(-scores, kind="stable")[: SHORTLIST * n]
    quotes, scores = list(map(mentions.quote, numbers[best].tolist())), scores[best]
    if label < len(model.labels):  # the data may have labels that the model lacks
        for reach in (0, SURROUNDINGS):
            read = [mentions.texts[one.row][max(one.start - reach, 0) : one.end + reach] for one in quotes]
            scores += model.predict_proba(read, threads=threads)[:, label]
    chosen: list[Quote] = []
    for quote in (quotes[at] for at in np.argsort(-scores, kind="stable")):
        if len(chosen) < n and not any(
            old.row == quote.row or name_key(old.text) == name_key(quote.text) for old in chosen
        ):
            chosen.append(quote)
    return chosen
