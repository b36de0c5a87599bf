"""Words to sentences, by the same rules for models of every format."""

from typing import Any, NamedTuple

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline, kernel
from keysift.core.kernels.hashing import find, home
from keysift.core.kernels.machine import WINDOW, bytes_between, lowest_bit
from keysift.data.text.abbreviations import (
    ADDRESS_END,
    BEFORE_NUMBER,
    BEFORE_ORDINAL,
    CLOCK,
    LAST_ITEM,
    LAST_WORD,
    MODULE,
    MONTH,
    QUOTATIVE,
    SHORT_FORM,
    STARTER,
    TITLE,
)
from keysift.data.text.character_kinds import (
    AFTER_BREAK,
    AFTER_LINE,
    APOSTROPHE,
    BULLET,
    CASELESS,
    CLOSER,
    COLON,
    COMMA,
    DASH,
    DIGIT,
    DOT,
    ELLIPSIS,
    EMOJI,
    FULL_STOP,
    IDEOGRAPH,
    KIND,
    LOWER,
    OPENER,
    QUOTE,
    SINGLE,
    STOP,
    THAI_LEAD,
    UPPER,
)

NOTHING = 31  # the kind of a place outside the text
LONGEST_SPEAKER = 6  # words before the colon
LONGEST_STAMP, MOST_STAMP_NAMES = 12, 5  # before the minutes: words and marks, and words alone
LONGEST_NAME = 40  # bytes of a name in code that are looked at
LONGEST_QUOTATION = 200  # words; looking no further back keeps time in step with length
SHORTEST_THAI = 25  # letters; a space sooner than this is taken to part clauses, not sentences
AT_SIGN, SLASH, BACKSLASH, SQUARE_BRACKET, STRAIGHT_QUOTE, LESS, MORE, HASH = b'@/\\["<>#'
LETTER_H, LETTER_I = b"hi"
BAR, BACKTICK, UNDERSCORE, EQUALS, ROUND_BRACKET = b"|`_=("
FIRST: Any = np.int64(0)  # numba compiles each inlined function a second time for a literal 0


class ScannedWords(NamedTuple):
    """One text's words, and the lexicon."""

    data: Array
    hashes: Array
    spans: Array
    kinds: Array
    lexicon: Array
    roles: Array


@inline
def _kind(words: ScannedWords, word: int) -> int:
    return words.kinds[word] & KIND if 0 <= word < len(words.kinds) else NOTHING


@inline
def _touches(words: ScannedWords, word: int) -> bool:
    """Whether nothing lies between this word and the one before."""
    return 0 < word < len(words.kinds) and bool(words.spans[word, 0] == words.spans[word - 1, 1])


@inline
def _role(words: ScannedWords, word: int) -> int:
    if _kind(words, word) > IDEOGRAPH:
        return 0
    key = words.hashes[word, 0]
    if not words.roles[home(words.lexicon, key)]:  # most words end here, and the roles miss the cache less
        return 0
    return int(words.roles[find(words.lexicon, key)])


@inline
def _byte(words: ScannedWords, word: int) -> int:
    return int(words.data[words.spans[word, 0]])


@inline
def _is_letter(words: ScannedWords, word: int) -> bool:
    return _kind(words, word) <= CASELESS and bool(words.kinds[word] & SINGLE)


@inline
def _is_small_number(words: ScannedWords, word: int) -> bool:
    return _kind(words, word) == DIGIT and bool(words.spans[word, 1] - words.spans[word, 0] <= 2)


@inline
def _starts_with_speaker(words: ScannedWords, word: int) -> bool:
    for place in range(word, word + LONGEST_SPEAKER + 1):
        kind = _kind(words, place)
        if kind == NOTHING or (place > word and words.kinds[place] & AFTER_LINE):
            return False
        if kind == COLON:  # but not in a time of day or a URL
            glued = _touches(words, place + 1) and _byte(words, place) < 0x80
            return place > word and not (glued and _kind(words, place + 1) not in (UPPER, IDEOGRAPH))
        if kind > DASH or (kind == LOWER and place > word and not _touches(words, place)):
            return False
    return False


@inline
def _on_line(words: ScannedWords, word: int) -> bool:
    """Whether this word is on the line of the one before."""
    return word < len(words.kinds) and not words.kinds[word] & (AFTER_LINE | AFTER_BREAK)


@inline
def _time_stamp(words: ScannedWords, word: int) -> tuple[int, bool]:
    """The word after a time stamp that starts here, or 0; and whether a date or a bracket is part of it."""
    numbers = names = 0
    is_bracketed = False
    for place in range(word, word + LONGEST_STAMP):
        kind = _kind(words, place)
        if kind == LOWER or names > MOST_STAMP_NAMES or not _on_line(words, place + 1):
            break
        names += kind <= CASELESS or kind == IDEOGRAPH
        is_bracketed |= kind == OPENER
        if kind != DIGIT:
            continue
        numbers += 1
        mark, after = _kind(words, place + 1), place + 3
        is_time = mark == COLON or (mark == DOT and numbers > 3)  # some write "5/1/24 10.02"
        if is_time and _touches(words, place + 2) and _kind(words, place + 2) == DIGIT:
            if names and numbers == 1 and not is_bracketed:  # "John 3:16"
                break
            while _on_line(words, after) and (
                _role(words, after) & CLOCK
                or (_touches(words, after) and _kind(words, after) in (DIGIT, COLON, DOT))
            ):
                after += 1
            return after, numbers > 2 or is_bracketed
    return 0, False


@inline
def _starts_message(words: ScannedWords, word: int, sentence: int) -> bool:
    """Whether the line opens with a time stamp, and is not the rest of "we met at\\n10:30 and left"."""
    after, is_full = _time_stamp(words, word)
    if not after:
        return False
    if is_full or _time_stamp(words, sentence)[0]:
        return True
    if not _on_line(words, after):
        return _kind(words, after - 1) != DOT
    kind = _kind(words, after)
    if kind == DASH or _byte(words, after) in (BAR, LESS):
        return _kind(words, after + 1) != DIGIT
    is_name = kind in (UPPER, CASELESS, IDEOGRAPH) and _kind(words, after - 1) != DOT
    return is_name or _starts_with_speaker(words, after)


@inline
def _starts_item(words: ScannedWords, word: int, sentence: int) -> bool:
    """Whether the line that starts here opens with a bullet, a number, a stamp, a speaker or a sentence."""
    kind, byte, next_kind = _kind(words, word), _byte(words, word), _kind(words, word + 1)
    glued = _touches(words, word + 1)
    if kind == IDEOGRAPH and byte == THAI_LEAD:
        return word - sentence >= SHORTEST_THAI
    if kind in (BULLET, EMOJI) or ((kind == DASH or byte == HASH) and not (glued and next_kind == DIGIT)):
        return True
    # A wrapped line does not start with "The" or "Please", though it may with "I" or "A".
    if kind == UPPER and byte | 32 != LETTER_I and not words.kinds[word] & SINGLE:
        if _role(words, word) & STARTER:
            return True
    elif byte == LESS and _touches(words, word + 2) and _byte(words, word + 2) == MORE:  # "<ann> hello"
        return True
    marker = word + (kind == OPENER)
    if (_is_small_number(words, marker) or _is_letter(words, marker)) and _touches(words, marker + 1):
        closing = _kind(words, marker + 1)
        numbered = _kind(words, marker) == DIGIT
        lettered = kind == LOWER and byte <= LETTER_H and not _touches(words, marker + 2)
        if closing == CLOSER or (
            closing == DOT and (numbered or lettered) and _kind(words, marker + 2) != DIGIT
        ):
            return True
        if closing == COMMA and numbered and _kind(words, marker + 2) == IDEOGRAPH:
            return True
    if (byte == SQUARE_BRACKET and next_kind == DIGIT) or _starts_message(words, word, sentence):
        return True
    # "as\nfollows: ..." is a wrapped line, unless this is a dialogue in lower case.
    named = kind in (UPPER, CASELESS, IDEOGRAPH) or (kind == LOWER and _starts_with_speaker(words, sentence))
    return named and _starts_with_speaker(words, word)


@inline
def _unspaced_run(words: ScannedWords, word: int) -> tuple[int, bool]:
    """The end of the run of touching words around this one, and whether it is a URL, address or path."""
    first = word
    while _touches(words, first) and _kind(words, first - 1) != IDEOGRAPH:
        first -= 1
    is_address = False
    place = first
    while place < len(words.kinds) and (
        place <= word or (_touches(words, place) and _kind(words, place) != IDEOGRAPH)
    ):
        byte, start = _byte(words, place), words.spans[place, 0]
        is_address |= byte in (AT_SIGN, BACKSLASH)
        if byte == SLASH:
            is_address |= place == first or _kind(words, place - 1) == COLON
            is_address |= bool(_role(words, place - 1) & ADDRESS_END)
        if words.spans[place, 1] - start == 3:
            is_address |= byte | 32 == words.data[start + 1] | 32 == words.data[start + 2] | 32 == 119  # www
        if place > first and _kind(words, place - 1) == DOT and _kind(words, place) == LOWER:
            is_address |= bool(_role(words, place) & ADDRESS_END)
            dotted = _kind(words, place + 1) == DOT and _touches(words, place + 1)  # "rec.sport.hockey"
            is_address |= dotted and _touches(words, place + 2) and _kind(words, place + 2) == LOWER
        place += 1
    return place, is_address


@inline
def _has_open_quote(words: ScannedWords, sentence: int, word: int) -> bool:
    is_open = False
    for place in range(max(sentence, word - LONGEST_QUOTATION), word):
        is_open ^= _byte(words, place) == STRAIGHT_QUOTE
    return is_open


@inline
def _ending(words: ScannedWords, stop: int, sentence: int) -> tuple[int, int, bool]:
    """Skip stops, closing marks and emoji. Gives the next word, the strongest stop, and if a mark closed."""
    strongest, closed = _kind(words, stop), False
    after = stop + 1
    while after < len(words.kinds) and not words.kinds[after] & (AFTER_LINE | AFTER_BREAK):
        kind, touches = _kind(words, after), _touches(words, after)
        leads = _touches(words, after + 1) and _kind(words, after + 1) <= EMOJI
        if kind >= DOT and (touches or not leads):
            strongest = max(strongest, kind if closed else max(kind, ELLIPSIS))
        elif (kind == CLOSER and (touches or not leads)) or (kind == APOSTROPHE and touches):
            closed = True
        elif kind == QUOTE and touches:
            if leads and (closed or strongest != FULL_STOP or not _has_open_quote(words, sentence, after)):
                break
            closed = True
        elif kind == COLON and not touches:
            mouth = after + 1 + (_kind(words, after + 1) == DASH)
            if not (_touches(words, mouth) and OPENER <= _kind(words, mouth) <= CLOSER):
                break
            after = mouth  # of a smiley
        elif kind != EMOJI:
            break
        after += 1
    return after, strongest, closed


@inline
def _has_inner_capital(words: ScannedWords, word: int) -> bool:
    start = np.int64(words.spans[word, 0])
    for at in range(start + 1, min(np.int64(words.spans[word, 1]), start + LONGEST_NAME)):
        if 97 <= words.data[at - 1] <= 122 and 65 <= words.data[at] <= 90:
            return True
    return False


@inline
def _is_in_name(words: ScannedWords, dot: int) -> bool:
    """Whether a dot that touches two words is part of a name in code: "tf.Tensor", "model.fit()"."""
    before, after = dot - 1, dot + 1
    if _kind(words, before) > DIGIT or _kind(words, after) > UPPER:
        return False
    if _touches(words, after + 1):
        byte = _byte(words, after + 1)
        if byte in (ROUND_BRACKET, SQUARE_BRACKET, UNDERSCORE, EQUALS, BACKTICK):
            return True
    if _role(words, after) & STARTER:
        return False
    if _touches(words, before) and _byte(words, before - 1) in (UNDERSCORE, BACKTICK):
        return True
    if _role(words, before) & MODULE or _has_inner_capital(words, before) or _has_inner_capital(words, after):
        return True
    # "System.Text.Json" has three parts, and "Wow...Great" has not.
    goes_on = _kind(words, after + 1) == DOT and _kind(words, after + 2) <= UPPER
    if goes_on and _touches(words, after + 1) and _touches(words, after + 2):
        return True
    went_on = _kind(words, before - 1) == DOT and _kind(words, before - 2) <= UPPER
    return went_on and _touches(words, before) and _touches(words, before - 1)


@inline
def _dot_ends(words: ScannedWords, dot: int, after: int, sentence: int) -> bool:
    """Whether a single dot ends its sentence, given the next word."""
    before, next_kind, glued = dot - 1, _kind(words, after), _touches(words, after)
    if _kind(words, before) == IDEOGRAPH:
        return _byte(words, before) != THAI_LEAD  # Thai has dots only in short forms
    if glued and (next_kind == DIGIT or not _touches(words, dot)):  # "2.5", ".NET"
        return False
    if glued and after == dot + 1 and _is_in_name(words, dot):
        return False
    letter_next = _is_letter(words, after) and _touches(words, after + 1)
    initial_next = letter_next and _kind(words, after + 1) == DOT
    if glued and letter_next and _byte(words, after) | 32 != LETTER_I:
        return False  # "Ph.D.", "(MSFT.O)"
    role = _role(words, before)
    if role & TITLE or (role & BEFORE_NUMBER and next_kind == DIGIT):
        return False
    if role & (LAST_ITEM | LAST_WORD):
        return next_kind == UPPER or bool(role & LAST_WORD)
    if _is_letter(words, before):
        if _is_letter(words, before - 2) and _kind(words, before - 1) == DOT:
            # e.g., i.e., z. B., P.S.
            pair = (_byte(words, before - 2) | 32, _byte(words, before) | 32)
            if pair == (101, 103) or pair == (105, 101) or pair == (122, 98) or pair == (112, 115):
                return False
        elif _kind(words, before - 1) == DIGIT or (
            _touches(words, before) and _kind(words, before - 1) != OPENER
        ):
            return next_kind == UPPER and not initial_next  # a unit: "1990 г. Москва", "n/a. Next"
        doubtful = True
    elif _is_small_number(words, before):
        is_list_number = before == sentence or (glued and next_kind == IDEOGRAPH)
        if is_list_number or (_role(words, after) & MONTH and _kind(words, after + 1) != APOSTROPHE):
            return False
        doubtful = bool(_role(words, before - 1) & BEFORE_ORDINAL) or (
            _kind(words, before - 1) == DOT and _touches(words, before) and next_kind == LOWER
        )
    else:
        doubtful = bool(role & SHORT_FORM)
    return not doubtful or (next_kind == UPPER and bool(_role(words, after) & STARTER) and not initial_next)


@inline
def _stop_ends(
    words: ScannedWords, stop: int, after: int, strongest: int, closed: bool, sentence: int
) -> bool:
    next_kind = _kind(words, after)
    if next_kind == COMMA or (next_kind == COLON and _touches(words, after)):
        return False
    if strongest == FULL_STOP:
        return not (closed and _role(words, after) & QUOTATIVE)
    if _touches(words, after) and next_kind > EMOJI and next_kind not in (OPENER, QUOTE):
        return False
    if strongest == ELLIPSIS:
        return next_kind in (UPPER, IDEOGRAPH) and stop > sentence
    if strongest == STOP:  # not in: "Why?" she asked.
        speaker_next = _kind(words, after + (next_kind == DASH)) == LOWER
        return not (speaker_next and (closed or next_kind == DASH))
    return _dot_ends(words, stop, after, sentence)


@inline
def _plain_words(kinds: Array, word: int) -> int:
    """How many words from here can be skipped, as they are neither a stop nor first on a line."""
    if word + WINDOW > len(kinds):
        return 1
    stops = bytes_between(kinds, word, DOT, KIND) | bytes_between(kinds, word, SINGLE | DOT, 0xFF)
    return int(lowest_bit(stops))


@kernel
def find_sentences(
    data: Array,
    hashes: Array,
    spans: Array,
    kinds: Array,
    text_words: Array,  # (texts + 1,)
    lexicon: Array,
    roles: Array,
    sentence_words: Array,  # out (sentences + 1,)
    text_sentences: Array,  # out (texts + 1,)
) -> int:
    count = 0
    sentence_words[0] = text_sentences[0] = 0
    for text in range(len(text_words) - 1):
        first, last = text_words[text], text_words[text + 1]
        words = ScannedWords(data, hashes[first:last], spans[first:last], kinds[first:last], lexicon, roles)
        sentence = word = run_end = FIRST
        in_address = False
        while word < last - first:
            kind = words.kinds[np.uint64(word)]
            if kind & ~SINGLE < DOT:
                word += _plain_words(kinds, first + word)
                continue
            if word > sentence and (
                kind & AFTER_BREAK or (kind & AFTER_LINE and _starts_item(words, word, sentence))
            ):
                count += 1
                sentence_words[count] = first + word
                sentence = word
            if kind & KIND < DOT:
                word += 1
                continue
            after, strongest, closed = _ending(words, word, sentence)
            glued = strongest != FULL_STOP and _touches(words, after)
            if glued and word >= run_end:  # each run is looked at once, however many dots it has
                run_end, in_address = _unspaced_run(words, word)
            inside = after == last - first or (glued and in_address and after < run_end)
            if not inside and _stop_ends(words, word, after, strongest, closed, sentence):
                count += 1
                sentence_words[count] = first + after
                sentence = after
            word = after
        if sentence < last - first:
            count += 1
            sentence_words[count] = last
        text_sentences[text + 1] = count
    return count
