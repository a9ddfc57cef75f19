from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DataError, connection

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
