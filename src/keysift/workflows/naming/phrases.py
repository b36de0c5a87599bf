"""The phrases of some texts that could serve as a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from keysift.data.text.inflections import stem
from keysift.data.text.small_words import FILLERS, NEGATIONS
from keysift.data.text.word_ids import LEAST_TEXTS_TO_SHOW
from keysift.workflows.naming.stop_words import GENERAL, GLUE, VERDICTS

MOST_WORDS = 4
LIFT, CAPITALS = 2.5, 3  # times as often as in the other groups; times as often as in lower case
# Of the small words, only these may stand inside a name. With others it would be a piece of a sentence.
_LINKS = "of in on at for to with from by not im mit für von zum zur am auf nicht de"
LINKS = frozenset(_LINKS.split())
_LEFT_OUT = {"my", "the", "a", "an", "your", "our"}  # "change my pin" is named "change pin"
_LOOSE_ENDS = {*GLUE.split(), *NEGATIONS.split()} - {"up", "down", "out", "off", "time"}
_CLAUSE = re.compile(r"[^\W\d_]+(?:['’ -][^\W\d_]+)*")
_WORD_IN_A_SENTENCE = re.compile(r"(?<=[\w,] )[^\W\d_]+(?:-[^\W\d_]+)*")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]+")
_EMPTY = {stem(word) for words in (VERDICTS, GLUE, GENERAL, NEGATIONS, FILLERS[0]) for word in words.split()}


def names_something(term: str) -> bool:
    if re.search(r"['’,;|\"]", term) or (term.isascii() and len(term) < 3):
        return False
    return _EMPTY.isdisjoint(map(stem, [*term.split(), re.sub(r"(ly|ness)$", "", term)]))


def is_telling(phrase: str, small: Collection[str]) -> bool:
    """Whether it names a subject. One word that does is enough: "exchange rate"."""
    words = phrase.split()
    has_loose_end = any(end in small or end in _LOOSE_ENDS for end in (words[0], words[-1]))
    if has_loose_end or re.search(r"[\d'’,;|\"]", phrase):
        return False
    return any(names_something(word) and word not in small for word in words)


def _runs(passage: str, small: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Each run of words that has no small word at an end, and whether it is no part of a longer one."""
    for clause in _CLAUSE.findall(_UNSPACED.sub(".", passage.lower())):
        words = clause.split()
        is_edge = [word in small or word in _LOOSE_ENDS for word in words] + [True]
        for start in range(len(words)):
            run: list[str] = []
            for place in range(start, len(words) if not is_edge[start] else start):
                if words[place] in _LEFT_OUT:
                    continue
                if len(run) == MOST_WORDS or (is_edge[place] and words[place] not in LINKS):
                    break
                run.append(words[place])
                if not is_edge[place]:
                    yield " ".join(run), is_edge[place + 1] and (is_edge[start - 1] or len(run) == 1)


def whole_phrases(passages: Sequence[str], small: Collection[str]) -> dict[str, float]:
    """Each with the share of the passages in which it stands alone, the commonest first.

    "customer" does not in "customer service", nor does "abiding citizens" after "law".
    """
    counts: Counter[str] = Counter()
    for passage in passages:
        counts.update(dict.fromkeys(run for run, is_whole in _runs(passage, small) if is_whole).keys())
    common = (entry for entry in counts.most_common() if entry[1] >= LEAST_TEXTS_TO_SHOW)
    return {phrase: count / len(passages) for phrase, count in common if is_telling(phrase, small)}


def is_unspaced(phrase: str) -> bool:
    """Whether it is in a script without spaces, of which `whole_phrases` finds nothing."""
    return bool(_UNSPACED.search(phrase))


def distinctive(by_group: Sequence[dict[str, float]]) -> list[dict[str, float]]:
    """Of each group's phrases and their shares, those that are clearly commoner there than in the others."""
    totals: dict[str, float] = defaultdict(float)
    for shares in by_group:
        for phrase, share in shares.items():
            totals[phrase] += share
    others = len(by_group) - 1
    return [
        {phrase: share for phrase, share in own.items() if share * others >= LIFT * (totals[phrase] - share)}
        for own in by_group
    ]


def as_written(phrases: Sequence[str], passages: Sequence[str]) -> list[str]:
    """With the capitals that their words nearly always have inside a sentence: "Iraq", "PIN", "Bahn"."""
    uses = Counter(_WORD_IN_A_SENTENCE.findall("\n".join(passages)))
    capitalised: dict[str, str] = {}
    for word, count in uses.most_common():
        if count > CAPITALS * uses[word.lower()]:
            capitalised.setdefault(word.lower(), word)
    return [" ".join(capitalised.get(word, word) for word in phrase.split()) for phrase in phrases]
