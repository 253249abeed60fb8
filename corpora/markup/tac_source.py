"""TAC's source files. Offsets count the markup as written, so it is blanked, never parsed."""

import re
from pathlib import Path

from fofe.corpora.document import Document
from fofe.errors import CorpusError, SourceLocation
from fofe.storage.files import PathLike

_DECLARATION = re.compile(r"\A<\?xml[^>]*>\r?\n?")
_MARKUP = re.compile(r"""<!--[^<]*?-->|<(/?[\w:.-]*+)(?:[^<>"']|"[^<"]*"|'[^<']*')*+>""")
_AUTHOR = re.compile(r"""\sauthor\s*=\s*(["'])(.*?)\1""", re.DOTALL)
_SUFFIXES = re.compile(r"(\.[a-z]+)+\Z")


def get_document_id(path: PathLike) -> str:
    """Return a source file's name without extensions such as `.df.xml`."""
    return _SUFFIXES.sub("", Path(path).name)


def remove_declaration(xml: str) -> str:
    """Return the part of a source file that offsets count."""
    return _DECLARATION.sub("", xml)


def blank_markup(xml: str, path: PathLike) -> Document:
    """Turn tags and quoted posts into white space, and keep the name of each post's author."""
    body_start = len(xml) - len(remove_declaration(xml))
    pieces: list[str] = []
    position = body_start
    open_quotes: list[int] = []
    for tag in _MARKUP.finditer(xml, body_start):
        name = (tag[1] or "").lower()
        if not open_quotes:
            pieces.append(xml[position : tag.start()])
            position = tag.start()
        if name == "quote" and not tag[0].endswith("/>"):
            open_quotes.append(tag.start())
        elif name == "/quote":
            if not open_quotes:
                raise _make_unpaired_quote_error(xml, tag.start(), path)
            open_quotes.pop()
        if not open_quotes:
            author = _AUTHOR.search(xml, tag.start(), tag.end()) if name == "post" else None
            if author:
                pieces += [_make_blank(author.start(2) - position), author[2]]
                position = author.end(2)
            pieces.append(_make_blank(tag.end() - position))
            position = tag.end()
    if open_quotes:
        raise _make_unpaired_quote_error(xml, open_quotes[-1], path)
    return Document(
        "".join(pieces) + xml[position:],
        id=get_document_id(path),
        source_location=SourceLocation(str(path), 1),
        markup_type="none",
    )


def _make_blank(length: int) -> str:
    # A blank line ends a sentence. No tag, and neither side of an author, is shorter than one.
    return "\n\n".ljust(length)


def _make_unpaired_quote_error(xml: str, position: int, path: PathLike) -> CorpusError:
    line = xml.count("\n", 0, position) + 1
    return CorpusError(
        "this quote tag is unpaired.",
        location=SourceLocation(str(path), line),
        hint="Restore the source file.",
    )
