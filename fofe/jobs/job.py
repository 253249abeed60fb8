"""A job reads documents, tags them and writes the results to one output or to a directory."""

import dataclasses
import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from fofe.corpora.document import Document
from fofe.corpora.file_finder import find_files
from fofe.corpora.labels import ANY_OTHER_TYPE
from fofe.corpora.options import ReadOptions
from fofe.corpora.reading import read_documents
from fofe.errors import Diagnostic, FofeError, FofeWarning, Parameter
from fofe.jobs.batches import iter_batches, tag_batches
from fofe.jobs.outputs import OutputConfig
from fofe.jobs.partitioned_output import PartitionedOutput
from fofe.jobs.parts import split_into_parts, tag_part
from fofe.jobs.recognizer_config import RecognizerConfig, compute_checksum
from fofe.jobs.rejects import RejectsReport, check_rejects_path, is_rejects_file
from fofe.storage.files import (
    STANDARD_STREAM,
    check_output,
    is_pipe_or_device,
    is_same_file,
    protect_outputs,
    remove_temporary_files,
    write_text_atomically,
)
from fofe.storage.locking import lock_output_file

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    from fofe.tagging.recognizer import Recognizer


@dataclasses.dataclass(frozen=True)
class Job:
    """What to read, what to tag it with, and how to write it."""

    paths: Sequence[str]
    """Files, directories, or `-` for standard input."""
    read_options: ReadOptions
    recognizer: RecognizerConfig
    output: OutputConfig
    threads: int = 1
    text: str | None = None
    """A text to tag instead of `paths`."""
    on_document: Callable[[Document], object] | None = None
    """Receives each document as it is read, to show progress."""
    format_error: Callable[[Diagnostic], str] = str
    """Formats the errors in the rejects file."""

    def run_to_output(
        self, path: str, open_output: Callable[[str], AbstractContextManager[TextIO]]
    ) -> None:
        """Write all results to a file, a device, or standard output for `-`."""
        files = self._find_files()
        inputs = [*files, *self.recognizer.files]
        check_output(path, inputs)
        rejects_path = None
        with ExitStack() as stack:
            stack.enter_context(protect_outputs(path))
            if not is_pipe_or_device(path):
                stack.enter_context(lock_output_file(path))
                rejects_path = Path(f"{path}.rejects")
                remove_temporary_files(path)
                remove_temporary_files(rejects_path)
                if self.read_options.skip_bad_rows:
                    check_rejects_path(rejects_path, inputs)
            recognizer = self._load_recognizer()
            can_stall = any(map(is_pipe_or_device, files))
            with (
                open_output(path) as stream,
                self._open_documents(files, rejects_path, mode_source=path) as documents,
            ):
                batches = iter_batches(documents, can_stall)
                # Nobody sees a file before it is complete, and a flush would change gzip's bytes.
                flush = stream.flush if is_pipe_or_device(path) else None
                results = tag_batches(recognizer, batches, self.threads, flush)
                self.output.write(results, stream, is_live=can_stall)
            if rejects_path:
                self._remove_stale_rejects(rejects_path, inputs)

    def run_to_directory(self, directory: str) -> None:
        """Write a format that consists of several files, such as brat."""
        files = self._find_files(directory)
        if any(Path(directory).resolve() == Path(file).resolve().parent for file in files):
            hint = "Choose another directory."
            raise FofeError("the output is also an input.", location=directory, hint=hint)
        recognizer = self._load_recognizer()
        with self._open_documents(files, None, directory) as documents:
            batches = iter_batches(documents, can_stall=False)
            self.output.write(tag_batches(recognizer, batches, self.threads), directory)

    def run_in_parts(self, directory: str, part_size: int, scheduler: str | None) -> None:
        """Write the parts that `directory` lacks, on the Dask cluster at `scheduler` if given."""
        files = self._find_files(directory)
        output = PartitionedOutput(directory, self._describe(files, part_size), self.output.format)
        with output.open():
            with self._open_documents(
                files, output.rejects_path, mode_source=output.description_path
            ) as documents:
                parts = output.iter_missing_parts(split_into_parts(documents, part_size))
                if scheduler:
                    from fofe.jobs.cluster import tag_on_cluster

                    tagged_parts = tag_on_cluster(
                        scheduler, self.recognizer, parts, self.output, self.threads
                    )
                else:
                    recognizer = self._load_recognizer()
                    tagged_parts = (
                        tag_part(recognizer, part, self.output, self.threads) for part in parts
                    )
                output.save_parts(tagged_parts)
            self._remove_stale_rejects(output.rejects_path, files)
        logger.info(
            f"{directory}: finished. Parts written: {output.written_count:,}; "
            f"skipped as already there: {output.existing_count:,}."
        )

    def _load_recognizer(self) -> Recognizer:
        recognizer = self.recognizer.load()
        for key in sorted(self.output.type_map.keys() - {*recognizer.labels, ANY_OTHER_TYPE}):
            warning = FofeWarning(
                t"{Parameter('type_map')} names {key!r}, which is never predicted.",
                hint=f"The types are {', '.join(recognizer.labels)}.",
            )
            warnings.warn(warning, stacklevel=2)
        return recognizer

    def _find_files(self, output_directory: str | None = None) -> list[str]:
        """Return the input files, without standard output if it is in an input directory."""
        if self.text is not None:
            return []
        files = []
        for file in find_files(self.paths, output_directory):
            if not is_same_file(STANDARD_STREAM, file) or file in self.paths:
                files.append(file)
            else:
                logger.info(f"{file}: skipped, because it is the standard output.")
        return files

    @contextmanager
    def _open_documents(
        self, files: Sequence[str], rejects_path: Path | None, mode_source: str | Path
    ) -> Iterator[Iterator[Document]]:
        """Yield an iterator over the valid documents, and report the invalid ones."""
        document_count = 0

        def iter_documents(report: RejectsReport) -> Iterator[Document]:
            nonlocal document_count
            options = dataclasses.replace(
                self.read_options, read_mentions=False, on_skipped_record=report.add_record
            )
            for document in self._read(files, options):
                document_count += 1
                if self.on_document:
                    self.on_document(document)
                yield document
            report.check_any_valid(document_count)

        with ExitStack() as stack:
            stream = None
            if rejects_path and self.read_options.skip_bad_rows:
                stream = stack.enter_context(write_text_atomically(rejects_path, mode_source))
            report = RejectsReport(stream, self.format_error)
            yield iter_documents(report)
        if report.skipped_count:
            total = document_count + report.skipped_count
            listing = f" They are in {rejects_path}." if rejects_path else ""
            logger.info(f"Skipped {report.skipped_count:,} of {total:,} records.{listing}")

    def _read(self, files: Sequence[str], options: ReadOptions) -> Iterator[Document]:
        if self.text is None:
            return read_documents(files, options)
        markup_type = None if options.markup == "auto" else options.markup
        return iter([Document(self.text, markup_type=markup_type)])

    def _remove_stale_rejects(self, path: Path, inputs: Sequence[str]) -> None:
        """A successful run that skips nothing makes an earlier run's rejects misleading."""
        if self.read_options.skip_bad_rows or not is_rejects_file(path):
            return
        if not any(is_same_file(path, input_path) for input_path in inputs):
            path.unlink()

    def _describe(self, files: Sequence[str], part_size: int) -> dict[str, Any]:
        """Return everything that determines the content of the parts."""
        from importlib.metadata import version  # It is slow to import.

        for file in files:
            if is_pipe_or_device(file):
                raise FofeError(
                    t"a job with {Parameter('output_directory')} must be able to read its input "
                    t"again.",
                    location="<stdin>" if file == STANDARD_STREAM else file,
                    hint=t"Save the input to a file, or pass {Parameter('output')} instead.",
                )
        options = vars(self.read_options)
        return {
            "files": [(file, compute_checksum(file)) for file in files],
            **{name: options[name] for name in options if _is_recorded(name)},
            "model or gazetteer": self.recognizer.compute_checksums(),
            "threshold": self.recognizer.threshold,
            "labels": self.recognizer.labels,
            "nested": self.recognizer.nested,
            "order": self.recognizer.order,
            "document_pooling": self.recognizer.document_pooling,
            "to": self.output.format,
            "part size": part_size,
            "fofe's version": version("fofe-ner"),
        }


def _is_recorded(option: str) -> bool:
    """Return whether a reading option changes the parts, and so may not differ between runs."""
    return option not in ("skip_bad_rows", "read_mentions") and not option.startswith("on_")
