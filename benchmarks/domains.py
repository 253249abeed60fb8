"""Score English models on raw text from several domains: PER, ORG and LOC, and calibration.

    python -m benchmarks.domains DATA -m en -m en_core_web_sm -m hf:dslim/bert-base-NER [--dev-only]

With --conll, also score all four types on CoNLL-2003's own tokens, in three letter cases.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

import fofe
from benchmarks.corpora import CORPORA, data_argument
from benchmarks.raw_text import DEV_SETS, TEST_SETS, compute_f1, normalize_spans
from fofe import Document, Mentions, Recognizer
from fofe.evaluation.uncertainty import compute_calibration_error


def measure_calibration(documents: Sequence[Document], predictions: Sequence[Mentions]) -> float:
    outcomes = []
    for document, mentions in zip(documents, predictions, strict=True):
        gold = set(normalize_spans(document.text, document.mentions))
        for mention in mentions:
            spans = normalize_spans(document.text, [mention])
            outcomes += [(mention.score, span in gold) for span in spans]
    return compute_calibration_error(outcomes)


def print_conll_scores(recognizer: Recognizer, documents: list[Document]) -> None:
    report = fofe.evaluate(recognizer, documents)
    lower_f1, upper_f1 = (
        fofe.evaluate(recognizer, [replace(d, text=change_case(d.text)) for d in documents]).f1
        for change_case in (str.lower, str.upper)
    )
    print(
        f"  CoNLL-2003: F1 {report.f1:.1f}, lower case {lower_f1:.1f}, upper case {upper_f1:.1f}, "
        f"calibration error {report.calibration_error:.3f}"
    )


@click.command(help=__doc__)
@data_argument
@click.option("-m", "--model", "models", multiple=True, default=["en"], help="As for fofe tag.")
@click.option("--test/--dev-only", default=True)
@click.option("--conll", is_flag=True)
def main(data: Path, models: tuple[str, ...], test: bool, conll: bool) -> None:
    corpora = {name: s.read(data) for name, s in (TEST_SETS if test else DEV_SETS).items()}
    for model in models:
        recognizer = fofe.load(model)
        print(model)
        for name, documents in corpora.items():
            predictions = list(recognizer.pipe(document.text for document in documents))
            print(
                f"  {name}: F1 {compute_f1(documents, predictions):.1f}, "
                f"calibration error {measure_calibration(documents, predictions):.3f}",
                flush=True,
            )
        if conll:
            print_conll_scores(
                recognizer, CORPORA["conll2003"].read(data, "test" if test else "dev")
            )


if __name__ == "__main__":
    main()
