"""spaCy's binary .spacy files, which need the `spacy` extra."""

import tempfile
import zlib
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import IO, Any, TextIO

from fofe.corpora.document import Document
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans.context import Records
from fofe.corpora.spans.documents import make_documents
from fofe.corpora.spans.json_fields import JsonObject
from fofe.corpora.spans.text_records import SPACY_SPAN_GROUP
from fofe.corpora.text.alignment import align_tokens
from fofe.errors import CorpusError, Parameter, SourceLocation, import_extra
from fofe.storage.files import PathLike, get_max_decompressed_size, open_bytes

# Each takes 8 bytes per token. By default, a DocBin has 13 attributes.
_ATTRIBUTES = ("ORTH", "ENT_IOB", "ENT_TYPE", "SENT_START")
# MessagePack's headers for a byte string: an empty one, and one whose 32-bit size follows.
_EMPTY_BYTES_HEADER = b"\xc4\x00"
_BYTES_HEADER = b"\xc6"
_MAX_TOKEN_BYTES = 2**31 - 1


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield each annotated document. In messages, its number replaces a line number."""
    log = SkippedRecordLog(options)

    def iter_records() -> Records:
        for number, doc in enumerate(_load_docs(path), 1):
            location = SourceLocation(str(path), number)
            is_partial = doc.has_annotation("ENT_IOB") and any(
                not (token.ent_iob or token.is_space) for token in doc
            )
            if is_partial and options.read_mentions:
                log.count("skipped a record that has tokens whose annotation is missing", location)
            else:
                yield location, _make_record(doc)

    record_options = replace(options, format="spacy", field=None)
    for document in make_documents(path, iter_records(), record_options, log):
        document.extra_fields = None
        yield document


def _load_docs(path: PathLike) -> Iterator[Any]:
    spacy = import_extra("spacy", "spacy")
    with open_bytes(path) as stream:
        compressed = stream.read()
    try:
        # spaCy itself would decompress a bomb without a limit.
        limit = get_max_decompressed_size(len(compressed))
        if len(zlib.decompressobj().decompress(compressed, limit)) == limit:
            raise ValueError("it decompresses to an implausible size")
        yield from spacy.tokens.DocBin().from_bytes(compressed).get_docs(spacy.vocab.Vocab())
    except Exception as error:  # spaCy passes on whatever its decoders raise.
        raise CorpusError(
            f"this is not a complete .spacy file ({type(error).__name__}).",
            location=path,
            hint="Save it again with spaCy's DocBin.",
        ) from error


def _make_record(doc: Any) -> JsonObject:
    """Return a spaCy document in the shape of its JSON, so that one reader validates both."""

    def to_dicts(spans: Iterable[Any]) -> list[JsonObject]:
        return [
            {
                "start": span.start_char,
                "end": span.end_char,
                "label": span.label_,
                "text": span.text,
            }
            for span in spans
        ]

    record: JsonObject = {
        "text": doc.text,
        "tokens": [{"start": token.idx, "end": token.idx + len(token)} for token in doc],
        "spans": {name: to_dicts(group) for name, group in doc.spans.items()},
    }
    if doc.has_annotation("ENT_IOB"):
        record["ents"] = to_dicts(doc.ents)
    if doc.has_annotation("SENT_START"):
        record["sents"] = [[sentence.start_char, sentence.end_char] for sentence in doc.sents]
    return record


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Write a DocBin to the stream's binary buffer."""
    if stream.isatty() or not hasattr(stream, "buffer"):
        raise CorpusError(
            "A .spacy file is binary.", hint=t"Name a file with {Parameter('output')}."
        )
    spacy = import_extra("spacy", "spacy")
    vocabulary = spacy.vocab.Vocab()
    doc_bin = spacy.tokens.DocBin(_ATTRIBUTES)
    lengths = array("i")
    # DocBin.to_bytes makes four copies of the token arrays, so they bypass it on disk.
    with tempfile.TemporaryFile() as token_file:
        for document in documents:
            doc_bin.add(_make_doc(document, spacy, vocabulary))
            token_array = doc_bin.tokens.pop()
            lengths.append(len(token_array))
            token_file.write(token_array.tobytes())
            if token_file.tell() > _MAX_TOKEN_BYTES:
                cause = f"a .spacy file has at most {_MAX_TOKEN_BYTES:,} bytes of tokens."
                raise CorpusError(cause, hint="Split the input.")
        _write_message(doc_bin.to_bytes(), lengths.tobytes(), token_file, stream.buffer)


def _write_message(
    doc_bin: bytes, lengths: bytes, token_file: IO[bytes], stream: IO[bytes]
) -> None:
    """Write a serialised DocBin, which is a compressed MessagePack map, with its tokens added."""
    srsly = import_extra("srsly", "spacy")
    message = srsly.msgpack_loads(zlib.decompress(doc_bin)) | {"lengths": lengths}
    del message["tokens"]
    # The last value is an empty byte string. Its header is replaced with one of the real size.
    head = srsly.msgpack_dumps(message | {"tokens": b""}).removesuffix(_EMPTY_BYTES_HEADER)
    compressor = zlib.compressobj()
    stream.write(compressor.compress(head + _BYTES_HEADER + token_file.tell().to_bytes(4)))
    token_file.seek(0)
    while block := token_file.read(1 << 20):
        stream.write(compressor.compress(block))
    stream.write(compressor.flush())


def _make_doc(document: Document, spacy: Any, vocabulary: Any) -> Any:
    """`ents` cannot overlap, so they get the longest mentions, and a span group gets all."""
    tokens, sentences, token_spans = align_tokens(document)
    text = document.text
    # spaCy keeps one space after a token as a flag, and any other gap as a token.
    space_offsets = {end for _, end in tokens if text.startswith(" ", end)} - dict(tokens).keys()
    boundaries = {0, len(text)} | {offset for token in tokens for offset in token}
    boundaries |= {space + 1 for space in space_offsets}
    pieces = [piece for piece in pairwise(sorted(boundaries)) if piece[0] not in space_offsets]
    sentence_starts = {tokens[index][0] for index in sentences[1:]} | {0}
    doc = spacy.tokens.Doc(
        vocabulary,
        words=[text[start:end] for start, end in pieces],
        spaces=[end in space_offsets for _, end in pieces],
        sent_starts=[start in sentence_starts for start, _ in pieces],
    )
    spans = [
        doc.char_span(tokens[start][0], tokens[end - 1][1], label)
        for start, end, label in token_spans
    ]
    doc.set_ents(spacy.util.filter_spans(spans))
    doc.spans[SPACY_SPAN_GROUP] = spans
    return doc
