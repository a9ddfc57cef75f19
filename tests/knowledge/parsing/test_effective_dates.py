import time
from datetime import date

import pytest

from knowledge.parsing.effective_dates import Stated, stated_date, without_dates

DAY = date(2027, 4, 21)
BODY = "# 社宅規程\n\n第1条 社宅の使用料は月2万円とする。\n\n"
FIRST = "附則\n\nこの規程は、2020年1月6日から施行する。\n\n"
POLICY = "# Parking policy\n\nStaff may park behind the warehouse.\n\n"
SPELLINGS = [
    *(
        "2027年4月21日",
        "令和９年４月２１日",
        "令和九年四月二十一日",
        "二〇二七年四月二一日",
        "二千二十七年四月二十一日",
    ),
    *("令和 9年 4月2 1日", "R9.4.21", "Ｒ９．４．２１", "2027/4/21", "2027-04-21", "2027年（令和9年）4月21日"),
    *("令和9(2027)年4月21日", "令和9年4\n月21日", "令\n\n<!-- page 3 -->\n\n和9年4月21日"),
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings(spelling):
    assert stated_date(f"{BODY}{FIRST}附　則\n\nこの規程は、{spelling}から施行する。").day == DAY


@pytest.mark.parametrize(
    "ending",
    [
        "## 付則\n\n* 本規程は2020年1月6日より実施する。\n* 本規程は2027年4月21日より改訂施行する。",
        f"附則\n\nこの規程は、2027年4月21日から施行する。\n\n{FIRST}",
        "【附則】この改正は，2027年4月21日から適用する",
        "附則\n１ この規\n程は、2027年4月21日か\n\n<!-- page 2 -->\n\nら施\n行する。",
        "附則\n改正後の規程は、2027年4月21日からこれを施行する。",
        "附則\nこの規程は、2027年3月1日に改正し、2027年4月21日から施行する。",
        "附則\nこの規程は、2027年4月21日に一部改正し、同日から施行する。",
        "附則\nこの規程は、新社屋の完成の日（2027年4月21日）から施行する。",
        "附則\nこの規程は、2027年4月21日から施行し、2027年1月1日から適用する。",
        "附則\nこの規程は、2027年4月21日から施行する。ただし、第2条は2027年1月1日から適用する。",
        "附則\nこの規程は、2027年4月21日から施行する。\n2 寮規程（2028年1月1日施行）は、廃止する。",
        "附則\nこの規程は、2027年4月21日から施行する。\n2 第1条の額は、2029年3月31日までは1万円とする。",
        "附則\nこの規程は、2027年4月21日から施行する。\n\n別表\n\n2030年4月1日改定",
        f"{FIRST}附則（令和9年4月21日規程第3号）\n\nこの規程は、公布の日から施行する。",
        f"{FIRST}附則（令和9年5月10日）\n\nこの規程は、令和9年4月21日から施行する。",
        f"{FIRST}2024年4月1日 改定\n2027年4月21日 一部改定",
        f"{FIRST}2027年3月1日改正（2027年4月21日施行）",
        "附則\n2027年4月21日から施行する。",
        f"{FIRST}附則\nこの規程は、2027年4月21日以降に出発する出張から適用する。",
        "附則\n本規程の改定は2027年4月21日付で発効する。",
        "附則\nこの協定は、2027年4月21日から効力を生ずる。",
        "第9条（施行）この社宅規程は、2027年4月21日から施行します。",
        "## 改定履歴\n\n- 2020年1月6日 初版\n- 2027年4月21日 使用料を変更",
        "## 改訂履歴\n\n| 改訂日 | 施行日 |\n|---|---|\n| 2027/5/10 | 2027/4/21 |\n| 2020/1/6 | 2020/1/6 |",
    ],
)
def test_the_end_of_a_regulation(ending):
    stated = stated_date(BODY + ending)
    assert (stated.day, stated.others) == (DAY, ())


@pytest.mark.parametrize(
    "header",
    [
        "施行日：2027年4月21日",
        "**施行日** 2027/4/21",
        "制定 令和2年1月6日規程第1号最終改正 令和9年4月21日規程第3号",
        "令和2年 1月 6日\n\n改 正\n\n令和5年 4月 1日\n\n令和9年 4月21日",
        "2020年1月6日 制定\n2027年4月21日 改定",
        "| 項目 | 内容 |\n| --- | --- |\n| 改正日 | 2027年5月10日 |\n| 施行日 | 2027年4月21日 |",
        "Effective date: 21 April 2027\nNext review: 21 April 2028",
        "**Effective Date:** April 21st, 2027",
        "Version 2.1 | Effective as of Apr. 21, 2027",
        "Commencement date: 21 April 2027",
        "Version 2, effective 21 April 2027",
        "| Owner | HR | Effective date | 4/21/2027 |",
        "| Version | Effective from |\n| --- | --- |\n| 3 | 21-Apr-2027 |",
    ],
)
def test_headers(header):
    assert stated_date(f"# 社宅規程\n\n{header}\n\n第1条 社宅の使用料は月2万円とする。").day == DAY


@pytest.mark.parametrize(
    "ending",
    [
        "This policy takes effect on 21 April 2027.",
        "These Parking Rules shall come into\nforce on the 21st of April 2027.",
        "This policy was approved on 3 March 2027 and is effective as of April 21, 2027.",
        "Effective date: 2027-04-21",
        "This policy applies from 21 April 2027.",
        "These Rules commence on 21 April 2027.",
        "This policy was amended with effect from 21 April 2027.",
        "Commencement date: 21 April 2027",
        "Amended with effect from 21 April 2027.",
        "## 7. Effective date\n\n21 April 2027\n\n## 8. Contact\n\nAsk the front desk.",
        "## Revision history\n\n| Effective | Next review |\n|---|---|\n| 2027-04-21 | 2029-04-21 |",
    ],
)
def test_english(ending):
    stated = stated_date(POLICY + ending)
    assert (stated.day, stated.others) == (DAY, ())


def test_a_day_after_the_title():
    assert stated_date("# 社宅規程（2027年4月21日施行）\n\n第1条 使用料は月2万円とする。").day == DAY


def test_a_header_whose_title_is_not_its_first_line():
    assert stated_date("株式会社みほん\n\n## 社宅規程\n\n施行日 2027年4月21日\n\n## 第1章 総則").day == DAY


def test_the_first_year_of_an_era_and_the_quote():
    assert stated_date("附則\nこの細則は、令和元年\n10月1日から施行する。") == Stated(
        date(2019, 10, 1), "この細則は、令和元年10月1日から施行する"
    )


def test_a_long_quote_keeps_its_date():
    quote = stated_date(f"附則\nこの規程は、{'長' * 75}（令和九年四月二十一日）から施行する。").quote
    assert len(quote) <= 120 and "四月二十一日" in quote


def test_a_supplement_outranks_a_resolution_unless_it_is_years_older():
    assert stated_date(f"最終改正 2020年2月3日\n\n{BODY}{FIRST}").day == date(2020, 1, 6)
    assert stated_date(f"最終改正 2027年4月21日\n\n{BODY}{FIRST}").day == DAY


@pytest.mark.parametrize(
    "text",
    [
        "附則\nこの規程は、2027年4月21日から施行する。ただし、第5条の規定は、2027年10月1日から施行する。",
        "附則\nこの規程は、令和9年4月21日から施行する。ただし、別表の改正規定は同年10月1日から適用する。",
        "附則\n1 この規程は、2027年4月21日から施行する。\n2 第5条の規定は、2027年10月1日から施行する。",
        "附則\nこの規程は、2027年4月21日から施行する。ただし、次は各号の日から。\n一 第5条の規定 2027年10月1日",
        "附則\nこの規程は、2027年4月21日から施行し、10月1日から適用する。",
        "附則\nこの規程は、令和9年4月21日から施行し、同年10月支給分の給与から適用する。",
        "附則\n1 この規程は、2027年4月21日から施行する。\n2 新しい額は、2027年10月1日以後の入居者について用いる。",
        "This policy takes effect on 21 April 2027. Section 4 takes effect on 1 October 2027.",
        "Effective date: 21 April 2027\n\nSection 4 takes effect on 1 October 2027.",
    ],
)
def test_other_days_for_particular_articles(text):
    stated = stated_date(text)
    assert (stated.day, stated.others) == (DAY, (date(2027, 10, 1),))


@pytest.mark.parametrize("start", ["2027年4月分の給与", "令和九年四月支給分", "令和9年4月"])
def test_a_month_starts_on_its_first_day(start):
    clause = f"この規程は、{start}から適用する"
    assert stated_date(f"附則\n{clause}。") == Stated(date(2027, 4, 1), clause)


@pytest.mark.parametrize(
    "clause",
    [
        "この規程の第5条の規定は、2027年4月21日から施行する。",
        "この規程は、2027年4月21日以降に入居した者に適用する。",
        "使用料は次のとおりとする。\n適用日：2027年4月21日以降の入居者",
        "新しい使用料への切替えは、2027年4月21日とする。",
    ],
)
def test_a_day_in_a_supplement_that_is_not_understood_is_a_doubt(clause):
    alone, added = (stated_date(f"{BODY}{before}附則\n{clause}") for before in ("", FIRST))
    assert (alone.day, alone.others) == (DAY, (DAY,))
    assert (added.day, added.others) == (DAY, (date(2020, 1, 6),))


def test_an_older_supplement_gives_no_other_days():
    older = "附則\nこの規程は、2020年1月6日から施行する。ただし、第5条の規定は、2020年7月1日から施行する。\n"
    newer = "附則\nこの規程は、2027年4月21日から施行する。\n"
    assert stated_date(older + newer).others == stated_date(newer + older).others == ()


def test_an_ambiguous_day_gives_both_readings():
    stated = stated_date("Effective date: 1/4/2027")
    assert (stated.day, stated.others) == (date(2027, 1, 4), (date(2027, 4, 1),))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "改正された道路交通法は、2027年4月21日から施行されます。",
        "駐輪の決まりが変わります。この条例は2027年4月21日から施行します。",
        "この規則は2027年4月21日から施行される予定です。",
        "法改正はいつですか？\n\n施行日：2027年4月21日",
        "# 道路交通法の改正（2027年4月21日施行）\n\n自転車の決まりが変わります。",
        "# 防災訓練\n\n実施日：2027年4月21日",
        "# 健康診断のお知らせ\n\n2027年4月21日 実施\n\n全員が受けてください。",
        "# 食堂の値上げのお知らせ\n\n改定日：2027年4月21日",
        "# 改正道路交通法\n\n施行日：2027年4月21日",
        f"{BODY}<!--\n附則\nこの規程は、2027年4月21日から施行する。\n-->",
        "# お知らせ\n\n2027年4月21日\n\n食堂を休みます。",
        f"{BODY}第2条 使用料は3万円とする。この規定は、2027年4月21日から適用する。",
        f"{BODY}第2条 この規程は、2027年4月21日以降に入居した者に適用する。",
        f"{BODY}第2条 この規程は、2027年4月21日から施行する寮規程に優先する。",
        f"{BODY}附則には「この規程は、2027年4月21日から施行する。」と書く。",
        f"{BODY}（記載例）\n\nこの規程は、2027年4月21日から施行する。",
        f"{BODY}【記載例】\n\n附則\n\nこの規程は、2027年4月21日から施行する。",
        f"{BODY}附則\nこの規程は、令和　年　月　日から施行する。",
        f"{BODY}附則\nこの規程は、2027年2月30日から施行する。",
        f"{BODY}附則\nこの規程は、公布の日から施行する。",
        f"{BODY}附則\nこの規程は、2027年4月21日をもって廃止する。",
        f"{BODY}附則\n使用料は、2027年4月21日から2028年3月31日までの間、半額とする。",
        f"{BODY}附則\n2027年4月21日以前に入居した者は、届け出る。",
        f"{BODY}第2条 新しい使用料は、2027年4月分の給与から適用する。",
        f"{POLICY}## Leases\n\nCommencement date: 21 April 2027\n\nA lease lasts a year.",
        f"{POLICY}The new fee applies from 21 April 2027.",
        f"{BODY}附則\n次の規程は廃止する。\n(1) 独身寮管理規程（2027年4月21日施行）",
        f"{BODY}## 改定履歴\n\n2027年4月21日 改定予定",
        "| 法令 | 施行日 |\n|---|---|\n| 道路交通法 | 2027年4月21日 |",
        "| 改正法 | 施行日 |\n|---|---|\n| 道路交通法 | 2027年4月21日 |",
        "# Fees\n\n| Permit | Effective date |\n|---|---|\n| Annual | 2027-04-21 |",
        "# Parking policy\n\nLast reviewed: 21 April 2027",
        "# Fees\n\nEffective 21 April 2027, a permit costs $40.",
        f"{POLICY}Prices are effective from 21 April 2027.",
        f"{POLICY}## Permits\n\nEffective date: 21 April 2027\n\nA permit costs $40.",
        f"{POLICY}The Travel Policy takes effect on 21 April 2027.",
        f"{POLICY}This policy sets the fees and the new fee takes effect on 21 April 2027.",
        f"{POLICY}This section takes effect on 21 April 2027.",
    ],
)
def test_dates_about_something_else(text):
    assert stated_date(text) is None


@pytest.mark.parametrize("spelling", [*SPELLINGS, "21 April 2027", "April 21st, 2027", "1/4/2027"])
def test_dates_are_blanked(spelling):
    assert without_dates(f"期限は {spelling} とする。") == without_dates("期限は 平成元年2月3日 とする。")


def test_other_numbers_are_kept():
    text = "第3条 毎年4月1日に20日、2027年度は12,000円。勤続3年6月15日。03-1234-5678, section 1.2.3, May 2027"
    assert without_dates(text) == text


@pytest.mark.parametrize(
    "piece",
    [
        "1",
        " ",
        "\n",
        "#",
        "|",
        "<!--",
        "令和",
        "この規程は",
        "附則\n",
        "改正2027年4月1日",
        "This Policy ",
        "ただし第1条",
        "2027/4/1\n",
    ],
)
def test_repetitive_text_takes_linear_time(piece):
    text = "附則\nこの規程は2027年4月1日から施行する" + piece * (100_000 // len(piece))
    start = time.process_time()
    for each in (text, text[3:], text[24:] + "2027年4月1日"):
        stated_date(each)
        without_dates(each)
    assert time.process_time() - start < 10
