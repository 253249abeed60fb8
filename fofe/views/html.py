"""Highlighted text as HTML that needs no other file."""

import html
from collections.abc import Iterable
from typing import TextIO

from fofe.corpora.document import Document, Mention
from fofe.corpora.escaping import escape_control_characters
from fofe.views.colours import get_colour
from fofe.views.nesting import Closing, Opening, insert_brackets

# Styles are inline, because notebooks drop style sheets.
TEXT_STYLE = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:2.1"
MARK_STYLE = (
    "color:#1c2128;margin:0 .15em;padding:.15em .3em;border-radius:.3em;"
    "box-shadow:0 0 0 1px #0003;box-decoration-break:clone"
)
LABEL_STYLE = "margin-left:.5em;font-size:.7em;white-space:nowrap;user-select:none"

PAGE_STYLE = """
:root { color-scheme: light dark }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; font: 16px system-ui, sans-serif }
article { padding: .8rem 0; border-top: 1px solid #8884 }
small { opacity: .65; overflow-wrap: anywhere }
"""
PAGE_END = "</body>\n</html>\n"


def escape(text: str) -> str:
    """Make a user's text safe inside an element or a quoted attribute."""
    return html.escape(escape_control_characters(text))


def page_start(title: str, head: str = "") -> str:
    """Return a page up to its heading. `head` is trusted markup to add to its head element."""
    return (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{PAGE_STYLE}</style>\n{head}</head>\n"
        f"<body>\n<h1>{escape(title)}</h1>\n"
    )


def highlight(text: str, mentions: Iterable[Mention]) -> str:
    """Return a fragment with each mention marked; its tooltip shows the score."""
    pieces = "".join(map(_format_piece, insert_brackets(text, mentions)))
    return f'<div dir="auto" style="{TEXT_STYLE}">{pieces}</div>'


def _format_piece(piece: str | Opening | Closing) -> str:
    """Return one piece of bracketed text as HTML."""
    if isinstance(piece, str):
        return escape(piece)
    mention = piece.mention
    label = escape(mention.label)
    ellipsis = "…" if piece.is_split else ""
    if isinstance(piece, Closing):
        return f'{ellipsis}<b style="{LABEL_STYLE}">{label}</b></mark>'
    tooltip = label if mention.score is None else f"{label} {mention.score:.2f}"
    if mention.visible_text != mention.text:
        tooltip = f"{escape(mention.visible_text)}: {tooltip}"
    background = get_colour(mention.label).css
    return f'<mark title="{tooltip}" style="background:{background};{MARK_STYLE}">{ellipsis}'


def write_page(documents: Iterable[Document], stream: TextIO) -> None:
    """Write one page for all the documents, with one of them in memory at a time."""
    stream.write(page_start("Named entities"))
    for document in documents:
        name = escape(document.id or str(document.source_location or ""))
        body = highlight(document.text, document.mentions)
        stream.write(f"<article><small>{name}</small>{body}</article>\n")
    stream.write(PAGE_END)
