"""Each fault ends with nothing lost and no manual repair. The audit log is verified after the last."""

import signal
from concurrent.futures import ThreadPoolExecutor

import redis

from tests.processes import eventually


def test_a_worker_killed_in_mid_compile(deployment):
    with deployment.guides:
        deployment.save("cellar")
        deployment.guides.wait_for_a_call()
        deployment.worker.signal(signal.SIGKILL)
    assert not deployment.compiled("cellar")
    deployment.replace_worker()
    deployment.wait_until_compiled("cellar")


def test_a_web_process_killed_in_mid_walk(deployment):
    with deployment.answers:
        walk = deployment.ask()
        deployment.answers.wait_for_a_call()
        deployment.web.signal(signal.SIGKILL)
    deployment.web = deployment.start_web(deployment.web.port)
    # Otherwise it takes three minutes to give up. A second worker would not do: the first might get every sweep.
    deployment.replace_worker(TADORU_WALK_SECONDS="0")
    try:
        eventually(lambda: deployment.ending(walk) == ("failed", "crashed"))
    finally:
        deployment.replace_worker()
    assert "The answer was interrupted" in deployment.visitor.answer(walk)
    kinds = deployment.tadoru.sql(
        "SELECT kind FROM agent_record WHERE walk_id = %s ORDER BY number", walk.split("/")[2]
    )
    assert kinds == [("asked",), ("opening",), ("call",), ("ended",)]
    assert "The rules say where" in deployment.visitor.answer(deployment.ask())


def test_the_broker_stopped_during_a_save(deployment):
    deployment.tadoru.valkey.stop()
    try:
        with deployment.guides:  # A sweep may be under way.
            deployment.save("garage")
            assert "parked in the garage" in deployment.visitor.answer(deployment.ask())
            assert not deployment.compiled("garage")
    finally:
        deployment.tadoru.valkey.start()
    deployment.wait_until_compiled("garage")


def test_the_broker_stopped_in_mid_compile(deployment):
    with deployment.guides:
        deployment.save("hall")
        deployment.guides.wait_for_a_call()
        heard = len(deployment.worker.output)
        deployment.tadoru.valkey.stop()
        eventually(lambda: "Connection to broker lost" in deployment.worker.output[heard:])
        deployment.tadoru.valkey.start()
    deployment.wait_until_compiled("hall")
    deployment.save("shed")
    deployment.wait_until_compiled("shed")


def test_the_broker_flushed_before_a_worker_heard_of_a_save(deployment):
    deployment.worker.signal(signal.SIGKILL)
    with redis.Redis.from_url(deployment.tadoru.valkey.url) as broker:
        eventually(lambda: not broker.info("clients")["blocked_clients"])  # Or the dead worker takes the message.
        deployment.save("lobby")
        assert broker.llen("celery")
        deployment.replace_worker()
        broker.flushall()
    deployment.wait_until_compiled("lobby")


def test_the_broker_flushed_under_a_running_worker(deployment):
    with deployment.guides, redis.Redis.from_url(deployment.tadoru.valkey.url) as broker:
        deployment.save("porch")
        deployment.guides.wait_for_a_call()
        broker.flushall()
    deployment.wait_until_compiled("porch")
    deployment.save("attic")
    deployment.wait_until_compiled("attic")


def test_postgres_restarted_in_mid_walk_and_mid_compile(deployment):
    visitor, postgres = deployment.visitor, deployment.tadoru.postgres
    with ThreadPoolExecutor(12) as crowd:  # Fills the pool with connections that are about to die.
        list(crowd.map(visitor.get, ["/regulations/"] * 24))
    with deployment.guides, deployment.answers:
        deployment.save("courtyard")
        walk = deployment.ask()
        deployment.guides.wait_for_a_call()
        deployment.answers.wait_for_a_call()
        postgres.stop()
        try:
            assert [visitor.get(probe).status_code for probe in ("/healthz", "/readyz")] == [200, 503]
        finally:
            postgres.start()
    assert "parked in the courtyard" in visitor.answer(walk)
    assert deployment.ending(walk) == ("answered", "complete")
    deployment.wait_until_compiled("courtyard")


def test_the_doctor_finds_all_well_afterwards(deployment):
    # A busy worker can miss the doctor's one ping.
    report = eventually(lambda: (result := deployment.tadoru.attempt("doctor")).returncode == 0 and result.stdout)
    assert "ok    workers: 1 running" in report
    assert "ok    scheduler: 1 running" in report
