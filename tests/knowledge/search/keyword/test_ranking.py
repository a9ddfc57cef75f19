import random
from datetime import date

import pytest

from knowledge.search.keyword.index import Index, IndexedSection, encode
from knowledge.search.keyword.query import parse
from knowledge.search.keyword.ranking import WEAK, best_first, rank

DAY = date(2026, 4, 1)
WORDS = ["休暇", "出張", "賃金", "給料", "申請", "会社", "leave", "travel", "pay", "claim", "days", "。"]


def entry(number, text, title="", folder=1, effective=date.min, until=date.max, card=""):
    return IndexedSection(number, number, folder, effective, until, encode(title, [], "", [text], card), title)


def ranked(index, question, folders=(1,), limit=300):
    return rank(index, index.visible(folders, DAY), parse(question), limit)


def order(question, *texts):
    return list(ranked(Index().plus([entry(n, text) for n, text in enumerate(texts)]), question).scores)


@pytest.mark.parametrize("seed", range(8))
def test_hidden_sections_and_the_order_of_loading_change_no_bit_of_a_score(seed):
    chance = random.Random(seed)

    def text(most):
        return chance.choice([" ", "の"]).join(chance.choices(WORDS, k=chance.randint(1, most)))

    hiding = [{"folder": 2}, {"effective": date(2026, 4, 2)}, {"until": DAY}]
    seen = [entry(n, text(6), text(2)) for n in range(0, 600, 2)]  # More than are reranked, with many ties.
    mixed = seen + [entry(n, text(40), text(4), **chance.choice(hiding)) for n in range(1, 600, 2)]
    chance.shuffle(mixed)
    index = Index().plus([entry(each.section, text(9)) for each in seen[:50]])
    index = index.without([each.document for each in seen[:50]])
    while mixed:
        size = chance.randint(1, 80)
        index, mixed = index.plus(mixed[:size]), mixed[size:]
    alone = Index().plus(seen)
    for question in (text(6) for _ in range(10)):
        one, other = ranked(index, question), ranked(alone, question)
        assert one == other
        assert list(one.scores) == list(other.scores)


def test_an_edit_shares_the_large_run_and_runs_stay_few():
    index = before = Index().plus([entry(n, f"leave {n} days") for n in range(2000)])
    for n in range(100):
        index = index.without([n]).plus([entry(n, "travel claim")])
    assert index.runs[0] is before.runs[0]
    assert len(index.runs) <= 8
    assert list(ranked(index, "travel").scores) == list(range(100))
    assert not ranked(before, "travel").scores


def test_words_side_by_side_beat_the_same_words_apart():
    assert order("sick leave", "Leave forms. Pay when sick.", "Pay forms. When sick leave.") == [1, 0]


def test_the_exact_word_beats_its_synonym_which_beats_nothing():
    assert order("給料", "出張を命じる", "賃金を支払う", "給料を支払う") == [2, 1]


def test_filler_counts_for_less_than_the_subject():
    assert order("日当を教えて", "後輩に教える", "出張の日当")[0] == 1


def test_the_heading_that_says_little_else_wins():
    titles = ["育児休業の申請を取り下げる期限", "育児休業の申請"]
    index = Index().plus([entry(0, "届け出る", titles[0]), entry(1, "取り下げる期限を届け出る", titles[1])])
    assert list(ranked(index, "育児休業の申請").scores) == [1, 0]


def test_a_cards_words_find_its_section():
    index = Index().plus([entry(0, "Per diem is paid.", card="pocket money"), entry(1, "Lodging is paid.")])
    assert list(ranked(index, "pocket money").scores) == [0]


@pytest.mark.parametrize("others", [0, 500])
def test_strength_tells_a_real_match_from_chance_in_a_library_of_any_size(others):
    texts = ["Employees receive 20 days of annual leave each year.", *(f"Form {n} is filed." for n in range(others))]
    index = Index().plus([entry(n, text) for n, text in enumerate(texts)])
    real, chance = (
        ranked(index, "How much annual leave do I get?"),
        ranked(index, "Which team won the football World Cup this year?"),
    )
    assert chance.scores[0] / chance.scale < WEAK < real.scores[0] / real.scale


@pytest.mark.parametrize("question", ["", "。", "the", "\0", "\ud800", "あ" * 100_000, "第" + "9" * 5000 + "条", "§"])
def test_a_question_without_a_known_word_finds_nothing(question):
    assert order(question, "Annual leave", "") == []
    assert not ranked(Index(), question).scores


def test_the_first_paragraph_wins_unless_another_matches_clearly_better():
    paragraphs = ["Staff receive twenty days of leave.", "Unused leave expires.", "Forms are online."]
    index = Index().plus([entry(0, "\n".join(paragraphs))])
    assert best_first(paragraphs, ranked(index, "leave").weights) == [0, 1, 2]
    assert best_first(paragraphs, ranked(index, "When does leave expire?").weights) == [1, 0, 2]
