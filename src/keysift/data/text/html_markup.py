"""Recognise HTML tags and entities in UTF-8 bytes. What this does is part of the model format."""

import numpy as np

from keysift.core.arrays import Array
from keysift.core.kernels import inline
from keysift.core.kernels.machine import bit_length, eight_bytes
from keysift.data.text.character_tables import ENTITIES
from keysift.data.text.packed_ascii import FIRST_BYTES, LOWER_CASE, among, packed

U = np.uint64
BLOCK_TAGS = packed(
    "br p div li ul ol h1 h2 h3 h4 h5 h6 tr td th table hr blockquote pre section article header footer nav "
    "aside main title body head html dl dt dd form option figure figcaption caption tbody thead tfoot center"
)
INLINE_TAGS = packed(
    "a b i u s em strong span font img sub sup small big code tt strike mark abbr cite q del ins kbd label "
    "button input select textarea meta link iframe noscript svg nobr wbr time video audio source"
)
CODE_TAGS = packed("script style")
LESS, MORE, SLASH, EQUALS, BANG, QUERY, HYPHEN, AMPERSAND, HASH, SEMICOLON, BLANK = b"<>/=!?-&#; "


@inline
def _name(data: Array, at: int, end: int) -> tuple[np.uint64, int]:
    """The first eight bytes of the ASCII letters and digits at `at`, and where they end."""
    after = at
    while after < end and (97 <= data[after] | 32 <= 122 or 48 <= data[after] <= 57):
        after += 1
    return eight_bytes(data, at) & FIRST_BYTES[min(after - at, 8)], after


@inline
def entity_at(data: Array, at: int, end: int) -> tuple[int, int]:
    """The character that the HTML entity at `at` stands for, and its end; else the "&" itself."""
    numeric = data[at + 1] == HASH
    name, after = _name(data, at + 1 + numeric, min(end, at + 10))
    point = 0
    if after < end and data[after] == SEMICOLON:
        if numeric:
            base = 16 if data[at + 2] | 32 == 120 else 10
            for byte in data[at + 2 + (base == 16) : after]:
                digit = byte - 48 if byte <= 57 else (byte | 32) - 87
                point = point * base + digit if digit < base else 0x110000
        else:
            for row in range(len(ENTITIES)):
                if ENTITIES[row, 0] == name:
                    point = int(np.int64(ENTITIES[row, 1]))
    if 0 < point < 0x110000:
        return point, after + 1
    return AMPERSAND, at + 1


@inline
def _past(data: Array, at: int, end: int, closing: np.uint64) -> int:
    """Just past the first `closing` (packed, lower case) from `at`; 0 if there is none."""
    length = (bit_length(closing) + 7) // 8
    for place in range(at, end - length + 1):
        if (eight_bytes(data, place) | LOWER_CASE) & FIRST_BYTES[length] == closing:
            return int(place + length)
    return 0


@inline
def tag_at(data: Array, at: int, end: int, searched_in_vain: bool) -> tuple[int, bool, bool]:
    """For the "<" at `at`: the tag's end (0 if it is none), whether it ends a sentence, `searched_in_vain`.

    "<PDAS>", "<ann@example.org>" and "a<b and c>d" are text. After one fruitless search for the end of a
    comment or script none is made again, which keeps time in step with length.
    """
    if data[at + 1] == BANG and data[at + 2] == HYPHEN and data[at + 3] == HYPHEN and not searched_in_vain:
        closed = _past(data, at + 4, end, U(0x3E2D2D))  # "-->"
        return closed, False, closed == 0
    closing, declaration = data[at + 1] == SLASH, (data[at + 1] == BANG) | (data[at + 1] == QUERY)
    first = at + 1 + (closing | declaration)
    if first >= end or not 97 <= data[first] | 32 <= 122:
        return 0, False, searched_in_vain
    name, name_end = _name(data, first, end)
    name |= LOWER_CASE & FIRST_BYTES[min(name_end - first, 8)]
    after, has_value = name_end, False
    while after < end and data[after] != MORE and data[after] != LESS:
        has_value |= data[after] == EQUALS
        after += 1
    if after == end or data[after] == LESS:
        return 0, False, searched_in_vain
    block, code = among(BLOCK_TAGS, name), among(CODE_TAGS, name)
    prefixed = data[name_end] == 58 and after - first < 16 and data[name_end + 1] != SLASH  # Word's <o:p>
    bare = after == name_end or (after == name_end + 1 and data[name_end] == BLANK)
    if not (
        (bare and (block or code or among(INLINE_TAGS, name)))
        or ((has_value or declaration) and (data[name_end] <= BLANK or data[name_end] == HYPHEN))
        or (data[after - 1] == SLASH and after - name_end <= 2)
        or closing
        or prefixed
    ):
        return 0, False, searched_in_vain
    if code and not closing and not searched_in_vain:
        closed = _past(data, after, end, name << U(16) | U(0x2F3C))  # "</script"
        if closed:
            return min(closed + (data[closed] == MORE), end), True, False
        return after + 1, True, True
    return after + 1, block, searched_in_vain
