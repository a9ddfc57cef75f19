from types import SimpleNamespace

from knowledge.parsing.section_ids import section_keys
from knowledge.parsing.splitting import split

PURPOSE = "（目的）この規則は、社員の労働条件を定める。"
LEAVE = "（年次有給休暇）採用日から6か月勤務した者に、10日の休暇を与える。"
PAY = "（賃金）毎月25日に、本人の口座へ振り込む。"
REMOTE = "（在宅勤務）週に2日まで、自宅で働くことができる。"


def suffixes(*editions):
    previous, former = [], []
    for edition in editions:
        text = edition if isinstance(edition, str) else "\n".join(f"第{n}条 {a}" for n, a in enumerate(edition, 1))
        parts = split(text, "規則")
        keys = section_keys("rules", parts, previous, {s.key for s in former} - {s.key for s in previous}, former)
        previous = [SimpleNamespace(key=key, **vars(part)) for key, part in zip(keys, parts, strict=True)]
        former += previous
    return [key.removeprefix("rules#") for key in keys]


def test_first_ids_are_numbers_or_names():
    assert suffixes("Intro.\n## 2nd day\nA.\n## Sick leave\nB.\n## Sick leave\nC.\n## 4.2 Hotels\nD.")[2:] == [
        "sick-leave",
        "sick-leavev2",
        "4.2",
    ]


def test_an_id_follows_its_article_through_renumbering_and_editing():
    assert suffixes([PURPOSE, LEAVE, PAY], [PURPOSE, REMOTE, LEAVE.replace("10日", "12日"), PAY]) == [
        "1",
        "2v2",
        "2",
        "3",
    ]


def test_articles_without_captions_are_followed_by_their_text():
    old = [article.partition("）")[2] for article in (PURPOSE, LEAVE, PAY)]
    assert suffixes(old, [old[0], old[2].replace("25", "20")]) == ["1", "3"]


def test_a_rewritten_article_keeps_its_id_by_its_caption():
    assert suffixes([PURPOSE, PAY], [PURPOSE, "（賃金）別に定める。"]) == ["1", "2"]


def test_an_id_is_never_given_to_another_article():
    assert suffixes([PURPOSE, LEAVE], [PURPOSE, PAY]) == ["1", "2v2"]
    assert suffixes([PURPOSE, LEAVE], [PURPOSE], [PURPOSE, PAY], [PURPOSE], [PURPOSE, REMOTE]) == ["1", "2v3"]


def test_a_one_section_document_keeps_its_id():
    assert suffixes("Ask HR.", "全く別の文。") == ["top"]


def test_a_restored_article_has_its_id_again():
    assert suffixes([PURPOSE, LEAVE], [PURPOSE, PAY], [PURPOSE, PAY, LEAVE]) == ["1", "2v2", "2"]
