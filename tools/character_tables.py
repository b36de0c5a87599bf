"""Write src/keysift/data/text/characters.npz. Needs the `regex` package.

The file is part of the model format and is frozen, so that words do not change with Python's Unicode
tables. Running this under other tables makes a new scanner version. See docs/reference/stored-files.md.
"""

import html.entities
import unicodedata
from pathlib import Path

import numpy as np
import regex

from keysift.data.text import character_kinds as kinds

UNSPACED = "".join(
    rf"\p{{scx={script}}}"
    for script in ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan", "Yi")
)
# Arabic and Hebrew words are the same words with these or without.
VOWEL_POINTS = "".join(map(chr, [*range(0x64B, 0x653), 0x670, *range(0x591, 0x5BE), 0x5BF, 0x5C1, 0x5C2]))
# The first pattern that matches decides.
RULES = [
    (kinds.LINE, "[\n\r\x0b\x85\u2028]"),
    (kinds.PARAGRAPH, "[\x0c\u2029]"),
    (kinds.SPACE, r"[\p{Z}\p{Cc}\u200b]"),
    (kinds.SILENT, r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Emoji_Modifier}\u0640]"),
    (kinds.SILENT, f"[{VOWEL_POINTS}]"),
    (kinds.COMBINING, r"[\p{M}\uff9e\uff9f]"),
    (kinds.APOSTROPHE, "['’ʼ´＇\u1ffd]"),
    (kinds.DOT, "[.．]"),
    (kinds.ELLIPSIS, "[…‥]"),
    (kinds.STOP, "[!?‼⁇⁈⁉‽؟]"),
    (kinds.FULL_STOP, "[。｡！？।॥۔։።፧။។།]"),
    (kinds.COMMA, "[,;，、；،؛\u037e]"),
    (kinds.COLON, "[:：]"),
    (kinds.BULLET, "[•◦‣⁃∙·\u0387▪▫■□●○◆◇►▶➢➤→✓✔]"),
    (kinds.DASH, r"[\p{Pd}*+]"),
    (kinds.QUOTE, '["“‘«‹＂]'),
    (kinds.OPENER, r"[\p{Ps}¿¡]"),
    (kinds.CLOSER, r"[\p{Pe}\p{Pf}]"),
    (kinds.DIGIT, r"\p{Nd}"),
    (kinds.IDEOGRAPH, rf"(?V1)[[\p{{L}}\p{{Nl}}]&&[{UNSPACED}]&&\P{{scx=Latin}}]"),
    (kinds.UPPER, r"[\p{Lu}\p{Lt}]"),
    (kinds.LOWER, r"\p{Ll}"),
    (kinds.CASELESS, r"[\p{L}\p{Nl}]"),
    (kinds.MARK, "[©®™]"),
    (kinds.EMOJI, r"[\p{Extended_Pictographic}\p{Regional_Indicator}★☆]"),
]
ALIKE = {
    **dict.fromkeys("’‘ʼ´\u1ffd", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‐‑–—−", "-"),
    "ı": "i",  # Turkish capitals fold the other way round; one letter for both keeps "KIZ" and "kız" alike
}


def fold(character):
    folded = ALIKE.get(character, character)
    for _ in range(2):
        folded = unicodedata.normalize("NFKD", folded.casefold())
    return "".join(letter for letter in folded if letter not in VOWEL_POINTS) or character


def main():
    rules = [(kind, regex.compile(pattern)) for kind, pattern in RULES]

    def kind_of(character):
        return next((kind for kind, pattern in rules if pattern.match(character)), kinds.MARK)

    entries, folds = np.zeros(0x110000, np.uint32), []
    for point in range(0x110000):
        character = chr(point)
        entries[point] = kind_of(character)
        folded = fold(character)
        if folded != character:
            entries[point] |= len(folded) << 5 | len(folds) << 10
            folds.extend(map(ord, folded))

    names = {**html.entities.name2codepoint, "apos": 39, "AMP": 38, "QUOT": 34, "LT": 60, "GT": 62}
    packed = sorted((int.from_bytes(name.encode(), "little"), point) for name, point in names.items())
    np.savez_compressed(
        Path(kinds.__file__).with_name("characters.npz"),
        entries=entries,
        folds=np.array(folds, np.uint32),
        entities=np.array(packed, np.uint64),
    )


if __name__ == "__main__":
    main()
