"""Why a recogniser tags a sentence as it does: the decoder's decision on each candidate."""

from typing import NamedTuple

import numpy as np

from fofe.corpora.document import Document, Mention
from fofe.corpora.text.token_batch import TokenBatch
from fofe.decoding import KEPT, find_conflicts, rank_candidates
from fofe.errors import FofeError
from fofe.fragments import Fragments
from fofe.tagging.prediction import predict_spans
from fofe.tagging.recognizer import Recognizer

MAX_TEXT_LENGTH = 2000
MIN_LISTED_SCORE = 0.01


class DecoderDecision(NamedTuple):
    """A candidate, and whether the decoder kept it."""

    mention: Mention[float]
    start_token: int
    end_token: int
    is_kept: bool
    conflict_index: int | None
    """The index of the kept decision that it conflicts with, if it reached the threshold."""


class Explanation(NamedTuple):
    text: str
    batch: TokenBatch
    decisions: list[DecoderDecision]
    """In the decoder's order, followed by the candidates below the threshold."""
    min_score: float
    """Candidates with a lower score are not listed."""


def explain(recognizer: Recognizer, text: str) -> Explanation:
    """Tag the text, and keep the rejected candidates too."""
    if not text.strip():
        hint = 'Pass one such as "Ada Lovelace lived in London."'
        raise FofeError("The sentence is empty.", hint=hint)
    if len(text) > MAX_TEXT_LENGTH:
        hint = f"Pass a sentence of at most {MAX_TEXT_LENGTH:,}."
        raise FofeError(f"The text has {len(text):,} characters.", hint=hint)
    documents, options = [Document(text)], recognizer.decoding_options
    batch = recognizer.make_batch(documents)
    min_score = min(MIN_LISTED_SCORE, options.threshold)
    candidates, _ = predict_spans(recognizer.sources, batch, options._replace(threshold=min_score))

    ranked = candidates.take(candidates.scores >= options.threshold)
    ranked = ranked.take(
        rank_candidates(ranked, options.order, options.nested, options.min_confident_score)
    )
    conflicts = find_conflicts(ranked.starts, ranked.ends, options.nested).tolist()
    outcomes = [(True, None) if index == KEPT else (False, index) for index in conflicts]
    below_threshold = candidates.take(candidates.scores < options.threshold)
    below_threshold = below_threshold.take(np.argsort(-below_threshold.scores, kind="stable"))
    outcomes += [(False, None)] * len(below_threshold.scores)

    spans = Fragments.concatenate([ranked, below_threshold])
    [mentions] = recognizer.make_mentions(spans, batch, documents)
    rows = zip(mentions, spans.starts.tolist(), spans.ends.tolist(), outcomes, strict=True)
    decisions = [
        DecoderDecision(mention, start, end, *outcome) for mention, start, end, outcome in rows
    ]
    return Explanation(text, batch, decisions, min_score)
