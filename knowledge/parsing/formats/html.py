"""HTML pages, as a browser shows their main content."""

import re
from collections.abc import Iterator
from itertools import accumulate

import lxml.html
from django.utils.translation import gettext as _
from lxml import etree
from lxml.html import HtmlElement, defs

from knowledge.errors import Refused
from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats import omissions, tables
from knowledge.parsing.formats.decoding import decode
from knowledge.parsing.formats.outline import own_title, without_contents
from knowledge.parsing.formats.prose import escape, join_lines
from knowledge.parsing.numerals import numeral

OMITTED_WITHOUT_WARNING = {"head", "script", "style", "template", "noscript", "rt", "rp", "svg", "select"}
HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {*defs.block_tags, *defs.table_tags, "body", "article", "aside", "details", "figcaption", "figure"}
BLOCKS = BLOCKS - {"del", "ins"} | {"footer", "form", "header", "main", "section", "summary"}
LIST_FORMATS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
MAX_DEPTH = 200
BREAK = "\u2028"  # Stands for <br> while the source's own line ends are removed.


def read(name: str, data: bytes) -> list[Draft]:
    return [convert(decode(data))]


def convert(source: str) -> Draft:
    """A whole page, or a piece of HTML inside Markdown."""
    page = _parse(source)
    title = page.findtext(".//title") or ""
    warnings = _remove_unread(page)
    blocks, dropped = without_contents(list(_contents(page)))
    text = "\n\n".join(blocks)
    return Draft(own_title(text) or title.strip(), text, warnings=(*warnings, *dropped))


def _parse(source: str) -> HtmlElement:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    # The parser would drop whatever follows these closing tags; browsers show it.
    source = re.sub(r"</(?:body|html)\s*>", "", source, flags=re.IGNORECASE)
    page = lxml.html.document_fromstring(source.encode() + b"<p>", parser)
    depths = accumulate(1 if event == "start" else -1 for event, _element in etree.iterwalk(page, ("start", "end")))
    if max(depths) > MAX_DEPTH:
        raise Refused(_("The page's tags are nested too deeply to read. Save it again from a browser or editor."))
    return page


def _remove_unread(page: HtmlElement) -> list[str]:
    """Removes comments, scripts, menus, and hidden or struck-out text. Returns the warnings."""
    comments = [comment.text or "" for comment in page.xpath("//body//comment()")]
    warnings = omissions.comments([text for text in comments if text.strip() and not re.match(r"\[(end)?if", text)])
    etree.strip_tags(page, etree.Comment, etree.ProcessingInstruction)
    for element in list(page.iter("*")):
        reason = _reason_to_omit(element)
        if reason and (element.text_content().strip() or element.tag in ("img", "iframe")):
            warnings.append(reason)
        if reason or element.tag in OMITTED_WITHOUT_WARNING:
            element.clear(keep_tail=True)  # An emptied cell keeps the columns in place; a hidden item has no number.
            element.tag = "span" if element.tag == "li" and reason == omissions.hidden() else element.tag
    return warnings


def _reason_to_omit(element: HtmlElement) -> str:
    style = element.get("style", "")
    # A closed tab or accordion is hidden only until someone clicks it.
    is_panel = element.get("role") in ("tabpanel", "region") or element.get("hidden") == "until-found"
    if (element.get("hidden") is not None or HIDDEN.search(style)) and not is_panel:
        return omissions.hidden()
    if element.tag in ("del", "s", "strike") or "line-through" in style:
        return omissions.struck()
    if element.tag == "nav" or element.get("role") == "navigation":
        return _("Navigation menus were left out.")
    if element.tag == "div" and element.get("title") in ("header", "footer"):  # As LibreOffice saves them.
        return omissions.margins([element.text_content().strip()])[0]
    if element.tag == "iframe" or (element.tag == "img" and element.get("alt") is None):
        return omissions.pictures()
    return ""


def _blocks(element: HtmlElement) -> Iterator[str]:
    """The element as Markdown blocks, some of which may be empty."""
    if element.tag == "table":
        yield from _table(element)
    elif element.tag in ("ul", "ol"):
        yield "\n".join(filter(None, _items(element)))
    elif element.tag == "pre":
        yield escape(element.text_content().strip("\n"))
    elif element.tag in HEADINGS:
        if text := " ".join(_contents(element)).replace("\n", " "):
            yield f"{'#' * HEADINGS[str(element.tag)]} {text}"
    else:
        yield from _contents(element)


def _contents(element: HtmlElement) -> Iterator[str]:
    """What is inside the element, as Markdown blocks."""
    run: list[str] = []
    for piece in [*_pieces(element), None]:
        if isinstance(piece, str):
            run.append(piece)
            continue
        lines = [join_lines(re.sub("[ \t]+", " ", line).split("\n")) for line in "".join(run).split(BREAK)]
        yield from filter(None, (escape(paragraph.strip()) for paragraph in "\n".join(lines).split("\n\n")))
        run = []
        if piece is not None:
            yield from filter(None, _blocks(piece))


def _pieces(element: HtmlElement) -> Iterator[str | HtmlElement]:
    """The element's inline text, and the blocks that interrupt it."""
    yield element.text or ""
    for child in element:
        address = child.get("href", "")
        if child.tag in BLOCKS:
            yield child
        elif child.tag == "br":
            yield BREAK
        elif child.tag == "img":
            yield child.get("alt", "")
        elif child.tag == "a" and re.match("https?://", address) and not len(child) and child.text_content().strip():
            yield f"[{child.text_content().strip()}]({address})"
        else:
            yield "^" if child.tag == "sup" and child.text_content().isdigit() else ""
            yield from _pieces(child)
        yield child.tail or ""


def _items(listing: HtmlElement) -> Iterator[str]:
    number = _integer(listing, "start", 1) - 1
    yield (listing.text or "").strip()
    for item in listing:
        lines = "\n".join(filter(None, _blocks(item))).split("\n")
        marker = "  "
        if item.tag == "li":
            number = _integer(item, "value", number + 1)
            style = LIST_FORMATS.get(listing.get("type", ""), "decimal")
            marker = f"{numeral(number, style)}. " if listing.tag == "ol" else "- "
        if any(lines):
            if listing.tag == "ol" and item.tag == "li":  # A heading keeps its number.
                lines[0] = re.sub("^#+ ", rf"\g<0>{marker}", lines[0])
            yield lines[0] if lines[0].startswith(("#", "|")) else marker + lines[0]
            yield from (line if line.startswith(("#", "|")) else " " * len(marker) + line for line in lines[1:])
        yield (item.tail or "").strip()


def _table(table: HtmlElement) -> Iterator[str]:
    rows = [row.xpath("td|th") for row in table.xpath("tr|thead/tr|tbody/tr|form/tr") + table.xpath("tfoot/tr")]
    is_layout = table.get("role") == "presentation" or max(map(len, rows), default=0) < 2
    if is_layout or table.xpath(".//td//*[self::h1 or self::h2 or self::h3]"):
        yield from _contents(table)
        return
    captions = table.findall("caption")
    for caption in captions:
        yield from _contents(caption)
    grid = tables.fill([_cell(cell, len(rows)) for cell in row] for row in rows)
    yield tables.table(grid, len(table.xpath("thead/tr")))
    for element in [*captions, *(cell for row in rows for cell in row)]:
        element.clear(keep_tail=True)
    if table.text_content().strip():  # Browsers also show text that stands outside the cells.
        yield from _contents(table)


def _cell(cell: HtmlElement, height: int) -> tables.Cell:
    text = " ".join(re.sub(r"\n(?:\| --- )+\|", "", block).replace("|\n|", "/") for block in _contents(cell))
    return tables.Cell(text, _integer(cell, "rowspan", 1) or height, min(_integer(cell, "colspan", 1) or 1, 1000))


def _integer(element: HtmlElement, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() else default
