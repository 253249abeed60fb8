"""Training word2vec vectors on raw text, through gensim."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, count
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from fofe.errors import FofeError, Parameter, VectorsError
from fofe.storage.files import (
    DEFAULT_ENCODING,
    check_output,
    get_suffix,
    write_text_atomically,
)

logger = logging.getLogger(__name__)

LINE_BATCH_SIZE = 1000
THESIS_SAMPLE = 1e-5
MIN_SUBSAMPLED_COUNT = 1000


@dataclass(frozen=True)
class SkipGramSettings:
    """The defaults are the thesis's (its table 3.1), and word2vec's where it gives none."""

    dim: int = 256
    window: int = 10
    negatives: int = 10
    hierarchical_softmax: bool = True
    sample: float | None = None
    """By default, `choose_sample` of the token count."""
    epochs: int = 5
    min_count: int = 5
    lowercase: bool = False
    threads: int = 1
    seed: int = 0


def choose_sample(token_count: int) -> float:
    """Return the frequency above which a word is subsampled.

    The thesis's value suits billions of tokens, and would discard most of a small corpus. So no
    word is subsampled unless it occurs `MIN_SUBSAMPLED_COUNT` times.
    """
    sample = max(THESIS_SAMPLE, MIN_SUBSAMPLED_COUNT / max(token_count, 1))
    return sample if sample < 1 else 0.0


def train_vectors(
    texts: Sequence[str], output: str, settings: SkipGramSettings, encoding: str = DEFAULT_ENCODING
) -> None:
    """Write word2vec text, or binary if `output` ends in `.bin`, before any `.gz` or `.zst`."""
    check_output(output, texts)
    if not settings.negatives and not settings.hierarchical_softmax:
        raise VectorsError("Nothing would be learnt. Allow negatives or hierarchical softmax.")
    gensim = _import_gensim()
    try:
        with TemporaryDirectory() as directory:
            # Tokenised once, not in each epoch. From a file, gensim's threads release the GIL.
            corpus_path, token_count = Path(directory, "tokens.txt"), 0
            with corpus_path.open("w", encoding="utf-8", errors="replace") as stream:
                for tokens in _read_sentences(texts, encoding):
                    sentence = " ".join(tokens)
                    stream.write((sentence.lower() if settings.lowercase else sentence) + "\n")
                    token_count += len(tokens)
            vectors = _fit_vectors(gensim, str(corpus_path), token_count, settings)
            temporary_path = Path(directory, "vectors")
            vectors.save_word2vec_format(temporary_path, binary=get_suffix(output) == ".bin")
            with temporary_path.open("rb") as source, write_text_atomically(output) as target:
                shutil.copyfileobj(source, target.buffer)
    except OSError as error:
        raise VectorsError(
            f"Cannot write a temporary file: {error.strerror}.",
            hint="Set TMPDIR to a directory with free space.",
        ) from error


def _import_gensim() -> ModuleType:
    try:
        import gensim
    except ImportError as error:
        raise FofeError(
            "Training vectors needs gensim, which PyPI has not built for Python 3.14.",
            hint="Run fofe in a conda environment, after: conda install -c conda-forge gensim",
        ) from error
    return gensim


def _read_sentences(texts: Sequence[str], encoding: str) -> Iterator[list[str]]:
    """Yield each sentence's tokens, as the tagger would tokenise them."""
    # Imported here, so that `fofe --help` can show the settings without loading Numba.
    from fofe.corpora.lines import read_lines
    from fofe.corpora.text.tokens import split_sentences

    for path in texts:
        for lines in batched(read_lines(path, encoding), LINE_BATCH_SIZE, strict=False):
            yield from split_sentences("\n\n".join(lines))


def _fit_vectors(
    gensim: ModuleType, corpus_path: str, token_count: int, settings: SkipGramSettings
) -> Any:
    model = gensim.models.Word2Vec(
        sg=1,
        vector_size=settings.dim,
        window=settings.window,
        negative=settings.negatives,
        hs=int(settings.hierarchical_softmax),
        sample=choose_sample(token_count) if settings.sample is None else settings.sample,
        min_count=settings.min_count,
        workers=settings.threads,
        seed=settings.seed,
    )
    model.build_vocab(corpus_file=corpus_path)
    if len(model.wv) < 2:  # With one word, gensim's hierarchical softmax has no tree.
        raise VectorsError(
            f"Fewer than two words occur {settings.min_count} times or more.",
            hint=t"Give more text, or lower {Parameter('min_count')}.",
        )
    logger.info(f"Training {len(model.wv):,} words on {token_count:,} tokens.")
    epochs = count(1)
    progress = gensim.models.callbacks.CallbackAny2Vec()
    progress.on_epoch_end = lambda _: logger.info(f"Epoch {next(epochs)} of {settings.epochs}.")
    model.train(
        corpus_file=corpus_path,
        total_words=model.corpus_total_words,
        epochs=settings.epochs,
        callbacks=[progress],
    )
    return model.wv
