import random

import pytest

from knowledge.tree.balancing import Group, Runs, balance, height, members
from knowledge.tree.extracts import natural, numbered, section_extract
from knowledge.tree.grouping.topics import Topics, keywords, name, phrases


def renumbered(group, numbers):
    children = [numbers[c] if isinstance(c, int) else renumbered(c, numbers) for c in group.children]
    return Group(children, group.node_id)


def check(top, size, widest, most_top):
    assert sorted(members(top)) == list(range(size))
    assert len(top.children) <= most_top
    assert all(2 <= len(group.children) <= widest for group in top.descendants())


@pytest.mark.parametrize(("widest", "top"), [(3, 2), (5, 5), (12, 8)])
@pytest.mark.parametrize("end", ["start", "end", "anywhere"])
def test_runs_stay_ordered_narrow_and_shallow_as_they_grow(widest, top, end):
    chance, tree = random.Random(0), Group([])
    for size in range(1, 250):
        at = {"start": 0, "end": size - 1, "anywhere": chance.randrange(size)}[end]
        tree = balance(size, renumbered(tree, [n + (n >= at) for n in range(size)]), Runs(), widest, top)
        check(tree, size, widest, top)
        assert members(tree) == list(range(size))
    assert height(tree) <= height(balance(size, Group([]), Runs(), widest, top)) * 2 + 1


@pytest.mark.parametrize("texts", [[""] * 40, ["same words"] * 40, [f"word{n}" for n in range(40)]])
@pytest.mark.parametrize(("widest", "top"), [(3, 2), (12, 8)])
def test_members_with_nothing_to_tell_them_apart_still_fit(texts, widest, top):
    tree = balance(20, Group([]), Topics(texts[:20]), widest, top)
    check(balance(40, tree, Topics(texts), widest, top), 40, widest, top)


@pytest.mark.parametrize(
    "subjects",
    [
        ["出張 旅費 宿泊 日当 航空券", "育児 休業 産前 産後 看護", "情報 漏洩 暗号 端末 認証"],
        [
            "travel hotel flights mileage visa",
            "parental leave birth nursing child",
            "breach laptop login malware token",
        ],
    ],
)
def test_topics_follow_the_subject_and_are_named_for_it(subjects):
    titles = [" ".join(random.Random(n).sample(subjects[n % 3].split(), 3)) for n in range(24)]
    tree = balance(24, Group([]), Topics([keywords(title, "") for title in titles]), 12, 8)
    assert sorted(members(topic) for topic in tree.children) == [list(range(n, 24, 3)) for n in range(3)]
    own, around = phrases(" ".join(titles[::3]), ""), phrases(" ".join(titles), "")
    assert set(name(own, around).replace("・", ", ").split(", ")) <= set(subjects[0].split())


def test_a_member_of_two_subjects_is_listed_under_see_also():
    topics = Topics(["hotel flight"] * 8 + ["salary bonus"] * 8 + ["hotel flight salary bonus"])
    tree = balance(17, Group([]), topics, 12, 8)
    [(member, topic)] = topics.see_also(tree, range(17)).items()
    assert member == 16
    assert member not in members(topic)


def test_numbers_sort_by_value():
    titles = ["法 第二条（定義）", "法 第二条の二", "法 第３条", "法 第十条", "規則 1.9", "規則 1.10", "規則 1.10.1"]
    assert sorted(titles[3:] + titles[:3], key=natural) == titles
    assert all(map(numbered, titles))
    assert not any(map(numbered, ["3歳児の健診はいつですか", "How do I claim 20 days?"]))


def test_an_extract_keeps_the_exception():
    assert (
        section_extract(["1. 日当を支給する。額は別に定める。", "2. ただし、日帰りは除く。"])
        == "日当を支給する。\nただし、日帰りは除く。"
    )
    assert section_extract(["**Meals** are [paid](x.md). Keep receipts. Alcohol is not, unless agreed."]) == (
        "Meals are paid.\nAlcohol is not, unless agreed."
    )
