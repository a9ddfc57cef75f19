import random
import re

import pytest

from knowledge.parsing.numbering import address, titled_article
from knowledge.parsing.splitting import Part, split


def outline(text, title="規程"):
    return [(part.number, part.label) for part in split(text, title)]


def numbers(text, title="規程"):
    return [part.number for part in split(text, title)]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("第23条の2", "23-2"),
        ("第２３条の２", "23-2"),
        ("第二十三条の二", "23-2"),
        ("第 百五 条", "105"),
        ("第一〇条", "10"),
        ("第3章", "ch3"),
        ("Chapter IV", "ch4"),
        ("別表第一", "app1"),
        ("Appendix B", "appb"),
        ("Section 4.2", "4.2"),
    ],
)
def test_all_spellings_of_a_number_share_an_address(printed, expected):
    assert address(printed) == expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("就業規則 第36条　代休", ("就業規則", "36")),
        ("金融商品取引法 第二条の二（金銭とみなされるもの）", ("金融商品取引法", "2-2")),
        ("Market Rules (MKT) 1.1.1.(1)", ("Market Rules (MKT)", "1.1.1")),
        ("Travel Policy, Section 4 Hotels", ("Travel Policy", "4")),
        ("就業規則第30条に基づく細則", ("就業規則第30条に基づく細則", "")),
        ("Travel Policy 2027", ("Travel Policy 2027", "")),
        ("Travel Policy 2.0", ("Travel Policy 2.0", "")),
    ],
)
def test_a_title_may_name_an_article(title, expected):
    assert titled_article(title) == expected


def test_plain_japanese_regulation():
    text = """就業規則
第１章　総則
第１節　通則
（目的）
第１条　この規則は、労働条件を定める。
２　次の者には適用しない。
一　役員
二　顧問
イ　常勤の者
３　第５条の規定は、準用する。
<!-- page 2 -->
第１条の２（定義）　社員とは、正社員をいう。
第２章　休暇
第２条　年次有給休暇
①　年20日とする。
(1) 半日単位
(2) 時間単位
②　繰り越せる。
第３条　削除
附　則
（施行期日）
第１条　この規則は、4月1日から施行する。
別表第１（第２条関係）
付与日数

| 年 | 日 |
|---|---|
| 1 | 10 |
"""
    general = ("第１章　総則", "第１節　通則")
    first = (
        "この規則は、労働条件を定める。",
        "２　次の者には適用しない。\n一　役員\n二　顧問\nイ　常勤の者",
        "３　第５条の規定は、準用する。",
    )
    leave = ("①　年20日とする。\n(1) 半日単位\n(2) 時間単位", "②　繰り越せる。")
    assert split(text, "就業規則") == [
        Part("第１条 目的", "1", general, first, None),
        Part("第１条の２（定義）", "1-2", general, ("社員とは、正社員をいう。",), 2),
        Part("第２条　年次有給休暇", "2", ("第２章　休暇",), leave, 2),
        Part("第３条", "3", ("第２章　休暇",), ("削除",), 2),
        Part("第１条 施行期日", "suppl-1", ("附　則",), ("この規則は、4月1日から施行する。",), 2),
        Part("別表第１（第２条関係）", "app1", (), ("付与日数\n\n| 年 | 日 |\n|---|---|\n| 1 | 10 |",), 2),
    ]


def test_markdown_article_keeps_its_lists_and_subheadings():
    text = "## 第1章 総則\n### 第1条 区分\n1. 次のとおり。\n    1. 正社員\n    2. 嘱託\n2. 別に定める。\n"
    text += "#### 補足\n注記。\n### 第2条 範囲\n全員。"
    first, second = split(text, "規程")
    assert first.paragraphs == ("1. 次のとおり。\n    1. 正社員\n    2. 嘱託", "2. 別に定める。", "#### 補足\n注記。")
    assert second.trail == ("第1章 総則",)


def test_an_unnumbered_first_paragraph_keeps_its_items():
    [part] = split("第1条 次に掲げる。\n1. 甲\n2. 乙\n２　前項は例示とする。", "規程")
    assert part.paragraphs == ("次に掲げる。\n1. 甲\n2. 乙", "２　前項は例示とする。")


@pytest.mark.parametrize(
    "line",
    [
        "第5条の規定により支給する。",
        "第5条（休日）に定める日とする。",
        "第5条及び第6条は適用しない。",
        "第3章に定める。",
        "> 第2条 引用。",
    ],
)
def test_a_sentence_that_starts_with_a_number_is_text(line):
    assert numbers(f"第1条 甲とする。\n{line}\n第2条 乙とする。") == ["1", "2"]


def test_quoted_and_restated_articles_stay_in_their_section():
    text = "（時間）\n第1条 甲。\n第32条 使用者は、労働させてはならない。\n（時間）\n第1条 別案。\n第2条 乙。"
    assert numbers(text) == ["1", "2"]


def test_slips_and_restarts_in_numbering_are_still_articles():
    assert numbers("".join(f"第{n}条（見出し{i}）本文。\n" for i, n in enumerate([1, 2, 2, 4, 3, 5, 1, 2, 3]))) == list(
        "122435123"
    )


def test_contents_are_not_articles():
    contents = "目次\n第1章 総則……1\n第1条（目的）\n第2条（範囲）\nはじめに読むこと。\n"
    parts = split(contents + "第1章 総則\n第1条（目的）\n定める。\n第2条（範囲）\n全員。", "規程")
    assert [(part.number, part.trail) for part in parts] == [("", ()), ("1", ("第1章 総則",)), ("2", ("第1章 総則",))]


def test_supplementary_articles_may_continue_the_count():
    assert numbers("第1条 甲。\n第2条 乙。\n附則\n第3条 施行する。") == ["1", "2", "3"]


def test_plain_english_policy():
    text = """Chapter 1 General

1. Purpose

This policy covers all travel that is booked through the company, as set out in
Section 2 Hotels and elsewhere.

2. Hotels

2.1 Rates

2.1.1 The cap is 1.5 times the base rate.

2.1.2 Bring these:
1. Receipts
2. Tickets

2.2 How do I book?

Use the portal.

Appendix A: Cities

London.
"""
    parts = split(text, "Travel Policy")
    assert [(part.number, len(part.paragraphs)) for part in parts] == [("1", 1), ("2.1", 2), ("2.2", 1), ("appa", 1)]
    assert parts[1].trail == ("Chapter 1 General", "2. Hotels")


def test_lists_and_figures_are_not_headings():
    assert outline("Do this:\n\n1. Book\n2. Travel\n\nThen claim.\n\n1.5 days are deducted.", "Steps") == [
        ("", "Steps")
    ]


def test_a_short_document_is_one_section_and_questions_are_one_each():
    assert outline("Intro.\n\n## Checklist\n\nBring it.", "Note") == [("", "Note")]
    assert outline("## Who?\nYou.\n## When?\nNow.", "FAQ") == [("", "Who?"), ("", "When?")]


def test_long_text_is_never_cut_into_chunks():
    [part] = split("これは長い文章の一段落である。\n" * 2000, "随筆")
    assert len(part.paragraphs) == 2000


def test_a_row_that_is_one_article_stays_whole():
    title = "就業規則 第36条　代休"
    assert outline("1. 読み替える。\n第5条 甲\n第6条 乙", title) == [("36", title)]


def test_a_long_table_repeats_its_caption_and_header():
    rows = [f"| 都市{n} | {n}円 |" for n in range(1500)]
    head = "宿泊費\n\n| 都市 | 上限 |\n|---|---|\n"
    parts = split("別表1\n" + head + "\n".join(rows), "旅費")
    assert [part.label for part in parts[:2]] == ["別表1", "別表1 (2)"]
    assert all(part.paragraphs[0].startswith(head) for part in parts)
    assert [row for part in parts for row in part.paragraphs[0].removeprefix(head).split("\n")] == rows


def test_code_and_comments_hold_no_headings():
    parts = split("## A\n```\n# not one\n\n```\n<!--\n## Draft\n-->\n## B\ntext <!-- unclosed", "T")
    assert [part.paragraphs for part in parts] == [("```\n# not one\n\n```",), ("text <!-- unclosed",)]


@pytest.mark.parametrize("text", ["# T", "---", "<!-- only -->", "第1章 総則", "|", "#", "```", "　x"])
def test_any_text_gives_a_section(text):
    parts = split(text, "T")
    assert parts
    assert all(part.label and all(part.paragraphs) and part.paragraphs for part in parts)


HEADINGS = [
    *("# {w}", "## {w}", "#### {w}", "第{n}章 {w}", "## 第{n}節 {w}", "### 第{n}条（{w}）", "第{n}条 {w}", "（{w}）"),
    *(
        "附則（{w}）",
        "別表{n} {w}",
        "{n}. {w}",
        "{n}.{n} {w}",
        "Section {n} {w}",
        "**{w}**",
        "{w}\n===",
        "第{n}条 {w}……3",
    ),
]
TEXTS = [
    *(
        "{w}。",
        "{w}.",
        "第{n}条 {w}。",
        "{n}　{w}。",
        "    - {w}。",
        "一　{w}。",
        "① {w}。",
        "{n}.{n}.{n} {w}.",
        "| {w} |",
    ),
    *("```\n{w}\n```", "> {w}。", "", "", "<!-- page {n} -->", "|---|", "---"),
]


@pytest.mark.parametrize("seed", range(5))
def test_splitting_loses_and_repeats_no_text(seed):
    chance = random.Random(seed)
    for _ in range(300):
        patterns = chance.choices(HEADINGS + TEXTS * chance.choice([0, 1, 3]), k=chance.randint(1, 40))
        lines = [pattern.format(w=f"W{i}x", n=chance.randint(1, 4)) for i, pattern in enumerate(patterns)]
        text = "\n".join(lines)
        seen, trail = [], ()
        for part in split(text, chance.choice(["T", "規則 第2条"])):
            # A heading is counted where it first shows: as a label, or else in the trail.
            shown = [*(step for step in part.trail if step not in trail), part.label]
            trail = (*part.trail, part.label)
            seen += re.findall(r"W\d+x", "".join([*shown, *(p for p in part.paragraphs if p != part.label)]))
        assert seen == re.findall(r"W\d+x", text), text


def test_alternative_wordings_join_their_article():
    text = "第1条（目的）甲。\n第2条（時間）乙。\n第3条（休日）丙。\n"
    text += "第2条（時間）丁。\n第3条（休日）戊。\n第4条（賃金）己。\n第2条 法の引用。"
    assert [part.paragraphs for part in split(text, "規程")[1:]] == [
        ("乙。", "第2条（時間） 丁。"),
        ("丙。", "第3条（休日） 戊。"),
        ("己。", "第2条 法の引用。"),
    ]


def test_numbered_headings_of_a_foreword_leave_the_numbers_to_the_articles():
    assert numbers("## 1 意義\n説明。\n## 第1章 総則\n第1条 甲。\n第2条 乙。") == ["", "1", "2"]


@pytest.mark.parametrize(("title", "indent"), [("就業規則 第38条", ""), ("休暇", "    ")])
def test_list_items_above_tables_are_not_headings(title, indent):
    items = "".join(f"{indent}{n}. 週{n}日の者\n\n| 年 |\n|---|\n| {n} |\n\n" for n in (1, 2))
    assert len(split("次のとおり与える。\n" + items, title)) == 1


def test_a_paragraph_keeps_its_wrapped_items_and_their_tables():
    items = "1. Rates:\n   1. Staff, who\n      travel\n\n| a |\n|---|\n\n   2. Heads\n\n| b |\n|---|"
    assert split(items + "\n\n2. Ask.", "Rates")[0].paragraphs == (items, "2. Ask.")


def test_headings_that_a_word_processor_indented_are_headings():
    text = "    1. Scope\n        1.1 It applies to all.\n    2. Sickness\nTelephone by nine.\n        1. Say why"
    assert [part.label for part in split(text, "Leave")] == ["1. Scope", "2. Sickness"]
