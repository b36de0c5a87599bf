"""The regular forms of an English word. Words of other scripts have only the form that they are given in."""

import re
from functools import lru_cache

# Each of these only looks like a form of a shorter word.
_WHOLE = re.compile(r"news|goods|means|series|evening|morning|during|wicked|(any|every|no|some)thing")
_PLURAL = re.compile(r"(?<=..[^siu])s$")
_TENSE = re.compile(r"(.*[aeiouy].*?)(?:(?<!e)ed|ing)")
_DOUBLED = re.compile(r"(?<=..)([bdgmnprt])\1$")
_SHORT = re.compile(r"(qu|[^aeiou])*[aeiou][^aeiouwxy]")  # here a final e makes another word: hat, hate


@lru_cache(1 << 16)
def stem(word: str) -> str:
    """The same for "leak", "leaks", "leaked" and "leaking". The word is in lower case."""
    word = word.replace("’", "'").removesuffix("'s")
    if not (word.isascii() and word.isalpha()) or _WHOLE.fullmatch(word):
        return word
    word = _PLURAL.sub("", word)
    if tense := _TENSE.fullmatch(word):
        word = tense[1] + "e" if _SHORT.fullmatch(tense[1]) else _DOUBLED.sub(r"\1", tense[1])
    if len(word) > 3 and not _SHORT.fullmatch(word[:-1]):
        word = word.removesuffix("e")
    return re.sub(r"(?<=.[^aeiou])y$", "i", word)


@lru_cache(1 << 12)
def forms(word: str) -> tuple[str, ...]:
    """The spellings that have this word's stem, real words or not."""
    root = stem(word)
    if not (root.isascii() and root.isalpha()):
        return (word,)
    bare = root.removesuffix("e")
    bases = [root, bare, root + root[-1], re.sub("i$", "y", root)]
    endings = ["", "e", "s", "es", "ed", "ing", "ings", "'s", "e's"]
    spellings = dict.fromkeys([word, *(base + ending for base in bases for ending in endings)])
    return tuple(spelling for spelling in spellings if stem(spelling) == root)
