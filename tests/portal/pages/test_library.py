from datetime import date, timedelta

import pytest
from django.utils import timezone

from knowledge.changes.publishing import set_withdrawn
from knowledge.models import Section
from portal.pages.passages import SECTIONS_A_PAGE
from tests.company import LEAVE, folder, person, write


@pytest.fixture
def employee(client, company):
    client.force_login(company.employee)
    return client


def test_browsing_shows_only_what_may_be_read(employee, company):
    for path in ("/regulations/", f"/regulations/{company.rules.pk}/"):
        html = employee.get(path).text
        assert "Leave Policy" in html
        assert "Personnel" not in html
        assert "Zephyr" not in html


def test_a_forbidden_parent_is_never_named(client, company):
    client.force_login(person("clerk", "HR"))
    for path in ("/regulations/", f"/regulations/{company.secrets.pk}/", "/documents/zephyr-plan"):
        html = client.get(path).text
        assert "Personnel" in html
        assert "Rules" not in html


def test_search_leads_to_the_marked_paragraph(employee):
    [hit, *_] = employee.get("/regulations/", {"q": "実家に宿泊"}).context["hits"]
    assert "実家に宿泊する場合" in employee.get(hit["url"]).text.partition('id="cited"')[2][:200]
    assert not employee.get("/regulations/", {"q": "zephyr"}).context["hits"]


def test_references_link_both_ways(employee):
    html = employee.get("/documents/travel").text
    assert '<a class="reference" href="/documents/travel#s1" rel="noopener noreferrer">第2条</a>' in html
    assert '<a href="/documents/travel#s2">第3条 海外出張</a> <span class="badge warning">Exception' in html


def test_earlier_wordings_can_be_read_and_compared_but_coming_ones_cannot(employee, company):
    write(company.rules, "leave", LEAVE.replace("20 days", "25 days"))
    write(company.rules, "leave", LEAVE.replace("20 days", "99 days"), effective=timezone.localdate() + timedelta(9))
    assert "25 days" in employee.get("/documents/leave").text
    old = employee.get("/documents/leave", {"revision": 1}).text
    assert "20 days" in old
    assert "no longer in force" in old
    changes = employee.get("/changes/leave").text
    assert "<del>20</del>" in changes
    assert "<ins>25</ins>" in changes
    assert "Sick leave" not in changes
    for path in ("/documents/leave", "/changes/leave"):
        assert employee.get(path, {"revision": 3}).status_code == 404


def test_a_withdrawn_document_is_gone(employee, company):
    set_withdrawn(None, [company.leave], True)
    assert employee.get("/documents/leave", {"revision": 1}).status_code == 404
    assert "Leave Policy" not in employee.get("/regulations/").text


def test_a_citation_finds_its_page_of_a_long_document(employee, company):
    articles = (f"## Article {n} Duty\n\nRule number {n}." for n in range(1, SECTIONS_A_PAGE + 6))
    write(company.rules, "long", "# Long\n\n" + "\n\n".join(articles), effective=date(2020, 4, 1))
    last = Section.objects.filter(revision__document__key="long").latest("position")
    html = employee.get("/documents/long", {"section": last.key}).text
    assert f"Rule number {SECTIONS_A_PAGE + 5}." in html.partition('id="cited"')[2]
    assert "Rule number 1." not in html


@pytest.mark.parametrize("key", ["a/b c?d%20", "規程/第1号", "<b>&"])
def test_any_document_id_has_a_page(employee, company, key):
    place = folder("Odd", company.rules)
    write(place, key, "# Odd one\n\nIts text.")
    link = employee.get(f"/regulations/{place.pk}/").text.partition('class="title" href="')[2].partition('"')[0]
    assert "Its text." in employee.get(link.replace("&amp;", "&")).text


@pytest.mark.parametrize(
    "path",
    [
        "/documents/leave?revision=x",
        "/documents/leave?section=%00",
        "/documents/leave?section=nothing",
        "/documents/le%00ave",
        "/excerpts/leave",
        "/changes/leave",
        f"/regulations/{10**30}/",
        f"/sources/{10**30}/",
        "/conversations/?before=x",
    ],
)
def test_a_bad_address_is_not_found(employee, path):
    assert employee.get(path).status_code == 404
