"""Tell a verdict or a mood from something that could be acted on, by which examples its uses are like."""

import numpy as np

from keysift.core.arrays import Array
from keysift.data.vectors.word_table import unit
from keysift.workflows.digest.senses import Senses

# The multilingual encoder carries these over to other languages. They belong to no one trade.
VERDICTS = (
    "I am so annoyed and angry",
    "this is frustrating, it gets on my nerves",
    "I love it, it makes me happy",
    "never again",
    "I will never buy from them again",
    "I will definitely come back",
    "this is the worst ever",
    "this is the best ever",
    "what the hell, damn it",
    "stay away, I do not recommend it",
    "very disappointed",
    "it is no good, not worth it",
    "I did not like it",
    "you should be ashamed",
    "please help me solve this problem",
)
FACTS = (
    "a part is broken",
    "it arrived late",
    "the price is too high",
    "it is dirty and smells",
    "it is too small",
    "it is loud",
    "nobody answers",
    "the screen shows an error",
    "something is missing",
    "it is closed",
    "it is too cold",
    "it is easy to use",
    "the staff were rude",
    "it is soft and light",
    "I asked for my money back",
)
SURE_FACT, SURE_VERDICT = 0.3, 0.8  # between these, a word loses its weight by degrees


def concreteness(passages: list[str], contexts: Array, senses: Senses) -> float:
    """From 0 for the uses of a mere verdict to 1. `contexts` are theirs, less what the label's share."""
    if not senses.has_encoder:
        return 1.0
    uses, verdicts, facts = map(senses.of_passages, (passages, VERDICTS, FACTS))
    centre = unit(contexts.mean(0))
    # Three signs, since each alone errs: the nearest example, the side, and one verdict said in all the uses.
    nearer = ((uses @ verdicts.T).max(1) - (uses @ facts.T).max(1)).mean()
    side = centre @ unit(verdicts.mean(0) - facts.mean(0))
    return float(np.interp(2 * nearer + side + (verdicts @ centre).max(), (SURE_FACT, SURE_VERDICT), (1, 0)))
