import pytest

from knowledge.errors import Refused
from knowledge.parsing.splitting import split
from tests.knowledge.parsing.formats.samples import blocks, draft, lines, pdf, rule, ruled, text_at

SCAN = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q "


def full(start, end="", width=43):
    """A line that reaches the right margin."""
    return start + "あ" * (width - len(start + end)) + end


def sections(data):
    found = draft("a.pdf", data)
    return split(found.text, found.title)


def test_a_regulation_with_cover_contents_and_running_heads():
    def page(number, content):
        return text_at(80, 50, "社外秘") + content + text_at(280, 800, f"- {number} -")

    data = pdf(
        text_at(200, 300, "就業規則", 24),
        page(1, lines("目 次", "第１章 総則………………２", "第１条（目的）", "第２条（休暇）")),
        page(2, text_at(80, 120, "第１章 総則", 14) + lines("（目的）", full("第１条 "), " 第２条による。", y=150)),
        page(3, lines("（休暇）", full("第２条 ", "。"), full("２ "))),
        page(4, lines(" とする。", "第３条 終わり。")),
    )
    found = draft("a.pdf", data)
    parts = split(found.text, found.title)
    assert found.title == "就業規則"
    assert [(part.number, part.page) for part in parts] == [("1", 3), ("2", 4), ("3", 5)]
    assert parts[0].paragraphs == ("あ" * 39 + "第２条による。",)
    assert parts[1].paragraphs == ("あ" * 38 + "。", full("２ ") + "とする。")
    assert found.warnings == ("Page headers and footers were left out: 社外秘.", "The table of contents was left out.")


def test_a_caption_below_a_full_line_goes_to_its_article():
    parts = sections(pdf(lines("第１条 甲。", full("栄養士"), "（精勤手当）"), lines("第２条 乙。")))
    assert parts[1].label == "第２条 精勤手当"


def test_english_lines_join_with_a_space_and_short_lines_stay_apart():
    first = "Staff who travel on company business may claim the cost of lodging under the terms in"
    assert blocks("a.pdf", pdf(lines(first, "Section 4 of this policy.", "Hotels", "Meals")))[1:] == [
        f"{first} Section 4 of this policy.",
        "Hotels",
        "Meals",
    ]


def test_other_wordings_and_quoted_statutes_are_not_articles():
    texts = (
        "第１条 甲。",
        "第２条 乙。",
        "第３条 丙。",
        "［例２］ 交替制",
        "第２条 丁。",
        "第３条 戊。",
        "第４条 己。",
        "第２条 法の文。",
    )
    parts = sections(pdf(lines(*texts, "附 則", "第１条 施行する。")))
    assert [part.number for part in parts] == ["1", "2", "3", "", "4", "suppl-1"]
    assert (parts[3].label, parts[3].paragraphs) == ("［例２］ 交替制", ("> 第２条 丁。", "> 第３条 戊。"))


@pytest.mark.parametrize("sides", [True, False])
def test_a_table_continues_over_pages(sides):
    header = ["区分", "役職", "額"]
    data = pdf(
        ruled([header, ["国内", "部長", "1"]], y=700, sides=sides), ruled([header, ["海外", "一般", "2"]], sides=sides)
    )
    assert blocks("a.pdf", data)[1:] == [
        "| 区分 | 役職 | 額 |\n| --- | --- | --- |\n| 国内 | 部長 | 1 |\n| 海外 | 一般 | 2 |"
    ]


def unruled(rows, y=120):
    return "".join(
        text_at(80 + 130 * c, y + 16 * r, cell) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell
    )


def test_a_table_without_rules_keeps_empty_and_wrapped_cells_in_their_columns():
    header = ["区分", "日当", "宿泊料"]
    first = unruled([header, ["役員", "", "実費とし、上限は社長がその都度"], ["", "", "定める"]], y=680)
    second = unruled([header, ["一般", "2,000円", ""]]) + lines("（精算）", "第２条 乙。", y=152)
    found = draft("a.pdf", pdf(lines("第１条 次の表による。", y=660) + first, second))
    table, following = split(found.text, found.title)
    assert table.paragraphs == (
        "次の表による。\n\n| 区分 | 日当 | 宿泊料 |\n| --- | --- | --- |\n"
        "| 役員 |  | 実費とし、上限は社長がその都度定める |\n| 一般 | 2,000円 |  |",
    )
    assert following.label == "第２条 精算"
    assert found.warnings[0].endswith("these pages: 1.")


@pytest.mark.parametrize(
    "starts", [("第１条", "第２条"), ("1.1", "1.2"), ("(a)", "(b)"), ("２", "３"), ("① 結婚したとき", "② 出産したとき")]
)
def test_numbered_lines_that_line_up_are_no_table(starts):
    rows = [[start, "五日とする。"] for start in starts]
    assert blocks("a.pdf", pdf(unruled(rows)))[1:] == [" ".join(row) for row in rows]


def test_dates_set_to_the_right_stay_apart():
    dates = ["制定 令和８年４月１日", "改定 令和９年４月１日"]
    assert blocks("a.pdf", pdf(lines(*dates, x=405) + lines(full("", "。"), y=160)))[1:3] == dates


def test_two_columns_are_read_one_after_the_other():
    left = lines(full("第１条 ", width=21), *[full("", width=21)] * 3, x=70)
    right = lines(*["い" * 21] * 3, "終わり。", "第２条 乙。", x=315)
    assert blocks("a.pdf", pdf(left + right))[1:] == ["第１条 " + "あ" * 80 + "い" * 63 + "終わり。", "第２条 乙。"]


def test_vertical_writing():
    columns = "第一条　休暇は二十日とする。", "第二条　旅費は実費とする。"
    page = "".join(
        text_at(500 - 20 * c, 100 + 10 * r, char) for c, text in enumerate(columns) for r, char in enumerate(text)
    )
    page += text_at(470, 40, "社外秘") + text_at(500, 800, "1")
    assert blocks("a.pdf", pdf(page))[1:] == [text.replace("　", " ") for text in columns]


def test_watermarks_struck_text_ruby_and_double_printing():
    page = (
        lines("年１０２０日とする。") + rule(90, 116, 110, 116) + rule(110, 122, 130, 122) + text_at(80, 110, "ねん", 5)
    )
    found = draft("a.pdf", pdf(page + text_at(80.3, 120, "年") + text_at(100, 125, "見本", 40, ".7 .7 -.7 .7")))
    assert found.text == "<!-- page 1 -->\n\n年 ２０日とする。"
    assert len(found.warnings) == 2


def test_a_scanned_page_among_others_is_reported():
    assert "only a picture were not read: 2" in draft("a.pdf", pdf(lines("本文。"), SCAN)).warnings[0]


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pdf(SCAN), "is a scan"),
        (pdf(SCAN + text_at(280, 800, "1")), "is a scan"),
        (pdf(lines("本文"), encoding="Identity-H", ordering="Identity"), "fonts give no readable text"),
        (pdf(lines("本文"), trailer=LOCK), "encrypted"),
        (pdf(*[""] * 2001), "more than 2000 pages"),
    ],
    ids=["scan", "numbered scan", "fonts", "encrypted", "long"],
)
def test_refusals(data, message):
    with pytest.raises(Refused, match=message):
        draft("a.pdf", data)
