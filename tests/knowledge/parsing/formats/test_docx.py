import pytest

from knowledge.parsing.numerals import numeral
from tests.knowledge.parsing.formats.samples import blocks, draft, paragraph, run, word


def level(depth, style, text, more=""):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>{more}'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
    )


def listed(text, key, depth=0, more=""):
    return paragraph(text, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{key}"/></w:numPr>{more}')


def styled(text, style):
    return paragraph(text, f'<w:pStyle w:val="{style}"/>')


def field(instruction, result=""):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate + result if result else ''}{end}"


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"


NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + level(0, "japaneseCounting", "第%1章")
    + level(1, "decimalFullWidth", "第%2条", '<w:lvlRestart w:val="0"/><w:pStyle w:val="jo"/>')
    + level(2, "decimalEnclosedCircle", "%3")
    + level(3, "lowerRoman", "%1.%4", "<w:isLgl/>")
    + f'</w:abstractNum><w:abstractNum w:abstractNumId="1">{level(0, "bullet", "o")}</w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="3"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="1"><w:startOverride w:val="1"/>'
    '</w:lvlOverride></w:num><w:num w:numId="4"><w:abstractNumId w:val="1"/></w:num>'
)
STYLES = (
    '<w:style w:styleId="jo"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    '<w:style w:styleId="child"><w:basedOn w:val="jo"/></w:style>'
    '<w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>'
    '<w:style w:styleId="t"><w:name w:val="Title"/></w:style>'
    '<w:style w:styleId="11"><w:name w:val="toc 1"/></w:style>'
)


def document(*parts, **more):
    return word("".join(parts), numbering=NUMBERING, styles=STYLES, **more)


def test_automatic_numbers_through_styles_and_restarts():
    expected = {
        listed("総則", 1): "第一章 総則",
        styled("甲", "jo"): "第１条 甲",
        listed("a", 1, 2): "① a",
        listed("b", 1, 2): "② b",
        listed("賃金", 1): "第二章 賃金",
        styled("乙", "child"): "第２条 乙",
        listed("c", 1, 2): "① c",
        listed("d", 1, 3): "2.1 d",
        listed("丙", 2, 1): "第３条 丙",
        listed("附則", 0, more='<w:pStyle w:val="jo"/>'): "附則",
        listed("丁", 3, 1): "第１条 丁",
        listed("戊", 3, 1): "第２条 戊",
        listed("x", 4) + listed("y", 4): "- x\n- y",
    }
    assert blocks("a.docx", document(*expected)) == list(expected.values())


@pytest.mark.parametrize(
    ("number", "style", "text"),
    [
        (123, "japaneseCounting", "百二十三"),
        (10, "ideographDigital", "一〇"),
        (14, "upperRoman", "XIV"),
        (28, "lowerLetter", "bb"),
        (2, "irohaFullWidth", "ロ"),
        (21, "decimalEnclosedCircle", "21"),
    ],
)
def test_numerals(number, style, text):
    assert numeral(number, style) == text


def test_tracked_changes_read_as_accepted():
    changed = f"{run('年')}<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins>{run('20')}</w:ins>{run('日')}"
    removed = listed(f"<w:moveFrom>{run('旧')}</w:moveFrom>", 1, 1, "<w:rPr><w:del/></w:rPr>")
    rows = table(cell("a") + cell("b"), "<w:trPr><w:del/></w:trPr>" + cell("c") + cell("d"))
    found = draft("a.docx", document(removed, listed(changed, 1, 1), rows))
    assert found.text == "第１条 年20日\n\n| a | b |\n| --- | --- |"
    assert found.warnings == ("Tracked changes were read as accepted.",)


def test_what_is_left_out_is_reported():
    content = run("甲") + run("秘", "<w:vanish/>") + run("旧", "<w:strike/>") + run("乙", '<w:strike w:val="0"/>')
    parts = (
        styled("第1条 目的 1", "11"),
        paragraph(field("TOC", run("第2条"))),
        paragraph(content + "<w:r><w:blip/></w:r>"),
    )
    found = draft("a.docx", document(*parts, comments=f"<w:comment>{paragraph('要確認')}</w:comment>"))
    assert found.text == "甲乙"
    assert [warning.split()[0] for warning in found.warnings] == ["Comments", "The", "Hidden", "Struck-out", "Pictures"]


def test_fields_ruby_notes_boxes_and_controls_keep_their_text():
    ruby = f"<w:r><w:ruby><w:rt>{run('りん')}</w:rt><w:rubyBase>{run('燐')}</w:rubyBase></w:ruby></w:r>"
    box = f"<w:txbxContent>{paragraph('枠')}</w:txbxContent>"
    content = (
        field("REF a", run("第5条"))
        + ruby
        + field(r"EQ \* jc2 \o\ad(\s\up 9(すん),寸)")
        + '<w:r><w:footnoteReference w:id="2"/></w:r>'
        + f"<w:r><w:Choice>{box}</w:Choice><w:Fallback>{box}</w:Fallback></w:r>"
    )
    control = f"<w:sdt><w:sdtContent>{paragraph('欄')}</w:sdtContent></w:sdt>"
    data = document(paragraph(content), control, footnotes=f'<w:footnote w:id="2">{paragraph("注")}</w:footnote>')
    assert blocks("a.docx", data) == ["第5条燐寸 [※ 注]", "枠", "欄"]


def test_title_and_headings():
    found = draft("a.docx", document(styled("手当", "t"), styled("総則", "1"), styled("文である。", "1")))
    assert (found.title, found.text) == ("手当", "手当\n\n# 総則\n\n文である。")


def test_merged_cells_are_filled_and_frames_unwrapped():
    merged = table(
        cell("区分") + cell("宿泊費", '<w:gridSpan w:val="2"/>'),
        cell("国内", '<w:vMerge w:val="restart"/>') + cell("部長") + cell("12,000円"),
        cell("", "<w:vMerge/>") + cell("一般") + cell("9,000円"),
        '<w:trPr><w:gridBefore w:val="2"/></w:trPr>' + cell("税込"),
    )
    rows, frame = blocks("a.docx", document(merged, table(cell("第1条 本文。"))))
    assert rows.split("\n")[3:] == ["| 国内 | 一般 | 9,000円 |", "|  |  | 税込 |"]
    assert frame == "第1条 本文。"
