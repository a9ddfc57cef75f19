"""Word files, as they read with every tracked change accepted."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _
from lxml import etree
from lxml.etree import _Element as Element

from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats import omissions, tables
from knowledge.parsing.formats.docx_numbering import Numbering, Styles, is_on, value_at
from knowledge.parsing.formats.office import open_package
from knowledge.parsing.formats.outline import quote_repeats, without_contents
from knowledge.parsing.formats.prose import escape

CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
SYMBOLS = {"F0A8": "☐", "F06F": "☐", "F0FE": "☑", "F0FC": "✓", "F0FB": "✗", "F0E0": "→", "F0B4": "×", "F0B7": "•"}
SKIPPED_TAGS = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt", "Fallback"}
RUBY_FIELD = re.compile(r"\s*EQ .*\\o\s*(?:\\a.)?\(.*,([^,]*)\)\s*", re.IGNORECASE)


@dataclass
class _Field:
    instruction: str = ""
    in_result: bool = False


def read(name: str, data: bytes) -> list[Draft]:
    document = _Document(open_package(data))
    blocks, dropped = without_contents(list(document.blocks(document.body)))
    blocks, quoted = quote_repeats(blocks)
    text = re.sub(r"(?m)^( *- .*)\n\n(?= *- )", r"\1\n", "\n\n".join(blocks))
    return [Draft(document.title, text, warnings=(*document.warnings, *dropped, *quoted))]


class _Document:
    def __init__(self, package: zipfile.ZipFile) -> None:
        main = _related_parts(package, "")["officeDocument"][0]
        related = _related_parts(package, main)

        def parts(kind: str) -> list[Element]:
            return [_parse(package, name) for name in related.get(kind, [])] or [etree.Element(kind)]

        self.body = _parse(package, main).findall("body")[0]
        self.styles = Styles(parts("styles")[0])
        self.numbering = Numbering(parts("numbering")[0], self.styles)
        self.notes = {(note.tag, note.get("id")): note for kind in ("footnotes", "endnotes") for note in parts(kind)[0]}
        self.title = ""
        self.fields: list[_Field] = []  # Those that have begun and not yet ended.
        self.boxes: list[str] = []  # The text boxes met in a paragraph, which are put after it.
        self.warnings = omissions.comments([_plain_text(comment) for comment in parts("comments")[0]])
        margins = [_plain_text(part) for part in parts("header") + parts("footer")]
        self.warnings += omissions.margins([text for text in margins if re.search(r"[^\W\d]", text)])
        if next(self.body.iter("ins", "del", "moveFrom", "moveTo"), None) is not None:
            self.warnings.append(_("Tracked changes were read as accepted."))

    def blocks(self, container: Element, *, in_cell: bool = False) -> Iterator[str]:
        carried = ""
        for element in _children(container, "p", "tbl", "altChunk"):
            if element.tag == "tbl":
                yield from filter(None, self._table(element, in_cell))
            elif element.tag == "altChunk":
                self.warnings.append(omissions.pictures())
            else:
                text = carried + "".join(self._text(element, value_at(element, "pPr/pStyle")))
                boxes, self.boxes = self.boxes, []
                # Deleting a paragraph's mark joins it to the next, and frees its number.
                joins_next = bool(element.xpath("pPr/rPr/del|pPr/rPr/moveFrom")) or (
                    not text.strip() and is_on(value_at(element, "pPr/rPr/vanish"))
                )
                carried = text if joins_next else ""
                yield from filter(None, ["" if joins_next else self._paragraph(element, text.strip(), in_cell), *boxes])
        yield from filter(None, [escape(carried.strip())])

    def _paragraph(self, paragraph: Element, text: str, in_cell: bool) -> str:
        style = self.styles.name(value_at(paragraph, "pPr/pStyle"))
        if re.fullmatch(r"toc (\d|heading)", style):
            self.warnings.append(omissions.contents())
            return ""
        label = self.numbering.count(paragraph)
        if not text:
            return "" if label.endswith("- ") else label.strip()
        if in_cell:
            return label + text
        if style == "title" and not self.title:
            self.title = text
        named = re.fullmatch(r"heading (\d)", style)
        level = int(self.styles.of(paragraph, "pPr/outlineLvl") or (int(named[1]) - 1 if named else 9)) + 1
        # Heading styles are also used for their numbers alone, on whole sentences.
        if level <= 9 and len(text) <= 120 and "。" not in text and not (text.endswith(".") and len(text) > 40):
            return f"{'#' * min(level, 6)} {label}{text}".replace("\n", " ")
        return label + escape(text)

    def _text(self, element: Element, style: str | None) -> Iterator[str]:
        for child in element:
            if child.tag in SKIPPED_TAGS or (child.tag == "r" and self._is_omitted(child, style)):
                continue
            if child.tag in ("fldChar", "instrText"):
                yield self._field(child)
            elif child.tag == "txbxContent":
                earlier, self.boxes = self.boxes, []
                self.boxes = earlier + list(self.blocks(child))
            elif child.tag == "r":
                text = "".join(self._text(child, style))
                yield f"^{text}" if text.isdigit() and value_at(child, "rPr/vertAlign") == "superscript" else text
            elif child.tag in ("num", "den", "sup", "d"):  # Parts of an equation.
                yield {"den": "/", "sup": "^"}.get(str(child.tag), "") + f"({''.join(self._text(child, style))})"
            elif len(child) and child.tag not in ("blip", "imagedata"):
                yield from self._text(child, style)
            elif all(field.in_result for field in self.fields):
                yield self._leaf(child)

    def _leaf(self, leaf: Element) -> str:
        if any(field.instruction.lstrip().startswith("TOC") for field in self.fields):
            self.warnings.append(omissions.contents())
            return ""
        if leaf.tag == "t":
            return leaf.text or ""
        if leaf.tag in ("footnoteReference", "endnoteReference"):
            note = self.notes.pop((str(leaf.tag).removesuffix("Reference"), leaf.get("id")), None)
            return "" if note is None else f" [※ {' '.join(self.blocks(note, in_cell=True))}]"
        if leaf.tag == "sym":
            if leaf.get("char", "").upper() not in SYMBOLS:
                self.warnings.append(omissions.characters())
            return SYMBOLS.get(leaf.get("char", "").upper(), "\ufffd")
        if leaf.tag in ("blip", "imagedata", "chart", "relIds", "OLEObject"):
            self.warnings.append(omissions.pictures())
        return CHARACTERS.get(str(leaf.tag), "")

    def _field(self, part: Element) -> str:
        kind = part.get("fldCharType")
        if kind == "begin":
            self.fields.append(_Field())
        elif self.fields and kind == "end":
            field = self.fields.pop()
            if re.match(r"\s*(AUTONUM|LISTNUM|EQ)", field.instruction, re.IGNORECASE) and not field.in_result:
                if ruby := RUBY_FIELD.fullmatch(field.instruction):
                    return ruby[1]
                self.warnings.append(omissions.characters())
                return "\ufffd"
        elif self.fields:
            self.fields[-1].in_result |= kind == "separate"
            self.fields[-1].instruction += part.text or ""
        return ""

    def _is_omitted(self, run: Element, style: str | None) -> bool:
        own = {mark.tag: mark.get("val", "1") for mark in run.iterfind("rPr/*")}
        for mark in ("vanish", "strike", "dstrike"):
            inherited = (self.styles.inherited(name, f"rPr/{mark}") for name in (own.get("rStyle"), style))
            if is_on(own.get(mark) or next(filter(None, inherited), None)) and run.find("t") is not None:
                self.warnings.append(omissions.hidden() if mark == "vanish" else omissions.struck())
                return True
        return False

    def _table(self, table: Element, in_cell: bool) -> Iterator[str]:
        rows = [row for row in _children(table, "tr") if row.find("trPr/del") is None]
        cells = [[cell for cell in _children(row, "tc") if cell.find("tcPr/cellDel") is None] for row in rows]
        if all(len(row) < 2 for row in cells):  # A frame around ordinary text.
            yield from (block for row in cells for cell in row for block in self.blocks(cell, in_cell=in_cell))
            return
        grid: list[list[str]] = []
        for row, row_cells in zip(rows, cells, strict=True):
            texts = [""] * min(int(value_at(row, "trPr/gridBefore") or 0), 64)
            for cell in row_cells:
                text = "\n".join(self.blocks(cell, in_cell=True))
                if value_at(cell, "tcPr/vMerge") not in (None, "restart") and grid and len(texts) < len(grid[-1]):
                    text = grid[-1][len(texts)]
                elif value_at(cell, "tcPr/hMerge") not in (None, "restart") and texts:
                    text = texts[-1]
                texts += [text] * min(int(value_at(cell, "tcPr/gridSpan") or 1), 64)
            grid.append(texts)
        if in_cell:  # Markdown cannot nest tables, so this one goes on one line.
            yield " / ".join(", ".join(filter(None, texts)) for texts in grid if any(texts))
        else:
            yield tables.table(grid)


def _children(parent: Element, *tags: str) -> Iterator[Element]:
    """The children with these tags, including those inside content controls and tracked insertions."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in SKIPPED_TAGS:
            yield from _children(child, *tags)


def _plain_text(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter("t")).strip()


def _related_parts(package: zipfile.ZipFile, part: str) -> dict[str, list[str]]:
    """The names of the parts that `part` links to, by kind: styles, numbering, header and so on."""
    folder, name = posixpath.split(part)
    related: dict[str, list[str]] = {}
    if (index := posixpath.join(folder, "_rels", f"{name}.rels")) in package.namelist():
        for link in _parse(package, index):
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            related.setdefault(posixpath.basename(link.get("Type", "")), []).append(target)
    return related


def _parse(package: zipfile.ZipFile, part: str) -> Element:
    """The part without namespaces, which differ between Word's ordinary and strict formats."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    with package.open(part) as source:
        root = etree.parse(source, parser).getroot()
    for element in root.iter("*"):
        element.tag = str(element.tag).rpartition("}")[2]
        for name, value in element.items():
            element.set(name.rpartition("}")[2], value)
    return root
