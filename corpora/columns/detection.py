"""The `matches_content` function of each column format."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, zip_longest

from fofe.corpora.columns.cells import detect_row_format, has_tag, split_cells
from fofe.corpora.columns.column_file import TAG_HEADING, sample_rows
from fofe.corpora.format_spec import ContentSample, match_start
from fofe.corpora.text.schemes import find_outside_tags, parse_tag

_SAMPLE_LINE_COUNT = 200
_MAX_WORD_COUNT = 30
_MIN_ROW_COUNT = 5
_TAG = r"(O|[BIMELSU]-\S+)"

matches_webanno = match_start(r"\s*#FORMAT=WebAnno TSV 3", "It starts with WebAnno TSV 3's header.")
matches_hipe = match_start("TOKEN\tNE-COARSE-LIT", "The headings are HIPE's: TOKEN, NE-COARSE-LIT.")
matches_layers = match_start("word\tlayer1", "The headings are fofe's: `word` and `layer1`.")


def matches_conll2012(sample: ContentSample) -> bool:
    """Column 4 has the word, and column 11 has brackets such as `(PERSON*`."""
    return _rows_match(sample, r"\S+\s+\d+\s+\d+(\s+\S+){7}\s+(\([^\s()*]+|[*)])+(\s.*)?")


def matches_conllu(sample: ContentSample) -> bool:
    """Rows have CoNLL-U's ten columns, with any tag in the last, MISC."""
    return _rows_match(sample, r"\d+([-.]\d+)?(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}")


def matches_universal_ner(sample: ContentSample) -> bool:
    """Rows have Universal NER's five columns, below `# sent_id` comments."""
    row = rf"\d+\t[^\t]+\t{_TAG}\t[^\t]+\t(?!{_TAG}$)[^\t]+"
    return "# sent_id" in sample.text and _rows_match(sample, row)


def matches_germeval(sample: ContentSample) -> bool:
    """Rows have a number, a word and two tags, below a `#` line with a source and a date."""
    has_source = re.match(r"#\t[^\t\n]*\t\[", sample.text) is not None
    return has_source and _rows_match(sample, rf"\d+\t[^\t]+\t{_TAG}\t{_TAG}\s*")


def matches_suc(sample: ContentSample) -> bool:
    """As in SUC, one column has B, I or O, and the next has the type."""
    row = r".+[ \t](O[ \t]+[-_O]?|[BIMELSU][ \t]+(?!O\b)[^\W\d_]\w+)([ \t].*)?"
    if not _rows_match(sample, row):
        return False
    # `Plan B works` matches too, so there must also be an outside tag or a tab.
    has_outside = re.search(r"(?m)[ \t]O[ \t]+[-_O]?(\s|$)|\t", sample.text)
    has_type = re.search(r"(?m)[ \t][BI][ \t]+[^\W\d_]\w|^\d+(\t[^\t\n]*){9}\tO\t_\t", sample.text)
    return bool(has_outside and has_type)


def matches_tac_columns(sample: ContentSample) -> bool:
    """A column of types such as B-GPE#404 is followed by one of B-NAM#404 and B-NOM#404."""
    return re.search(r"[ \t][BI]-\S+[ \t]+[BI]-N[AO]M(#\d+)?\s", sample.text) is not None and (
        _rows_match(sample, rf".+[ \t]{_TAG}[ \t]+(O|[BI]-N[AO]M(#\d+)?)([ \t].*)?")
    )


def matches_wikiann(sample: ContentSample) -> bool:
    """Every word starts with a language, as in WikiANN's `sv:Oslo`."""
    row = rf"[a-z]{{2,3}}(-[a-z-]+)?:[^\t]+?[ \t]{_TAG}(\s.*)?"
    return len(_get_rows(sample)) > 1 and _rows_match(sample, row)


def matches_weibo(sample: ContentSample) -> bool:
    """Every character is followed by its position in the word, as in Weibo NER."""
    is_chinese = re.search("(?m)^[\u4e00-\u9fff]0[ \t]", sample.text) is not None
    return is_chinese and _rows_match(sample, rf".\D*\d+[ \t]+{_TAG}(\s.*)?")


def matches_spacy_iob(sample: ContentSample) -> bool:
    """Each line is a sentence of `word|tag` tokens, as in spaCy's .iob files."""
    has_sentence = any(" " in row.strip() for row in _get_rows(sample))
    token = r"(?>\S+\|(O|[BIMELSU]-[^\s|]+)(?:[ \t]+|$))"
    return has_sentence and _rows_match(sample, f"{token}+")


def matches_columns(sample: ContentSample) -> bool:
    """Most lines contain one token and a tag such as O or B-PER."""
    lines = _get_lines(sample)
    if not (sampled_lines := sample_rows(lines)):
        return "-DOCSTART-" in sample.text
    # Reject most prose before the slower steps: its lines are long, or vary in length.
    word_counts = Counter(len(line.split()) for line in sampled_lines).most_common(3)
    if 3 * sum(n for words, n in word_counts if words <= _MAX_WORD_COUNT) < 2 * len(sampled_lines):
        return False
    row_format = detect_row_format(sampled_lines)
    rows = [split_cells(line, row_format.delimiter) for line in sampled_lines]
    rows = [cells for cells in rows if any(cells)]
    # Prose has no constant number of cells, and records have cells of several words.
    fitted = [cells for line in sampled_lines if (cells := row_format.split_row(line))]
    multiword_count = sum(any(cell.count(" ") > 1 for cell in cells) for cells in fitted)
    if not rows or 3 * len(fitted) < 2 * len(rows) or 3 * multiword_count > len(fitted):
        return False
    if len(rows) == 1 and not (len(rows[0]) == 2 and rows[0][-1].isupper()):
        return "-DOCSTART-" in sample.text  # `Send an e-mail` is prose.
    blank_count = sum(not line.strip(" \t,;") for line in lines[:-1])
    has_header = not has_tag(rows[0]) and TAG_HEADING.fullmatch(rows[0][-1]) is not None
    has_sentences = 0 < blank_count < len(lines) / 2
    columns = zip_longest(*fitted[has_header:], fillvalue="")
    return row_format.filled_width > 1 and any(
        _is_tag_column(cells, index, has_sentences, has_header or has_tag(rows[0]))
        for index, cells in enumerate(columns)
    )


def _is_tag_column(
    cells: Sequence[str], index: int, has_sentences: bool, starts_with_tags: bool
) -> bool:
    outside = find_outside_tags(cells)
    inside = [cell for cell in cells if cell not in outside]
    prefixed_count = sum(parse_tag(cell) is not None for cell in inside)
    if prefixed_count:
        return 2 * (len(inside) - prefixed_count) < len(cells)
    if outside & {"-", "_"} or len(inside) > 0.9 * len(cells):
        return False
    # O, 0 and NONE are also values of records, so they need more evidence.
    has_types = bool(inside) and all(cell.isupper() and len(cell) > 1 for cell in inside)
    if index == 0:
        return has_types and "0" not in outside
    is_mostly_o = "O" in outside and 3 * len(inside) <= 2 * len(cells)
    is_long = "O" in outside or len(cells) >= _MIN_ROW_COUNT
    return has_types or (has_sentences and is_long) or (is_mostly_o and starts_with_tags)


def _get_lines(sample: ContentSample) -> list[str]:
    text = sample.text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n", _SAMPLE_LINE_COUNT)
    is_last_whole = sample.is_complete and len(lines) <= _SAMPLE_LINE_COUNT
    return [line[:2000] for line in (lines if is_last_whole and lines[-1] else lines[:-1])]


@lru_cache(maxsize=1)  # Every dialect asks for the rows of the same sample.
def _get_rows(sample: ContentSample) -> list[str]:
    lines = _get_lines(sample)
    return [line for line in lines if line.strip() and not line.startswith(("#", "-DOCSTART-"))]


def _rows_match(sample: ContentSample, pattern: str) -> bool:
    """Return whether nearly all rows match, so that a malformed one is reported by the reader."""
    rows = _get_rows(sample)
    indices = (index for index, row in enumerate(rows) if not re.fullmatch(pattern, row))
    mismatches = list(islice(indices, 2 + len(rows) // 20))
    is_header = mismatches[:1] == [0] and len(rows) > 2 and not has_tag(rows[0].split())
    return bool(rows) and len(mismatches) <= is_header + len(rows) // 20
