from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DataError, OperationalError, connection

from agent import saving
from agent.models import Record, Status, Walk
from tests.processes import eventually


def test_walks_that_share_a_commit_each_get_their_own_outcome(transactional_db, company):
    def save(walk):
        try:
            return saving.save(walk, [Record(kind="text", walk=walk, data={"text": walk.question})])
        finally:
            connection.close()

    def together(*walks):
        with ThreadPoolExecutor(len(walks)) as threads, saving._turn:
            saves = [threads.submit(save, walk) for walk in walks]
            eventually(lambda: len(saving._waiting) == len(walks))
        return saves

    first, second, broken = (Walk.objects.create(user=company.employee, question=word) for word in "abc")
    stopped = Walk.objects.create(user=company.employee, question="d", status=Status.FAILED)
    first.answer, second.model_calls = "Twenty days.", 2
    assert [each.result() for each in together(first, stopped, second)] == [True, False, True]
    stored = Walk.objects.filter(status=Status.RUNNING).order_by("question").values_list("answer", "model_calls")
    assert list(stored) == [("Twenty days.", 0), ("", 2), ("", 0)]

    broken.navigator = "far longer than the column is wide"
    good, bad, last = together(first, broken, second)
    assert good.result() is last.result() is True
    with pytest.raises(DataError):
        bad.result()
    assert sorted(Record.objects.filter(kind="text").values_list("data__text", flat=True)) == list("aabb")
    assert not saving._waiting


def test_a_commit_whose_outcome_is_unknown_is_not_repeated(transactional_db, company, monkeypatch):
    def lose_the_reply():
        commit()
        raise OperationalError

    saves = [
        saving._Save(walk, [Record(kind="text", walk=walk, data={})])
        for walk in (Walk.objects.create(user=company.employee) for _ in range(2))
    ]
    commit = connection.commit
    with monkeypatch.context() as patched:
        patched.setattr(connection, "commit", lose_the_reply)
        saving._store(saves)
    assert all(isinstance(each.accepted.exception(), OperationalError) for each in saves)
    assert Record.objects.filter(kind="text").count() == 2
