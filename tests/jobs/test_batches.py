import threading

import pytest

import fofe
from fofe.corpora.document import Document
from fofe.jobs.batches import iter_batches, tag_batches


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("value", ["x" * 300_000, [{"nested": "x" * 300_000}]], ids=type)
def test_few_large_records_are_in_memory_at_once(threads, value):
    read_count = 0

    def iter_documents():
        nonlocal read_count
        for read_count in range(1, 301):
            yield Document("Oslo", id=str(read_count), extra_fields={"other": value})

    results = tag_batches(fofe.load(), iter_batches(iter_documents(), False), threads)
    read_ahead_counts = [read_count - int(document.id) for document in results]
    assert len(read_ahead_counts) == 300 and max(read_ahead_counts) < 50


def test_results_are_flushed_while_the_input_stalls():
    flushed = threading.Event()
    events = []

    def iter_documents():
        yield Document("Oslo")
        flushed.wait(timeout=120)
        events.append("resumed")
        yield Document("Paris")

    def flush():
        if events:
            flushed.set()

    for document in tag_batches(fofe.load(), iter_batches(iter_documents(), True), flush=flush):
        events.append(document.mentions[0].text)
    assert events == ["Oslo", "resumed", "Paris"]
