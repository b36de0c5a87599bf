"""What the scanner takes a character for. A word has the kind of its first character, plus flags.

These numbers are stored in characters.npz and belong to the model format.
"""

# Words that mean something by themselves.
LOWER = 0
UPPER = 1
CASELESS = 2
DIGIT = 3
IDEOGRAPH = 4  # of a script without spaces: each character is a word
EMOJI = 5

# Marks. Each is a word too: "!" and "/" ("3/10") carry signal.
MARK = 6
OPENER = 7
CLOSER = 8
QUOTE = 9  # opens in some languages and closes in others
APOSTROPHE = 10
BULLET = 11
DASH = 12
COLON = 13
COMMA = 14
DOT = 15
ELLIPSIS = 16
STOP = 17
FULL_STOP = 18  # ends a sentence whatever follows

# Characters that start no word.
COMBINING = 19
SILENT = 20  # soft hyphens, joiners, direction marks, skin tones
SPACE = 21
LINE = 22
PARAGRAPH = 23

KIND = 0x1F
SINGLE = 0x20  # the word has one character
AFTER_LINE = 0x40  # a line break precedes it
AFTER_BREAK = 0x80  # a blank line or a block tag precedes it

THAI_LEAD = 0xE0  # the first byte of an IDEOGRAPH of Thai, Lao or Tibetan
