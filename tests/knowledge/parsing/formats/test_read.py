import random

import pytest

from knowledge.errors import Refused
from knowledge.parsing.formats import limits, office, read
from tests.knowledge.parsing.formats.samples import draft, lines, paragraph, pdf, word, workbook, zipped

JAPANESE = ["第1条 目的", "区分,金額\n国内,9000", "■交通費は実費とする。", "質問,回答\n有給は？,年20日です"]
ENGLISH = [
    "Café allowance is £20 – “per day”.",
    "The employee’s leave is 20 days.",
    "Limit: €50",
    "Up to £20.",
    "§ 4 Résumé",
]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(text, encoding) for text in JAPANESE for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp932", "euc_jp")]
    + [(text, encoding) for text in ENGLISH for encoding in ("utf-8", "utf-16", "cp1252")]
    + [("髙橋 ①㈱～", "cp932")],
)
def test_short_files_in_every_encoding(text, encoding):
    assert draft("a.TXT", text.replace("\n", "\r\n").encode(encoding)).text == text


@pytest.mark.parametrize("word", ["£20", "20°C", "The employee’s manager", "“yes” – no"])
def test_one_western_symbol_late_in_a_long_text(word):
    text = "Staff may take leave. " * 10_000 + word
    assert draft("a.txt", text.encode("cp1252")).text == text


@pytest.mark.parametrize(("word", "encoding"), [("賃金", "euc_jp"), ("休暇事由", "euc_jp"), ("賃金", "cp932")])
def test_bytes_that_read_as_both_western_and_japanese_are_not_guessed_at(word, encoding):
    with pytest.raises(Refused, match="Western or Japanese"):
        draft("a.txt", ("Staff may take leave, and their manager decides when. " * 40 + word).encode(encoding))


def test_invisible_marks_neither_change_the_encoding_nor_stay():
    assert draft("a.txt", "\x1b[1mRule\x1b[0m \u200e12.3 か\u3099 \ufa19").text == "Rule 12.3 が \ufa19"


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("a.md", "---\ntitle: Leave <em>now</em>\n---\n# Other\nText.", "Leave now"),
        ("a.md", "# 就業規則\n# 第1章 総則\n本文。", "就業規則"),
        ("a.md", "Travel\n===\nText.", "Travel"),
        ("a.md", "# Purpose\nText.\n# Scope\nText.", "a"),
        ("a.md", "# 第1章 総則\n本文。", "a"),
        ("a.txt", "賃金規程\n第1条 本文。", "賃金規程"),
        ("a.txt", "Travel and Expense Policy\nText.", "Travel and Expense Policy"),
        ("v1.2.txt", "社外秘\n本文。", "v1.2"),
    ],
)
def test_title(name, text, title):
    assert draft(name, text).title == title


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.doc", b"x", "save it as .docx"),
        ("a.xls", b"x", "save it as .xlsx"),
        ("a.png", b"x", "Save it as one of"),
        ("a.md", b"", "empty"),
        ("a.md", b" \n<!-- draft -->", "no text.*Comments"),
        ("a.txt", b"\x89PNG\0\0\0", "not text"),
        ("a.docx", office.COMPOUND_FILE, "old Office file"),
        ("a.xlsx", office.COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.docx", zipped({"a": "b"}), "damaged"),
        ("a.pdf", b"<html>", "damaged"),
    ],
)
def test_refusals_name_cause_and_remedy(name, data, message):
    with pytest.raises(Refused, match=message):
        read(name, data)


def test_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 5000)
    monkeypatch.setattr(office, "MAX_FILE_BYTES", 5000)
    with pytest.raises(Refused, match="larger than"):
        read("a.txt", b"a" * 5001)
    with pytest.raises(Refused, match="expands"):
        read("a.docx", word(paragraph("a" * 5001)))


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.docx", word(paragraph("本文"))), ("a.xlsx", workbook([["本文"]])), ("a.pdf", pdf(lines("本文")))],
    ids=["docx", "xlsx", "pdf"],
)
def test_a_truncated_file_is_refused_or_whole(name, data):
    for length in random.Random(1).sample(range(len(data)), 20):
        try:
            assert "本文" in draft(name, data[:length]).text
        except Refused as refusal:
            assert str(refusal).endswith(".")


def test_a_typed_contents_list_is_dropped_but_a_price_list_is_not():
    text = "目次\n第1章 総則……1\n第1条（目的）\n第1章 総則\n第1条（目的）\n本文。\n日当……3000"
    found = draft("a.txt", text)
    assert found.text == "第1章 総則\n第1条（目的）\n本文。\n日当……3000"
    assert found.warnings == ("The table of contents was left out.",)


def test_a_heading_that_is_merely_named_contents_keeps_its_text():
    text = "## Contents\n\n- Bandages\n- Gloves\n\n## Location\n\nBy the door."
    assert draft("a.md", text).text == text
