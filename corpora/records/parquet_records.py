"""Parquet files, which need the `parquet` extra. A row's number stands in for a line."""

import base64
import json
import math
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import partial
from typing import IO, Any

from fofe.corpora.document import Document
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans.context import Records
from fofe.corpora.spans.documents import make_documents
from fofe.errors import CorpusError, FofeError, Parameter, SourceLocation, import_extra
from fofe.storage.files import PathLike, open_bytes

type Converter = Callable[[Any], Any]

ROW_BATCH_SIZE = 256
_BUFFER_BYTES = 1 << 20
_DECIMAL_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}

arrow = import_extra("pyarrow", "parquet")
parquet = import_extra("pyarrow.parquet", "parquet")


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield the documents of the rows, whose values become the nearest that JSON has."""
    log = SkippedRecordLog(options)
    return make_documents(path, _iter_rows(path, options, log), options, log)


def _iter_rows(path: PathLike, options: ReadOptions, log: SkippedRecordLog) -> Records:
    with _open_seekable(path) as stream:
        try:
            # By default Arrow buffers a whole row group, and reads Spark's INT96 timestamps as
            # nanoseconds, which overflow outside the years 1677 to 2262.
            file = parquet.ParquetFile(
                stream,
                buffer_size=_BUFFER_BYTES,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",
            )
            _check_columns(file.schema_arrow, options.field or "text", SourceLocation(str(path), 1))
            yield from _convert_rows(str(path), file, options, log)
        except FofeError:
            raise
        except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise CorpusError(
                f"cannot read this as Parquet: {' '.join(str(error).split()).rstrip('.')}.",
                location=path,
                hint=t"Export it again, or name its format with {Parameter('format')}.",
            ) from error


@contextmanager
def _open_seekable(path: PathLike) -> Iterator[IO[bytes]]:
    """Parquet's index is at its end, so a compressed file is first decompressed to disk."""
    with open_bytes(path) as stream:
        if stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            yield copy


def _convert_rows(path: str, file: Any, options: ReadOptions, log: SkippedRecordLog) -> Records:
    plans = {column.name: _plan_conversion(column.type) for column in file.schema_arrow}
    converters = {name: convert for name, (_, convert) in plans.items() if convert}
    if options.read_mentions and not options.label_names:
        converters |= _get_class_label_converters(file.schema_arrow)
    row_number = 0
    for batch in file.iter_batches(ROW_BATCH_SIZE):
        columns = [batch[name].cast(cast_type) for name, (cast_type, _) in plans.items()]
        for row in _decode_rows(arrow.record_batch(columns, names=list(plans))):
            row_number += 1
            location = SourceLocation(path, row_number)
            if row is None:
                error = CorpusError("a cell is not valid UTF-8.", hint="Correct the row.")
                log.reject(error, location)
                continue
            for name, convert in converters.items():
                row[name] = _apply(convert, row[name])
            yield location, row


def _decode_rows(batch: Any) -> list[dict[str, Any] | None]:
    """Return the rows, with None for each that contains invalid UTF-8."""
    try:
        return list(batch.to_pylist())
    except UnicodeDecodeError:
        if len(batch) == 1:
            return [None]
        return [row for index in range(len(batch)) for row in _decode_rows(batch.slice(index, 1))]


def _plan_conversion(value_type: Any) -> tuple[Any, Converter | None]:
    """Return the type to cast a column to, and the function that then makes a value JSON."""
    types = arrow.types
    if types.is_dictionary(value_type):
        return _plan_conversion(value_type.value_type)
    if types.is_duration(value_type):  # As ISO 8601, so that the unit is not lost.
        exponent = -_DECIMAL_PLACES[value_type.unit]
        return arrow.int64(), lambda count: f"PT{Decimal(count).scaleb(exponent):f}S"
    if types.is_temporal(value_type):  # Python's own types have no nanoseconds.
        return arrow.string(), None
    if types.is_struct(value_type):
        plans = {field.name: _plan_conversion(field.type) for field in value_type}
        return (
            arrow.struct({name: plan[0] for name, plan in plans.items()}),
            lambda row: {name: _apply(plans[name][1], item) for name, item in row.items()},
        )
    if types.is_map(value_type):
        key_type, convert_key = _plan_conversion(value_type.key_type)
        item_type, convert = _plan_conversion(value_type.item_type)
        return (
            arrow.map_(key_type, item_type),
            lambda pairs: [
                [_apply(convert_key, key), _apply(convert, item)] for key, item in pairs
            ],
        )
    if isinstance(value_type, arrow.ListType | arrow.LargeListType | arrow.FixedSizeListType):
        item_type, convert = _plan_conversion(value_type.value_type)
        list_type = (
            value_type if item_type == value_type.value_type else arrow.large_list(item_type)
        )
        return list_type, convert and (lambda items: [_apply(convert, item) for item in items])
    is_json = types.is_string(value_type) or types.is_integer(value_type)
    return value_type, None if is_json else _convert_value


def _apply(convert: Converter | None, value: Any) -> Any:
    return value if convert is None or value is None else convert(value)


def _convert_value(value: Any) -> Any:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case bytes():
            return base64.b64encode(value).decode()
        case list():
            return list(map(_convert_value, value))
        case dict():
            return {name: _convert_value(item) for name, item in value.items()}
    return str(value)


def _get_class_label_converters(schema: Any) -> dict[str, Converter]:
    """Hugging Face stores tags as integers, and their names in the schema's metadata."""
    converters: dict[str, Converter] = {}
    for column in schema.names:
        with suppress(KeyError, TypeError, ValueError, IndexError):  # The column has no names.
            feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]
            item = feature[0] if isinstance(feature, list) else feature["feature"]
            converters[column] = partial(_name_tags, dict(enumerate(item["names"])))
    return converters


def _name_tags(names: dict[int, str], tags: list[int]) -> list[str | int]:
    return [names.get(tag, tag) for tag in tags]


def _check_columns(schema: Any, field: str, location: SourceLocation) -> None:
    if len(set(schema.names)) < len(schema.names):
        raise CorpusError("two columns have the same name.", location=location, hint="Rename one.")
    if field not in schema.names:
        return
    # Bytes, times and decimals would pass for text, since they are converted to strings.
    value_type = schema.field(field).type
    is_bytes = "binary" in str(value_type)
    if is_bytes or arrow.types.is_temporal(value_type) or arrow.types.is_decimal(value_type):
        cause = f"{field!r} contains {'bytes' if is_bytes else value_type}, not text."
        raise CorpusError(cause, location=location, hint="Cast it to string.")
