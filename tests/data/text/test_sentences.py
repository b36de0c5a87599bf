from itertools import pairwise

import pytest
import sentencex
from hypothesis import given, settings
from hypothesis import strategies as st
from support import any_text, needs_shared, shared_rows

import keysift

# "|" stands where a sentence ends.
MARKED = [
    "It was great.|i'll go again!!!| Really?| Yes.",
    "Mr. Smith met Dr. J. Jones in the U.S. last year.| It is no. 5 in v1.2.3.",
    "What a gem.| Loved it.",
    "Pens, ink etc.| We left at 5 p.m.| The shop was shut.",
    '"Why?" she asked.| He said "go."| We went.',
    "Well... maybe not...| Never.",
    "See https://example.org/a.b?x=1&y=2.| Or www.example.com/Foo.Bar!| Mail a.b@example.org.",
    "Nice! 😀| Fine. :-)| Done.",
    "I wrote about the\nparcel on Monday and\nMr. Smith said that\nI was late, as\nfollows: never.",
    "Hello|\n\nparcel is late|\r\n\r\nbye",
    "Parcel lost|\nPlease send another",
    "Pros:|\n- cheap|\n* light|\n• small|\n1. One|\n2) Two|\na. first|\n✅ good|\n# Cons",
    "Agent: hello|\nCustomer: it is late|\n[10:02] Agent: sorry|\n10:03 bot: bye|\n<ann> ok",
    "3/9/23, 4:15 PM - Ann: it broke|\n3/9/23, 4:16\u202fPM - Bo: oh no|\n3/9/23, 4:20 p.m. - Ann left",
    "hi|\n09.03.23, 16:15 - Jo: kaputt|\n09/03/23 16.15 - Ayu: rusak|\n2023-03-09T16:15:02Z disk full",
    "hi|\nMar 9, 2023 4:15 PM ann: ok|\nAnn (16:15): ok|\n(16:16) fine|\n2023年3月9日 16:15 小王 好",
    "hi|\n4:15 PM - so late|\n4:16 yes|\n16:17:05 Bo joined",
    "We met at\n10:30 and left at\n11:45 AM or from\n1:00 - 2:00 on\n3/9/23 to read\nJohn 3:16 aloud.",
    "A tf.Tensor, a pd.DataFrame or os.path fails in model.fit(x).| So does System.Text.Json here.",
    "Use `shop.Cart` or my_app.Config or myApp.Config.| I lost my torch.|It was new.|Loved it.",
    "The fee was\fnever paid, and\n\n\fnobody wrote to\n\f\nMr. Li.|\fNext page|\n\n\fTerms",
    "Das Hotel liegt z. B. ca. 3 km weit.| Am 3. Oktober war es voll.| Er sagte: „Nie wieder.“| Gut.",
    "Отель на ул. Ленина, т. е. в центре.| А. С. Пушкин тут жил.| «Да!» — сказал он.| Цена 500 руб.| Дорого.",
    "M. Dupont est là.| « Très bien ! » dit-il.| Quoi ?| La chambre, p. ex. la douche, est sale.",
    "¿Dónde está el Sr. García?| ¡No lo sé!| Vive en EE. UU. desde 2010.| Bueno.",
    "酒店很好!|房间2.5米。|服务差。。。|1.位置好 2.价格低",
    "「美味しい！」と彼は言った。|駅が近い！|でも高い。",
    "โรงแรมดีมาก พนักงานบริการดี ห้องสะอาด| ราคา 500 บาท ปี พ.ศ. 2560",
    "होटल अच्छा है।| डॉ. शर्मा आए थे.| क्या आप आएंगे?| हाँ",
    "الفندق جميل جداً.| هل ستعود؟| نعم، د. أحمد قال ذلك!",
    "호텔이 좋았어요.| 또 올게요!| 방은 2.5평입니다.",
]


def sentences_of(text):
    return [text[start:end] for start, end in keysift.sentences(text)]


@pytest.mark.parametrize("marked", MARKED)
def test_where_sentences_end(marked):
    assert sentences_of(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Refund me. Thanks a lot. Refund me.", [(0, 10), (11, 24), (25, 35)]),
        ("(a) Pay the fee. (b) Send the box.", [(0, 16), (17, 34)]),
        ("客服说：“明天退款。”包裹还没到！怎么办？", [(0, 11), (11, 17), (17, 21)]),
        (
            "Some fees, e.g. postage, rose by 2.5 percent. They wrote “pay now.” We declined.",
            [(0, 45), (46, 67), (68, 80)],
        ),
        ("", []),
        (" \n\t", []),
        ("\ud800 ok. 👍🏽 Fine", [(0, 8), (9, 13)]),
    ],
)
def test_offsets(text, wanted):
    assert keysift.sentences(text) == wanted


def test_block_tags_end_sentences_and_inline_tags_do_not():
    page = "<h1>Shop</h1><p>It is <b>very</b> good<br />really</p>"
    assert sentences_of(page) == ["Shop", "It is <b>very</b> good", "really"]


@settings(max_examples=500)
@given(any_text)
def test_sentences_rise_and_never_overlap(text):
    spans = keysift.sentences(text)
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert all(one[1] <= other[0] for one, other in pairwise(spans))
    assert all(sentence == sentence.strip() for sentence in sentences_of(text))


@settings(max_examples=500)
@given(st.text("aAiI15é好ก👍 \n.!?。…,:\"'()“”-*•/@", max_size=60))
def test_sentences_cover_every_visible_character(text):
    assert "".join("".join(sentences_of(text)).split()) == "".join(text.split())


def test_only_a_string_has_sentences():
    with pytest.raises(keysift.KeysiftError, match="one string"):
        keysift.sentences(["Two.", "Texts."])


@needs_shared
@pytest.mark.parametrize(("name", "language"), [("ud_en_ewt", "en"), ("ud_zh_gsd", "zh")])
def test_f1_is_at_least_that_of_sentencex(name, language):
    rows = shared_rows(name, "train")
    truth = {(number, end) for number, row in enumerate(rows) for _, end in row["sentences"]}

    def f1(ends_of):
        found = {(number, end) for number, row in enumerate(rows) for end in ends_of(row["text"])}
        return 2 * len(found & truth) / (len(found) + len(truth))

    def their_ends(text):
        found = sentencex.get_sentence_boundaries(language, text)
        return [len(text[: sentence["end_index"]].rstrip()) for sentence in found]

    assert f1(lambda text: [end for _, end in keysift.sentences(text)]) >= f1(their_ends) > 0.8
