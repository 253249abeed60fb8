import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Nor\xadw\u200ba\u200dy \u2068Os\ufefflo\u2069 \u202bLund\u202c", "Norway Oslo Lund"),
        ("Griﬃth of Shefﬁeld", "Griffith of Sheffield"),
        ("Ａｄａ Ｏ＇Ｖｅｎｎ and 𝐎𝐫𝐥𝐚", "Ada O'Venn and Orla"),
        ("Ada\u2800Venn\u2009and\u3164Orla", "Ada Venn and Orla"),
        ("在ＡＢＣ公司，", "在 ＡＢＣ 公 司 ，"),
        ("می\u200cروم", "می\u200cروم"),
        ("Ada👍🏽 in Oslo ♥️", "Ada in Oslo"),
        ("in #NewYork or NewYork", "in # New York or NewYork"),
    ],
)
def test_characters_are_folded(get_sentences, text, expected):
    assert get_sentences(text) == [expected]
