import pytest

import fofe
from fofe.errors import CorpusError

docx = pytest.importorskip("docx")


def save_and_read(word_file, path):
    word_file.save(path)
    documents = fofe.read_corpus(path, read_mentions=False)
    return [(*document.extra_fields.values(), document.text) for document in documents]


def add_paragraph_xml(word_file, content):
    namespace = docx.oxml.ns.nsdecls("w")
    word_file.element.body.insert(-1, docx.oxml.parse_xml(f"<w:p {namespace}>{content}</w:p>"))


def test_paragraphs_tables_pages_and_headers(tmp_path):
    word_file = docx.Document()
    word_file.add_heading("Oslo")
    word_file.add_paragraph("Ada Ve").add_run("nn\tleft").bold = True
    word_file.add_page_break()
    for cell, text in zip(word_file.add_table(1, 2).rows[0].cells, ["Orla", "Tavi"], strict=True):
        cell.text = text
    word_file.sections[0].header.paragraphs[0].text = "Halvex"
    assert save_and_read(word_file, tmp_path / "a.docx") == [
        ("body", 1, "Oslo\n\nAda Venn\tleft"),
        ("body", 2, "Orla\n\nTavi"),
        ("header", None, "Halvex"),
    ]


def test_tracked_insertions_are_text_and_deletions_are_not(tmp_path):
    word_file = docx.Document()
    inserted = "<w:ins><w:r><w:t>Ada</w:t></w:r></w:ins>"
    add_paragraph_xml(word_file, f"{inserted}<w:del><w:r><w:delText>Orla</w:delText></w:r></w:del>")
    assert save_and_read(word_file, tmp_path / "a.docx") == [("body", 1, "Ada")]


def test_a_rendered_page_break_splits_no_paragraph_and_counts_once(tmp_path):
    word_file, page_break = docx.Document(), "<w:lastRenderedPageBreak/>"
    add_paragraph_xml(word_file, f"<w:r><w:t>Ve</w:t>{page_break}<w:t>nn</w:t></w:r>")
    word_file.add_page_break()
    add_paragraph_xml(word_file, f"<w:r>{page_break}<w:t>Orla</w:t></w:r>")
    assert save_and_read(word_file, tmp_path / "a.docx") == [
        ("body", 1, "Venn"),
        ("body", 3, "Orla"),
    ]


def test_a_file_without_text_is_rejected(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.docx: .*no text.*OCR"):
        save_and_read(docx.Document(), tmp_path / "a.docx")


def test_a_truncated_file_is_rejected(tmp_path):
    (tmp_path / "a.docx").write_bytes(b"PK\x03\x04word/")
    with pytest.raises(CorpusError, match=r"a\.docx: the Word file cannot be read"):
        fofe.read_corpus(tmp_path / "a.docx", read_mentions=False)
