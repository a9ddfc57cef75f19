import pytest

from agent.citations.figures import mark_unsupported
from agent.citations.markers import resolve
from agent.citations.passages import passages
from knowledge.models import Revision, Section

SECTION = Section(pk=7, revision=Revision(title="Rules"), label="Pay", paragraphs=["One.", "Two.", "Three."])
EVIDENCE = {passage.marker: passage for passage in passages(SECTION)}


@pytest.mark.parametrize(
    ("text", "answer", "paragraphs"),
    [
        ("A [s7.2]. B [s7.1][s7.2].", "A [1]. B [2][1].", [2, 1]),
        ("A[s7.1, s7.3]", "A[1][2]", [1, 3]),
        ("A【s7.2】", "A[1]", [2]),
        ("A [s7.2-3]", "A [1][2]", [2, 3]),
        ("A [s7]", "A [1][2][3]", [1, 2, 3]),
        ("A [s7.4] [s8.1].", "A.", []),
        ("A [[s8.1]1]", r"A \[⟦1⟧]", []),
    ],
)
def test_markers(text, answer, paragraphs):
    resolved, cited = resolve(text, EVIDENCE, "")
    assert (resolved, [passage.paragraph for passage in cited]) == (answer, paragraphs)


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        ("12,000円", "１２０００円"),
        ("12,000円", "一万二千円"),
        ("1万2千円", "12,000円"),
        ("1.2万円", "1万2,000円"),
        ("二十日", "20日"),
        ("25 days", "twenty-five days"),
        ("4月1日", "1 April"),
        ("9:00 to 17:30", "午前9時から17時30分"),
        ("1. First\n2. Second", ""),
        ("一般の従業員", ""),
    ],
)
def test_a_figure_in_another_spelling_is_supported(answer, source):
    assert mark_unsupported([answer], source) == [answer]


def test_other_figures_are_marked():
    assert mark_unsupported(["2,500円×2で5,000円、三日"], "2,500円 2") == ["2,500円×2で⟦5,000⟧円、⟦三⟧日"]
