from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import fofe
from fofe.cli.main import main
from fofe.decoding.calibration import Calibration
from fofe.fragments import Fragments
from fofe.tagging.explanation import explain
from fofe.views.explanation import format_explanation

TEXT = "Orla Venn flew to Kelderby. The Bank of North Kelderby paid Cafe\u0301 Venn."


@pytest.fixture(scope="module")
def thesis(sample_path):
    settings = {
        "epochs": 2,
        "min_steps": 0,
        "hidden": 16,
        "layers": 1,
        "word_width": 8,
        "character_width": 4,
    }
    return fofe.train(sample_path, preset="thesis", vectors="none", device="cpu", **settings)


def run_explain(*arguments, status=0):
    result = CliRunner().invoke(main, ["explain", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def explain_candidates(recognizer, text, candidates, **options):
    """Explain the text as if the model had found these (start, end, label, score)."""
    recognizer = recognizer.with_options(threshold=0.5, **options)
    source = copy(recognizer.sources[0])
    fragments = Fragments(*map(np.array, zip(*candidates, strict=True)))
    source.find_candidates = lambda batch, min_probability: fragments
    source.calibration = None
    recognizer.sources = (source,)
    output = format_explanation(explain(recognizer, text), recognizer, 5)
    return [" ".join(line.split()) for line in output.splitlines()]


@pytest.mark.parametrize("preset", ["recognizer", "thesis"])
@pytest.mark.parametrize("calibration", [Calibration(), Calibration(0.4, 1.0)])
def test_the_kept_fragments_are_what_tagging_gives(preset, calibration, request, sample_path):
    model = replace(request.getfixturevalue(preset).model, calibration=calibration)
    texts = [TEXT, *(document.text[:150] for document in fofe.read_corpus(sample_path)[:3])]
    kept_count = dropped_count = 0
    for threshold in (0.001, 0.2, 0.6):
        for options in ({}, {"order": "length"}, {"nested": True}):
            recognizer = fofe.Recognizer(model).with_options(threshold=threshold, **options)
            for text in texts:
                decisions = explain(recognizer, text).decisions
                kept = sorted(decision.mention for decision in decisions if decision.is_kept)
                assert kept == sorted(recognizer(text))
                kept_count, dropped_count = (
                    kept_count + len(kept),
                    dropped_count + len(decisions) - len(kept),
                )
    assert kept_count and dropped_count


def test_each_decision_has_its_reason(recognizer):
    label = recognizer.labels[0]
    candidates = [(4, 5, 0, 0.3), (0, 1, 0, 0.9), (0, 2, 0, 0.6)]
    assert {
        f"1 Orla {label} 0.900 kept",
        f"2 Orla Venn {label} 0.600 dropped: ruled out by #1, Orla ({label})",
        f"3 Kelderby {label} 0.300 dropped: under the threshold",
    } <= set(explain_candidates(recognizer, TEXT, candidates))
    by_length = explain_candidates(recognizer, TEXT, candidates, order="length")
    assert f"2 Orla {label} 0.900 dropped: ruled out by #1, Orla Venn ({label})" in by_length


def test_stacked_contexts_have_a_row_for_each_alpha(recognizer):
    lines = explain_candidates(recognizer, TEXT, [(2, 3, 0, 0.9)])
    assert lines[-5:] == [
        "alpha Orla Venn [flew] to Kelderby .",
        "0 0 1 1 0 0",
        "0.4 0.4 1 1 0.4 0.16",
        "0.7 0.7 1 1 0.7 0.49",
        "0.9 0.9 1 1 0.9 0.81",
    ]
    assert "stopped by the gate" in " ".join(lines)


def test_thesis_contexts_have_sentence_boundaries_and_are_truncated(thesis):
    lines = explain_candidates(thesis, TEXT, [(7, 8, 0, 0.9)])
    assert lines[-2:] == [
        "alpha <s> The [Bank] of North Kelderby paid Café …",
        "0.3 0.3 1 1 0.3 0.09 0.027 0.0081",
    ]
    assert "gate" not in " ".join(lines)


def test_control_codes_are_escaped(recognizer):
    assert "\x07" not in "".join(
        explain_candidates(recognizer, "Orla\x07 Venn \x07 flew.", [(0, 2, 0, 0.9)])
    )


def test_the_command_passes_on_its_options(model_path):
    output = run_explain(
        TEXT, "-m", model_path, "--threshold", "0.001", "--order", "length", "--nested"
    )
    assert "threshold of 0.001, longest first" in " ".join(output.split())
    assert "crosses" in output and "alpha" in output
    assert "alpha" not in run_explain(TEXT, "-m", model_path, "--contexts", "0")


def test_a_sentence_without_candidates_says_so(model_path):
    assert "There is no candidate" in run_explain("it was in the", "-m", model_path)


@pytest.mark.parametrize(("text", "cause"), [(" ", "empty"), ("a " * 2000, "at most 2,000")])
def test_no_text_or_too_much_is_one_line(model_path, text, cause):
    (line,) = run_explain(text, "-m", model_path, status=1).splitlines()
    assert cause in line
