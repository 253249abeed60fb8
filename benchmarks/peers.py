"""CRFsuite and spaCy, each as a function from documents to their mentions."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.corpora import iter_sentence_tokens
from fofe import Document, Mention
from fofe.corpora.text.schemes import decode_spans, parse_tag
from fofe.corpora.writing import write_corpus
from fofe.errors import import_extra

Tagger = Callable[[Sequence[Document]], Sequence[list[Mention]]]


def _extract_crf_features(words: list[str]) -> list[list[str]]:
    """Ordinary word, affix and shape features, in a window of two."""
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = [f"{w.istitle():d}{w.isupper():d}{w.isdigit():d}{w.isalpha():d}" for w in words]
    shapes = ["<s>", *shapes, "</s>"]
    return [
        [
            *(
                "bias",
                f"w={word}",
                f"s={shapes[t + 1]}",
                f"s-1={shapes[t]}",
                f"s+1={shapes[t + 2]}",
            ),
            *(f"p2={word[:2]}", f"p3={word[:3]}", f"e2={word[-2:]}", f"e3={word[-3:]}"),
            *(
                f"w-2={lower[t]}",
                f"w-1={lower[t + 1]}",
                f"w+1={lower[t + 3]}",
                f"w+2={lower[t + 4]}",
            ),
        ]
        for t, word in enumerate(lower[2:-2])
    ]


def _encode_outer_tags(document: Document, tokens: list[tuple[int, int]]) -> list[str]:
    tags = ["O"] * len(tokens)
    for mention in document.mentions:
        inside = [t for t, (start, _) in enumerate(tokens) if mention.start <= start < mention.end]
        if all(tags[t] == "O" for t in inside):
            for t in inside:
                tags[t] = f"{'B' if t == inside[0] else 'I'}-{mention.label}"
    return tags


def train_crfsuite(train: Sequence[Document]) -> Tagger:
    """Train a linear-chain CRF, which learns only the outer of nested mentions."""
    crfsuite = import_extra("pycrfsuite", "bench")
    trainer = crfsuite.Trainer(params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False)
    for document in train:
        for tokens in iter_sentence_tokens(document):
            words = [document.text[start:end] for start, end in tokens]
            trainer.append(_extract_crf_features(words), _encode_outer_tags(document, tokens))
    crf = crfsuite.Tagger()
    with TemporaryDirectory() as directory:
        trainer.train(f"{directory}/model")
        crf.open(f"{directory}/model")

    def tag(document: Document) -> list[Mention]:
        mentions = []
        for tokens in iter_sentence_tokens(document):
            tags = crf.tag(
                _extract_crf_features([document.text[start:end] for start, end in tokens])
            )
            for first_index, end_index, label in decode_spans([parse_tag(tag) for tag in tags]):
                start, end = tokens[first_index][0], tokens[end_index - 1][1]
                mentions.append(Mention(start, end, label, document.text[start:end]))
        return mentions

    return lambda documents: [tag(document) for document in documents]


def load_spacy(name: str) -> Any:
    """Load a pipeline with nothing in it but what its entity recogniser needs."""
    unneeded = ["tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "morphologizer"]
    nlp = import_extra("spacy", "bench").load(name, exclude=unneeded)
    if "tok2vec" in nlp.pipe_names and not nlp.get_pipe("tok2vec").listening_components:
        nlp.remove_pipe("tok2vec")
    return nlp


def make_spacy_tagger(nlp: Any) -> Tagger:
    """A document's own tokens are honoured."""
    make_doc = import_extra("spacy", "bench").tokens.Doc

    def as_input(document: Document) -> Any:
        if document.tokens is None:
            return document.text
        return make_doc(nlp.vocab, [document.text[start:end] for start, end in document.tokens])

    return lambda documents: [
        [Mention(ent.start_char, ent.end_char, ent.label_, ent.text) for ent in doc.ents]
        for doc in nlp.pipe(map(as_input, documents), batch_size=64)
    ]


def train_spacy(
    train: Sequence[Document],
    dev: Sequence[Document],
    vectors: str | None,
    early_stopping_steps: int,
    output_directory: Path | None,
) -> tuple[Tagger, float]:
    """Train spaCy's efficiency config, with a pipeline's vectors if given. Return its time too."""
    with TemporaryDirectory() as name:
        directory = output_directory or Path(name)
        write_corpus(train, directory / "train.spacy", "spacy")
        write_corpus(dev, directory / "dev.spacy", "spacy")
        spacy, config = [sys.executable, "-m", "spacy"], directory / "config.cfg"
        subprocess.run(
            [*spacy, "init", "config", config, "-F", "-p", "ner"], check=True, stdout=sys.stderr
        )
        options = {
            "paths.train": directory / "train.spacy",
            "paths.dev": directory / "dev.spacy",
            "training.patience": early_stopping_steps,
            "training.max_steps": 5000,  # Its default of 20,000 would only take longer.
        }
        if vectors:
            options["paths.vectors"] = vectors
            options["components.tok2vec.model.embed.include_static_vectors"] = "true"
        flags = [f"--{option}={value}" for option, value in options.items()]
        started = time.perf_counter()
        subprocess.run(
            [*spacy, "train", config, "-o", directory, *flags], check=True, stdout=sys.stderr
        )
        seconds = time.perf_counter() - started
        return make_spacy_tagger(load_spacy(str(directory / "model-best"))), seconds
