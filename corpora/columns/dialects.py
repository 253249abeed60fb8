"""Readers of the dialects that are a table of words and tags once their cells are rewritten."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from fofe.corpora.columns import detection
from fofe.corpora.columns.layout import PLACEHOLDERS
from fofe.corpora.columns.reader import read_columns
from fofe.corpora.columns.row_block import RowBlock
from fofe.corpora.document import Document
from fofe.corpora.labels import normalize_mentions
from fofe.corpora.options import ReadOptions
from fofe.corpora.sampling import read_sample
from fofe.corpora.text.schemes import ENTITY_ID, PREFIXES, looks_like_tag
from fofe.errors import CorpusError, Parameter, SourceLocation
from fofe.storage.files import PathLike

SUC_FOUR_TYPES = {"person": "PER", "place": "LOC", "inst": "ORG", "*": "MISC"}


def read_conll(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Read any table. The dialects that only add to a word or split a tag are CoNLL files too."""
    sample = read_sample(path, options.encoding)
    for matches_content, read in [
        (detection.matches_suc, read_suc),
        (detection.matches_tac_columns, read_tac_columns),
        (detection.matches_wikiann, read_wikiann),
        (detection.matches_weibo, read_weibo),
    ]:
        if matches_content(sample):
            return read(path, options)
    return read_columns(path, options)


def read_suc_four_types(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Read SUC with the thesis's types: PER, LOC, ORG and MISC."""
    for document in read_conll(path, options):
        normalize_mentions([document], SUC_FOUR_TYPES)
        yield document


def read_conllu(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Read the attribute of MISC whose value is a tag, such as `name=B-PER`."""
    has_tags = bool(options.tag_columns) or not options.read_mentions

    def extract_tags(block: RowBlock) -> None:
        nonlocal has_tags
        tags = {misc: _find_misc_tag(misc) for misc in set(block.columns[-1])}
        has_tags = has_tags or any(tags.values())
        block.columns[-1] = [tags[misc] for misc in block.columns[-1]]
        block.drop_rows(_find_repeated_rows(block.columns[0], block.columns[-1]))
        block.columns[-1] = [tag or "O" for tag in block.columns[-1]]

    for document in read_columns(path, options, extract_tags, word_column=2):
        has_tags = has_tags or bool(document.mentions)
        yield document
    if not has_tags:
        raise CorpusError(
            "no row has an entity tag, such as name=B-PER in MISC.",
            location=SourceLocation(str(path), 1),
            hint=t"Add tags, or name their column with {Parameter('tag_columns')}.",
        )


def _find_misc_tag(misc: str) -> str:
    """Return a prefixed tag under any name, or O under a name such as `NER`, or nothing."""
    for attribute in misc.split("|"):
        name, _, value = attribute.rpartition("=")
        is_entity = re.fullmatch(r"(?i)|name|ner?(_?tag)?|(named?_?)?entity|tag|label", name)
        is_text = name in ("Gloss", "Translit", "LTranslit", "CorrectForm", "Lemma", "Seg", "MSeg")
        if looks_like_tag(value) and (is_entity or (len(value) > 2 and not is_text)):
            return value
    return ""


def _find_repeated_rows(ids: list[str], tags: list[str]) -> set[int]:
    """Return the empty nodes, and of each multiword token either it or its words: the untagged."""
    rows = set()
    for row, token_id in enumerate(ids):
        if "." in token_id:
            rows.add(row)
        elif match := re.fullmatch(r"(\d{1,6})-(\d{1,6})", token_id) if "-" in token_id else None:
            words = range(row + 1, min(row + 2 + int(match[2]) - int(match[1]), len(ids)))
            keeps_token = tags[row] and not any(tags[word] for word in words)
            rows.update(words if keeps_token else [row])
    return rows


def _read_split_tags(
    path: PathLike, options: ReadOptions, join_halves: Callable[[str, str], str | None]
) -> Iterator[Document]:
    """Read tags that take two columns. `tag_columns` may name either half."""
    second_halves = set()

    def join_columns(block: RowBlock) -> None:
        for index, halves in list(enumerate(pairwise(block.columns)))[1:]:
            if index in second_halves:
                continue
            rows = list(zip(*halves, strict=True))
            tags = {pair: join_halves(*pair) for pair in set(rows)}
            # An invalid pair stays as it is, so that it is reported as an invalid tag.
            if 2 * sum(tags[pair] is not None for pair in rows) > len(rows):
                second_halves.add(index + 1)
                joined = [tags[pair] or " ".join(pair) for pair in rows]
                copy = joined.copy() if options.tag_columns else [""] * len(rows)
                block.columns[index : index + 2] = joined, copy

    return read_columns(path, options, join_columns)


def _join_suc_halves(prefix: str, label: str) -> str | None:
    """Read `B person` as `B-person`."""
    if label in PLACEHOLDERS or label == "O":
        return prefix if prefix == "O" or prefix in PREFIXES else None
    return f"{prefix}-{label}" if prefix in PREFIXES else None


def _join_tac_halves(tag: str, mention_tag: str) -> str | None:
    """Read `B-GPE#404 B-NAM#404` as `B-GPE.NAM`."""
    if not looks_like_tag(tag) or not re.fullmatch(r"O|.-N[AO]M(#\d+)?", mention_tag):
        return None
    return ENTITY_ID.sub("", tag) + ("" if mention_tag == "O" else f".{mention_tag[2:5]}")


def _strip_language(block: RowBlock) -> None:
    """Read `sv:Oslo` as `Oslo`."""
    block.columns[0] = [word.partition(":")[2] or word for word in block.columns[0]]


def _strip_position(block: RowBlock) -> None:
    """Read `北0` as `北`."""
    block.columns[0] = [word.rstrip("0123456789") or word[:1] for word in block.columns[0]]


def _mark_hipe_sentences(block: RowBlock) -> None:
    for line, flags in zip(block.line_numbers, block.columns[-1], strict=True):
        if "EndOfSentence" in flags:
            block.sentence_marks[line + 1] = None


read_suc = partial(_read_split_tags, join_halves=_join_suc_halves)
read_tac_columns = partial(_read_split_tags, join_halves=_join_tac_halves)
read_wikiann = partial(read_columns, rewrite=_strip_language)
read_weibo = partial(read_columns, rewrite=_strip_position)
read_germeval = partial(read_columns, word_column=2, tag_columns=[3, 4])
# Column 4 can have the source corpus's own tags, which are not a second layer.
read_universal_ner = partial(read_columns, word_column=2, tag_columns=[3])
# Column 2 is NE-COARSE-LIT. The others give the same names finer or metonymic types.
read_hipe = partial(read_columns, word_column=1, tag_columns=[2], rewrite=_mark_hipe_sentences)
