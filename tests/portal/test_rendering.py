import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.rendering import answer_html, answer_text, document_html, marked_html, plain_text

PIECES = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "![a](https://other.example/a.png)", "\n", "\n\n"),
    *("[a](https://other.example)", "[a](javascript:alert(1))", "<https://other.example>", "[a](//other.example)"),
    *("[1]", "[2]", "[1]: https://other.example", "[", "]", "(", ")", "**", "⟦", "⟧", '"', "`", "> ", "1. ", "第5条"),
    *("|a|b|\n|-:|:-:|\n|1|2|", "# ", "<br>", "&lt;b&gt;", "\\", "x"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def elements(html):
    return list(lxml.html.fromstring(f"<main>{html}</main>").iter())


@given(TEXTS)
@settings(max_examples=200, derandomize=True, deadline=None)
def test_no_text_can_load_or_run_anything_and_an_answer_links_only_to_its_citations(text):
    answer, document = elements(answer_html(text, ["/cited"])), elements(document_html(text, {"第5条": "/five"}))
    for element in answer + document:
        assert element.tag not in ("script", "img", "style", "iframe", "form")
        assert set(element.attrib) <= {"class", "href", "rel", "aria-label", "tabindex", "value"}
    assert {element.get("href") for element in answer} <= {None, "/cited"}
    assert all(element.get("href", "/five").startswith(("/five", "https://")) for element in document)


def test_only_real_citations_become_links():
    html = answer_html(r"Yes [1]. See \[1\] and [2].", ["/cited"])
    assert html.count("<a ") == 1
    assert "See [1] and [2]." in html


def test_an_unverified_figure_is_marked_in_words_as_well():
    assert '<mark class="unverified">12,000<small>unverified</small></mark>円' in answer_html("⟦12,000⟧円")
    assert answer_text("⟦12,000⟧円") == "12,000 (unverified)円"


def test_bold_works_next_to_japanese_brackets():
    assert "<strong>「9,000円」</strong>です" in answer_html("上限は**「9,000円」**です")


def test_paragraph_numbers_are_shown_as_written():
    assert [item.get("value") for item in elements(document_html("2. a\n4. b")) if item.tag == "li"] == ["2", "4"]


@pytest.mark.parametrize("text", ["[1]: The rate is 5%", "    indented text", "a <b> c", "5 * 3 * 2"])
def test_no_wording_is_lost(text):
    assert plain_text(text) == text.strip()


def test_a_reference_does_not_claim_the_start_of_a_longer_number():
    html = document_html("第5条の2と第5条の規定、section 4.21", {"第5条": "/five", "section 4.2": "/four"})
    assert html.count("<a ") == 1
    assert "第5条</a>の規定" in html


def test_a_comparison_marks_changes_inside_a_table():
    spans = [("| Grade | Limit |\n|---|---|\n| A | ", False), ("9,500 |\n| B | <b>", True), (" |", False)]
    marked = [element for element in elements(marked_html(spans, "ins")) if element.tag == "ins"]
    assert [(mark.getparent().tag, mark.text.strip()) for mark in marked] == [
        ("td", "9,500"),
        ("td", "B"),
        ("td", "<b>"),
    ]


@pytest.mark.parametrize(
    ("text", "breaks"),
    [
        ("Send the form\nto your supervisor.", 0),
        ("Complete your portion of the application and\nOPM Form 630.", 0),
        ("An employee may take leave for any of these reasons, namely\n(a) illness\nb. marriage", 2),
        ("次のとおりとする。\n一 結婚\n二 忌引", 2),
    ],
)
def test_items_keep_their_lines_and_wrapped_sentences_lose_them(text, breaks):
    assert document_html(text).count("<br>") == breaks


@pytest.mark.parametrize("changed", [False, True])
def test_a_comparison_ends_a_table_before_the_next_paragraph(changed):
    html = marked_html([("| a |\n|---|\n| 1 |\n", False), ("Next paragraph.", changed)], "del")
    assert "Next paragraph." in html.partition("</table>")[2]
