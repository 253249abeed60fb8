import multiprocessing
import pickle
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, islice, pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import fofe
from fofe.corpora.writing import write_corpus
from fofe.errors import ModelError
from fofe.evaluation.scores import to_mention_keys
from fofe.models.file import save_model
from fofe.models.stacked import cache
from fofe.tagging.inputs import to_document

SENTENCE = "Halvex will open a battery plant in Sweden next spring."
WORDS = [*SENTENCE.split(), "Zoë", "Malmö", "Åsa's", '"Émile"', "Nguyễn", "서울", "of", "\n\n"]
EDGE_CASE_CHARACTERS = (
    " \n\r-'.a北\0\xa0\u0301\u0323\u0344\u0958\u0f73\u1100\u1161\u200d\ud800\udc00\U0001d15e"
)

prose = st.lists(st.sampled_from(WORDS), max_size=20).map(" ".join)
characters = st.characters(exclude_categories=()) | st.sampled_from(EDGE_CASE_CHARACTERS)
any_text = st.lists(characters | st.sampled_from(WORDS), max_size=30).map("".join)
markup_parts = st.sampled_from([*WORDS, "<p>", "</p>", "<script>", "&amp;", "**", "-\n", "\n> "])
marked_up_text = st.lists(markup_parts, max_size=20).map(" ".join)
few_examples = settings(max_examples=30)


@pytest.fixture(scope="module", params=["stacked", "thesis", "characters", "ensemble"])
def model(request, small_model_settings, sample_path):
    stacked = small_model_settings["stacked"]
    settings_by_name = small_model_settings | {
        "characters": stacked | {"characters": True, "longest": 16},
        "ensemble": stacked | {"ensemble": 2},
    }
    return fofe.train(sample_path, epochs=12, threshold=0.1, **settings_by_name[request.param])


@pytest.fixture(scope="module")
def texts(sample_path):
    return [document.text for document in fofe.read_corpus(sample_path)]


def assert_same_mentions(actual, expected):
    assert [[m[:4] for m in each] for each in actual] == [
        [m[:4] for m in each] for each in expected
    ]
    scores = [m.score for each in expected for m in each]
    assert [m.score for each in actual for m in each] == pytest.approx(scores, abs=1e-4)


@given(text=any_text)
@example(text="\U0001d15e a \u0301\u0323")
def test_any_string_gives_exact_mentions_that_never_overlap(model, text):
    mentions = model.with_options(threshold=0)(text)
    for mention in mentions:
        assert text[mention.start : mention.end] == mention.text == mention.text.strip() != ""
        assert 0 <= mention.score <= 1
    assert all(first.end <= second.start for first, second in pairwise(mentions))


@few_examples
@given(
    sample=st.lists(prose | any_text | marked_up_text, max_size=6),
    threads=st.integers(1, 3),
    size=st.integers(1, 6),
)
def test_mentions_do_not_depend_on_batch_neighbours_or_threads(model, sample, threads, size):
    assert_same_mentions(
        list(model.pipe(sample, threads, batch_size=size)), list(map(model, sample))
    )


def test_document_pooling_depends_on_neither_batch_nor_chunks_nor_threshold(texts, monkeypatch):
    model = fofe.load()
    pooling, sample = model.with_options(document_pooling=True), ["", SENTENCE, *texts[:8]]
    expected = list(map(pooling, sample))
    assert expected != list(map(model.with_options(document_pooling=False), sample))
    monkeypatch.setattr(model.sources[0], "max_chunk_tokens", 20)
    results = pooling.with_options(threshold=0).pipe(sample)
    actual = [[m for m in mentions if m.score >= model.threshold] for mentions in results]
    assert_same_mentions(actual, expected)


def test_mentions_do_not_depend_on_the_cache(model, texts, monkeypatch):
    expected = list(model.pipe(texts))
    monkeypatch.setattr(cache, "CAPACITY", 600)
    overflowing = fofe.Recognizer(model.model)
    assert_same_mentions(list(map(overflowing, texts * 2)), expected * 2)


@few_examples
@given(text=prose)
def test_typography_changes_no_mention(model, text):
    typeset_text = unicodedata.normalize("NFD", text).translate(str.maketrans("'\" ", "’”\xa0"))

    def to_plain_mention(mention):
        before, name = (
            unicodedata.normalize("NFC", part)
            for part in (typeset_text[: mention.start], mention.text)
        )
        start, end = len(before), len(before + name)
        return mention._replace(start=start, end=end, text=text[start:end])

    assert_same_mentions([list(map(to_plain_mention, model(typeset_text)))], [model(text)])


@pytest.mark.parametrize("threads", [1, 2])
def test_chunking_changes_no_mention(model, texts, threads, monkeypatch):
    long_texts = ["Yahoo! Inc left Oslo. " * 20, " ".join(texts[:5]), "", texts[5]]
    recognizer = model.with_options(gazetteer={"Yahoo! Inc": "X"})
    expected = list(recognizer.pipe(long_texts))
    monkeypatch.setattr(model.sources[0], "max_chunk_tokens", 7)
    assert len(expected[1]) > 10
    assert_same_mentions(list(recognizer.pipe(long_texts, threads)), expected)


def test_many_threads_share_a_recogniser(model, texts):
    expected, fresh = list(map(model, texts)), fofe.Recognizer(model.model)
    with ThreadPoolExecutor(8) as pool:
        assert_same_mentions(list(pool.map(fresh, texts * 4)), expected * 4)


def test_pickling_keeps_the_model_and_its_options(model, texts):
    configured = model.with_options(
        threshold=0.2, gazetteer={"plant": "THING"}, labels=["THING", "LOC"]
    )
    actual = list(pickle.loads(pickle.dumps(configured)).pipe(texts))
    assert_same_mentions(actual, list(configured.pipe(texts)))
    assert pickle.loads(pickle.dumps(actual))[0].text == texts[0]


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded NumPy")
def test_a_forked_process_tags(model):
    expected = list(model.pipe([SENTENCE] * 2, threads=2))
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(list(model.pipe([SENTENCE] * 2, threads=2))))
    child.start()
    assert_same_mentions(results.get(timeout=120), expected)
    child.join()


@pytest.mark.parametrize("threads", [1, 3])
def test_pipe_is_lazy_and_ordered(recognizer, threads):
    numbers = count()
    results = recognizer.pipe((f"Text {next(numbers)}" for _ in range(1000)), threads, batch_size=2)
    assert next(numbers) == 0
    assert [each.text for each in islice(results, 30)] == [f"Text {n}" for n in range(1, 31)]
    assert next(numbers) < 50


def test_the_first_result_of_a_stream_needs_only_one_text(recognizer):
    texts = iter([SENTENCE] * 10)
    next(recognizer.pipe(texts))
    assert len(list(texts)) == 9


@pytest.mark.parametrize("threads", [1, 2])
def test_results_before_an_input_error_are_yielded(recognizer, threads):
    results = []
    with pytest.raises(TypeError, match="NoneType"):
        results.extend(recognizer.pipe([SENTENCE] * 5 + [None], threads, batch_size=2))
    assert len(results) == 5


@pytest.mark.parametrize("keywords", [{"threads": 0}, {"batch_size": 0}, {"markup": "tex"}])
def test_invalid_pipe_arguments_are_rejected(recognizer, keywords):
    with pytest.raises(fofe.FofeError, match=f"{next(iter(keywords))} must be"):
        recognizer.pipe([SENTENCE], **keywords)


def test_a_list_of_words_is_one_sentence(recognizer):
    assert_same_mentions([recognizer([*SENTENCE[:-1].split(), "."])], [recognizer(SENTENCE)])
    assert recognizer([]) == recognizer([""]) == []


@given(words=st.lists(any_text.map(lambda word: "".join(word.split())), max_size=5))
def test_a_mention_never_cuts_a_given_word(recognizer, words):
    text, tokens = " ".join(words), to_document(words).tokens
    for mention in recognizer.with_options(threshold=0)(words):
        assert text[mention.start : mention.end] == mention.text
        for start, end in tokens:
            if start < mention.end and mention.start < end:
                assert not fofe.tokenize(text[start : mention.start] + text[mention.end : end])


def test_a_notebook_shows_mentions_and_no_markup(recognizer):
    html = recognizer(f"<script>x</script>\n\n{SENTENCE}")._repr_html_()
    assert "Sweden" in html and "LOC" in html
    assert "&lt;script&gt;" in html and "<script>" not in html


def test_labels_filter_and_are_checked(recognizer):
    assert [m.text for m in recognizer.with_options(labels=["LOC"])(SENTENCE)] == ["Sweden"]
    assert [m.text for m in recognizer(SENTENCE)] == ["Halvex", "Sweden"]
    with pytest.raises(fofe.FofeError, match="no label 'CITY'"):
        recognizer.with_options(labels=["CITY"])


def test_a_new_gazetteer_keeps_the_selected_labels(recognizer):
    changed = recognizer.with_options(labels=["ORG"]).with_options(gazetteer={"plant": "THING"})
    assert changed.labels == ("ORG",)
    assert [mention.text for mention in changed(SENTENCE)] == ["Halvex"]


def test_a_misspelt_option_is_rejected():
    with pytest.raises(TypeError, match="treshold"):
        fofe.load(treshold=0.5)


@pytest.mark.parametrize("order", ["probability", "length"])
def test_lowering_the_threshold_only_adds_mentions(model, texts, order):
    previous = set()
    for threshold in (0.1, 0.01, 0.001, 0):
        results = model.with_options(threshold=threshold, order=order).pipe(texts[:5])
        mentions = to_mention_keys(results)
        assert mentions >= previous
        previous = mentions
    assert previous and model.with_options(threshold=1)(SENTENCE) == []


def test_save_keeps_the_options(recognizer, texts, tmp_path):
    original = recognizer.with_options(
        threshold=0.02,
        order="length",
        nested=True,
        gazetteer={"the": "WORD"},
        labels=["WORD", "LOC"],
        document_pooling=not recognizer.document_pooling,
        markup="none",
    )
    original.save(tmp_path / "saved.fofe")
    loaded = fofe.load(tmp_path / "saved.fofe")
    assert (loaded.decoding_options, loaded.markup) == (original.decoding_options, "none")
    assert_same_mentions(list(loaded.pipe(texts)), list(original.pipe(texts)))
    assert fofe.load(tmp_path / "saved.fofe", labels=["PER"]).labels == ("PER",)


@pytest.mark.parametrize(
    "options", [{"threshold": 7}, {"gazetteer": "a.csv"}, {"labels": 1}, {"x": 1}]
)
def test_invalid_saved_options_are_rejected(recognizer, tmp_path, options):
    save_model(replace(recognizer.model, tagging_options=options), tmp_path / "invalid.fofe")
    with pytest.raises(ModelError, match=r"invalid\.fofe: invalid saved options"):
        fofe.load(tmp_path / "invalid.fofe")


def test_save_does_not_replace_a_corpus(recognizer, tmp_path):
    (path := tmp_path / "a.conll").write_bytes(b"Oslo B-LOC\n")
    with pytest.raises(fofe.FofeError, match="no model file"):
        recognizer.save(path)
    assert path.read_bytes() == b"Oslo B-LOC\n"


def test_write_corpus_does_not_replace_a_model(recognizer, tmp_path):
    recognizer.save(path := tmp_path / "a.fofe")
    with pytest.raises(fofe.FofeError, match="would replace a model"):
        write_corpus([], path)
    assert fofe.load(path).labels == recognizer.labels
