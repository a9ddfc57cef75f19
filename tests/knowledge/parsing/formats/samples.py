"""Builds small Word, Excel, PDF and ZIP files."""

import io
import zipfile

import openpyxl

from knowledge.parsing.formats import read

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def draft(name, data):
    [only] = read(name, data.encode() if isinstance(data, str) else data)
    return only


def blocks(name, data):
    return draft(name, data).text.split("\n\n")


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def word(body, **parts):
    """`parts` maps styles, numbering, footnotes or comments to their inner XML."""

    def relations(targets):
        links = "".join(f'<Relationship Id="{k}" Type="{RELATION}/{k}" Target="{v}"/>' for k, v in targets.items())
        return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{links}</Relationships>'

    return zipped(
        {
            "_rels/.rels": relations({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": relations({kind: f"{kind}.xml" for kind in parts}),
            "word/document.xml": f"<w:document {W}><w:body>{body}</w:body></w:document>",
            **{f"word/{kind}.xml": f"<w:{kind} {W}>{xml}</w:{kind}>" for kind, xml in parts.items()},
        }
    )


def run(text, marks=""):
    return f'<w:r><w:rPr>{marks}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def text_at(x, y, text, size=10, matrix="1 0 0 1"):
    """Text on an A4 page, `y` points from the top. Every character is `size` wide, or half that if ASCII."""
    return f"BT /F {size} Tf {matrix} {x} {842 - y} Tm <{text.encode('utf-16-be').hex()}> Tj ET "


def lines(*texts, x=80, y=120):
    """Lines 16 points apart. A leading space indents by one character."""
    return "".join(
        text_at(x + 10 * (len(text) - len(text.lstrip())), y + 16 * at, text.lstrip()) for at, text in enumerate(texts)
    )


def rule(x, y, to_x, to_y):
    return f"{x} {842 - y} m {to_x} {842 - to_y} l S "


def ruled(rows, y=120, sides=True):
    right, bottom = 80 + 100 * len(rows[0]), y + 20 * len(rows)
    across = [rule(80, top, right, top) for top in range(y, bottom + 1, 20)]
    down = [rule(x, y, x, bottom) for x in range(80, right + 1, 100) if sides or 80 < x < right]
    cells = [text_at(85 + 100 * c, y + 14 + 20 * r, cell) for r, row in enumerate(rows) for c, cell in enumerate(row)]
    return "".join(across + down + cells)


def pdf(*pages, encoding="UniJIS-UCS2-H", ordering="Japan1", trailer=""):
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>>>",
        f"<</Type/Font/Subtype/Type0/BaseFont/Mincho/Encoding/{encoding}/DescendantFonts[<</Type/Font"
        f"/Subtype/CIDFontType0/BaseFont/Mincho/CIDSystemInfo<</Registry(Adobe)/Ordering({ordering})>>/W[1 95 500]"
        "/FontDescriptor<</FontName/Mincho/Descent -120/FontBBox[0 -120 1000 880]>>>>]>>",
    ]
    for at, content in enumerate(pages):
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {5 + 2 * at} 0 R>>")
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    pieces, offsets = ["%PDF-1.4\n"], [9]
    for number, body in enumerate(objects, 1):
        pieces.append(f"{number} 0 obj\n{body}\nendobj\n")
        offsets.append(offsets[-1] + len(pieces[-1]))
    index = "".join(f"{offset:010} 00000 n \n" for offset in offsets[:-1])
    pieces.append(f"xref\n0 {len(offsets)}\n0000000000 65535 f \n{index}")
    pieces.append(f"trailer\n<</Size {len(offsets)}/Root 1 0 R{trailer}>>\nstartxref\n{offsets[-1]}\n%%EOF")
    return "".join(pieces).encode()
