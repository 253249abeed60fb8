import gzip
from email.message import EmailMessage

import pytest

import fofe
from fofe.errors import CorpusError, CorpusWarning

SEPARATOR = b"From ada@example.org Mon Jan  4 10:00:00 2027\n"


def read_mail(path, data, **options):
    path.write_bytes(data)
    return fofe.read_corpus(path, read_mentions=False, **options)


def make_message(body, **content_options):
    message = EmailMessage()
    message["Subject"], message["From"] = "Resa till Malmö", "Åsa Venn <asa@example.org>"
    message["Date"] = "Mon, 04 Jan 2027 10:00:00 +0100"
    message.set_content(body, **content_options)
    return message


@pytest.mark.parametrize("transfer_encoding", ["base64", "quoted-printable", "8bit"])
def test_headers_and_body_are_decoded(tmp_path, transfer_encoding):
    message = make_message("René left.", charset="latin-1", cte=transfer_encoding)
    [document] = read_mail(tmp_path / "a.eml", bytes(message))
    assert document.text == "René left.\n"
    assert document.extra_fields == {
        "subject": "Resa till Malmö",
        "sender": "Åsa Venn <asa@example.org>",
        "date": "2027-01-04T10:00:00+01:00",
    }


@pytest.mark.parametrize(
    ("plain_body", "expected"), [("Ada", ("Ada\n", None)), (" ", ("<p>Orla</p>\n", "html"))]
)
def test_the_first_alternative_with_text_is_read(tmp_path, plain_body, expected):
    message = make_message(plain_body)
    message.add_alternative("<p>Orla</p>", subtype="html")
    [document] = read_mail(tmp_path / "a.eml", bytes(message))
    assert (document.text, document.markup_type) == expected


def test_forwarded_messages_are_read_and_attachments_are_reported(tmp_path):
    message = make_message("Ada")
    message.add_attachment(make_message("Orla"))
    message.add_attachment("Tavi", filename="a.txt")
    with pytest.warns(CorpusWarning, match="attachments"):
        [document] = read_mail(tmp_path / "a.eml", bytes(message))
    assert document.text.split() == ["Ada", "Orla"]


def test_invalid_headers_and_charsets_lose_no_text(tmp_path):
    data = 'From: "<@\nDate: soon\nContent-Type: text/plain; charset=x-none\n\nRené'.encode()
    with pytest.warns(CorpusWarning, match="unknown charset"):
        [document] = read_mail(tmp_path / "a.eml", data)
    assert document.text == "René"
    assert document.extra_fields == {"subject": None, "sender": '"<@', "date": "soon"}


def test_the_field_option_selects_a_header(tmp_path):
    [document] = read_mail(tmp_path / "a.eml", bytes(make_message("Ada")), field="subject")
    assert (document.text, document.extra_fields["body"]) == ("Resa till Malmö", "Ada\n")


@pytest.mark.parametrize(("name", "encode"), [("a.mbox", bytes), ("a.mbox.gz", gzip.compress)])
def test_a_mailbox_gives_each_message_with_its_line(tmp_path, name, encode):
    first, second = b"Subject: a\n\n>From Oslo\nFrom Lund too\n\n", b"Subject: b\n\nAda\n"
    documents = read_mail(tmp_path / name, encode(SEPARATOR + first + SEPARATOR + second))
    assert [(document.text, document.source_location.line) for document in documents] == [
        ("From Oslo\nFrom Lund too\n\n", 1),
        ("Ada\n", 7),
    ]


def test_a_file_without_headers_is_rejected(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.eml:1: .*no header lines"):
        read_mail(tmp_path / "a.eml", b"Just some text\n")


@pytest.mark.parametrize("line_ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_a_mailbox_is_split_with_any_line_ending(tmp_path, name, line_ending):
    data = (SEPARATOR + "Subject: a\n\nÅsa\n\n".encode()) * 2
    documents = read_mail(tmp_path / name, data.replace(b"\n", line_ending))
    assert [document.text.strip() for document in documents] == ["Åsa", "Åsa"]


def test_prose_with_a_time_is_not_a_separator(tmp_path):
    text = "From Paris at 10:30 we left.\nTo: London\n"
    [message] = read_mail(tmp_path / "a.mbox", SEPARATOR + f"Subject: a\n\n{text}".encode())
    [plain_text] = read_mail(tmp_path / "a.txt", text.encode())
    assert message.text == plain_text.text == text


@pytest.mark.parametrize(
    ("charset", "encoding", "text"),
    [("ISO-8859-1", "cp1252", "Škoda"), ("gb2312", "gbk", "朱镕基")],
)
def test_a_charset_is_read_as_its_superset(tmp_path, charset, encoding, text):
    data = f"Content-Type: text/plain; charset={charset}\n\n{text}".encode(encoding)
    assert read_mail(tmp_path / "a.eml", data)[0].text == text
