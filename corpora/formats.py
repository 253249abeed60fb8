"""The table of formats, and format detection. A new format is one module and one row."""

import pkgutil
from collections.abc import Iterable
from typing import Any

from fofe.corpora.columns import detection as columns
from fofe.corpora.format_spec import ContentSample, Detection, Format, match_start
from fofe.corpora.options import ReadOptions
from fofe.corpora.records import detection as records
from fofe.errors import CorpusError, FofeError, Parameter
from fofe.storage.files import PathLike, get_suffix

_RECORDS = "fofe.corpora.records"
_SPANS = "fofe.corpora.spans"
_COLUMNS = "fofe.corpora.columns"
_READ_JSON = f"{_RECORDS}.json_records:read"
_READ_COLUMNS = f"{_COLUMNS}.dialects:read"
_WRITE_COLUMNS = f"{_COLUMNS}.writers:write"

# In detection order.
_ROWS = (
    # Plain text, containers of records, and documents
    Format("text", read=f"{_RECORDS}.plain_text:read_whole", is_annotated=False, reads_pipes=True),
    Format(
        "lines", read=f"{_RECORDS}.plain_text:read_each_line", is_annotated=False, reads_pipes=True
    ),
    Format(
        "jsonl",
        (".jsonl", ".ndjson"),
        records.matches_json_lines,
        _READ_JSON,
        f"{_SPANS}.jsonl:write_with_tokens",
        reads_pipes=True,
    ),
    Format("json", (".json",), records.matches_json, _READ_JSON, reads_pipes=True),
    Format("parquet", (".parquet",), records.matches_parquet, f"{_RECORDS}.parquet_records:read"),
    Format("csv", (".csv",), records.matches_csv, f"{_RECORDS}.csv_records:read", reads_pipes=True),
    Format("tsv", (".tsv",), read=f"{_RECORDS}.csv_records:read_tsv", reads_pipes=True),
    Format("eml", (".eml",), read=f"{_RECORDS}.mail:read_message", is_annotated=False),
    Format(
        "mbox",
        (".mbox",),
        records.matches_mbox,
        f"{_RECORDS}.mail:read_mailbox",
        is_annotated=False,
    ),
    Format("pdf", (".pdf",), records.matches_pdf, f"{_RECORDS}.pdf:read", is_annotated=False),
    Format("docx", (".docx",), records.matches_docx, f"{_RECORDS}.docx:read", is_annotated=False),
    # A text and the offsets of its mentions
    Format(
        "spacy", (".spacy",), None, f"{_SPANS}.spacy_docbin:read", f"{_SPANS}.spacy_docbin:write"
    ),
    Format(
        "brat",
        (".ann",),
        read=f"{_SPANS}.brat:read",
        write=f"{_SPANS}.brat_writer:write",
        writes_directory=True,
    ),
    Format(
        "tac",
        matches_content=match_start(
            r'\s*+(.*+\n){0,5}([^\t\n]*\t){3}[^\t\n]+:\d+-\d+[ "]*(\t[^\t\n]*){2}\t\W?N[AO]M',
            "A row has DOCID:START-END in column 4, and NAM or NOM in column 7.",
        ),
        read=f"{_SPANS}.tac:read",
        write=f"{_SPANS}.tac:write",
    ),
    Format(
        "pubtator",
        (".pubtator",),
        match_start(
            r"\s*+([^\s|]++)\|t\|[^\r\n]*+\s++\1(\|a\||\t\d+\t\d+\t)",
            "It starts with PubTator's ID|t|title, followed by a line with the same ID.",
        ),
        f"{_SPANS}.pubtator:read",
        reads_pipes=True,
    ),
    # Each JSON record's content selects its dialect, so these differ only in what they write.
    Format("spans", read=_READ_JSON, write=f"{_SPANS}.jsonl:write", reads_pipes=True),
    Format("doccano", read=_READ_JSON, write=f"{_SPANS}.jsonl:write_doccano", reads_pipes=True),
    Format("prodigy", read=_READ_JSON, write=f"{_SPANS}.jsonl:write_prodigy", reads_pipes=True),
    Format("spacy-json", read=_READ_JSON, write=f"{_SPANS}.jsonl:write_spacy", reads_pipes=True),
    Format("label-studio", read=_READ_JSON, write=f"{_SPANS}.label_studio:write", reads_pipes=True),
    Format("hf", read=_READ_JSON, write=f"{_SPANS}.jsonl:write_hugging_face", reads_pipes=True),
    # A token in each row. `conll` is the heuristic.
    Format("webanno", (), columns.matches_webanno, f"{_COLUMNS}.webanno:read"),
    Format("hipe", (), columns.matches_hipe, f"{_READ_COLUMNS}_hipe"),
    Format(
        "layers", (), columns.matches_layers, f"{_READ_COLUMNS}_conll", f"{_WRITE_COLUMNS}_layers"
    ),
    Format("conll2012", (), columns.matches_conll2012, f"{_COLUMNS}.conll2012:read"),
    Format("conllu", (), columns.matches_conllu, f"{_READ_COLUMNS}_conllu"),
    Format(
        "uner",
        matches_content=columns.matches_universal_ner,
        read=f"{_READ_COLUMNS}_universal_ner",
        write=f"{_WRITE_COLUMNS}_universal_ner",
    ),
    Format("germeval", (), columns.matches_germeval, f"{_READ_COLUMNS}_germeval"),
    Format("suc", (), columns.matches_suc, f"{_READ_COLUMNS}_suc"),
    Format("suc4", read=f"{_READ_COLUMNS}_suc_four_types"),
    Format("tac-columns", (), columns.matches_tac_columns, f"{_READ_COLUMNS}_tac_columns"),
    Format("wikiann", (), columns.matches_wikiann, f"{_READ_COLUMNS}_wikiann"),
    Format("weibo", (), columns.matches_weibo, f"{_READ_COLUMNS}_weibo"),
    Format("spacy-iob", (), columns.matches_spacy_iob, f"{_COLUMNS}.spacy_iob:read"),
    Format("iob1", write=f"{_WRITE_COLUMNS}_iob1"),
    Format("bioes", write=f"{_WRITE_COLUMNS}_bioes"),
    Format("bilou", write=f"{_WRITE_COLUMNS}_bilou"),
    Format("bmes", write=f"{_WRITE_COLUMNS}_bmes"),
    Format(
        "conll",
        (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes", ".bilou", ".bmes"),
        columns.matches_columns,
        f"{_READ_COLUMNS}_conll",
        f"{_WRITE_COLUMNS}_iob2",
    ),
)
FORMATS = {row.name: row for row in _ROWS}
READ_FORMATS = tuple(row.name for row in _ROWS if row.read)
WRITE_FORMATS = tuple(row.name for row in _ROWS if row.write)


def detect_format(path: PathLike, sample: ContentSample, options: ReadOptions) -> Detection:
    """Choose by the content, then the file extension, then a heuristic for column files."""
    heuristic, suffix = FORMATS["conll"], get_suffix(path)
    by_suffix = next((row for row in _ROWS if suffix in row.suffixes), None)
    is_table = suffix in (".csv", ".tsv")  # Its rows may be records or tokens.
    suffix_reason = f"The file extension is {suffix}."

    if by_suffix and options.field is not None:
        return Detection(by_suffix, suffix_reason)
    if row := _match_content((row for row in _ROWS if row is not heuristic), sample, path):
        return Detection(row, _get_reason(row))
    if by_suffix and not is_table:
        return Detection(by_suffix, suffix_reason)
    if options.word_column or options.tag_columns or options.label_names:
        return Detection(heuristic, "The options describe columns.")
    if by_suffix and records.has_text_records(sample, options.read_mentions):
        return Detection(by_suffix, suffix_reason)
    # A single line such as "Boeing B-52" is no evidence of columns.
    has_several_lines = len(sample.text.strip().splitlines()) > 1
    if has_several_lines and _match_content([heuristic], sample, path):
        return Detection(heuristic, _get_reason(heuristic))
    if options.read_mentions:  # Plain text has none, and this reader explains what is missing.
        return Detection(heuristic, "No other annotated format matches.")
    if by_suffix:
        return Detection(by_suffix, suffix_reason)
    return Detection(FORMATS["text"], "No other format matches.")


def get_format(name: str) -> Format:
    """Return the row of a readable format, or a new row for a reader's `module:function`."""
    if name in READ_FORMATS:
        return FORMATS[name]
    if ":" in name:
        return Format(name, read=name)
    raise CorpusError(
        f"there is no format called {name!r}.",
        hint=t"Set {Parameter('format')} to one of {', '.join(READ_FORMATS)}, "
        t"or to your own reader as module:function.",
    )


def import_function(name: str) -> Any:
    """Return the reader or writer that `module:function` names."""
    hint = "Check its name, and that its directory is on PYTHONPATH."
    try:
        function = pkgutil.resolve_name(name)
    except FofeError:  # A missing extra has its own message.
        raise
    except (ImportError, AttributeError, ValueError) as error:
        raise CorpusError(f"cannot import it: {error}.", location=name, hint=hint) from error
    if not callable(function):
        raise CorpusError("this is not a function.", location=name, hint=hint)
    return function


def _match_content(rows: Iterable[Format], sample: ContentSample, path: PathLike) -> Format | None:
    """Return the first matching row. Raise if unrelated formats match and no extension decides."""
    first_by_package: dict[str, Format] = {}
    for row in rows:
        if row.read and row.matches_content and row.matches_content(sample):
            if get_suffix(path) in row.suffixes and not first_by_package:
                return row
            first_by_package.setdefault(row.read.rpartition(".")[0], row)
    matches = list(first_by_package.values())
    if len(matches) > 1:
        first, second = (Parameter("format", row.name) for row in matches[:2])
        raise CorpusError(
            f"the content matches both {matches[0].name} and {matches[1].name}.",
            location=f"{path}:1",
            hint=t"Pass {first} or {second}.",
        )
    return matches[0] if matches else None


def _get_reason(row: Format) -> str:
    return (row.matches_content.__doc__ or "The content matches.").splitlines()[0]
