"""Japanese statutes in e-Gov's law XML."""

import re
from collections.abc import Iterator
from datetime import date

from django.utils.translation import gettext as _
from lxml import etree
from lxml.etree import _Element as Element

from knowledge.errors import Refused
from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats import omissions, tables
from knowledge.parsing.formats.decoding import decode
from knowledge.parsing.formats.prose import body_text

# e-Gov names its files by law ID, date of enforcement and amending law.
FILE_NAME = re.compile(r"(\d{3}[0-9A-Z]{12})_(\d{8})_")
HEADED = re.compile(r"Part|Chapter|Section|Subsection|Division|Article|SupplProvision|(SupplProvision)?Appdx[A-Za-z]*")
HEADING_PART = re.compile(r".*(Title|Label)|ArticleCaption|RelatedArticleNum|ArithFormulaNum")
NUMBERED = re.compile(r"Paragraph|Item|Subitem\d+|Class")


def read(name: str, data: bytes) -> list[Draft]:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True)
    root = etree.fromstring(decode(data).lstrip().encode(), parser)
    body = root.find(".//LawBody")
    if body is None:
        raise Refused(_("This XML file is not an e-Gov law. Save it as Word, HTML or text."))
    if root.getroottree().docinfo.doctype:
        raise Refused(_("e-Gov laws have no DOCTYPE, and its entities are not read. Download the file again."))
    warnings = (omissions.pictures(),) if body.find(".//Fig") is not None else ()
    etree.strip_elements(body, "Rt", "TOC", with_tail=False)
    title = _text(body.findall("LawTitle")[0])
    etree.strip_elements(body, "LawTitle")
    blocks = [f"# {title}", root.findtext(".//LawNum") or "", *(block for part in body for block in _blocks(part, 2))]
    named = FILE_NAME.match(name)
    effective = date.fromisoformat(named[2]) if named else None
    return [Draft(title, "\n\n".join(filter(None, blocks)), named[1] if named else "", (), effective, warnings)]


def _blocks(element: Element, level: int) -> Iterator[str]:
    """`level` is that of the next heading, or 0 inside wording that an amendment merely quotes."""
    tag, children = str(element.tag), list(element)
    if tag == "Table":
        yield tables.table(tables.fill([_cell(cell) for cell in row] for row in element))
        return
    is_text = tag.endswith("Sentence") or not children or (element.text or "").strip() or children[0].tag == "Ruby"
    if is_text and element.find("Table") is None:
        yield body_text(_text(element))
        return
    if HEADED.fullmatch(tag):
        parts = [child for child in children if HEADING_PART.fullmatch(str(child.tag))]
        children = [child for child in children if not HEADING_PART.fullmatch(str(child.tag))]
        texts = [_text(part) for part in sorted(parts, key=lambda part: part.tag == "ArticleCaption")]
        heading = "　".join(texts).replace("　（", "（")
        if tag == "SupplProvision":
            law = element.get("AmendLawNum")
            heading = "附則" + (f"（{law}）" if law else "") + ("　抄" if element.get("Extract") == "true" else "")
        if heading:
            yield f"{'#' * min(level, 6)} {heading}" if level else body_text(heading)
        level = level and level + 1
    elif NUMBERED.fullmatch(tag) and element.find(f"{tag}Sentence/Table") is None:
        names = (f"{tag}Caption", f"{tag}Num", f"{tag}Title", f"{tag}Sentence")
        caption, *line = (_text(part) if (part := element.find(name)) is not None else "" for name in names)
        if not any(line[:2]) and tag == "Paragraph" and element.get("Num", "1") != "1":
            line[0] = element.get("Num", "")  # Old laws leave their paragraphs unnumbered.
        yield body_text("　".join(filter(None, [*line[:2], caption + line[2]])))
        children = [child for child in children if child.tag not in names]
    for child in children:
        yield from _blocks(child, 0 if tag == "AmendProvision" else level)


def _cell(cell: Element) -> tables.Cell:
    text = " ".join(block for child in cell for block in _blocks(child, 0)) if len(cell) else _text(cell)
    return tables.Cell(text.removeprefix("> "), int(cell.get("rowspan", 1)), int(cell.get("colspan", 1)))


def _text(element: Element) -> str:
    parts = [(element.text or "").strip()]
    for child in element:
        parts += [{"Column": "　", "Sup": "^"}.get(str(child.tag), ""), _text(child), (child.tail or "").strip()]
    return "".join(parts).strip()
