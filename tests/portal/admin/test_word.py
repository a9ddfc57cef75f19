from datetime import date
from io import BytesIO

import docx
from docx.enum.section import WD_ORIENT

from knowledge.changes import planning
from knowledge.changes.dating import Wording
from knowledge.changes.publishing import publish
from knowledge.models import Change, Document, Level
from tests.company import BONUS, person, write
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.desk import Desk, url

OLD = """\
# 出張旅費規程

第1章 総則

第1条（目的）この規程は、出張の旅費について定める。

第2条（支度金）支度金を支給する。

第2章 旅費

第3条（日当）日当は、次の表による。

| 区分 | 日当 |
|---|---|
| 部長 | 3,000円 |
| 一般 | 2,500円 |

第4条（宿泊費）

1. 宿泊費は1泊9,000円を上限とする。
2. 実家に宿泊する場合は支給しない。

第5条（精算）帰着後5日以内に精算する。
"""
NEW = (
    OLD.replace("出張旅費規程", "国内旅費規程")
    .replace("第2条（支度金）支度金を支給する。\n\n", "")
    .replace("第2章 旅費", "第2章 旅費の支給")
    .replace("第3条", "第2条")
    .replace("2,500", "2,800")
    .replace("第4条（宿泊費）", "第3条（宿泊料）")
    .replace("9,000", "12,000")
    .replace("第5条", "第4条")
) + "\n第5条（領収書）領収書を <b>添える</b> & 保管する。\n"


def download(desk, address):
    response = desk.client.get(address)
    assert response["Content-Disposition"].startswith("attachment")
    return docx.Document(BytesIO(response.getvalue()))


def shown(cell):
    """Its text, with what is underlined in brackets."""
    lines = ("".join(f"[{run.text}]" if run.underline else run.text for run in each.runs) for each in cell.paragraphs)
    return "\n".join(lines).strip()


def cells(table):
    return [[shown(cell) for cell in row.cells] for row in table.rows]


def test_a_change_set_downloads_in_the_customary_form(plant, editor):
    document = write(plant.plant, "ryohi", OLD)
    change_set = planning.start(plant.editor, "物価の\x0b上昇", "総第12号")
    planning.add_wordings(plant.editor, change_set, [Wording(document, "国内旅費規程", NEW, date(2099, 4, 1))])
    planning.add_action(plant.editor, change_set, Change.Kind.WITHDRAW, [plant.shifts])
    file = download(editor, url("knowledge_changeset_word", change_set.pk))
    assert file.sections[0].orientation == WD_ORIENT.LANDSCAPE
    lines = {each.text for each in file.paragraphs}
    assert lines >= {"文書番号：総第12号", "改正理由：物価の上昇", "施行日：2099年4月1日"}
    assert file.paragraphs[-2].text.startswith("Shift Rules (")
    [table] = file.tables
    assert cells(table) == [
        ["改正後", "現行"],
        ["[国内]旅費規程", "[出張]旅費規程"],
        ["（削る）", "[第2条（支度金）]\n[支度金を支給する。]"],
        ["第2章 旅費[の支給]", "第2章 旅費"],
        ["第[2]条（日当）\n日当は、次の表による。", "第[3]条（日当）\n日当は、次の表による。"],
        [
            "第[3]条（宿泊[料]）\n1. 宿泊費は1泊[12,000]円を上限とする。\n2. 実家に宿泊する場合は支給しない。",
            "第[4]条（宿泊[費]）\n1. 宿泊費は1泊[9,000]円を上限とする。\n2. 実家に宿泊する場合は支給しない。",
        ],
        ["第[4]条（精算）\n（略）", "第[5]条（精算）\n（略）"],
        ["[第5条（領収書）]\n[領収書を <b>添える</b> & 保管する。]", "（新設）"],
    ]
    assert cells(table.cell(4, 0).tables[0]) == [["区分", "日当"], ["部長", "3,000円"], ["一般", "[2,800]円"]]


def test_the_compare_page_downloads_the_pair_that_it_shows(plant, editor):
    for hours in "76":
        write(plant.plant, "shifts", SHIFTS.replace("8 hours", f"{hours} hours"))
    [address] = editor.open("knowledge_document_compare", plant.shifts.pk, 3, old=1).tree.xpath(
        "//a[.='Comparison as Word']/@href"
    )
    assert cells(download(editor, address).tables[0]) == [
        ["Amended", "Current"],
        [f"Article 1 Hours\n1. A shift lasts [{hours}] hours." for hours in "68"],
    ]
    assert Desk(person("other", "Staff", is_staff=True)).client.get(address).status_code == 404


def test_the_file_has_only_what_its_reader_may_see(plant, editor):
    new = Wording(Document(key="new", folder=plant.plant), "Lockers", "Lock them.")
    change_set = publish(None, [new, Wording(plant.bonus, plant.bonus.title, BONUS.replace("777", "888"))])
    file = download(editor, url("knowledge_changeset_word", change_set.pk))
    assert "zephyr" not in file.element.xml.lower()
    assert cells(file.tables[0])[1] == ["[Lockers]\n[Lock them.]", "(Added)"]

    write(plant.plant, "shifts", SHIFTS.replace("8 hours", "77 hours"), effective=date(2098, 4, 1))
    suggestion = planning.start(suggester := person("other", "Staff", is_staff=True))
    wording = Wording(plant.shifts, "Shift Rules", SHIFTS.replace("8 hours", "6 hours"), date(2099, 4, 1))
    planning.add_wordings(suggester, suggestion, [wording], level=Level.READ)
    [_, (_, old)] = cells(download(Desk(suggester), url("knowledge_changeset_word", suggestion.pk)).tables[0])
    assert "[8] hours" in old


def test_a_wrapped_line_keeps_its_space(plant, editor):
    for word in ("manager", "director"):
        document = write(plant.plant, "keys", f"Ask for the keys at the desk of your\n{word} first.", title="Keys")
    [_, (new, _)] = cells(download(editor, url("knowledge_document_word", document.pk, 2, old=1)).tables[0])
    assert new == "Keys\nAsk for the keys at the desk of your [director] first."


def test_too_many_changes_are_refused(plant, editor, monkeypatch):
    monkeypatch.setattr("portal.admin.downloads.MOST_CHANGES", 1)
    change_set = publish(None, [Wording(Document(key=key, folder=plant.plant), key, "Text.") for key in "ab"])
    assert "holds up to 1 changes" in editor.open("knowledge_changeset_word", change_set.pk)
