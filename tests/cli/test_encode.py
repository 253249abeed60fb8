import pytest
from click.testing import CliRunner

from fofe.cli.main import main


def run_encode(*arguments, status=0):
    result = CliRunner().invoke(main, ["encode", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_each_step_is_shown_and_the_code_is_decoded():
    output = run_encode("A B B A C", "--alpha", "0.5")
    assert [line.split() for line in output.split("\n\n")[1].splitlines()] == [
        ["n", "Symbol", "A", "B", "C"],
        ["0", "0", "0", "0"],
        ["1", "A", "1", "0", "0"],
        ["2", "B", "0.5", "1", "0"],
        ["3", "B", "0.25", "1.5", "0"],
        ["4", "A", "1.125", "0.75", "0"],
        ["5", "C", "0.5625", "0.375", "1"],
    ]
    assert output.endswith("Decoded: A B B A C\n")


def test_without_spaces_each_character_is_a_symbol():
    assert run_encode("ABBAC") == run_encode("A B B A C")


@pytest.mark.parametrize(
    ("sequence", "alpha", "reason"),
    [
        ("A B", "0", "only the last symbol"),
        ("A B", "0.7", "above alpha 0.5"),
        ("ABC" * 30, "0.5", "rounding errors"),
        ("A B C", "1e-30", "the last 1 of 3 symbols were recovered.\nThe cutoff"),
    ],
)
def test_it_says_why_a_code_cannot_be_decoded(sequence, alpha, reason):
    output = run_encode(sequence, "--alpha", alpha)
    assert reason in output.partition("Not decoded")[2]
    assert "Decoded:" not in output


@pytest.mark.parametrize("alpha", ["1", "-0.1", "nan"])
def test_a_bad_alpha_is_one_line(alpha):
    (line,) = run_encode("A B", "--alpha", alpha, status=1).splitlines()
    assert "--alpha must be in [0, 1)" in line


def test_an_empty_sequence_is_one_line():
    (line,) = run_encode(" ", status=1).splitlines()
    assert "empty" in line


def test_control_codes_are_spelt_out():
    assert run_encode("A \x1b[2J").endswith("Decoded: A \\x1b[2J\n")
