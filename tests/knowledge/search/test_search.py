from datetime import timedelta

import pytest
from django.utils import timezone

from knowledge import section_cache
from knowledge.access import Reader
from knowledge.changes.publishing import move, set_withdrawn
from knowledge.models.glossary import GlossaryEntry
from knowledge.search import search
from knowledge.search.keyword import loading
from tests.company import LEAVE, write


def found(user, question, as_of=None):
    return [hit.section.heading for hit in search(Reader.of(user, as_of), question, 10)]


def test_only_readers_find_a_section_by_word_or_by_id(company):
    for question in ("retention bonus", "zephyr-plan"):
        assert found(company.hr, question)[0].startswith("Zephyr Bonus Plan")
        assert found(company.employee, question) == found(company.outsider, question) == []


def test_a_forbidden_document_moves_no_score(company):
    def scores():
        return [(hit.section, hit.score, hit.strength) for hit in search(Reader.of(company.employee), "sick leave", 9)]

    before = scores()
    write(company.secrets, "cases", "# Sick leave cases\n\nSick leave, sick leave and more sick leave.")
    assert scores() == before != []


def test_edits_moves_and_withdrawals_count_at_once(company):
    assert found(company.employee, "sabbatical") == []
    write(company.rules, "leave", LEAVE.replace("A doctor's note", "A sabbatical"))
    assert found(company.employee, "sabbatical") == ["Leave Policy Article 2 Sick leave"]
    assert found(company.employee, "note") == []
    move(None, [company.leave], company.secrets)
    assert found(company.employee, "sabbatical") == [] != found(company.hr, "sabbatical")
    set_withdrawn(None, [company.leave], True)
    assert found(company.hr, "sabbatical") == []
    set_withdrawn(None, [company.leave], False)
    assert len(found(company.hr, "sabbatical")) == 1


def test_each_day_has_its_own_wording(company):
    today = timezone.localdate()
    for days, word in ((-30, "walrus"), (-10, "penguin"), (10, "dolphin")):
        write(company.rules, "mascot", f"# Mascot\n\nIt is a {word}.", effective=today + timedelta(days))
    for day, word in ((None, "penguin"), (today - timedelta(20), "walrus"), (None, "penguin")):
        assert [each for each in ("walrus", "penguin", "dolphin") if found(company.employee, each, day)] == [word]


def test_an_edit_loads_only_its_own_sections_and_dead_rows_are_dropped_in_time(company):
    def rows():
        return len(loading.current(Reader.of(company.employee)).rows)

    sizes = [rows()]
    for number in range(12):
        write(company.rules, "leave", f"{LEAVE}\n2. Version {number}.")
        sizes.append(rows())
    assert sizes[1] == sizes[0] + 2
    assert max(sizes) <= 2 * sizes[0] + 2


@pytest.mark.parametrize(
    ("question", "heading"),
    [
        ("第2条", "第2条"),
        ("出張旅費規程の第二条を見せて", "出張旅費規程 第2条"),
        ("出張旅費規程２条", "出張旅費規程 第2条"),
        ("Leave Policy article 2", "Leave Policy Article 2"),
        ("What does REG-301 say?", "Parking"),
    ],
)
def test_a_number_or_id_finds_the_section_itself_before_those_that_mention_it(company, question, heading):
    write(company.rules, "reg-301", "# Parking\n\nSpaces are allotted by lot.")
    write(company.rules, "news", "# News\n\nSee reg-301, and Article 2 of the Leave Policy.")
    assert heading in found(company.employee, question)[0]


def test_a_glossary_entry_counts_at_once(company):
    assert found(company.employee, "duvet") == []
    GlossaryEntry.objects.create(everyday="duvet, sickie", official="sick leave")
    assert found(company.employee, "duvet")[0] == "Leave Policy Article 2 Sick leave"


def test_a_kept_section_is_for_its_readers_alone_and_knows_its_new_folder(company, django_assert_num_queries):
    reader = Reader.of(company.hr)
    [hit] = search(reader, "sick leave", 1)
    with django_assert_num_queries(0):
        assert section_cache.sections(reader, [hit.section.pk])[hit.section.pk] is hit.section
    assert section_cache.sections(Reader.of(company.outsider), [hit.section.pk]) == {}
    move(None, [company.leave], company.secrets)
    [hit] = search(Reader.of(company.hr), "sick leave", 1)
    assert hit.section.revision.document.folder_id == company.secrets.pk
