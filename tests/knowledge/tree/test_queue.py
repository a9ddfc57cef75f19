from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from celery import current_app
from django.db import OperationalError, connection
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerDown

from knowledge.models.tree import Compile
from knowledge.tasks import compile_pending, sweep
from knowledge.tree import compiling, status
from knowledge.tree.compiling import compile_now
from knowledge.tree.nodes import staleness
from tests.company import folder, write
from tests.knowledge.tree.builders import entry, notes, regulation
from tests.knowledge.tree.stand_in import gossiping, sensitive
from tests.processes import eventually


@pytest.fixture
def clock(monkeypatch):
    """Call it with the seconds that are to pass."""
    now = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: now[0])
    return lambda seconds: now.__setitem__(0, now[0] + timedelta(seconds=seconds))


@pytest.fixture
def held_up(transactional_db, writer, settings):
    """Starts a worker and gives it back once it waits for the model. `.finish()` lets the model answer."""
    settings.COMPILE_DELAY, called, release = 0, Event(), Event()

    def respond(request):
        if not called.is_set():
            called.set()
            release.wait(60)
        return gossiping(request)

    def work():
        try:
            compile_pending()
        finally:
            connection.close()

    def start():
        worker = threads.submit(work)
        assert called.wait(60)
        worker.finish = lambda: (release.set(), worker.result(60))
        return worker

    writer.respond = respond
    with ThreadPoolExecutor() as threads:
        yield start
        release.set()


def test_a_burst_of_saves_causes_one_compile(rules, editor, writer, clock):
    for number in range(10):
        notes(rules, 1, number)
        clock(4)
        compile_pending()
    assert (status.statuses(editor)[0].state, writer.requests) == ("waiting", [])
    clock(1)
    compile_pending()
    assert (status.statuses(editor)[0].state, len(writer.requests)) == ("done", 1)


def test_saves_that_never_pause_are_still_compiled(rules, writer, clock):
    notes(rules, 1)
    clock(staleness.LONGEST_WAIT.total_seconds())
    notes(rules, 1, 1)
    compile_pending()
    assert len(writer.requests) == 1


def test_a_save_survives_a_broker_that_is_down(transactional_db, rules, editor, monkeypatch, clock):
    sent = []

    def send_task(name, countdown):
        sent.append((name, countdown))
        raise BrokerDown

    monkeypatch.setattr(current_app, "send_task", send_task)
    notes(rules, 3)
    assert sent == [(compile_pending.name, 5)]
    clock(5)
    sweep()
    assert status.statuses(editor)[0].state == "done"


def test_workers_share_subtrees_and_lose_no_save(held_up, rules, employee, editor, writer):
    one, two = folder("One", rules), folder("Two", rules)
    write(one, "a", "# A\n\nzqold")
    worker = held_up()
    write(two, "b", "# B\n\nzqother")
    write(one, "a", "# A\n\nzqnew")
    compile_pending()
    assert [each.state for each in status.statuses(editor)] == ["running", "waiting", "done"]
    assert len(writer.requests) == 2
    worker.finish()
    assert entry(employee, "Rules").guide == "guide zqnew zqother"
    assert {each.state for each in status.statuses(editor)} == {"done"}


def test_a_save_below_a_folder_that_was_just_claimed_reaches_its_guide(rules, employee, writer, monkeypatch):
    below, regroup, writer.respond = folder("Below", rules), compiling.regroup, gossiping
    write(rules, "a", "# A\n\nzqfirst")

    def after_the_claim(folders):
        monkeypatch.undo()
        regroup(folders)
        write(below, "b", "# B\n\nText about zqlate.")

    monkeypatch.setattr(compiling, "regroup", after_the_claim)
    compile_now()
    assert entry(employee, "Rules").guide == "guide zqfirst zqlate"


def test_a_worker_that_loses_its_connection_needs_no_repair(held_up, rules, employee):
    write(rules, "a", "# A\n\nzqword")
    worker = held_up()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE classid = %s", [compiling.LOCKS])
    eventually(lambda: not compiling.running())
    sweep()
    assert entry(employee, "A").guide == "card zqword"
    with pytest.raises(OperationalError):
        worker.finish()


def test_a_folder_that_breaks_the_compiler_is_shown_and_put_off(rules, editor, writer, monkeypatch):
    write(rules, "work", regulation(2))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(compiling, "rewrite", lambda *_: 1 / 0)
        compile_now()
    [state] = status.statuses(editor)
    assert (state.state, state.retry) == ("failed", Compile.objects.get().due)
    assert "ZeroDivisionError" in state.cause
    writer.respond = sensitive
    compile_now()
    assert status.statuses(editor)[0].state == "done"


def test_a_folder_that_breaks_the_compiler_does_not_take_its_batch_with_it(rules, editor, monkeypatch, settings):
    settings.COMPILE_DELAY, regroup = 0, compiling.regroup
    bad, good = folder("Bad", rules), folder("Good", rules)
    write(bad, "a", "# A\n\nFirst.")
    write(good, "b", "# B\n\nSecond.")
    monkeypatch.setattr(compiling, "regroup", lambda folders: 1 / 0 if bad.pk in folders else regroup(folders))
    with pytest.raises(ZeroDivisionError):
        compile_pending()
    compile_pending()
    assert [each.state for each in status.statuses(editor)] == ["failed", "done", "waiting"]
    assert status.tally(editor) == {"failed": 1, "done": 1, "waiting": 1}
