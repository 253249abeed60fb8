"""Which tables a training run uses, and whether they suit its text."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from fofe.corpora.text.language import is_english
from fofe.corpora.text.words import Words
from fofe.corpora.unicode_tables import SYMBOL, load_unicode_tables
from fofe.errors import Parameter, VectorsError
from fofe.storage.files import PathLike
from fofe.vectors.lookup import Lexicon
from fofe.vectors.sources import load_table
from fofe.vectors.table import VectorTable

logger = logging.getLogger(__name__)

MULTILINGUAL = "hf:google-bert/bert-base-multilingual-cased"

_MIN_COVERAGE = 0.05
_SAMPLE_SIZE = 50_000


def choose_tables(
    sources: Sequence[PathLike | VectorTable],
    text: Words,
    load_english_tables: Callable[[], list[VectorTable]],
) -> Lexicon:
    """Load each source, where `auto` depends on the language and `none` is no table."""
    if "none" in sources and len(sources) > 1:
        raise VectorsError(
            t"{Parameter('vectors', 'none')} cannot be combined with other vectors.",
            hint="Give one or the other.",
        )
    words = _sample_words(text)
    tables = []
    for source in sources:
        if isinstance(source, VectorTable):
            tables.append(source)
        elif source == "bundled" or (source == "auto" and is_english(words)):
            tables += load_english_tables()
        elif source != "none":
            tables.append(load_table(MULTILINGUAL if source == "auto" else str(source)))
    lexicon = Lexicon(tables)
    ranks = lexicon.ranks(words)
    for table_index, table in enumerate(tables):
        has_vector = lexicon.rows(table_index, words, ranks[table_index])[0] > 0
        coverage = has_vector.mean() if len(has_vector) else 1.0
        if coverage < _MIN_COVERAGE:
            raise VectorsError(
                f"these vectors cover only {coverage:.1%} of the training text's words.",
                location=table.name,
                hint=t"Give vectors for its language, or {Parameter('vectors', 'none')}.",
            )
        logger.info(f"{table.name} covers {coverage:.1%} of the training text's words.")
    return lexicon


def _sample_words(text: Words) -> Words:
    """Return tokens from all over the text, without punctuation, which any table has."""
    sample = text.take(np.arange(0, len(text.starts), len(text.starts) // _SAMPLE_SIZE + 1))
    return sample.take(
        load_unicode_tables().char_classes.take(sample.chars[sample.starts], mode="clip") > SYMBOL
    )
