from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from knowledge.changes.dating import Wording
from knowledge.models import Document
from tests.company import folder, person, write

ARTICLES = {
    "hours": "（労働時間）\n労働時間は1日8時間とする。",
    "holidays": "（休日）\n法定休日は日曜日とする。",
    "leave": "（年次有給休暇）\n年次有給休暇は3日前までに申請する。",
    "side": "（副業）\n副業をするには届け出なければならない。",
    "home": "（在宅勤務）\n会社が認めた者は自宅で働くことができる。",
}
BEFORE, AFTER = ("hours", "holidays", "leave"), ("hours", "side", "holidays", "leave")
PAY = "# 賃金規程\n第1条（休日手当）\n就業規則第2条で定められた法定休日に働いた者には、手当を支給する。"


def rules(*names):
    """A 就業規則 of these articles. What is not a name in `ARTICLES` is an article's text."""
    return "# 就業規則\n" + "\n".join(f"第{n}条{ARTICLES.get(name, name)}" for n, name in enumerate(names, 1))


def day(n):
    return timezone.localdate() + timedelta(n)


def on(n):
    today = day(n)
    return patch("django.utils.timezone.localdate", lambda value=None: value.date() if value else today)


def wording(key, text, effective=None):
    return Wording(Document.objects.get(key=key), text.splitlines()[0].lstrip("# "), text, effective)


@pytest.fixture
def office(company):
    """The labour team edits 就業規則, and the payroll team 賃金規程, which refers to it. Everyone reads both."""
    company.labour = folder("Labour", company.rules, editors=["Labour"])
    company.payroll = folder("Payroll", company.rules, editors=["Payroll"], managers=["Chiefs"])
    company.work = write(company.labour, "work", rules(*BEFORE), effective=day(-400))
    company.pay = write(company.payroll, "pay", PAY, effective=day(-300))
    company.author = person("author", "Staff", "Labour", is_staff=True)
    company.clerk = person("payclerk", "Staff", "Payroll", is_staff=True)
    company.chief = person("chief", "Staff", "Chiefs", is_staff=True)
    return company
