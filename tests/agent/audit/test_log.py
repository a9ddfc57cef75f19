from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.utils import timezone
from hypothesis import HealthCheck, given
from hypothesis import settings as examples
from hypothesis import strategies as st

from agent.audit import chain, checkpoint
from agent.audit.receivers import acting
from agent.audit.retention import purge
from agent.audit.verification import verify
from agent.history import remarks
from agent.models import Record, Walk
from knowledge.changes.publishing import set_withdrawn
from knowledge.errors import Refused
from tests.agent.walking import ask
from tests.company import Company, group


def sql(statement):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)


def tamper(statement):
    """As the database's owner could."""
    sql(f"SET LOCAL session_replication_role = replica; {statement}; SET LOCAL session_replication_role TO DEFAULT")


@contextmanager
def days_ago(days):
    then = timezone.now() - timedelta(days=days)
    started = Walk._meta.get_field("started")
    with patch("django.utils.timezone.now", lambda: then), patch.object(started, "_get_default", lambda: then):
        yield


@pytest.fixture
def walk(company):
    walk = ask(company.employee, "annual leave")
    checkpoint.advance(Record.objects.last())
    return walk


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE agent_record SET actor = 'x'",
        "DELETE FROM agent_record",
        "SET LOCAL tadoru.allow = ''; SET CONSTRAINTS ALL IMMEDIATE; TRUNCATE agent_record",
        "UPDATE agent_walk SET answer = 'x'",
        "DELETE FROM agent_walk",
    ],
)
def test_postgres_refuses_changes(walk, statement):
    with pytest.raises(DatabaseError, match="append-only"):
        sql(statement)


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE agent_record SET data = '{}' WHERE number = 3", "Record 3 has been edited"),
        ("UPDATE agent_record SET at = now() WHERE number = 3", "Record 3 has been edited"),
        ("DELETE FROM agent_record WHERE number = 3", "Record 3 has been removed"),
        ("DELETE FROM agent_record WHERE number < 3", "Records 1 to 2 have been removed"),
        ("DELETE FROM agent_record WHERE number > 3", "Records 4 to"),
        (
            "INSERT INTO agent_record (number, at, kind, actor, data, seal)"
            " SELECT 0, at, kind, actor, data, seal FROM agent_record WHERE number = 1",
            "Record 0 has been edited, inserted",
        ),
        (
            "UPDATE agent_record SET number = -number WHERE number IN (3, 4);"
            "UPDATE agent_record SET number = 7 + number WHERE number < 0",
            "Record 3 has been edited, inserted or moved",
        ),
        ("UPDATE agent_record SET kind = 'log.purged', data = '{\"gaps\": 5}' WHERE number = 3", "Record 3 has"),
        ("UPDATE agent_record SET kind = 'log.purged', data = '[]' WHERE number = 3", "Record 3 has"),
        ("UPDATE agent_walk SET answer = 'x'", "no longer agrees"),
        ("UPDATE agent_walk SET question = 'x'", "no longer agrees"),
        ("DELETE FROM agent_walk", "no longer agrees"),
    ],
)
def test_tampering_is_found_and_named(walk, statement, fault, capsys):
    call_command("verify_audit")
    tamper(statement)
    assert fault in verify().faults[0]
    with pytest.raises(Refused, match="tampered"):
        call_command("verify_audit")


def test_a_forged_walk_is_found(company):
    forged = Walk.objects.create(user=company.employee)
    assert verify().faults == [f"Walk {forged.pk} has no “asked” record."]


def test_a_cut_tail_stays_exposed_when_the_log_goes_on(company):
    checkpoint.advance(chain.append("walk.viewed", "someone", {}))
    tamper("DELETE FROM agent_record WHERE kind = 'walk.viewed'")
    for _ in range(2):
        checkpoint.advance(chain.append("walk.viewed", "nobody", {}))
    assert "cut and continued" in verify().faults[0]


def test_another_key_cannot_append_or_verify(walk, settings):
    settings.AUDIT_KEY = "another"
    assert verify().faults
    with pytest.raises(Refused, match="another key"):
        chain.append("walk.viewed", "", {})


def test_records_outlive_users_and_documents(company, walk):
    company.employee.delete()
    set_withdrawn(None, [company.leave], True)
    assert Walk.objects.get().username == "employee"
    assert not verify().faults


def test_changes_to_documents_grants_and_groups_are_logged(company):
    with acting(company.admin):
        company.employee.groups.add(group("HR"))
    last = Record.objects.last()
    assert (last.kind, last.actor, last.data) == ("membership.added", "admin", {"user": "employee", "groups": ["HR"]})
    assert {"documents.published", "grant.set", "folder.saved", "user.saved"} <= {r.kind for r in Record.objects.all()}


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(st.characters() | st.sampled_from("\0\\u0\ud800")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@examples(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(JSON)
def test_any_data_survives_postgres_with_its_seal(db, value):
    chain.append("tool", "", {"input": value})
    assert not verify().faults


def test_retention_purges_with_a_record_and_honours_holds(db, settings):
    with days_ago(100):
        company = Company()
        _first, held, _third = (ask(company.employee, "annual leave") for _ in range(3))
        remarks.hold(company.reviewer, held, True)
    recent = ask(company.employee, "annual leave")
    assert purge() == 0
    settings.RETENTION_DAYS = 30
    assert purge() > 0
    assert set(Walk.objects.all()) == {held, recent}
    assert [r.kind for r in Record.objects.filter(walk=None)] == ["walk.held", "log.purged"]
    assert not verify().faults

    remarks.hold(company.reviewer, held, False)
    assert purge() > 0
    assert list(Walk.objects.all()) == [recent]
    assert not verify().faults
    tamper("DELETE FROM agent_record WHERE kind = 'asked'")
    assert "removed" in verify().faults[0]
