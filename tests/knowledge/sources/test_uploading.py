from contextlib import closing
from datetime import timedelta

import pytest
from celery import current_app
from django.db import connections
from django.utils import timezone

from knowledge import tasks
from knowledge.actions.folders import set_grant
from knowledge.changes.publishing import move, set_withdrawn
from knowledge.errors import NotFound, Refused
from knowledge.models import Document, Level
from knowledge.models.uploads import Upload
from knowledge.parsing import formats, parser_process
from knowledge.parsing.parser_process import ParserProcess
from knowledge.sources import uploading
from tests.company import TRAVEL, group, person

FILES = [("a.md", b"# Gifts\nNone."), ("b.md", b"# Pets\nNo dogs.")]


class Lost(BaseException):
    """The worker's death."""


@pytest.fixture
def editor(company):
    set_grant(None, company.rules, group("Editors"), Level.EDIT)
    return person("editor", "Editors")


@pytest.fixture
def reading(monkeypatch):
    """Read in this process, after calling a hook with the file's name."""

    def reading(hook=lambda name: None):
        monkeypatch.setattr(ParserProcess, "read", lambda self, name, data: (hook(name), formats.read(name, data))[1])

    reading()
    return reading


def work(upload):
    uploading.process(upload.pk)
    upload.refresh_from_db()
    return [report["status"] for report in uploading.reports(upload.user, upload)]


def test_an_upload_is_read_in_its_own_process_and_published_as_the_uploader(company, editor):
    upload = uploading.submit(
        editor, company.rules, [("旅費.txt", "日当\n二千円。".encode("cp932")), ("a.pdf", b"junk")]
    )
    assert work(upload) == ["failed", "imported"]
    assert (upload.state, upload.done, upload.total) == ("done", 2, 2)
    assert Document.objects.get(key="旅費").revisions.get().author == "editor"
    assert not any(bytes(attachment.data) for attachment in upload.attachments.all())
    assert work(upload) == ["failed", "imported"]


@pytest.mark.parametrize(("cap", "value", "cause"), [("SECONDS", 0.001, "seconds"), ("MEGABYTES", 60, "memory")])
def test_reading_is_capped_and_the_next_file_is_read(monkeypatch, cap, value, cause):
    with closing(ParserProcess()) as confined:
        monkeypatch.setattr(parser_process, cap, value)
        with pytest.raises(Refused, match=cause):
            confined.read("long.txt", b"word " * 8_000_000)
        monkeypatch.undo()
        assert confined.read(*FILES[0]) == formats.read(*FILES[0])


def test_one_process_reads_file_after_file_and_then_ends():
    row = "a.jsonl", '{"path": ["規程"], "text": "本文<!-- 案 -->", "effective": "2027-04-01"}'.encode()
    with closing(ParserProcess()) as confined:
        with pytest.raises(Refused, match="empty"):
            confined.read("a.md", b"")
        process = confined.process
        assert confined.read(*row) == formats.read(*row)
        assert confined.process is process
    assert process.returncode is not None


@pytest.mark.parametrize("mark", [r"\u0000", r"\ud800"])
def test_characters_that_postgres_cannot_store_stop_no_upload(company, editor, reading, mark):
    rows = f'{{"id": "a{mark}", "text": "Gifts.<!-- {mark} -->"}}', f'{{"text": "Pets.", "effective": "{mark}"}}'
    upload = uploading.submit(editor, company.rules, [(f"{n}.jsonl", row.encode()) for n, row in enumerate(rows)])
    assert work(upload) == ["imported", "failed"]


def test_a_preview_stores_nothing_until_it_is_confirmed(company, editor, reading):
    upload = uploading.submit(editor, company.rules, FILES[:1], preview=True)
    work(upload)
    assert upload.change_set.revisions.get().sections.get().paragraphs == ["None."]
    assert (upload.state, Document.objects.filter(key="a").exists()) == ("previewed", False)
    uploading.confirm(editor, upload)
    assert work(upload) == ["imported"]
    assert Document.objects.filter(key="a").exists()
    with pytest.raises(Refused):
        uploading.confirm(editor, upload)


def test_a_discarded_upload_is_never_read(company, editor, reading):
    upload = uploading.submit(editor, company.rules, FILES)
    uploading.discard(editor, upload)
    assert (work(upload), upload.state) == ([], "discarded")


def test_others_cannot_upload_or_see_an_upload(company, editor, reading):
    upload = uploading.submit(editor, company.rules, FILES)
    for user in (company.employee, company.outsider):
        with pytest.raises(NotFound):
            uploading.submit(user, company.rules, FILES)
        for action in (uploading.reports, uploading.confirm, uploading.discard):
            with pytest.raises(NotFound):
                action(user, upload)
    work(upload)
    move(None, [Document.objects.get(key="a")], company.secrets)
    assert [len(report["documents"]) for report in uploading.reports(editor, upload)] == [0, 1]


def test_an_upload_cannot_revise_what_its_uploader_may_not_edit(company, editor, reading):
    row = b'{"id": "zephyr-plan", "title": "Zephyr Bonus Plan", "text": "None."}'
    into = b'{"path": ["Personnel"], "text": "Planted."}'
    upload = uploading.submit(editor, company.rules, [("a.jsonl", row), ("b.jsonl", into)])
    assert (work(upload), upload.state) == (["failed", "failed"], "failed")


def test_rights_lost_while_parsing_stop_the_file(company, editor, reading):
    reading(lambda name: set_grant(None, company.rules, group("Editors"), None))
    uploading.process(uploading.submit(editor, company.rules, FILES).pk)
    assert not Document.objects.filter(key__in="ab").exists()


def test_a_document_withdrawn_while_being_parsed_stays_withdrawn(company, editor, reading):
    reading(lambda name: set_withdrawn(None, [company.travel], True))
    upload = uploading.submit(editor, company.rules, [("旅費.md", TRAVEL.replace("9,000", "9,500").encode())])
    assert work(upload) == ["revised"]
    assert Document.objects.get(title="出張旅費規程").withdrawn


def test_a_lost_job_is_woken_and_goes_on_where_it_stopped(
    company, editor, reading, monkeypatch, django_capture_on_commit_callbacks
):
    def die(name):
        if name == "b.md":
            raise Lost

    reading(die)
    upload = uploading.submit(editor, company.rules, FILES)
    with pytest.raises(Lost):
        work(upload)
    reading()
    monkeypatch.setattr(
        current_app, "send_task", lambda name, args=(), **options: getattr(tasks, name.rpartition(".")[2])(*args)
    )
    Upload.objects.update(queued=timezone.now() - timedelta(minutes=1))
    with django_capture_on_commit_callbacks(execute=True):
        uploading.recover()
    assert [report["status"] for report in uploading.reports(editor, upload)] == ["imported", "imported"]


def test_a_file_that_keeps_killing_the_worker_is_given_up(company, editor, reading):
    def die(name):
        if name == "a.md":
            raise Lost

    reading(die)
    upload = uploading.submit(editor, company.rules, FILES)
    for _ in range(uploading.ATTEMPTS):
        with pytest.raises(Lost):
            work(upload)
    assert work(upload) == ["failed", "imported"]


def test_a_job_runs_in_one_worker_at_a_time(company, editor, reading):
    upload = uploading.submit(editor, company.rules, FILES)
    other = connections.create_connection("default")
    with other.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s, %s)", [uploading.LOCKS, upload.pk])
        assert work(upload) == []
        cursor.execute("SELECT pg_advisory_unlock_all()")
    other.close()
    assert work(upload) == ["imported", "imported"]
