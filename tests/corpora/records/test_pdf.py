import json

import pytest
from click.testing import CliRunner

import fofe
from fofe.cli.main import main
from fofe.errors import CorpusError, CorpusWarning

pytest.importorskip("pypdfium2")


def write_pdf(path, pages):
    """Write a PDF file in which each page has the given lines of text."""
    font = "<</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>"
    children = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        f"<</Type /Pages /Kids [{children}] /Count {len(pages)} /MediaBox [0 0 600 800]>>",
    ]
    for lines in pages:
        content = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({x}) Tj T*" for x in lines) + " ET"
        objects += [
            f"<</Type /Page /Parent 2 0 R /Resources {font} /Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{content}\nendobj\n" for n, content in enumerate(objects, 1))
    path.write_bytes(f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>\n%%EOF\n".encode("ascii"))
    return path


def test_tag_outputs_the_text_and_the_page(tmp_path):
    pages = [["We flew to Oslo."], ["A letter", "The survey was led by Helen Mars-", "den in May."]]
    result = CliRunner().invoke(main, ["tag", str(write_pdf(tmp_path / "a.pdf", pages))])
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(record["page"], record["text"]) for record in records] == [
        (number, "\n".join(lines)) for number, lines in enumerate(pages, 1)
    ]
    [span] = records[1]["spans"]
    assert records[1]["text"][span["start"] : span["end"]] == "Helen Mars-\nden"
    assert span["visible_text"] == "Helen Marsden"


def test_a_page_without_text_is_reported(tmp_path):
    with pytest.warns(CorpusWarning, match=r"a\.pdf:1: skipped a page"):
        [page] = fofe.read_corpus(
            write_pdf(tmp_path / "a.pdf", [[], ["Oslo"]]), read_mentions=False
        )
    assert page.extra_fields == {"page": 2}


def test_a_scan_is_rejected(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.pdf: .*no text layer.*OCR"):
        fofe.read_corpus(write_pdf(tmp_path / "a.pdf", [[], []]), read_mentions=False)


def test_a_truncated_file_is_rejected(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4\n1 0 obj")
    with pytest.raises(CorpusError, match=r"a\.pdf: the PDF file cannot be read"):
        fofe.read_corpus(tmp_path / "a.pdf", read_mentions=False)
