"""The log verifies after an erasure, and erasing is no way to forge."""

import json

import pytest
from django.db import DatabaseError

from agent.audit import chain, checkpoint
from agent.audit.retention import purge
from agent.audit.verification import verify
from agent.models import Record, Walk
from agent.walk.erasing import erase
from tests.agent.audit.test_log import days_ago, sql, tamper
from tests.agent.walking import ask
from tests.company import Company


@pytest.fixture
def walk(company):
    return ask(company.employee, "annual leave 宿泊費")


def put(record, data):
    text = json.dumps(data).replace("'", "''")
    tamper(f"UPDATE agent_record SET data = '{text}' WHERE number = {record.number}")


def edited(record):
    return f"Record {record.number} has been edited, inserted or moved."


def test_two_erasures_from_one_record_verify_and_neither_can_be_undone(company, walk):
    original = walk.steps.get(kind="opening")
    erase(company.admin, company.leave.pk, "First")
    once = walk.steps.get(kind="opening")
    erase(company.admin, company.travel.pk, "Second")
    twice = walk.steps.get(kind="opening")
    assert not verify().faults
    for data in (original.data, once.data, twice.data | {"follows": True}):
        put(original, data)
        assert verify().faults == [edited(original)]
    put(original, twice.data)
    assert not verify().faults


def test_the_erasure_says_who_why_and_how_much(company, walk):
    erase(company.admin, company.leave.pk, "Asked for by the union")
    record = Record.objects.last()
    assert (record.kind, record.actor, record.data["reason"]) == ("log.erased", "admin", "Asked for by the union")
    assert (record.data["revisions"], record.data["walks"]) == (1, 1)


def test_an_edit_made_to_look_like_an_erasure_is_reported(company, walk):
    opening = walk.steps.get(kind="opening")
    sql(f"""SET LOCAL tadoru.allow = 'ERASE';
        UPDATE agent_record SET data = '{{"erased": true}}' WHERE number = {opening.number}""")
    assert verify().faults == [edited(opening)]
    for vouchers in ({opening.number: opening.seal, "x": 1}, [], {opening.number: None}):
        last = Record.objects.last().number
        forged = Record.objects.create(number=last + 1, kind="log.vouched", data={"vouchers": vouchers}, seal="")
        assert {edited(opening), edited(forged)} <= set(verify().faults)


@pytest.mark.parametrize("what", ["record", "walk"])
def test_an_erasure_does_not_cover_up_an_earlier_edit(company, walk, what):
    record = walk.steps.get(kind="ended")
    if what == "record":
        put(record, record.data | {"note": "forged"})
    else:
        tamper("UPDATE agent_walk SET answer = 'forged'")
    erase(company.admin, company.leave.pk, "Mistake")
    assert verify().faults == [edited(record)]
    assert "20 days" not in json.dumps(walk.steps.get(kind="ended").data)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE agent_record SET data = '{}'",
        "UPDATE agent_walk SET answer = 'x'",
        "SET LOCAL tadoru.allow = 'ERASE'; UPDATE agent_record SET actor = 'x'",
        "SET LOCAL tadoru.allow = 'ERASE'; UPDATE agent_walk SET username = 'x'",
        "SET LOCAL tadoru.allow = 'ERASE'; DELETE FROM agent_record",
    ],
)
def test_postgres_still_refuses_other_changes(company, walk, statement):
    erase(company.admin, company.leave.pk, "Mistake")
    with pytest.raises(DatabaseError, match="append-only"):
        sql(statement)


def test_a_column_that_older_records_lack_is_checked_too(walk):
    tamper("UPDATE agent_walk SET coming = '{1}'")
    assert "no longer agrees" in verify().faults[0]


def test_purges_before_and_after(db, settings):
    with days_ago(90):
        company = Company()
    with days_ago(60):
        ask(company.employee, "annual leave")
    with days_ago(40):
        chain.append("statistics.viewed", "reviewer", {})
    with days_ago(20):  # The record that names the document comes straight after one that is purged.
        chain.append("walks.listed", "reviewer", {"filter": {"cited": "leave"}})
        ask(company.employee, "annual leave")
    checkpoint.advance(Record.objects.last())
    settings.RETENTION_DAYS = 30
    assert purge()
    with days_ago(15):
        assert erase(company.admin, company.leave.pk, "Mistake").walks == 1
    assert Record.objects.get(kind="walks.listed").data["filter"] == {"cited": "[erased]"}
    assert not verify().faults
    ask(company.employee, "宿泊費")
    checkpoint.advance(Record.objects.last())
    settings.RETENTION_DAYS = 10
    assert purge()
    assert Walk.objects.count() == Record.objects.filter(kind="log.erased").count() == 1
    assert not verify().faults
    erase(company.admin, company.travel.pk, "Mistake")
    assert not verify().faults
