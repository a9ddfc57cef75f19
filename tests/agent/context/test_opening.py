"""The map, the signposts, and what the built-in navigator makes of them."""

import re

import pytest

from agent.context.signposts import find, signposts
from agent.context.tree_map import tree_map
from agent.history.steps import walk_record
from agent.models import Origin, Status
from agent.walk.asking import ask
from knowledge.access import Reader
from knowledge.changes.dating import Wording
from knowledge.changes.publishing import move, publish
from knowledge.models import Document
from tests.company import folder, write


def regulation(title, articles):
    return f"# {title}\n\n" + "\n\n".join(
        f"## 第{n}条 {label}\n\n{text}" for n, (label, text) in enumerate(articles, 1)
    )


def posted(user, question, budget=3400):
    reader = Reader.of(user)
    return signposts(reader, find(reader, [question]), budget)


def asked(user, question):
    return ask(user, question, origin=Origin.EVALUATION)


def test_a_small_library_is_mapped_whole_and_the_map_is_shared_until_a_write(company):
    mapped = tree_map(Reader.of(company.employee), 3000)
    assert all(section.handle in mapped.ids for section in Reader.of(company.employee).sections())
    assert "Zephyr" not in mapped.excerpt.text
    assert tree_map(Reader.of(company.reviewer), 3000) is mapped
    assert tree_map(Reader.of(company.outsider), 3000).excerpt.text == ""
    move(None, [company.leave], company.secrets)
    assert "Leave" not in tree_map(Reader.of(company.employee), 3000).excerpt.text


def test_a_folder_too_wide_to_list_takes_nothing_from_the_rest_of_the_map(company):
    minutes = folder("Minutes", readers=["Staff"], search_only=True)
    publish(None, [Wording(Document(key=f"m{n}", folder=minutes), f"Meeting {n}", "Agreed.", None) for n in range(101)])
    mapped = tree_map(Reader.of(company.employee), 3000).excerpt.text
    assert "Minutes" in mapped
    assert "Meeting" not in mapped
    assert "Sick leave" in mapped


def test_a_large_library_keeps_every_budget(company):
    for n in range(12):
        articles = [(f"手当の支給<map>その{k}" * 3, "手当を支給する。" * (1 + k * n)) for k in range(30)]
        write(folder(f"部門{n}", readers=["Staff"]), f"rule-{n}", regulation(f"手当規程{n}", articles))
    for budget in (30, 200, 1000, 3000):
        assert 0 < tree_map(Reader.of(company.employee), budget).excerpt.tokens <= budget
        assert posted(company.employee, "手当の支給", budget).tokens <= budget
    assert "There are more" in tree_map(Reader.of(company.employee), 30).excerpt.text
    for question in ("手当の支給は？", "手当の支給は？" * 280):
        opening = walk_record(company.employee, asked(company.employee, question))["opening"]
        assert opening["read"]
        assert opening["prefix_tokens"] <= 4500
        assert opening["question_tokens"] <= 3500


def test_an_article_comes_with_the_chapter_that_says_whom_it_is_for(company):
    staff = "## 第1章 正社員\n\n### 第1条 賞与\n\n賞与を支給する。"
    write(company.rules, "pay", f"# 賃金規程\n\n{staff}\n\n## 第2章 臨時社員\n\n### 第2条 賞与\n\n賞与は支給しない。")
    write(folder("第3章 嘱託", company.rules), "pay-3", "賞与は個別に定める。", title="賃金規程 第3条 賞与")
    text = posted(company.employee, "賞与").text
    for chapter, rule in {
        "第1章 正社員": "を支給する",
        "第2章 臨時社員": "は支給しない",
        "第3章 嘱託": "は個別に",
    }.items():
        assert re.search(rf"\(in {chapter}\)\n\[s\d+\.1\] 賞与{rule}", text)


def test_rows_stand_under_their_regulation_and_name_their_node(company):
    write(company.rules, "gym", regulation("体育館規程", [("利用", f"{k + 10}時に体育館を開く。") for k in range(20)]))
    text = posted(company.employee, "体育館", 600).text
    assert text.count("体育館規程:") == 1
    assert re.search(r"^ s\d+ 第15条 利用: 24時に体育館を開く。 n\d+$", text, re.MULTILINE)


def test_an_exception_comes_with_its_rule_though_it_shares_no_word_with_the_question(company):
    articles = [("制服", "制服を着用する。"), ("特例", "前条の規定にかかわらず、夏は自由とする。")]
    write(company.rules, "dress", regulation("服務心得", articles))
    assert "夏は自由とする" in posted(company.employee, "制服").text
    assert "夏は自由とする" in asked(company.employee, "制服").citations[-1]["quote"]


def test_purpose_clauses_and_whole_chapters_take_no_room_from_rules(company):
    chapter = "\n\n".join(f"### 第{n}条 心得\n\n規律を守る。" for n in range(3, 9))
    text = "# 制服規程\n\n## 第1章 総則\n\n### 第1条 目的\n\n制服について定める。\n\n### 第2条 貸与\n\n"
    write(company.rules, "dress", f"{text}制服を貸与する。第2章を準用する。\n\n## 第2章 服務\n\n{chapter}")
    excerpt = posted(company.employee, "制服の貸与")
    assert "第1条 目的" in excerpt.text
    assert "第1条 目的" not in [passage.section.label for passage in excerpt.passages]
    assert excerpt.text.count("refers to") == 1


def test_runners_up_get_a_short_excerpt_that_is_not_padded_with_addresses(company):
    for n in range(20):
        text = f"駐輪場{n}は届け出て使う。\n\n{'料金は別に定める。' * 200}\n\n問合せは総務部へ。"
        write(company.rules, f"faq-{n}", text, title=f"駐輪場{n}")
    excerpt = posted(company.employee, "駐輪場")
    assert len(excerpt.read) > 10
    assert "問合せ" not in excerpt.text


def test_a_section_that_nearly_fits_is_finished(company):
    write(company.rules, "keys", regulation("文書規程", [("金庫", "\n\n".join(["金庫の鍵は部長が持つ。" * 9] * 10))]))
    assert len(posted(company.employee, "金庫").passages) == 10


@pytest.mark.parametrize("separator", ["", "\n\n"], ids=["one paragraph", "many"])
def test_the_matching_part_of_a_long_section_is_quoted_and_marked_as_a_part(company, separator):
    filler = [f"書類{n}号は所定の棚に保管するものとする。" for n in range(300)]
    rule = "金庫の鍵は総務部長が持つ。"
    write(company.rules, "keys", regulation("文書規程", [("保管", separator.join([*filler, rule, *filler]))]))
    assert re.search(rf"<section s\d+ partial>.*{rule}", posted(company.employee, "金庫の鍵").text, re.DOTALL)
    walk = asked(company.employee, "金庫の鍵")
    assert rule in walk.citations[0]["quote"]
    assert ("書類0号" in walk.answer.split(rule)[0]) == bool(separator)
    assert walk.answer.count("> …") >= 1


def test_the_builtin_navigator_cites_the_best_paragraph_and_shows_its_proviso(company):
    walk = asked(company.employee, "宿泊費の上限はいくら？")
    assert "9,000円" in walk.citations[0]["quote"]
    assert "実家に宿泊する場合" in walk.answer


@pytest.mark.parametrize("question", ["Which team won the football World Cup this year?", "今日の天気は？", "?"])
def test_the_builtin_navigator_declines_a_chance_match(company, question):
    walk = asked(company.employee, question)
    assert (walk.status, walk.citations) == (Status.NOT_FOUND, [])
