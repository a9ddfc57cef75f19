from datetime import date

import pytest

from knowledge.errors import Refused
from knowledge.parsing.dates import parse


@pytest.mark.parametrize(
    "text",
    [
        *("2027-04-21", " 2027/4/21 ", "2027.4.21", "20270421", "２０２７年４月２１日", "令和9年4月21日", "R9.4.21"),
        *("令和九年四月二十一日", "21 April 2027", "Apr. 21st, 2027", "21/4/2027", "4/21/2027"),
    ],
)
def test_spellings(text):
    assert parse(text) == date(2027, 4, 21)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1/4/2027", "day first"), ("2027-02-30", "not a date"), ("27/4/1", "not a date"), ("", "not a date")],
)
def test_ambiguous_and_impossible_dates_are_refused(text, cause):
    with pytest.raises(Refused, match=cause):
        parse(text)
