import pytest

LONG_LINE = "The committee met on Monday to hear the report of its chair,"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"{LONG_LINE} Ada\nVenn, who had just come back.", "Ada Venn"),
        (f"{LONG_LINE} Ada\r\nVenn, who had just come back.", "Ada Venn"),
        (f"> > {LONG_LINE} Ada\n> > Venn, who had just come back.", "Ada Venn"),
        (f"{LONG_LINE} Ada J.\nVenn", "Ada J. Venn"),
        (f"- {LONG_LINE} Ada\n  Venn\n- Orla", "Ada Venn"),
        ("We left New\nYork today", "New York"),
        ("Bank of\nEngland", "Bank of England"),
        ("in Switzer-\n  land", "Switzerland"),
        ("> in Switzer-\r\n> land", "Switzerland"),
        ("in Switzer\xad\nland", "Switzerland"),
        ("IN SWITZER-\nLAND", "SWITZERLAND"),
        ("by Jean-\nPaul", "Jean - Paul"),
        ("an Oslo-\nbased firm", "Oslo - based"),
        ("他们昨天从上海坐火车去了北\n京，今天回来。", "北 京"),
        ("It was   written by Ada   Venn last year.", "Ada Venn"),
    ],
)
def test_a_name_continues_across_wrapping(get_sentences, text, name):
    assert any(name in sentence for sentence in get_sentences(text))


@pytest.mark.parametrize(
    "lines",
    [
        ["A letter from Norway", f"Ada Venn wrote to us from the north of the {LONG_LINE.lower()}"],
        ["FERRY RUNS AGROUND OFF THE COAST OF NORWAY", "Venn said so."],
        ["Meeting with Ada Venn", "Orla Rusk flies to Oslo", "Tavi returns to Lund"],
        ["Ada Venn", "Head of Sales", "Halvex Ltd", "12 High Street", "London"],
        ["- a call with Ada", "- Orla is away", "1) a visit to Oslo", "2) Lund"],
        ["Ada Venn: has anyone heard from Orla", "tavi: no", "[10:15] Orla: here"],
        ["<ada> has anyone heard from Orla", "<tavi> no"],
        [f"{LONG_LINE} Ada", "From: Orla Venn", "Subject: Oslo"],
        [f"{LONG_LINE} Ada", "Orla Rusk"],
        ["aspirin", "ibuprofen"],
        [f"> {LONG_LINE} Ada", "Venn is right."],
    ],
)
def test_lines_that_stand_alone(get_sentences, lines):
    assert get_sentences("\n".join(lines)) == [get_sentences(line)[0] for line in lines]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada Venn\tOrla Rusk\n\tOslo", ["Ada Venn", "Orla Rusk", "Oslo"]),
        ("Ada Venn    Orla  Rusk", ["Ada Venn", "Orla Rusk"]),
        ("Ada Venn | Oslo", ["Ada Venn", "|", "Oslo"]),
        ("Hi Ada how are you", ["Hi", "Ada how are you"]),
        ("Dear Ada and Orla,\nthanks", ["Dear", "Ada and Orla ,", "thanks"]),
        ("Good morning Ada!", ["Good morning", "Ada !"]),
        ("Hello Kitty is a brand", ["Hello Kitty is a brand"]),
        ("Good Morning America, a show", ["Good Morning America , a show"]),
        ("Ask Ada\nBest regards,\nOrla", ["Ask Ada", "Orla"]),
        ("Ada Venn OSLO 2024-05-17 The end", ["Ada Venn", "OSLO 2024-05-17", "The end"]),
    ],
)
def test_breaks_within_a_line(get_sentences, text, expected):
    assert get_sentences(text) == expected
