from datetime import date

import pytest

from knowledge.errors import Refused
from tests.knowledge.parsing.formats.samples import draft


def test_front_matter():
    found = draft("a.md", "---\nID: 010\nTitle: 規程\n施行日: 令和9年4月1日\ntags: [a]\n---\n本文。")
    assert (found.id, found.title, found.effective, found.text) == ("010", "規程", date(2027, 4, 1), "本文。")


def test_comments_are_left_out_and_reported():
    found = draft("a.md", "1. 甲\n<!--\n### 第2条 案\n-->\n2. 乙<!-- 注 -->\n<!-- prettier-ignore -->")
    assert found.text == "1. 甲\n2. 乙"
    assert found.warnings == ("Comments were left out (2). The first begins “### 第2条 案”.",)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('See [leave]({% page "/leave/" %}).', "See leave."),
        ("A{% comment %}draft{% endcomment %}B", "AB"),
        ("年<del>10</del><ins>20</ins>日", "年20日"),
        ("年~~10~~20日", "年20日"),
        ("R&amp;D <b>x</b><br>y", "R&D x\ny"),
        ("| a<br>b | c |", "| a b | c |"),
        ("a | b\n--- | ---\n1 | 2", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        ("<table><tr><td>a<td>b<tr><td colspan=2>c</table>", "| a | b |\n| --- | --- |\n| c | c |"),
    ],
)
def test_markup_becomes_plain_markdown(source, text):
    assert draft("a.md", source).text == text


@pytest.mark.parametrize(
    "text",
    [
        "```\n<!-- code --> {% tag %}\n```",
        "Write `<br>` or <your name> or {{ name }} where a < b and c > d.",
        "---\nA rule, then text.\n---\nMore.",
        "<!-- page 3 -->\nText.",
        "9~~17時、13~~14時は休憩",
    ],
)
def test_text_that_only_looks_like_markup_stays(text):
    assert draft("a.md", text).text == text


def test_an_unknown_template_tag_is_reported():
    assert "“include”" in draft("a.md", '{% include "rates.html"\n  a: b %}\nText.').warnings[0]


def test_text_between_template_tags_stays_and_their_arguments_are_reported_as_left_out():
    found = draft("a.md", '{% note "Heading" %}\nAsk us.\n{% endnote %}')
    assert found.text == "Ask us."
    assert found.warnings == ("The template tag “note” was left out, with any text that it would insert.",)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("A.\n<!-- draft\nB.", "never closed"),
        ("---\ntitle: a: b\n---\nA.", "front matter"),
        ("---\neffective: 01/02/2027\n---\nA.", "day first or month first"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(Refused, match=message):
        draft("a.md", source)
