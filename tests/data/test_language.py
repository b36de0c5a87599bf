"""The choice between the English and the multilingual default. The texts are model-written."""

import pytest
from support import needs_shared, shared_set

from keysift.data.text.containers import as_texts
from keysift.data.text.scanned_texts import ScannedTexts
from keysift.data.vectors.language import default_vectors, source_of
from keysift.data.vectors.sources import DEFAULT_VECTORS, MULTILINGUAL_VECTORS

ENGLISH = {
    "terse": ["card declined", "refund pls", "no wifi", "pizza cold", "top up failed", "extra fee?"],
    "tweets": ["@delta lost my bag AGAIN 😡 #fail http://t.co/xKa9o", "omg sooo late lol", "gr8 crew, thx"],
    "logs": ["ERROR db.pool timeout after 30s host=eu-1", "WARN disk /dev/sda1 93% full", "kernel panic"],
    "code": ["TypeError: foo.bar is not a function", "for (int i = 0; i < n; i++) { data[i] = 0; }"],
    "names": ["Toyota Corolla brake pads", "Café latte was cold", "Flight from São Paulo to Tokyo"],
    "no words": ["", "12345", "👍", "..."],
    "none": [],
}
FOREIGN = {
    "German": ["Der Zug ist wieder zu spät", "Rechnung nicht erhalten", "Karte gesperrt"],
    "French": ["Le colis est en retard", "Je veux un remboursement"],
    "Spanish": ["No funciona la tarjeta", "Quiero un reembolso"],
    "Dutch": ["Mijn pakket is niet aangekomen", "Ik wil mijn geld terug"],
    "Indonesian": ["kamar kotor dan bau sekali", "pelayanan ramah, lokasi strategis"],
    "Polish": ["Paczka nie dotarła na czas", "Proszę o zwrot pieniędzy"],
    "Swedish": ["Paketet kom för sent och är trasigt", "Jag vill ha pengarna tillbaka"],
    "Finnish": ["Paketti on taas myöhässä", "Haluan rahani takaisin"],
    "Turkish": ["Kargo hala gelmedi", "Paramı geri istiyorum"],
    "Swahili": ["Mzigo wangu haujafika", "Nataka pesa zangu"],
    "Russian": ["Посылка опоздала", "Спасибо"],
    "Arabic": ["الطرد متأخر جدا"],
    "Hindi": ["मेरा पार्सल देर से आया"],
    "Thai": ["พัสดุมาช้ามาก"],
    "Korean": ["배송이 너무 늦어요"],
    "Chinese": ["房间很脏", "wifi不好"],
}


def choices(texts):
    return {default_vectors(texts), source_of("auto", True, ScannedTexts(as_texts(texts or [""]), None, 1))}


@pytest.mark.parametrize("kind", ENGLISH)
def test_english_gets_the_english_model(kind):
    assert choices(ENGLISH[kind]) == {DEFAULT_VECTORS}


@pytest.mark.parametrize("language", FOREIGN)
def test_other_languages_get_the_multilingual_model(language):
    assert choices(FOREIGN[language]) == {MULTILINGUAL_VECTORS}


def test_a_mixed_file_gets_the_multilingual_model_but_a_stray_text_does_not():
    english, russian = ["The parcel is late."], ["Посылка опоздала"]
    assert choices(english * 4000 + russian * 1000) == {MULTILINGUAL_VECTORS}
    assert choices((english * 4 + russian) * 1000) == {MULTILINGUAL_VECTORS}
    assert choices(russian * 50 + english * 4000) == {DEFAULT_VECTORS}


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "model"),
    [
        (["airline_reasons", "banking77", "nlbse24_issues"], DEFAULT_VECTORS),
        (["germeval17", "hoasa_id", "zh_hotel"], MULTILINGUAL_VECTORS),
    ],
)
def test_real_sets(names, model):
    assert {default_vectors(shared_set(name, "train")[0]) for name in names} == {model}
