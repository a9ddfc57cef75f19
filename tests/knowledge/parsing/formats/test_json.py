from datetime import date

import pytest

from knowledge.errors import Refused
from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats import read
from tests.knowledge.parsing.formats.samples import draft

A = '{"id": "1:1.1", "title": "T", "path": ["a/b", "c"], "contents": "x", "effective": "2027-04-01T00:00:00"}'
B = '{"ID": 1.10, "regulation": "r", "chapter": "c", "Text": "First\\nsecond"}'


@pytest.mark.parametrize("source", [f"{A}\n\n{B}\n", f"[{A},\n{B}]", f'{{"version": 1, "documents": [{A}, {B}]}}'])
def test_rows_in_any_wrapping(source):
    assert read("a.json", source.encode()) == [
        Draft("T", "x", "1:1.1", ("a/b", "c"), date(2027, 4, 1)),
        Draft("First", "First\nsecond", "1.10", ("r", "c")),
    ]


def test_rows_without_an_id_differ_in_title():
    rows = b'{"title": "T", "text": "a"}\n{"title": "T", "text": "b"}\n{"title": "T (2)", "text": "c"}'
    assert [row.title for row in read("a.jsonl", rows)] == ["T", "T (2)", "T (2) (2)"]


def test_a_row_cut_inside_a_comment_loses_only_the_comment():
    found = draft("a.jsonl", '{"text": "In force.\\n<!--\\nDraft."}')
    assert (found.text, len(found.warnings)) == ("In force.", 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{"text": "cut"', "Line 3 is not valid JSON"),
        ('{"body": "x"}', "Line 3: The row has no text"),
        ("7", "Line 3: The row has no text"),
        ('{"text": ["x"]}', "Line 3: “text” must be text"),
        ('{"text": "x", "text": "y"}', "Line 3: “text” is given twice"),
        ('{"text": "x", "content": "y"}', "Line 3: The row has more than one"),
        (A, r"Line 3: The ID “1:1.1” is used twice \(first: Line 1\)"),
    ],
)
def test_one_bad_row_refuses_the_file(row, message):
    with pytest.raises(Refused, match=message):
        read("a.jsonl", f"{A}\n\n{row}\n{B}".encode())
