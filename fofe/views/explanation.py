"""An explained sentence as text for the terminal."""

from collections.abc import Sequence
from textwrap import fill

from fofe.encoding.sparse import BACKWARD, FORWARD, encode
from fofe.models.stacked.blocks import ALPHAS
from fofe.settings import Config, ThesisConfig
from fofe.tagging.explanation import DecoderDecision, Explanation
from fofe.tagging.recognizer import Recognizer
from fofe.views.terminal import format_table, highlight

_MAX_CONTEXT_WORDS = 5
_LINE_WIDTH = 88
_HEADINGS = ("#", "Fragment", "Label", "Score", "Decision")


def format_explanation(explanation: Explanation, recognizer: Recognizer, context_count: int) -> str:
    """Return the tagged text, every decision, and the contexts of `context_count` spans."""
    decisions, config = explanation.decisions, recognizer.model.network.config
    mentions = sorted(decision.mention for decision in decisions if decision.is_kept)
    sections = [highlight(explanation.text, mentions)]
    if decisions:
        sections += [
            fill(_format_decoder_rule(recognizer), _LINE_WIDTH),
            _format_decisions(decisions),
        ]
    sections.append(fill(_format_unlisted_spans(explanation, config), _LINE_WIDTH))
    by_span = {(decision.start_token, decision.end_token): decision for decision in decisions}
    if spans := list(by_span.values())[:context_count]:
        sections.append(fill(_format_context_rule(config), _LINE_WIDTH))
        sections += [_format_contexts(explanation, span, config) for span in spans]
    return "\n\n".join(sections)


def _format_decoder_rule(recognizer: Recognizer) -> str:
    order = "most probable first" if recognizer.order == "probability" else "longest first"
    min_confident_score = recognizer.decoding_options.min_confident_score
    if recognizer.order == "length" and recognizer.threshold < min_confident_score:
        order += f" (below {min_confident_score:g}, most probable first)"
    conflict = "crosses or repeats" if recognizer.nested else "overlaps"
    return (
        f"The decoder takes the fragments that reach the threshold of {recognizer.threshold:g}, "
        f"{order}, and keeps each unless it {conflict} one that is already kept."
    )


def _format_decisions(decisions: Sequence[DecoderDecision]) -> str:
    rows = []
    for number, decision in enumerate(decisions, 1):
        if decision.conflict_index is None:
            outcome = "kept" if decision.is_kept else "dropped: under the threshold"
        else:
            other = decisions[decision.conflict_index].mention
            outcome = f"dropped: ruled out by #{decision.conflict_index + 1}, "
            outcome += f"{other.visible_text} ({other.label})"
        mention = decision.mention
        rows.append((number, mention.visible_text, mention.label, f"{mention.score:.3f}", outcome))
    return format_table([_HEADINGS, *rows], text_columns=len(_HEADINGS))


def _format_unlisted_spans(explanation: Explanation, config: Config) -> str:
    subject = "Every other span" if explanation.decisions else "There is no candidate. Every span"
    gate = "" if isinstance(config, ThesisConfig) else " was stopped by the gate or"
    return (
        f"{subject} of up to {config.model.max_span_length} tokens{gate} scored under "
        f"{explanation.min_score:.2g}. Longer spans are not scored."
    )


def _format_context_rule(config: Config) -> str:
    rule = (
        "In a context's FOFE code, the nearest word has weight 1, and each further word alpha "
        "times the previous weight."
    )
    if not isinstance(config, ThesisConfig):
        return (
            f"{rule} The channels are divided among these alphas, and each code is then scaled "
            "by sqrt(1 - alpha**2)."
        )
    disabled_features = ", ".join(config.model.disabled_features)
    note = f" Disabled features: {disabled_features}." if disabled_features else ""
    return f"{rule} <s> and </s> are the sentence boundaries.{note}"


def _format_contexts(explanation: Explanation, span: DecoderDecision, config: Config) -> str:
    """Return the words nearest to the fragment, above a row of weights for each alpha."""
    batch = explanation.batch
    sentence = batch.sentence_offsets.searchsorted(span.start_token, "right") - 1
    sentence_start, sentence_end = batch.sentence_offsets[sentence : sentence + 2]
    left = [batch.get_word(token) for token in range(sentence_start, span.start_token)]
    right = [batch.get_word(token) for token in range(span.end_token, sentence_end)]
    alphas: Sequence[float] = ALPHAS
    if isinstance(config, ThesisConfig):
        left, right, alphas = ["<s>", *left], [*right, "</s>"], [config.model.word_alpha]

    rows = [["alpha", *_truncate_contexts(left, f"[{span.mention.visible_text}]", right, "…")]]
    for alpha in alphas:
        left_weights = _format_weights(len(left), alpha, FORWARD)
        right_weights = _format_weights(len(right), alpha, BACKWARD)
        rows.append([f"{alpha:g}", *_truncate_contexts(left_weights, "", right_weights, "")])
    return format_table(rows)


def _truncate_contexts(
    left: list[str], fragment: str, right: list[str], ellipsis: str
) -> list[str]:
    if len(left) > _MAX_CONTEXT_WORDS:
        left = [ellipsis, *left[-_MAX_CONTEXT_WORDS:]]
    if len(right) > _MAX_CONTEXT_WORDS:
        right = [*right[:_MAX_CONTEXT_WORDS], ellipsis]
    return [*left, fragment, *right]


def _format_weights(word_count: int, alpha: float, direction: int) -> list[str]:
    """Encode positions instead of words, so that a repeated word shows each of its weights."""
    code = encode(range(word_count), max(word_count, 1), alpha, direction).toarray()[0]
    return [f"{weight:.3g}" for weight in code[:word_count]]
