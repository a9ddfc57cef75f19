from datetime import timedelta

from django.utils import timezone

from knowledge.access import Reader
from knowledge.changes.publishing import set_withdrawn
from knowledge.references import checking, resolving
from tests.company import folder, write

PAY = """# 賃金規程
第1章 総則
第1条 就業規則第2条に基づく。旅費は出張旅費規程第2条による。
第2章 手当
第2条 別表1による。
第2条の2 前条及び第9条による。労働基準法第37条を守る。
第3条 前条の規定にかかわらず、支給しない。
別表1
五千円。
"""


def linked(user, key, as_of=None):
    """A section's links: > goes out, < comes in, ! makes an exception."""
    reader = Reader.of(user, as_of)
    section = reader.sections().get(key=key)
    found = resolving.links_of(reader, [section])[section.pk]
    return [f"{'<' if link.incoming else '>'}{link.section.key}{'!' * link.exception}" for link in found]


def test_links_run_both_ways_with_exceptions_first(company):
    write(company.rules, "pay", PAY)
    assert linked(company.employee, "travel#2") == ["<travel#3!", "<pay#1"]
    assert linked(company.employee, "pay#2") == [">pay#app1", "<pay#2-2"]
    assert linked(company.employee, "pay#3") == [">pay#2-2!"]


def test_a_chapter_a_range_and_a_whole_regulation(company):
    write(company.rules, "pay", PAY)
    write(
        company.rules,
        "note",
        "# 細則\n第1条 賃金規程第2章による。\n第2条 賃金規程第1条から第3条まで。\n第3条 賃金規程による。",
    )
    assert linked(company.employee, "note#1") == [">pay#2", ">pay#2-2", ">pay#3"]
    assert sorted(linked(company.employee, "note#2")) == [">pay#1", ">pay#2", ">pay#2-2", ">pay#3"]
    assert linked(company.employee, "note#3") == [">pay#1"]


def test_a_forbidden_section_is_a_missing_one(company):
    write(company.rules, "memo", "# Memo\nSee Article 1 of the Zephyr Bonus Plan.")
    write(company.secrets, "side", "# Side letter\nNotwithstanding Article 1 of the Leave Policy, 40 days.")
    assert linked(company.hr, "memo#top") == [">zephyr-plan#1"]
    assert linked(company.hr, "leave#1") == ["<side#top!"]
    assert linked(company.employee, "memo#top") == linked(company.employee, "leave#1") == []
    assert not checking.broken(Reader.of(company.hr))
    assert [mention.section.key for mention in checking.broken(Reader.of(company.employee))] == ["memo#top"]
    everything = list(Reader.of(company.admin).sections())
    outsider = Reader.of(company.outsider)
    assert not any(resolving.links_of(outsider, everything).values())
    assert not checking.broken(outsider)


def test_forbidden_mentions_do_not_crowd_out_readable_ones(company):
    text = "\n".join(f"第{n}条 出張旅費規程第1条にかかわらず。" for n in range(1, 2 * resolving.LIMIT))
    write(company.secrets, "many", "# 特例\n" + text)
    write(company.rules, "memo", "# 覚書\n出張旅費規程第1条による。")
    assert linked(company.employee, "travel#1") == ["<memo#top"]
    assert len(linked(company.hr, "travel#1")) == resolving.LIMIT
    reader = Reader.of(company.hr)
    [referring] = resolving.referrers(reader, reader.sections().filter(key="travel#1")).values()
    assert len(referring) == 2 * resolving.LIMIT


def test_links_follow_the_wording_in_force_without_relinking(company):
    today = timezone.localdate()
    write(company.rules, "pay", PAY, effective=today - timedelta(9))
    assert [mention.text for mention in checking.broken(Reader.of(company.employee))] == ["就業規則第2条", "第9条"]
    write(company.rules, "work", "# 就業規則\n第1条（目的）甲。\n第2条（賃金）乙。", effective=today - timedelta(5))
    work = write(company.rules, "work", "# 就業規則\n第1条（目的）甲。\n第2条（休日）丙。\n第3条（賃金）乙。")
    assert linked(company.employee, "pay#1", today - timedelta(1)) == [">work#2"]
    assert linked(company.employee, "pay#1") == [">work#2", ">travel#2"]
    set_withdrawn(None, [work], True)
    assert linked(company.employee, "pay#1") == [">travel#2"]


def test_rows_that_are_one_article_each(company):
    chapter = folder("第5章　休暇", folder("就業規則", company.rules))
    write(chapter, "r36", "前条の休日に代える。", title="就業規則 第36条　代休")
    write(chapter, "r35", "休日は次条による。", title="就業規則 第35条　休日")
    assert linked(company.employee, "r36#36") == [">r35#35", "<r35#35"]
    write(chapter, "r35b", "振り替える。", title="第35条の2 振替")
    write(company.rules, "memo", "就業規則第5章の例外とする。", title="覚書")
    assert linked(company.employee, "r36#36") == ["<memo#top!", ">r35b#35-2"]
    assert linked(company.employee, "r35#35") == ["<memo#top!", ">r35b#35-2"]


def test_english_clauses_are_found_inside_their_section(company):
    policy = "# Travel Policy\n## 4 Hotels\n### 4.1 Rates\n4.1.1 Pay less.\n\n4.1.2 Ask.\n## 5 Claims\nSee section 4."
    write(company.rules, "policy", policy)
    write(company.rules, "memo", "# Memo\nSee section 4.1.2 of the Travel Policy.")
    assert linked(company.employee, "policy#4.1") == ["<policy#5", "<memo#top"]


def test_the_nearest_of_two_regulations_with_one_name_is_meant(company):
    for name in ("east", "west"):
        home = folder(name, company.rules)
        write(home, f"{name}-work", "# 就業規則\n第1条 甲。\n第2条 乙。")
        write(folder("細則", home), f"{name}-memo", "# 覚書\n就業規則第2条による。")
    assert linked(company.employee, "west-memo#top") == [">west-work#2"]
    assert linked(company.employee, "east-work#2") == ["<east-memo#top"]


def test_any_number_of_sections_takes_four_queries_and_then_two(company, django_assert_num_queries):
    write(company.rules, "pay", PAY)
    reader = Reader.of(company.employee)
    sections = list(reader.sections())
    for queries in (4, 2):
        with django_assert_num_queries(queries):
            assert [link.section.heading for each in resolving.links_of(reader, sections).values() for link in each]


def test_a_name_that_many_documents_share_does_not_link_them_all(company):
    for n in range(resolving.LIMIT + 1):
        write(company.rules, f"piece{n}", "Keep capital.", title=f"Capital Rules (CAP) Note {chr(97 + n)}")
    write(company.rules, "memo", "# Memo\nSee the Capital Rules (CAP) and the CAP Rulebook.")
    assert linked(company.employee, "memo#top") == [">piece0#top"]
    assert linked(company.employee, "piece5#top") == []
