from datetime import date, time, timedelta

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment

from knowledge.errors import Refused
from knowledge.parsing.formats.xlsx_display import display
from knowledge.parsing.splitting import split
from tests.knowledge.parsing.formats.samples import blocks, draft, workbook

TABLE = "| 区分 | 額 |\n| --- | --- |\n| 国内 | 9,000 |\n| 海外 | 007 |"


@pytest.mark.parametrize(
    "source",
    [
        '区分,額\n国内,"9,000"\n海外,007',
        "区分;額\n国内;9,000\n海外;007",
        "区分\t額\r\n国内\t9,000\r\n海外\t007\r\n",
        "sep=;\n区分;額\n国内;9,000\n海外;007",
        '\n,区分,額,\n,,,\n,国内, "9,000",\n\n,区分,額,\n,海外,007,\n',
    ],
)
def test_csv_as_people_save_it(source):
    assert draft("a.csv", source).text == TABLE


@pytest.mark.parametrize(
    ("source", "message"),
    [("a,b\n国内,9,000", "Line 2 has more cells"), ('a,b\n1,2\n3,"4\n5,6', "Line 3 has an unmatched")],
)
def test_ambiguous_csv_names_the_line(source, message):
    with pytest.raises(Refused, match=message):
        draft("a.csv", source)


def test_titles_notes_and_several_tables():
    source = '旅費,\n区分,額\n国内,"9,000"\n海外,007\n,\n日当,\n役職,日額\n部長,3000\n,\n※税込,'
    assert blocks("a.csv", source) == [
        "旅費",
        TABLE,
        "日当",
        "| 役職 | 日額 |\n| --- | --- |\n| 部長 | 3000 |",
        "※税込",
    ]


def test_two_header_rows_become_one():
    header = "| 区分 | 国内 日当 | 国内 宿泊 | 海外 日当 | 海外 宿泊 |"
    assert draft("a.csv", "区分,国内,,海外,\n,日当,宿泊,日当,宿泊\n部長,1,2,3,4").text.startswith(header)
    rows = [["区分", "国内", None, "海外"], [None, "日当", "宿泊", "日当", "宿泊"], ["部長", 1, 2, 3, 4]]
    book = workbook(rows, lambda sheet: [sheet.merge_cells(cells) for cells in ("A1:A2", "B1:C1", "D1:E1")])
    assert draft("a.xlsx", book).text.startswith(header)


def test_questions_and_answers_give_one_section_a_row():
    rows = [
        ["社内FAQ"],
        ["分類", "ご質問", "回答"],
        ["休暇", "有給は？", "20日。\n第5条 参照"],
        ["旅費", "第3条は？", "実費"],
    ]
    found = draft("a.xlsx", workbook(rows))
    parts = split(found.text, found.title)[1:]
    assert [(part.label, part.number) for part in parts] == [("有給は？", ""), ("Q. 第3条は？", "")]
    assert "\n".join(parts[0].paragraphs) == "20日。\n> 第5条 参照\n- 分類: 休暇"


def test_only_what_the_sheet_shows_is_read():
    def change(sheet):
        sheet.merge_cells("A2:A3")
        sheet["B2"].number_format = "0%"
        sheet["B2"].comment = Comment("要確認", "a")
        sheet["B3"] = CellRichText("年", TextBlock(InlineFont(strike=True), "10"), "20日")
        sheet.column_dimensions["D"].hidden = sheet.row_dimensions[4].hidden = True
        secret = sheet.parent.create_sheet("隠し")
        secret["A1"], secret.sheet_state = "秘密", "veryHidden"

    rows = [["区分", "率", "倍", "内部"], ["国内", 0.15, "=B2*2", "秘密"], [None, None, "NA"], ["旧", 1]]
    found = draft("a.xlsx", workbook(rows, change))
    assert found.text == "| 区分 | 率 | 倍 |\n| --- | --- | --- |\n| 国内 | 15% |  |\n| 国内 | 年20日 | NA |"
    for expected in ("隠し", "要確認", "Sheet!C2", "Struck-out", "Hidden rows or columns"):
        assert expected in " ".join(found.warnings)


def test_filtered_rows_are_still_read():
    def change(sheet):
        sheet.auto_filter.ref = "A1:B3"
        sheet.auto_filter.add_filter_column(0, ["海外"])
        sheet.row_dimensions[2].hidden = True

    assert draft("a.xlsx", workbook([["区分", "額"], ["国内", "9,000"], ["海外", "007"]], change)).text == TABLE


def test_dates_and_times_including_japanese_built_in_formats():
    def change(sheet):
        sheet["A1"].number_format = "0"
        sheet["A1"]._style.numFmtId = 58

    row = [46113, date(2026, 4, 1), time(9, 30), timedelta(hours=45), True]
    text = draft("a.xlsx", workbook([row], change)).text
    assert text.startswith("| 令和8年4月1日 | 2026-04-01 | 9:30:00 | 45:00:00 | TRUE |")


def test_a_far_cell_costs_nothing_and_a_vast_merge_is_refused():
    assert blocks("a.xlsx", workbook([["a"]], lambda sheet: sheet.cell(1_000_000, 16_000, "b"))) == ["a", "b"]
    with pytest.raises(Refused, match="cells"):
        draft("a.xlsx", workbook([["a"]], lambda sheet: sheet.merged_cells.add("A1:ZZ9000")))


DISPLAYS = [
    (0.1 + 0.2, "General", "0.3"),
    (12000, '#,##0"円"', "12,000円"),
    (1234567, "[$¥-411]#,##0", "¥1,234,567"),
    (1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$1,234.50"),
    (-1234, '#,##0;[Red]"▲"#,##0', "▲1,234"),
    (-5, "0.0", "-5.0"),
    (0, '#,##0;-#,##0;"-"', "-"),
    (2.675, "0.00", "2.68"),
    (0.125, "0.0#%", "12.5%"),
    (1250000, '#,##0,"千円"', "1,250千円"),
    (125000, '0"."0,"万円"', "12.5万円"),
    (600001, "000-0000", "060-0001"),
    (15000, '[>=10000]0"万"0000;0', "1万5000"),
    (1.5, "# ?/?", "1 1/2"),
    (12345, "0.00E+00", "1.23E+04"),
    (999.995, "0.00E+00", "1.00E+03"),
    (20, 'General"日"', "20日"),
    (46113, '[$-411]ggge"年"m"月"d"日"(aaa)', "令和8年4月1日(水)"),
    (46113.75, "d mmm yyyy h:mm AM/PM", "1 Apr 2026 6:00 PM"),
    (1.875, "[h]:mm", "45:00"),
    ("山田", '@"様"', "山田様"),
]


@pytest.mark.parametrize(("value", "code", "shown"), DISPLAYS)
def test_numbers_as_displayed(value, code, shown):
    assert display(value, code) == shown
