"""The 新旧対照表 as a Word file, in its customary form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from io import BytesIO
from typing import Any, NamedTuple

import docx
from django.utils import timezone, translation
from django.utils.formats import date_format
from django_stubs_ext import StrOrPromise
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt
from lxml import html

from knowledge.changes.comparison import Pair, Row, Span, spans
from portal.templatetags.wording import language_of, marked

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BLOCKS = ("p", "li", "pre", "ol", "ul", "blockquote")


class Terms(NamedTuple):
    """The form's set phrases. They follow the language of the regulation, not that of whoever downloads it."""

    name: str
    new: str
    old: str
    added: str
    removed: str
    omitted: str
    legend: str
    effective: str
    ends: str
    undated: str
    reason: str
    reference: str
    unchanged: str


TERMS = {
    "ja": Terms(
        name="新旧対照表",
        new="改正後",
        old="現行",
        added="（新設）",
        removed="（削る）",
        omitted="（略）",
        legend="（下線部分は改正部分）",
        effective="施行日：",
        ends="有効期限：",
        undated="公開の日",
        reason="改正理由：",
        reference="文書番号：",
        unchanged="条文に変更はありません。",
    ),
    "en": Terms(
        name="Comparison of wordings",
        new="Amended",
        old="Current",
        added="(Added)",
        removed="(Deleted)",
        omitted="(Text unchanged)",
        legend="(Changes are underlined)",
        effective="Effective date: ",
        ends="Last day in force: ",
        undated="the day of publishing",
        reason="Reason: ",
        reference="Reference number: ",
        unchanged="No section differs.",
    ),
}


@dataclass(frozen=True)
class Amendment:
    """What happens to one document."""

    title: str
    effective: date | None
    ends: date | None = None
    old_title: str = ""
    rows: Sequence[Row] = ()
    action: StrOrPromise = ""  # For a change that is no new wording, such as a withdrawal.


def comparison_table(amendments: Sequence[Amendment], reason: str = "", reference: str = "") -> tuple[str, BytesIO]:
    """The file's name and content. Each new wording starts on a new page."""
    language = "ja" if any(language_of(each.title) == "ja" for each in amendments) else "en"
    terms, document, output = TERMS[language], _landscape(), BytesIO()
    heading = document.add_paragraph()
    heading.alignment, _run(heading, terms.name, bold=True).font.size = WD_ALIGN_PARAGRAPH.CENTER, Pt(15)
    _facts(document, {terms.reference: reference, terms.reason: reason})
    for n, amendment in enumerate(amendments):
        heading = document.add_paragraph()
        heading.paragraph_format.space_before = Pt(10)
        heading.paragraph_format.page_break_before = n > 0 and not amendment.action
        with translation.override(language):
            title = f"{amendment.title} ({amendment.action})" if amendment.action else amendment.title
            start, end = (date_format(day) if day else "" for day in (amendment.effective, amendment.ends))
        _run(heading, title, bold=True).font.size = Pt(12)
        _facts(document, {terms.effective: start or terms.undated, terms.ends: end})
        if not amendment.action:
            _table(document, amendment, terms)
    document.save(output)
    output.seek(0)
    return f"{terms.name}.docx", output


def _landscape() -> Any:
    document = docx.Document()
    page, style, properties = document.sections[0], document.styles["Normal"], document.core_properties
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Mm(297), Mm(210)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(18)
    style.font.name, style.font.size, style.paragraph_format.space_after = "Times New Roman", Pt(10), Pt(2)
    style.element.rPr.rFonts.set(qn("w:eastAsia"), "Yu Mincho")
    style.element.rPr.append(OxmlElement("w:lang", {qn("w:eastAsia"): "ja-JP"}))  # Or kanji may take Chinese forms.
    properties.author = properties.comments = ""
    properties.created = properties.modified = timezone.now()
    return document


def _facts(document: Any, facts: dict[str, str]) -> None:
    for label, text in facts.items():
        if text:
            _run(document.add_paragraph(), label + text.replace("\r\n", "\n"))


def _table(document: Any, amendment: Amendment, terms: Terms) -> None:
    retitled = amendment.old_title not in ("", amendment.title)
    if not (rows := [row for row in amendment.rows if row.status != "same"]) and not retitled:
        document.add_paragraph(terms.unchanged)
        return
    document.add_paragraph(terms.legend).alignment = WD_ALIGN_PARAGRAPH.RIGHT
    table = document.add_table(0, 2, "Table Grid")
    table.autofit, header = False, table.add_row()
    header._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # The library has no setting to repeat it.
    for cell, name in zip(header.cells, (terms.new, terms.old), strict=True):
        cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
        _run(cell.paragraphs[0], name, bold=True)

    def add(labels: Pair, texts: Pair = ([], []), note: str = "") -> None:
        cells, missing = reversed(table.add_row().cells), (terms.added, terms.removed)
        for cell, label, text, absent in zip(cells, labels, texts, missing, strict=True):
            for span in label or [Span(absent, False)]:
                _run(cell.paragraphs[0], span.text, underline=span.changed, bold=bool(label))
            if text:
                _write(cell, html.fragment_fromstring(_NOT_XML.sub("", marked(text, "ins")), create_parent=True))
            elif note:
                cell.add_paragraph(note)

    if retitled:
        add(spans(amendment.old_title, amendment.title))
    for row in rows:
        for heading in row.headings:
            add(heading)
        if row.status == "renumbered":
            add(row.labels, note=terms.omitted)
        elif row.status != "headings":
            add(row.labels, (row.old_text, row.new_text))


def _write(cell: Any, element: Any, paragraph: Any = None, underline: bool = False) -> Any:
    """Put a page's HTML into a cell, so that both show the same text. Gives the paragraph that is still open."""

    def add(text: str | None) -> Any:
        if not (text := text if paragraph else (text or "").lstrip("\n")):
            return paragraph
        target = paragraph or cell.add_paragraph()
        _run(target, text if element.tag == "code" else text.replace("\n", " "), underline=underline)
        return target

    paragraph, number = add(element.text), 0
    for child in element:
        if child.tag == "table":
            _inner_table(cell, child)
        elif child.tag == "li":
            number = int(child.get("value", number + 1))
            _write(cell, child, cell.add_paragraph(f"{number}. " if element.tag == "ol" else "・"), underline)
        else:
            starts_item = element.tag == "li" and child is element[0] and child.tag == "p"
            begun = None if child.tag in _BLOCKS and not starts_item else paragraph
            paragraph = _write(cell, child, begun, underline or child.tag == "ins")
        if child.tag in (*_BLOCKS, "table", "div", "br"):
            paragraph = None
        paragraph = add(child.tail)
    return paragraph


def _inner_table(cell: Any, element: Any) -> None:
    rows = element.findall(".//tr")
    table = cell.add_table(0, len(rows[0]))
    table.style = "Table Grid"
    for row in rows:
        for inner, content in zip(table.add_row().cells, row, strict=False):
            _write(inner, content, inner.paragraphs[0])


def _run(paragraph: Any, text: str, *, underline: bool = False, bold: bool = False) -> Any:
    run = paragraph.add_run(_NOT_XML.sub("", text))
    run.underline, run.bold = underline or None, bold or None
    return run
