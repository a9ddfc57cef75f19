"""A marker (zq…) is planted in a file's name, title and text, the product is used, and then none may be left."""

import json
import re
import subprocess
import threading
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from agent.audit.verification import verify
from agent.evaluation import saved
from agent.history import remarks
from agent.models import Ending, Origin, Record, SavedQuestion, Status, Walk
from agent.state import Trial
from agent.walk import asking
from agent.walk.asking import use_tool
from agent.walk.erasing import erase
from knowledge.access import Reader
from knowledge.actions.guides import pin
from knowledge.changes import approval, planning
from knowledge.changes.announcing import announce
from knowledge.changes.dating import Wording
from knowledge.changes.publishing import move, set_withdrawn
from knowledge.errors import Conflict, NotFound, Refused
from knowledge.models import ChangeSet, Document, Source
from knowledge.models.references import Mention
from knowledge.models.tree import Node
from knowledge.models.uploads import Upload
from knowledge.parsing import formats, parser_process
from knowledge.references.checking import set_dismissed
from knowledge.search import search
from knowledge.search.keyword import loading
from knowledge.sources import uploading
from knowledge.tree.compiling import compile_now
from portal.embedded.programs import program
from portal.operations.backups import _dbname
from tests.agent.walking import ask, citing, marker, seen
from tests.company import LEAVE, Company, folder, person, write
from tests.knowledge.tree.builders import notes
from tests.knowledge.tree.stand_in import gossiping
from tests.messages_api import text, tool_use
from tests.portal.admin.desk import Desk

PAYROLL = """\
# Payroll of zqtitle

## Article 1 Salary of zqheading

1. The monthly salary of zqperson is 410,000 yen, with annual leave as in Article 1 of the Leave Policy.

## Article 2 Address

1. The home address is zqstreet.
2. See Article 9 of the Zqperson Rules.
"""
QUESTION = "What is the monthly salary, and the annual leave?"


@pytest.fixture(autouse=True)
def unconfined(monkeypatch):
    monkeypatch.setattr(parser_process.ParserProcess, "read", staticmethod(formats.read))


@pytest.fixture
def firm(transactional_db):
    """Committed, so that pg_dump and other threads see it."""
    return Company()


def upload(user, place, files, preview=False, **choices):
    job = uploading.submit(user, place, [(name, data.encode()) for name, data in files.items()], choices, preview)
    uploading.process(job.pk)
    return Upload.objects.get(pk=job.pk)


def traces():
    """The tables in a full dump that hold a marker, as text or as bytes."""
    environment = {"PGPASSWORD": connection.settings_dict["PASSWORD"] or ""}
    dump = subprocess.run([program("pg_dump"), _dbname()], env=environment, capture_output=True, check=True).stdout
    found = {}
    for table, rows in re.findall(r"^COPY public\.(\w+) .*?\n(.*?)^\\\.$", dump.decode(), re.MULTILINE | re.DOTALL):
        rows += "".join(bytes.fromhex(each).decode("latin-1") for each in re.findall(r"\\\\x([0-9a-f]+)", rows))
        if words := re.findall(r"zq(?:file|title|heading|person|street).{0,60}", rows, re.IGNORECASE):
            found[table] = words[:3]
    return found


def gossip(request):
    return " ".join(sorted(set(re.findall(r"zq[a-z]+", seen(request)))))


def use_every_way(firm, model, document):
    model.respond = gossiping
    compile_now()
    own = Node.objects.filter(document=document).values_list("pk", flat=True)
    for node in Node.objects.above(list(own)):
        pin(firm.admin, node.handle, "About zqperson", node.version)
    draft = planning.start(firm.admin, "More on zqperson")
    latest = document.revisions.applied().latest("number")
    planning.add_wordings(firm.admin, draft, [Wording(document, latest.title, f"{latest.text}\n4. More.\n")])
    approval.comment(firm.admin, draft, "Is zqperson right?")

    announce(firm.admin, [latest.pk], "Read about zqperson")
    set_dismissed(firm.admin, Mention.objects.filter(section__revision=latest, text__contains="9")[0].pk, True)

    quoted = ask(firm.employee, QUESTION, use_model=False)
    above = [node.handle for node in Node.objects.filter(folder=document.folder_id, document=None)][:12]
    model.script(
        lambda request: [text(gossip(request)), tool_use("list_children", node_ids=above)],
        [tool_use("read_document", ids=[document.key, "leave"]), tool_use("search", queries=["zqperson"])],
        lambda request: f"{gossip(request)} {marker(request, '410,000')}, and {marker(request, '20 days')}.",
    )
    answered = ask(firm.employee, QUESTION)
    model.respond = lambda request: f"{gossip(request)} {marker(request, '9,000')}."
    ask(firm.employee, "出張の宿泊費の上限は？", conversation=answered.conversation)
    ask(firm.employee, "出張の宿泊費の上限は？", conversation=quoted.conversation, use_model=False)
    ask(firm.hr, "出張の宿泊費の上限は？")  # It has only the map to gossip from.
    use_tool(firm.employee, "read_document", {"ids": [document.key]}, origin=Origin.MCP)
    use_tool(firm.employee, "list_children", {"node_ids": above}, origin=Origin.MCP)
    use_tool(firm.employee, "search", {"queries": ["salary"]}, origin=Origin.MCP)
    remarks.give_feedback(firm.employee, answered, False, "It names zqperson.")
    remarks.add_note(firm.reviewer, answered, "It does name zqperson.")
    model.respond = citing("410,000", "It is zqperson")
    saved.run(remarks.save_question(firm.reviewer, answered).pk)
    Desk(firm.reviewer).get(f"/review/?cited={document.key}")
    return answered


def check_pages(firm):
    root, asker = Desk(firm.admin), Desk(firm.employee)
    pages = [root.open("index"), root.open("knowledge_document_detail", firm.leave.pk)]
    pages += [root.get(f"/admin/{each}/") for each in ("knowledge/document", "knowledge/node", "agent/savedquestion")]
    for kind in (ChangeSet, Upload):
        name = f"knowledge_{kind._meta.model_name}"
        pages += [root.open(f"{name}_changelist"), *(root.open(f"{name}_detail", e.pk) for e in kind.objects.all())]
    pages += [root.get(f"/review/{each}") for each in ("", "log/", "statistics/", "revisions/")]
    for walk in Walk.objects.all():
        pages.append(root.get(f"/review/walks/{walk.pk}/"))
        if walk.user == firm.employee and walk.origin == Origin.COMMAND:
            pages.append(asker.get(f"/conversations/{walk.conversation}/"))
    assert not [page for page in pages if page.status != 200 or re.search("zq(file|title|head|pers|str)", page.html)]


def check_erased(firm, model):
    assert not traces()
    assert not verify().faults
    assert not search(Reader.of(firm.admin), "zqperson zqtitle", 5)
    assert "zq" not in "".join(loading.current(Reader.of(firm.admin)).headings)
    model.respond = gossiping
    compile_now()
    assert not traces()
    check_pages(firm)


@pytest.mark.parametrize("meanwhile", ["in force", "moved and withdrawn"])
def test_nothing_is_left_of_a_document(firm, model, meanwhile):
    notes(firm.rules, 14)
    files = {"zqfile.md": PAYROLL}
    uploading.discard(firm.admin, upload(firm.admin, firm.rules, files, preview=True))
    upload(firm.admin, firm.rules, files, preview=True)
    published = upload(firm.admin, firm.rules, files | {"canteen.md": "# Canteen\n\nIt opens at noon."}, preview=True)
    published.change_set.reason, published.change_set.reference = "For zqperson", "zqfile.md"
    uploading.confirm(firm.admin, published)
    upload(firm.admin, firm.rules, files)
    document = Document.objects.get(key="zqfile")
    answered = use_every_way(firm, model, document)
    if meanwhile != "in force":
        move(None, [document], folder("Vault"))
        set_withdrawn(None, [document], True)
    assert len(traces()) >= 14

    erase(firm.admin, document.pk, "zqfile.md was uploaded by mistake")
    check_erased(firm, model)
    answered.refresh_from_db()
    assert (answered.username, answered.question, answered.cited[0]) == ("employee", QUESTION, "leave")
    assert "This answer was erased" in Desk(firm.employee).get(f"/conversations/{answered.conversation}/")
    page = Desk(firm.reviewer).get(f"/review/walks/{answered.pk}/")
    assert page.text.count("parts of this walk") == 1
    assert "20 days" in page
    assert SavedQuestion.objects.get().gold == [key for key in answered.cited if "#" in key]
    assert Document.objects.get(key="canteen").revisions.get().source


def test_nothing_is_left_of_a_revision_and_the_earlier_wording_answers(firm, model):
    model.respond = citing("20 days")
    before = ask(firm.employee, "annual leave")
    upload(firm.admin, firm.rules, {"zqfile.md": PAYROLL + "\n3. Also 20 days.\n"}, revises="leave")
    use_every_way(firm, model, firm.leave)
    erase(firm.admin, firm.leave.pk, "Wrong file", [2])
    check_erased(firm, model)
    assert not before.steps.filter(data__has_key="erased").exists()
    assert "20 days of annual leave" in ask(firm.employee, "annual leave", use_model=False).answer
    assert write(firm.rules, "leave", LEAVE.replace("20", "25")).revisions.count() == 2


def test_no_edition_of_a_json_file_keeps_an_erased_row(firm):
    def rows(opens, *more):
        return json.dumps([{"title": "Canteen", "text": f"The canteen opens at {opens} every day."}, *more])

    private = {"title": "zqtitle", "text": "The salary of zqperson."}
    upload(firm.admin, firm.rules, {"zqfile.json": rows(11, private)})
    upload(firm.admin, firm.rules, {"zqfile.json": rows(12, private)})
    erase(firm.admin, Document.objects.get(title="zqtitle").pk, "A private row")
    assert not traces()
    assert not Source.objects.exists()
    upload(firm.admin, firm.rules, {"faq.json": rows(12)})
    assert Document.objects.get(title="Canteen").revisions.count() == 2


def test_a_document_that_is_only_a_draft_is_erased(firm):
    upload(firm.admin, firm.rules, {"zqfile.md": PAYROLL}, preview=True)
    call_command("erase_document", "zqfile", "--as=admin", "--reason=Mistake", "--yes")
    assert not traces()


def test_trials_of_it_and_of_its_discarded_draft_are_erased(firm, model):
    def previewed_and_tried():
        job = upload(firm.admin, firm.rules, {"zqfile.md": PAYROLL}, preview=True)
        for use_model in (True, False):
            walk = ask(firm.admin, QUESTION, origin=Origin.TRIAL, trial=Trial(job.change_set), use_model=use_model)
            assert "zqperson" in walk.answer
        return job

    model.respond = citing("410,000", "It is zqperson")
    uploading.discard(firm.admin, previewed_and_tried())
    uploading.confirm(firm.admin, previewed_and_tried())
    erase(firm.admin, Document.objects.get(key="zqfile").pk, "Mistake")
    check_erased(firm, model)


def test_an_announced_revision_that_was_tried_and_asked_about_is_erased(firm, model):
    day = timezone.localdate() + timedelta(days=30)
    job = upload(firm.admin, firm.rules, {"zqfile.md": PAYROLL}, preview=True, revises="leave", effective=str(day))
    walks = [ask(firm.admin, QUESTION, origin=Origin.TRIAL, as_of=day, trial=Trial(job.change_set), use_model=False)]
    uploading.confirm(firm.admin, job)
    announce(firm.admin, [firm.leave.revisions.get(number=2).pk])
    walks += [ask(firm.employee, "What changes are coming?", use_model=False)]
    walks += [ask(firm.admin, QUESTION, as_of=day, use_model=False)]
    assert all("zq" in walk.answer for walk in walks)
    erase(firm.admin, firm.leave.pk, "Mistake", [2])
    check_erased(firm, model)


def test_a_running_walk_cannot_write_it_back(firm, model):
    document = write(firm.rules, "zqfile", PAYROLL)
    called, erased = threading.Event(), threading.Event()

    def slowly(request):
        called.set()
        erased.wait(30)
        return f"{gossip(request)} {marker(request, '410,000')}"

    def run():
        ask(firm.employee, QUESTION)
        connection.close()

    model.respond = slowly
    (thread := threading.Thread(target=run)).start()
    assert called.wait(30)
    erase(firm.admin, document.pk, "Mistake")
    erased.set()
    thread.join()
    assert Walk.objects.get().ending == Ending.ACCESS_CHANGED
    assert not traces()
    assert not verify().faults


def test_nor_can_one_that_has_read_it_and_stored_nothing_yet(firm, monkeypatch):
    document, navigate = write(firm.rules, "zqfile", PAYROLL), asking.builtin.navigate

    def then_erase(*arguments):
        found = navigate(*arguments)
        erase(firm.admin, document.pk, "Mistake")
        return found

    monkeypatch.setattr(asking.builtin, "navigate", then_erase)
    assert ask(firm.employee, QUESTION).status == Status.FAILED
    assert not traces()


def test_nor_one_that_looked_up_its_access_just_before(firm, monkeypatch):
    document, reader_of = write(firm.rules, "zqfile", PAYROLL), Reader.of
    ask(firm.employee, QUESTION)  # This leaves the map in the cache.

    def then_erase(*arguments):
        reader = reader_of(*arguments)
        if Reader.of is then_erase:
            monkeypatch.setattr(Reader, "of", reader_of)
            erase(firm.admin, document.pk, "Mistake")
        return reader

    monkeypatch.setattr(Reader, "of", then_erase)
    ask(firm.employee, QUESTION)
    assert not traces()


@pytest.fixture
def payroll(company):
    return write(company.rules, "zqfile", PAYROLL)


def test_an_answer_that_only_had_it_on_the_map_stays(company, payroll, model):
    model.respond = citing("9,000")
    walk = ask(company.employee, "出張の宿泊費の上限は？")
    assert erase(company.admin, payroll.pk, "Mistake").walks == 1
    assert Walk.objects.get().answer == walk.answer
    assert list(walk.steps.filter(data__erased=True).values_list("kind", flat=True)) == ["opening"]


def test_a_legal_hold_stops_it_until_it_is_released(company, payroll):
    walk = ask(company.employee, QUESTION)
    remarks.hold(company.reviewer, walk, True)
    remarks.hold(company.reviewer, ask(company.outsider, QUESTION), True)
    with pytest.raises(Refused, match=f"legal hold: {walk.pk}.$"):
        erase(company.admin, payroll.pk, "Mistake")
    assert "zqperson" in Walk.objects.get(pk=walk.pk).answer
    remarks.hold(company.reviewer, walk, False)
    assert erase(company.admin, payroll.pk, "Mistake").walks == 1


def test_only_a_superuser_erases_and_only_with_a_reason(company, payroll):
    folder("Plant", company.rules, managers=["Foremen"])
    manager = person("foreman", "Foremen", is_staff=True, reviewer=True)
    for user in (company.outsider, company.employee, manager):
        with pytest.raises(NotFound):
            erase(user, payroll.pk, "Mistake")
        with pytest.raises(Refused, match="superuser"):
            call_command("erase_document", "zqfile", f"--as={user.username}", "--reason=Mistake", "--yes")
    desk = Desk(manager)
    assert desk.open("knowledge_document_erase", payroll.pk).status == 404
    assert desk.post(f"/admin/knowledge/document/{payroll.pk}/erase/", {"reason": "x", "basis": 1}).status == 404
    with pytest.raises(Refused, match="reason"):
        erase(company.admin, payroll.pk, " ")
    with pytest.raises(Refused, match="--yes"):
        call_command("erase_document", "zqfile", "--as=admin", "--reason=Mistake")
    assert not Record.objects.filter(kind="log.erased").exists()


def test_revisions_are_chosen_with_care(company):
    root, today = Desk(company.admin), timezone.localdate()
    write(company.rules, "leave", f"{LEAVE}2. zqperson was ill.\n")
    write(company.rules, "leave", f"{LEAVE}2. zqperson was ill.\n3. More.\n", effective=today + timedelta(days=9))
    choice = root.open("knowledge_document_erase", company.leave.pk)
    assert "Revision 3 of leave has some" in choice.press("Go on with the ticked revisions", revision=2)
    assert "No published revision" in choice.press("Go on with the ticked revisions", revision=[1, 2, 3])
    page = choice.press("Go on with the ticked revisions", revision=[2, 3])
    assert "Revision 1 will be the current wording" in page
    assert "Nothing was saved" in page.press("Erase for good")
    assert "Erased." in page.press("Erase for good", reason="Health data")
    assert "Erased." not in page.press("Erase for good", reason="Health data")
    for days in (21, 22):  # These take new numbers, and outdate the page.
        write(company.rules, "leave", LEAVE.replace("20", str(days)))
    with pytest.raises(Conflict):
        erase(company.admin, company.leave.pk, "Again", [4, 5], int(page.value("basis")))
    assert "Health data" in Desk(company.reviewer).get("/review/log/")


def test_a_reviewer_sees_no_erasure_in_a_forbidden_folder(company):
    erase(company.admin, company.bonus.pk, "Directors' pay")
    assert "Erasures" not in Desk(company.reviewer).get("/review/log/")
    assert "Directors' pay" in Desk(company.admin).get("/review/log/")
