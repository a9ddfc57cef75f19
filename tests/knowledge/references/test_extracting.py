import pytest

from knowledge.references.extracting import names_of, references, short_names


def found(text, number="10", title="規程"):
    """Each reference as name#addresses, with ! if it makes an exception."""
    return [
        f"{reference.names[-1] if reference.names else ''}#{','.join(reference.addresses)}{'!' * reference.exception}"
        for reference in references(text, number, short_names(title, text))
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("第５条第２項に定める。", ["#5"]),
        ("本規程第二十三条の二による。", ["#23-2"]),
        ("第5条の3日間", ["#5"]),
        ("前条の場合", ["#9,9+"]),
        ("次条に定める", ["#10-2,11"]),
        ("手当は賃金規程第3章による。", ["賃金規程#ch3"]),
        ("「賃金規程」の第3条及び4条の規定にかかわらず、第7条による。", ["賃金規程#3!", "賃金規程#4!", "#7"]),
        ("第3条第1項から第5条までの規定は、役員には適用しない。", ["#3,4,5,3+,4+!"]),
        ("別表１及び附則第2条", ["#app1", "#suppl-2"]),
        ("第2章第1節", ["#ch2/div1"]),
        ("別に定める育児・介護休業等に関する規則による。", ["介護休業等に関する規則#"]),
        ("就業規則及び賃金規程の定めにかかわらず", ["就業規則#!", "賃金規程#!"]),
        ("労働基準法（昭和22年法律第49号）第39条を守る。同法第40条も同じ。", ["労働基準法#39", "労働基準法#40"]),
        ("就業規則（以下「規則」という。）に基づく。規則第5条による。", ["就業規則#", "就業規則#5"]),
        ("この規則及び社内規程を守り、3条件を満たす。", []),
        ("[賃金規程](002_賃金規程.md)第3条による。", ["賃金規程#3"]),
        ("**賃金規程**第3条による。", ["賃金規程#3"]),
        ("See the [Travel Policy](travel.md), section 4.", ["travelpolicy#4"]),
        ("See section 4 of the *Travel Policy*.", ["travelpolicy#4"]),
        ("See section 4.2(a).", ["#4.2"]),
        ("Notwithstanding section 4.2 of the Travel Policy, see Appendix A.", ["travelpolicy#4.2!", "#appa"]),
        ("Except as provided in Sections 3 and 5, pay is due.", ["#3!", "#5!"]),
        ("Rules 2.1 to 2.3 of this Policy do not apply.", ["#2.1,2.2,2.3!"]),
        ("Under the Travel Policy, Chapter II applies.", ["travelpolicy#ch2"]),
        ("The Code of Conduct and the Travel Policy apply.", ["codeofconduct#", "travelpolicy#"]),
        ("This Policy is part of the job, as in paragraph 2.", []),
    ],
)
def test_references(text, expected):
    assert found(text) == expected


@pytest.mark.parametrize(
    ("name", "outside"), [("FSMR", True), ("Federal Decree 20", True), ("the Pay Act", True), ("the Pay Policy", False)]
)
def test_a_law_or_a_bare_abbreviation_is_not_expected_here(name, outside):
    assert references(f"See section 3 of {name}.", "1", {})[0].outside == outside


def test_an_enforcement_order_calls_its_act_by_one_letter():
    assert found("法第二条に規定する", title="労働基準法施行規則") == ["労働基準法#2"]


def test_a_longer_name_is_not_read_as_a_shorter_one():
    [reference] = references("詳細はパート就業規則第5条による。", "1", {})
    assert "就業規則" not in reference.names
    assert reference.text == "パート就業規則第5条"


@pytest.mark.parametrize(
    "title", ["就業規則", "001_就業規則", "就業規則（2027年版）", "株式会社あおば 就業規則", "就業規則_2027"]
)
def test_a_regulation_answers_to_its_bare_name(title):
    assert "就業規則" in names_of(title)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("労基法第15条、労基則第５条", ["労基法#15", "労基則#5"]),
        ("原則第5条による。本則第6条", ["#5", "#6"]),
        ("民法第1条と賃金規程第2条による。同法第3条と同規程第4条。", ["民法#1", "賃金規程#2", "民法#3", "賃金規程#4"]),
        ("学則第5条に基づく。", ["学則#5"]),
    ],
)
def test_short_names_of_laws(text, expected):
    assert found(text) == expected


@pytest.mark.parametrize(("text", "outside"), [("安衛則第5条", True), ("三六協定による", True), ("学則第5条", False)])
def test_what_is_not_expected_here(text, outside):
    assert references(text, "1", {})[0].outside == outside
