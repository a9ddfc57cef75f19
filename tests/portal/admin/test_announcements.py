import csv
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agent.models import Record
from knowledge.changes import announced, announcing, planning
from knowledge.changes.dating import Wording
from knowledge.changes.publishing import cancel, move, publish, redate, set_withdrawn
from knowledge.errors import NotFound, Refused
from knowledge.models import ContentVersion, Document
from knowledge.models.announcements import Announcement, Confirmation
from tests.company import BONUS, LEAVE, folder, person, write
from tests.portal.admin.conftest import SHIFTS
from tests.portal.admin.desk import Desk, url

COMING = "/changes/shifts?revision=2"
LIST = "knowledge_announcement_changelist"


def day(n):
    return timezone.localdate() + timedelta(n)


def on(n):
    return patch("django.utils.timezone.localdate", return_value=day(n))


def schedule(plant, hours, n=30):
    return write(plant.plant, "shifts", SHIFTS.replace("8 hours", f"{hours} hours"), effective=day(n)).revisions.latest(
        "number"
    )


@pytest.fixture
def reader(plant):
    return Desk(plant.employee)


@pytest.fixture
def coming(plant, editor):
    revision = schedule(plant, 7)
    editor.open("knowledge_document_announce", plant.shifts.pk, 2).press("Announce", message="<b>Shorter</b> shifts.")
    return revision


@pytest.fixture
def spanning(plant):
    """One change set for an open folder and a restricted one."""
    texts = {plant.shifts: SHIFTS.replace("8 hours", "7 hours"), plant.bonus: BONUS.replace("777", "888")}
    return publish(None, [Wording(document, document.title, text, day(30)) for document, text in texts.items()])


def waiting(desk):
    return desk.get("/").all("//section[@class='unconfirmed']//a[@class='title']")


def test_a_reader_sees_compares_confirms_and_finds_it_again(plant, editor, reader, coming):
    assert waiting(reader) == ["Shift Rules"]
    assert "<b>Shorter</b> shifts." in reader.get("/")
    document = reader.get("/documents/shifts")
    assert "A new wording takes effect on" in document
    assert "8 hours" in document
    page = reader.get(COMING)
    assert (page.all("//del"), page.all("//ins")) == (["8"], ["7"])
    assert "not in force yet" in page
    assert reader.get("/documents/shifts?revision=2").address == COMING
    assert "0 of 6 confirmed" in editor.open(LIST)

    page.press("I have read this")
    first = Confirmation.objects.get().at
    listed = page.press("I have read this")
    assert Confirmation.objects.get().at == first
    assert "Shift Rules Confirmed" in listed
    assert waiting(reader) == []
    assert "You confirmed this" in reader.get(COMING)
    assert waiting(Desk(plant.hr)) == ["Shift Rules"]
    with on(30):
        assert waiting(reader) == []
        assert waiting(Desk(plant.hr)) == ["Shift Rules"]
        assert "A new wording" not in reader.get("/documents/shifts")


def test_announcing_is_logged_once_and_confirming_takes_no_lock(plant, editor):
    revision, version = schedule(plant, 7), ContentVersion.objects.get().version
    form = editor.open("knowledge_changeset_announce", revision.change_set_id)
    form.press("Announce")
    assert "nothing left to announce" in form.press("Announce")
    assert Announcement.objects.count() == Record.objects.filter(kind="revisions.announced", actor="clerk").count() == 1
    with CaptureQueriesContext(connection) as queries:
        announcing.confirm(plant.employee, revision.pk, revision.effective)
    assert not [each for each in queries if "contentversion" in each["sql"] and "UPDATE" in each["sql"]]
    assert ContentVersion.objects.get().version == version + 1


def test_retracting_hides_it_and_announcing_again_keeps_confirmations(plant, editor, reader, coming):
    stale = Desk(plant.hr).get(COMING)
    reader.get(COMING).press("I have read this")
    page = editor.open("knowledge_document_announce", plant.shifts.pk, 2)
    assert "Retracted" in page.press("Retract")
    assert reader.get(COMING).status == stale.press("I have read this").status == 404
    assert "A new wording" not in reader.get("/documents/shifts")
    editor.open("knowledge_document_announce", plant.shifts.pk, 2).press("Announce")
    page.press("Retract")  # It names the first announcement.
    assert Record.objects.filter(kind="announcement.retracted").count() == 1
    assert "You confirmed this" in reader.get(COMING)
    assert editor.open(LIST).all("//main//a[@class='title']") == ["Shift Rules"]


def test_only_an_editor_announces_and_never_a_draft(plant, editor, coming):
    later = schedule(plant, 6, 60)
    folder("Elsewhere", editors=["Others"])
    for user in (plant.outsider, plant.employee, person("other", "Others", "Staff", is_staff=True)):
        with pytest.raises(NotFound):
            announcing.announce(user, [later.pk])
        with pytest.raises(NotFound):
            announcing.retract(user, Announcement.objects.get())
        desk = Desk(user)
        assert desk.post(url("knowledge_document_confirmations", plant.shifts.pk, 2), {"export": ""}).status == 404
        assert "Shift Rules" not in desk.open(LIST)
    assert Desk(plant.outsider).get(COMING).status == 404
    with pytest.raises(NotFound):
        announcing.confirm(plant.outsider, coming.pk, coming.effective)
    draft = planning.start(plant.editor)
    [planned] = planning.add_wordings(plant.editor, draft, [Wording(plant.shifts, "Shift Rules", "Draft.", day(90))])
    assert "nothing left to announce" in editor.open("knowledge_changeset_announce", draft.pk)
    with pytest.raises(Refused):
        announcing.announce(plant.editor, [planned.revision.pk])


def test_a_message_about_two_folders_is_for_those_who_read_both(plant, root, editor, reader, spanning):
    root.open("knowledge_changeset_announce", spanning.pk).press("Announce", message="Zephyr rises.")
    pages = [reader.get(path) for path in ("/", "/announcements/", COMING)]
    pages += [editor.open(LIST), editor.open("knowledge_document_confirmations", plant.shifts.pk, 2)]
    for page in pages:
        assert "Shift Rules" in page
        assert "zephyr" not in page.html.lower()
    hr = Desk(plant.hr)
    assert "Zephyr rises." in hr.get(COMING)
    cancel(None, spanning.revisions.get(document=plant.bonus))
    assert "Zephyr rises." not in hr.get(COMING)


def test_each_owner_announces_and_retracts_only_their_part(plant, root, editor, spanning):
    hr, form = Desk(plant.hr), editor.open("knowledge_changeset_announce", spanning.pk)
    assert "zephyr" not in form.html.lower()
    form.press("Announce")
    assert waiting(hr) == ["Shift Rules"]
    announcing.retract(plant.editor, Announcement.objects.get())
    root.open("knowledge_changeset_announce", spanning.pk).press("Announce", message="Shifts get shorter.")
    editor.open("knowledge_document_confirmations", plant.shifts.pk, 2).press("Retract")
    assert waiting(hr) == ["Zephyr Bonus Plan"]
    assert "shorter" not in hr.get("/")


def test_one_folder_can_be_announced_with_its_own_message(plant, root, reader, spanning):
    everything = root.open("knowledge_changeset_announce", spanning.pk)
    assert everything.all("//option") == ["All folders", "Rules / Personnel", "Rules / Plant"]
    one = root.open("knowledge_changeset_announce", spanning.pk, folder=plant.plant.pk)
    one.press("Announce", message="Shorter shifts.")
    assert "Shorter shifts." in reader.get("/")
    refused = everything.press("Announce", message="About both.")
    assert "have changed since" in refused
    assert refused.value("message").strip() == "About both."
    assert Announcement.objects.count() == 1


@pytest.mark.parametrize("how", ["cancel", "withdraw", "move", "correct"])
def test_it_disappears_with_its_wording(plant, reader, coming, how):
    {
        "cancel": lambda: cancel(None, coming),
        "withdraw": lambda: set_withdrawn(None, [plant.shifts], True),
        "move": lambda: move(None, [plant.shifts], plant.secrets),
        "correct": lambda: schedule(plant, 6),
    }[how]()
    assert "Shift Rules" not in reader.get("/").text + reader.get("/announcements/").text
    assert reader.get(COMING).status == reader.get("/changes/shifts?revision=3").status == 404


@pytest.mark.parametrize("today", [0, 35])
def test_the_owner_is_shown_that_a_correction_needs_announcing(plant, editor, reader, coming, today):
    reader.get(COMING).press("I have read this")
    effective = day(30)
    with on(today):
        for hours in (6, 5):
            write(plant.plant, "shifts", SHIFTS.replace("8 hours", f"{hours} hours"), effective=effective)
        assert "Shift Rules" not in reader.get("/announcements/")
        assert "not been told of revision 4" in editor.open(LIST)
        editor.open("knowledge_document_announce", plant.shifts.pk, 4).press("Announce")
        assert waiting(reader) == ["Shift Rules"]
        page = reader.get("/changes/shifts?revision=4")
        assert (page.all("//del"), page.all("//ins")) == (["8"], ["5"])
        schedule(plant, 4, 90), schedule(plant, 3, 90)
        assert not announced.unannounced_corrections(plant.editor)


def test_a_moved_date_must_be_confirmed_again(plant, editor, reader, coming):
    page = reader.get(COMING)
    page.press("I have read this")
    redate(None, coming, day(45))
    assert "0 of" in editor.open(LIST)
    assert "date has changed" in page.press("I have read this")
    assert waiting(reader) == ["Shift Rules"]
    reader.get(COMING).press("I have read this")
    assert waiting(reader) == []
    assert "1 of" in editor.open(LIST)


def test_the_old_side_is_never_an_unannounced_wording(plant, editor, reader):
    first, _ = schedule(plant, 77), schedule(plant, 6, 60)
    form = editor.open("knowledge_document_announce", plant.shifts.pk, 3)
    assert "earlier scheduled revision is not announced" in form
    form.press("Announce")
    assert reader.get("/changes/shifts?revision=3").all("//del") == ["8"]
    assert reader.get(COMING).status == 404
    announcing.announce(plant.editor, [first.pk])
    assert reader.get("/changes/shifts?revision=3").all("//del") == ["77"]


@pytest.mark.parametrize("start", [0, 30])
def test_a_new_document_is_shown_whole(plant, reader, start):
    revision = write(plant.plant, "leave2", LEAVE, effective=day(start)).revisions.get()
    assert reader.get("/changes/leave2").status == 404
    announcing.announce(plant.editor, [revision.pk])
    page = reader.get("/changes/leave2?revision=1")
    assert "New document" in page
    assert "doctor's note" in page
    assert "Confirmed" in page.press("I have read this")


def test_the_owner_sees_and_exports_the_active_people_who_can_read_it_now(plant, editor, coming):
    formula, left, moved = (person(name, "Staff", first_name="＝1+1") for name in ("+formula", "left", "moved"))
    for user in (formula, left, moved):
        announcing.confirm(user, coming.pk, coming.effective)
    left.is_active = False
    left.save()
    moved.groups.clear()
    page = editor.open("knowledge_document_confirmations", plant.shifts.pk, 2)
    assert "1 of 7 confirmed" in page
    assert "1 of 7 confirmed" in editor.open(LIST)
    response = editor.client.post(page.address, {"export": ""})
    *rest, last = csv.DictReader(response.content.decode("utf-8-sig").splitlines())
    assert (last["username"], last["name"], last["confirmed"]) == ("'+formula", "'＝1+1", "True")
    assert [row["username"] for row in rest] == ["admin", "clerk", "employee", "foreman", "hr", "reviewer"]
    assert {row["confirmed"] for row in rest} == {"False"}


def test_a_notice_that_has_ended_says_so(plant, reader):
    publish(None, [Wording(Document(key="heat", folder=plant.plant), "Heat", "Drink water.", ends=day(3))])
    write(plant.plant, "heat", "Drink more water.", title="Heat", effective=day(1))
    assert "has ended" not in reader.get("/documents/heat")
    with on(4):
        for page in map(reader.get, ("/documents/heat", "/documents/heat?revision=1")):
            assert "has ended" in page
            assert "current wording" not in page
            assert "In force" not in page


def test_every_comparison_shows_the_title_chapters_and_captions(plant, editor, reader):
    text = "# {0}\n\n第1章 {1}\n\n第1条（目的）定める。\n\n第2条（{2}）支給する。"
    write(plant.plant, "pay", text.format("給与規程", "総則", "日当"))
    document = write(plant.plant, "pay", text.format("賃金規程", "<i>通則", "旅費"))
    for page in (
        reader.get("/changes/pay"),
        editor.open("knowledge_document_compare", document.pk, 2),
        editor.open("knowledge_changeset_detail", document.revisions.get(number=2).change_set_id),
    ):
        marked = " ".join(page.all("//ins"))
        assert [word for word in ("賃金", "<i>通", "旅費") if word not in marked] == []
        assert "定める" not in page


def test_no_page_asks_more_as_announcements_and_people_grow(plant, root, reader, coming):
    def counts(n):
        for m in range(n):
            place = folder(f"Line {n}.{m}", plant.plant, readers=[f"Crew {n}.{m}"])
            revision = write(place, f"memo{n}.{m}", "# Memo\n\nText.", effective=day(9)).revisions.get()
            announcing.announce(plant.admin, [revision.pk], "Read it.")
            announcing.confirm(person(f"worker{n}.{m}", "Staff"), coming.pk, coming.effective)
        pages = [reader.get(path) for path in ("/", "/announcements/", COMING)]
        pages += [root.open(LIST), root.open("knowledge_document_confirmations", plant.shifts.pk, 2)]
        return [page.queries for page in pages]

    assert counts(1) == counts(3)
