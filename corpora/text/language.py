"""Tests for English, from the frequencies of function words."""

import re
from itertools import islice

from fofe.corpora.text.words import LOWER_CASE, Vocabulary, Words, pack_words

# A sixth of English tokens, and almost none of any other language's.
_ENGLISH_WORDS = (
    "the and of to that with you this it he she are have from for my at by they be".split()
)
_MIN_ENGLISH_FRACTION = 0.06
_MIN_ARTICLE_FRACTION = 0.1

# Function words of other languages. None is a common English word or identifier.
_FOREIGN_WORDS = frozenset(
    # Spanish and Portuguese
    "que los las una para por con del es el la en de un se su al lo como pero más está son fue "
    "não uma os da em um são foi ao "
    # French and Italian
    "le les des du et est une dans qui pas sur au avec il elle ont sont à ce di che della è gli "
    # German and Dutch
    "der die das und ist nicht ein eine mit von den dem zu für auf sich dass im nach hat sind sie "
    "ich wir aus bei wird het een van niet zijn voor dat "
    # Swedish, Danish, Norwegian and Polish
    "och att är som på för av inte ett har det till från med han hon jag vi om var og ikke er til "
    "nie się jest że na".split()
)
# Also parts of names (`Vincent van Gogh`) or English words, so they are no evidence alone.
_AMBIGUOUS_WORDS = frozenset(
    "de la el los las del al le les des du di della da van von der den het et en die son hat till "
    "con im os em um var med un".split()
)
_ENGLISH_EVIDENCE = frozenset([*_ENGLISH_WORDS, *"is has will not but his said".split()])
_SAMPLE_LENGTH = 2000
_MAX_SAMPLE_WORDS = 200
_MIN_FOREIGN_FRACTION = 0.15
_MIN_NON_LATIN_LETTERS = 6
_MARKUP = re.compile(r"<[^<>]*>|https?://\S+")
_LATIN_LETTER = re.compile(r"[A-Za-z\xc0-\u024f]")
_NON_LATIN_LETTER = re.compile(r"[\u0370-\u1dff\u3040-\ud7ff]")
_WORD = re.compile(r"(?<!\S)[¿¡\"“«(]?([^\W\d_]+)(?=[,.;:!?\"”»)]*(?:\s|$))")


def is_english(words: Words) -> bool:
    """Return whether a large sample of tokens is English."""
    indices = Vocabulary(pack_words(_ENGLISH_WORDS), LOWER_CASE).find(words)
    match_count, article_count = (indices >= 0).sum(), (indices == 0).sum()
    return bool(
        match_count > _MIN_ENGLISH_FRACTION * len(indices)
        and article_count > _MIN_ARTICLE_FRACTION * match_count
    )


def is_clearly_not_english(text: str) -> bool:
    """Return whether the start of `text` has positive evidence of another language.

    Headlines, names, tables and code have no evidence either way, and give False.
    """
    sample = _MARKUP.sub(" ", text[:_SAMPLE_LENGTH])
    non_latin_count = len(_NON_LATIN_LETTER.findall(sample))
    if non_latin_count >= _MIN_NON_LATIN_LETTERS:
        return non_latin_count > len(_LATIN_LETTER.findall(sample))
    words = [match[1] for match in islice(_WORD.finditer(sample), _MAX_SAMPLE_WORDS)]
    # Capitalised words are mostly names, except at the start.
    words = [word.lower() for index, word in enumerate(words) if word.islower() or index == 0]
    foreign_words = [word for word in words if word in _FOREIGN_WORDS]
    english_count = sum(word in _ENGLISH_EVIDENCE for word in words)
    return (
        len(set(foreign_words)) >= 2
        and not _AMBIGUOUS_WORDS.issuperset(foreign_words)
        and len(foreign_words) >= _MIN_FOREIGN_FRACTION * len(words)
        and len(foreign_words) > 3 * english_count
    )
