import pytest

from knowledge.errors import Refused
from tests.knowledge.parsing.formats.samples import blocks, draft


def test_a_page_reads_as_a_browser_shows_it():
    page = """<title>Site</title><style>p{}</style><nav>Home</nav><h1>旅費規程</h1><script>x()</script>
    <p>旅費は
    <b>実費</b>とし、<ruby>燐<rp>(</rp><rt>りん</rt></ruby>は年<s>10</s>20日<br>とする。<!-- 案 -->
    <p hidden>旧</p><p>Ask
    <a href="https://example.com/hr">HR</a>.<p># 1 priority</p></body></html>Late text"""
    found = draft("a.html", page)
    assert found.title == "旅費規程"
    assert found.text.split("\n\n") == [
        "# 旅費規程",
        "旅費は実費とし、燐は年20日\nとする。",
        "Ask [HR](https://example.com/hr).",
        r"\# 1 priority",
        "Late text",
    ]
    assert [warning.split()[0] for warning in found.warnings] == ["Comments", "Navigation", "Struck-out", "Hidden"]


def test_lists_keep_their_numbers():
    page = '<ol start="3"><li>a<ol type="a"><li>b<li>c</ol><li value="7">d<ul><li>e</ul></ol>'
    assert draft("a.html", page).text == "3. a\n   a. b\n   b. c\n7. d\n   - e"


def test_tables_fill_merges_and_join_their_header_rows():
    page = """<table><caption>日当</caption><tr><th rowspan=2>区分<th colspan=2>国内<tr><th>部長<th>一般
    <tr><td>a|b<td rowspan=2>1<td hidden>x<tr><td>c<td>2</table>"""
    assert blocks("a.html", page) == [
        "日当",
        "| 区分 | 国内 部長 | 国内 一般 |\n| --- | --- | --- |\n| a\\|b | 1 |  |\n| c | 1 | 2 |",
    ]


def test_tables_used_for_layout_become_paragraphs():
    assert blocks("a.html", "<table><tr><td>Menu<td><h2>Leave</h2>Text.</table>") == ["Menu", "## Leave", "Text."]
    page = "<table><tr><td>第1条<td>甲とする。<tr><td>第2条<td>乙とする。</table>"
    assert blocks("a.html", page) == ["第1条 甲とする。", "第2条 乙とする。"]


def test_text_outside_a_tables_cells_is_kept():
    assert blocks("a.html", "<table>stray<tr><td>a<td>b</table>")[-1] == "stray"


@pytest.mark.parametrize("depth", [600, 5000])
def test_deep_nesting_is_refused_not_cut(depth):
    with pytest.raises(Refused, match="nested"):
        draft("a.html", "top" + "<div>" * depth + "deep")


def test_a_page_saved_from_libreoffice_keeps_its_heading_numbers_and_loses_its_running_head():
    page = '<div title="header"><p>Internal</p></div><ol start="2"><li><h2>Leave</h2><p>20 days.</p></li></ol>'
    found = draft("a.html", page)
    assert [line.strip() for line in found.text.splitlines()] == ["## 2. Leave", "20 days."]
    assert found.warnings == ("Page headers and footers were left out: Internal.",)
