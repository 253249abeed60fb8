import pytest

from fofe.corpora.text.language import is_clearly_not_english, is_english
from fofe.corpora.text.words import Words, pack_words

SPANISH = "Los diputados creen que la nueva ley es mala para el país."
ENGLISH = "The members think that the new law is bad for the country."


@pytest.mark.parametrize(
    "text",
    [
        SPANISH,
        f"<p class='a'>{SPANISH}</p>",
        "Ledamöterna anser att den nya lagen är dålig för landet.",
        "Die Abgeordneten glauben, dass das neue Gesetz schlecht für das Land ist.",
        "议员们认为新法律对国家不利。",
        "Депутаты считают, что новый закон плох.",
    ],
)
def test_other_languages_are_detected(text):
    assert is_clearly_not_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        ENGLISH,
        "Storm Hits London As Thousands Flee",
        "omg @helen u see this lol #nyc https://t.co/de",
        "Oscar de la Renta, Ursula von der Leyen, Los Angeles",
        "for (var el of list) { el.su = de.con(se); }",
        "Madrid\t3\t1\nLas Palmas\t2\t0",
        "He moved to Beijing (北京市海淀区) in May.",
    ],
)
def test_text_without_evidence_is_not_reported(text):
    assert not is_clearly_not_english(text)


@pytest.mark.parametrize(("text", "expected"), [(ENGLISH, True), (SPANISH, False), ("", False)])
def test_is_english(text, expected):
    assert is_english(Words.unpack(pack_words(text.split()))) is expected
