import hashlib
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import any_text

from keysift.data.text import character_tables
from keysift.data.text.containers import encode
from keysift.data.text.scanner import scan, word_hashes


def words_of(text):
    scanned = scan(encode([text]))
    return [scanned.data[start:end].tobytes().decode(errors="surrogatepass") for start, end in scanned.spans]


def hashes_of(text):
    """Each word's hash and stem."""
    return scan(encode([text])).hashes.tolist()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Don't pay 3/10!", "Don't pay 3 / 10 !"),
        ("'quoted' dogs' it’s", "' quoted ' dogs ' it’s"),
        ("L'hôtel jusqu'à aujourd'hui", "L' hôtel jusqu' à aujourd'hui"),
        ("酒店很好wifi快", "酒 店 很 好 wifi 快"),
        ("ホテルが近い", "ホ テ ル が 近 い"),
        ("ห้องดี", "ห้ อ ง ดี"),
        ("होटल अच्छा है।", "होटल अच्छा है ।"),
        ("호텔이 좋아요", "호텔이 좋아요"),
        ("ok👍🏽👨‍👩‍👧🇩🇪🇫🇷❤️", "ok 👍🏽 👨‍👩‍👧 🇩🇪 🇫🇷 ❤️"),
        ('<?xml version="1.0"?><p class="a">one<br />two</p><!-- three -->', "one two"),
        ("<style>p {color: red}</style>a<script>if (a<b) go()</script>b", "a b"),
        ("<script>a</scripté", "é"),
        ("a<b and c>d <3", "a < b and c > d < 3"),
        ("<ann@example.org>", "< ann @ example . org >"),
        ("a&nbsp;b R&D", "a b R & D"),
        ("\ufeffa\x00b\ud800", "a b \ud800"),
    ],
)
def test_words(text, wanted):
    assert words_of(text) == wanted.split(" ")


@pytest.mark.parametrize(
    "spellings",
    [
        ("refund", "REFUND", "ｒｅｆｕｎｄ", "re\u00adfund", "&#114;efund", "refund\u200f"),
        ("café", "cafe\u0301", "CAFÉ", "caf&eacute;"),
        ("don't", "don’t", "don&#39;t", "DON&apos;T"),
        ("Straße", "STRASSE"),
        ("İyi kız", "iyi KIZ"),
        ("ΟΔΟΣ", "οδος"),
        ("ガイド", "ｶﾞｲﾄﾞ"),
        ("مُمْتَاز جداً", "ممتاز جدا", "ممـــتاز جدا"),
        ("שָׁלוֹם", "שלום"),
        ("👍❤", "👍🏽❤️"),
        ("e\u0323\u0302", "e\u0302\u0323", "ệ"),
    ],
)
def test_spellings_of_one_word(spellings):
    assert [hashes_of(spelling) for spelling in spellings] == [hashes_of(spellings[0])] * len(spellings)


def test_different_words_have_different_hashes():
    different = ["ab", "ba", "да", "ад", "ano", "año", "añó", "añò", "कि", "की", "🇩🇪", "🇪🇩", "!", "?"]
    different += ["a" * length for length in range(1, 70)] + [f"word{number}" for number in range(20_000)]
    different += ["abcdefgh12345678", "12345678abcdefgh"]
    hashes = word_hashes(different)[0].tolist()
    assert len(set(hashes) - {0}) == len(hashes) == len(different)


@pytest.mark.parametrize(("one", "other"), [("refund", "refunded"), ("хороший", "хорошая")])
def test_words_that_start_alike_share_a_stem(one, other):
    (_, stem), (_, same), (_, different) = hashes_of(f"{one} {other} {other[::-1]}")
    assert stem == same != different


@pytest.mark.parametrize(
    "respell",
    [
        str.lower,
        str.upper,
        *(lambda text, form=form: unicodedata.normalize(form, text) for form in ("NFC", "NFD")),
    ],
)
def test_case_and_composition_change_no_word(respell):
    # "ŉ" is deprecated; its capital is an apostrophe and a letter.
    characters = [chr(point) for point in range(0x20000) if chr(point) != "ŉ"]
    # A later Python knows characters that the frozen tables do not.
    known = [letter for letter in characters if unicodedata.ucd_3_2_0.category(letter) != "Cn"]
    known = [letter for letter in known if "Cn" not in map(unicodedata.ucd_3_2_0.category, respell(letter))]
    text = " ".join(f"ab{letter}cd {letter}" for letter in known if respell(letter) != letter)
    assert hashes_of(respell(text)) == hashes_of(text)


@settings(max_examples=40)
@given(st.lists(st.text("abyzABYZ0189", max_size=20) | st.sampled_from("  .,@[`{/:~!\n"), max_size=30))
def test_the_fast_path_agrees_with_the_general_one_at_every_alignment(pieces):
    text = "".join(pieces)
    # Only the general path reads entities.
    general = scan(encode(["".join(f"&#{ord(character)};" for character in text)]))
    for shift in range(65):
        fast = scan(encode([" " * shift + text]))
        assert fast.hashes.tolist() == general.hashes.tolist()
        assert fast.kinds.tolist() == general.kinds.tolist()
        assert [text[start - shift : end - shift] for start, end in fast.spans.tolist()] == words_of(text)


@settings(max_examples=300)
@given(st.lists(any_text, min_size=1, max_size=4))
def test_a_text_is_cut_alike_whatever_its_neighbours(texts):
    together = scan(encode(texts))
    for row, text in enumerate(texts):
        alone, own = scan(encode([text])), slice(*together.text_words[row : row + 2])
        first, last = together.text_sentences[row : row + 2]
        assert together.hashes[own].tolist() == alone.hashes.tolist()
        assert together.kinds[own].tolist() == alone.kinds.tolist()
        assert (together.spans[own] - together.text_bytes[row]).tolist() == alone.spans.tolist()
        assert (
            together.sentence_words[first : last + 1] - own.start
        ).tolist() == alone.sentence_words.tolist()


def test_hashes_and_tables_are_those_that_saved_models_rely_on():
    """If this fails, saved models read texts wrong: undo the change, or raise SCANNER_VERSION."""
    assert hashes_of("a refund internationalisation café 好 👍 !") == [
        [0xF3051F493B3903CE, 0x0],
        [0x6949952DF48CEC86, 0x6E75666572],
        [0x9014287A382569C4, 0x7265746E69],
        [0x995AC7727DCB9316, 0xB5A650D9D0AD1C2A],
        [0xC497DD52D9422511, 0x0],
        [0xA8C5477285155CC5, 0x0],
        [0x6526B0E96899FEA1, 0x0],
    ]
    tables = hashlib.sha256(character_tables.ENTRIES.tobytes() + character_tables.FOLDS.tobytes())
    assert tables.hexdigest()[:16] == "610944bae6431e59"


@given(
    st.lists(
        st.text("абвЖЯйςΣשبé\u0301\u00ad", min_size=1, max_size=12) | st.sampled_from(",!a"), max_size=30
    )
)
@settings(max_examples=100, deadline=None, derandomize=True)
def test_words_of_two_byte_letters_are_read_as_they_are_alone(pieces):
    """A text's last word always takes the general path."""
    alone, together = scan(encode(pieces)), scan(encode([" ".join(pieces)]))
    assert together.hashes.tolist() == alone.hashes.tolist()
    assert together.kinds.tolist() == alone.kinds.tolist()
    assert words_of(" ".join(pieces)) == [word for piece in pieces for word in words_of(piece)]
