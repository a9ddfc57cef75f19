from datetime import timedelta

import pytest
from django.utils import timezone

from knowledge.access import Reader
from knowledge.actions.documents import take_effect
from knowledge.actions.folders import delete_folder, save_folder
from knowledge.models import Section
from knowledge.tree import browsing
from knowledge.tree.compiling import compile_now
from tests.company import folder, person, write
from tests.knowledge.tree.builders import entries, entry, notes, outline, regulation

DAY = timedelta(days=1)


def labels(listed):
    return [each.label for each in listed]


def test_a_document_has_its_chapters_at_once_without_needless_levels(rules, employee):
    write(rules, "work", regulation(2, 1, 14))
    write(rules, "short", regulation(2).replace("就業規則", "細則"))
    assert [line for line in outline(employee) if not line.startswith("    ")] == [
        "Rules",
        *[" 細則", "  第1条 条名1", "  第2条 条名2"],
        *[" 就業規則", "  第1章 章名1", "   第1条 条名1", "   第2条 条名2", "  第3条 条名3"],
        *["  第3章 章名3", "   第4条 – 第10条", "   第11条 – 第17条"],
    ]
    assert entry(employee, "第1章 章名1").guide == "条名1; 条名2"


def test_rows_of_one_article_keep_their_order_in_runs(rules, employee):
    law = folder("就業規則", rules)
    for number in reversed(range(1, 15)):
        write(law, f"row-{number % 5}-{number}", "本文。", title=f"就業規則 第{number}条 条名")
    compile_now()
    assert outline(employee)[:4] == ["Rules / 就業規則", " 第1条 – 第7条", "  第1条 条名", "  第2条 条名"]
    assert outline(employee)[-1] == "  第14条 条名"


def test_trails_paths_and_sections_agree(rules, employee):
    write(rules, "work", regulation(2, 2))
    reader, chapter = Reader.of(employee), entry(employee, "第2章 章名2")
    sections = browsing.sections_under(reader, chapter.id)
    assert labels(sections) == ["第3条 条名3", "第4条 条名4"]
    assert len(browsing.sections_under(reader, "work")) == 4
    path = browsing.section_paths(reader, sections)[sections[0].pk]
    assert labels(path) == ["Rules", "就業規則", "第2章 章名2"]
    assert browsing.paths(reader, [chapter.id, "work"]) == {chapter.id: path, "work": path[:2]}
    assert browsing.children(reader, ["work"])["work"][1] == chapter


def test_forbidden_missing_and_malformed_ids_look_the_same(company):
    notes(company.secrets, 30)
    compile_now()
    secret = [e.id for _, e in entries(company.hr) if e.folder == company.secrets.pk]
    ids = [*secret, "zephyr-plan", "n999999", "n" + "9" * 30, "", "n-1", "a\0b", "\ud800"]
    for user in (company.employee, company.outsider):
        reader = Reader.of(user)
        assert browsing.children(reader, ids) == browsing.paths(reader, ids) == browsing.see_also(reader, ids) == {}
        assert not any(browsing.sections_under(reader, id) for id in ids)
        hidden = Section.objects.filter(revision__document=company.bonus)
        assert not any(browsing.section_paths(reader, hidden).values())
    assert outline(company.outsider) == []


def test_a_subfolders_reader_sees_nothing_of_its_parent(rules):
    write(folder("第1章", folder("就業規則", rules), readers=["Guests"]), "one", "本文。", title="就業規則 第1条 目的")
    guest = person("guest", "Guests")
    reader = Reader.of(guest)
    assert outline(guest) == ["第1章", " 就業規則 第1条 目的"]
    assert [labels(path) for path in browsing.section_paths(reader, reader.sections()).values()] == [["第1章"]]


def test_a_past_day_has_its_own_sections_and_no_guides(rules, employee):
    today = timezone.localdate()
    write(rules, "work", regulation(2), title="旧規則", effective=today - 9 * DAY)
    write(rules, "work", regulation(2, 2))
    write(rules, "new", "# New\n\nText.")
    write(rules, "future", "# Future\n\nText.", effective=today + DAY)
    assert outline(employee, today - DAY) == ["Rules", " 旧規則", "  第1条 条名1", "  第2条 条名2"]
    assert not any(each.guide or each.about for _, each in entries(employee, today - DAY))
    assert "Future" not in repr(entries(employee))
    then = Reader.of(employee, today - DAY)
    assert labels(browsing.section_paths(then, then.sections()).popitem()[1]) == ["Rules", "旧規則"]
    assert browsing.children(then, [entry(employee, "第2章 章名2").id]) == {}


@pytest.mark.parametrize("swept", [False, True])
def test_a_revision_shows_on_its_day_even_before_the_sweep(rules, employee, monkeypatch, swept):
    tomorrow = timezone.localdate() + DAY
    write(rules, "note", "# Old\n\nText.")
    write(rules, "note", regulation(2), effective=tomorrow)
    assert outline(employee) == ["Rules", " Old"]
    monkeypatch.setattr(timezone, "localdate", lambda: tomorrow)
    if swept:
        take_effect()
    assert outline(employee) == ["Rules", " 就業規則", "  第1条 条名1", "  第2条 条名2"]


def test_folders_are_followed_as_they_are_renamed_moved_and_deleted(rules, employee):
    one, two = folder("A", rules), folder("B", rules)
    one.name, one.parent = "C", two
    save_folder(None, one)
    assert outline(employee) == ["Rules", " B", "  C"]
    delete_folder(None, one)
    assert outline(employee) == ["Rules", " B"]
    assert entry(employee, "B").guide == ""


def test_a_chain_of_only_subfolders_is_one_entry(rules, employee):
    middle = folder("Japan", rules, readers=["Guests"])
    write(folder("Tokyo", middle, readers=["Locals"]), "parking", "# Parking\n\nNone.")
    compile_now()
    assert outline(employee) == ["Rules / Japan / Tokyo", " Parking"]
    assert outline(person("guest", "Guests")) == ["Japan / Tokyo", " Parking"]
    local = Reader.of(person("local", "Locals"))
    assert labels(browsing.paths(local, ["parking"])["parking"]) == ["Tokyo", "Parking"]
    write(middle, "visas", "# Visas\n\nAsk.")
    assert outline(employee) == ["Rules", " Japan", "  Visas", "  Tokyo", "   Parking"]
    compile_now()
    assert outline(employee) == ["Rules / Japan", " Visas", " Tokyo", "  Parking"]


def test_named_subfolders_stay_on_show_and_appendices_come_last(rules, employee):
    notes(rules, 16)
    law = folder("就業規則", rules)
    write(law, "a", "本文。", title="就業規則 附則")
    for number in range(1, 13):
        folder(f"第{number}章", law)
    compile_now()
    assert {each.kind for depth, each in entries(employee) if depth == 1} == {"topic", "folder"}
    assert [each.label for _, each in entries(employee) if each.kind == "run"] == ["第1章 – 第6章", "第7章 – 附則"]
    for name in "ABCDEFGHIJKL":
        folder(name, rules)
    compile_now()
    assert any(each.kind == "topic" and "A, B" in each.label for _, each in entries(employee))


def test_an_exception_that_many_siblings_share_is_left_out(rules, employee):
    for key, day in zip("abcd", ["Sundays"] * 3 + ["Mondays"], strict=True):
        write(rules, key, f"Desk {key} helps. It is open except on {day}.", title=key)
    guides = [each.guide for _, each in entries(employee) if each.is_leaf]
    assert guides == ["Desk a helps.", "Desk b helps.", "Desk c helps.", "Desk d helps. It is open except on Mondays."]
