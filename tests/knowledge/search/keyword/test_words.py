from concurrent.futures import ThreadPoolExecutor

import pytest

from knowledge.search.keyword.glossary import official_words
from knowledge.search.keyword.words import content_words, words


def terms_in(text):
    return {each for word in words(text) for each in (word.form, *word.related)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("年次有給休暇を取得した", ["年次", "有給", "休暇", "取得", "為る"]),
        ("The Employees are travelling", ["employe", "travel"]),
        ("ＰＣを１２，０００円で", ["pc", "12000", "円"]),
        ("第二十三条", ["23", "条"]),
        ("연차 휴가", ["연차", "휴가"]),
        ("[Leave](https://example.com/forms)", ["leav"]),
        ("。、!? \n", []),
    ],
)
def test_content_words(text, expected):
    assert content_words(text) == expected


@pytest.mark.parametrize(
    ("one", "other"), [("ゴミ", "ごみ"), ("給料", "賃金"), ("有休", "年次有給休暇"), ("蜂", "ハチ")]
)
def test_spellings_and_synonyms_share_a_term(one, other):
    assert terms_in(one) & terms_in(other)


def test_unrelated_words_share_none():
    assert not terms_in("給料") & terms_in("出張")


def test_text_past_the_tokenizers_limit_is_read_to_its_end():
    assert content_words("休暇を" * 30_000 + "出張")[-1] == "出張"
    assert content_words("\0\ud800 ㍿" * 3000 + " leave")[-1] == "leav"


def test_threads_do_not_disturb_each_other():
    texts = [f"第{n}条の出張旅費を精算する。Claims {n} expire." * 20 for n in range(64)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(content_words, texts)) == list(map(content_words, texts))


def test_the_glossary_matches_whole_phrases_in_any_inflection():
    assert "退職" in official_words("会社を辞めたい", ())[1]
    assert "annual leave" in official_words("Two days off?", ())[1]
    assert "annual leave" not in official_words("Two days in the office?", ())[1]


def test_the_companys_entry_replaces_the_starter_lists():
    own, starter = official_words("ボーナスはいつ？", (("ボーナス、夏冬", "期末手当"),))
    assert (own, starter) == ("期末手当", "")


def test_an_entry_without_words_matches_nothing():
    assert official_words("Hello? Hello!", (("?, ,", "salary"),)) == ("", "")
