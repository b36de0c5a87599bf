import random
import re

import pytest
from hypothesis import given
from support import any_text

from keysift.data.text.containers import encode, from_chunk
from keysift.data.text.personal_data import TrainingIgnoreRules


def hidden(texts, words=()):
    return list(from_chunk(TrainingIgnoreRules(words, [], []).apply(encode(texts))))


@pytest.mark.parametrize(
    "marked",  # what is hidden stands between "«" and "»"
    [
        "call «5550123» now",
        "card «4111 1111 1111 1111».",
        "card «4111\u00a01111\u202f1111»&nbsp;«1111»",
        "call «+1 (555) 012-3456», or «(+44) (0) 20/7946.0958»",
        "call «5 5 5 - 0 1 2 3» or «555\n0123» or «555–01_23» or «555»\u200b«01\u00ad23»",
        "«555»<b>«0123»</b> and «&#53;550123»",
        "iban «DE89 3704 0044», «ref5550123x» and «verylongprefix555-0123ext»",
        "«٠١٢٣ ٤٥٦٧» و «०१२३४५६» or «５５５－０１２３» or «①②③④⑤⑥⑦»",
        "电话«13800138000»谢谢«一三八〇〇一三八»和«090ー1234ー5678»",
        "«1,234,567» dollars on «2024-01-15»",
        "123456, 10/10, v1.2.3, $1,299.99, 15 May 2024, 12/03/24, at 12:30",
        "in 1990, 1991 and for $100 $200 $300 or 10% 20% 30% 40% on win10 x64 v1.2.3",
        "write to «ann@example.org». Info follows",
        "<«Ann.O'Lee+shop_1@mail.my-host.example.it»>, or «root@localhost»",
        "mailto:«a@b.se»?subject «ann＠example.org» «ann&#64;example.org» «1@163.com»",
        "to «ann @ example.it» or «ann . lee @ mail . example . com»",
        "to «ann @example.org» or «ann@ example.org»",
        "to «ann @ example . ai», «ann @example.app» or «ann @ example . fi»",
        "Done. «ann @ example.org» or «ann@example. com» now",
        "to «ann [at] example [dot] org» or «ann (dot) lee(at)example.org» now",
        "请联系«ann@example.org»谢谢 «用户@例子.广告» «иван@пример.рф»",
        "thanks @united. My bag, meet @ home. Then numpy@1.2.3, 3 @ $5, look at example.org 回复@张三",
        "@",
        "a (at)",
    ],
)
def test_what_training_hides(marked):
    (left,) = hidden([re.sub("[«»]", "", marked)])
    assert left.split() == re.sub("«[^»]*»", " ", marked).split()


def test_seven_digits_are_hidden_however_they_are_spaced_and_six_are_not():
    chance, spacers = (
        random.Random(0),
        ["", "", " ", "-", ".", "/", " (", ") ", "+", "\u00a0", " - ", "·", "\t"],
    )
    for count in (6, 7, 16) * 100:
        zero = ord(chance.choice("0٠۰०০０"))
        number = "".join(chance.choice(spacers) + chr(zero + chance.randrange(10)) for _ in range(count))
        (left,) = hidden([f"call {number} now"])
        assert sum(map(str.isdigit, left)) == (6 if count == 6 else 0), number


def test_nothing_runs_on_into_the_next_text():
    texts = ["room 1234", "5678 ann", "@example.org", "ann@", "example.org"]
    assert hidden(texts) == texts


def test_an_ignored_word_does_not_save_the_rest_of_an_address():
    assert hidden(["to ann@example.org"], ["example"])[0].split() == ["to"]


@given(any_text, any_text)
def test_an_address_or_a_number_goes_whatever_stands_around_it(before, after):
    before = before.replace("<", "")  # inside a tag there are no words to learn
    (left,) = hidden([f"{before} zq.xj@vk.org and 98-76-54-39 {after}"])
    assert not re.search("zq|xj|vk|98-|-39", left)
