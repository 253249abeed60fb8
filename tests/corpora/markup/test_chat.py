import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Oslo😀Ada", ["Oslo", "Ada"]),
        ("Oslo :D Ada", ["Oslo", "Ada"]),
        ("Ada @orla_v Tavi", ["Ada", "@ orla_v", "Tavi"]),
        ("ask @Ada Venn", ["ask @ Ada Venn"]),
        ("#Oslo #NewYork Ada", ["# Oslo # New York", "Ada"]),
        ("to Ada.Venn@Example.org Orla", ["to ada.venn@example.org", "Orla"]),
        ("Oslohttps://example.org/a,Ada", ["Oslo https://example.org/a", "Ada"]),
        ("at 10:30 Ada wrote C# Tools", ["at 10:30 Ada wrote C # Tools"]),
    ],
)
def test_addresses_are_separated_from_names(get_sentences, text, expected):
    assert get_sentences(text) == expected
