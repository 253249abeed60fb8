"""conlleval's layout: a column file whose last two columns are the gold and the predicted tag."""

import re
from collections import Counter
from typing import Any

from fofe.corpora.columns.layout import get_column_index, is_chunk_column
from fofe.corpora.columns.reader import ColumnReader
from fofe.corpora.columns.row_block import RowBlock
from fofe.corpora.document import Document
from fofe.corpora.labels import check_label_spelling, map_labels
from fofe.corpora.options import ReadOptions
from fofe.errors import CorpusError, Message, Parameter
from fofe.storage.files import PathLike

_GOLD_HEADING = re.compile(r"(?i)(y_)?(gold|true|truth|actual|reference)")
_PREDICTED_HEADING = re.compile(r"(?i)(y_)?(pred|guess|system)")


def read_predictions(path: PathLike, **keywords: Any) -> tuple[list[Document], list[Document]]:
    """Return the same documents twice: with their gold mentions, and with the predicted ones.

    The keywords are those of `read_corpus`. Two `tag_columns` name the gold and predicted columns.
    """
    options = ReadOptions(**keywords)
    if options.format not in (None, "conll"):
        hint = t"Omit {Parameter('format')}."
        raise CorpusError("predictions are read from columns only.", location=path, hint=hint)
    reader = ColumnReader(path, options, allows_empty_tags=False)
    gold: list[Document] = []
    predicted: list[Document] = []
    columns: list[int] = []
    for block in reader.read_blocks():
        columns = columns or _find_gold_and_predicted_columns(block, options)
        gold_spans, predicted_spans = reader.decode_layers(block, columns)
        gold += reader.make_documents(block, gold_spans)
        predicted += reader.make_documents(block, predicted_spans)
    documents = list(check_label_spelling(map_labels(gold + predicted, options.type_map)))
    return documents[: len(gold)], documents[len(gold) :]


def _find_gold_and_predicted_columns(block: RowBlock, options: ReadOptions) -> list[int]:
    width = max((n for n, cells in enumerate(block.columns, 1) if any(cells)), default=0)
    hint: Message
    if width < 3:
        hint = "Give each row its word, its gold tag and its predicted tag."
        raise block.make_error(f"expected at least 3 columns, got {width}.", hint)
    if options.tag_columns:
        if len(options.tag_columns) != 2:
            hint = t"Give {Parameter('tag_columns')} the gold column, then the predicted one."
            raise block.make_error("scoring needs two columns of tags.", hint)
        return [get_column_index(block, number, "tag_columns") for number in options.tag_columns]
    named = [
        [index for index, name in enumerate(block.headings[:width]) if heading.match(name)]
        for heading in (_GOLD_HEADING, _PREDICTED_HEADING)
    ]
    if all(len(indices) == 1 for indices in named):
        return [indices[0] for indices in named]
    gold, predicted = map(Counter, block.columns[width - 2 : width])
    has_other_tags = predicted.keys() - gold.keys() - {"O"}
    if is_chunk_column(gold) and not is_chunk_column(predicted) and has_other_tags:
        cause = "the last two columns have chunk tags and entity tags."
        raise block.make_error(cause, "Add a column of predicted tags.")
    return [width - 2, width - 1]
