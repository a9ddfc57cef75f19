import os
import pwd
import stat
from contextlib import suppress

import psutil
import psycopg
import pytest
import redis

from knowledge.errors import Refused
from portal.embedded.home import generated_secret
from portal.embedded.servers import Postgres, Valkey, running
from tests.processes import eventually, listening, processes_in


def servers_in(home):
    return [Postgres(home, durable=False), Valkey(home)]


def sql(home, query):
    with psycopg.connect(Postgres(home).url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.description and cursor.fetchall()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("private") / ("就業 規則 & 100% " + "long" * 30)


def test_the_last_to_leave_stops_them(home):
    with running(home, servers_in(home)):
        with running(home, servers_in(home)):
            pass
        assert sql(home, "SELECT 1") == [(1,)]
        assert redis.Redis.from_url(Valkey(home).url).ping()
    assert processes_in(home) == []


def test_they_are_closed_to_the_network_and_to_other_users(home):
    with running(home, servers_in(home)):
        processes = processes_in(home)
        assert {"postgres", "valkey-server"} <= {process.info["name"] for process in processes}
        assert listening(processes) == set()
        assert {stat.S_IMODE(server.directory.stat().st_mode) for server in servers_in(home)} == {0o700}
        other_users = {user.pw_uid for user in pwd.getpwall()} - {os.geteuid()}
        assert not other_users & {process.info["uids"].real for process in processes}


def test_data_survives_their_being_killed(home):
    with running(home, servers_in(home)):
        sql(home, "CREATE TABLE kept AS SELECT 7")
        processes = processes_in(home)
        for process in processes:
            with suppress(psutil.NoSuchProcess):  # A backend goes with its server.
                process.kill()
        psutil.wait_procs(processes, 10)
    with running(home, servers_in(home)):
        assert sql(home, "TABLE kept") == [(7,)]
    assert eventually(lambda: not processes_in(home))


def test_a_server_that_cannot_start_is_named(tmp_path):
    (tmp_path / "postgres").mkdir()
    with pytest.raises(Refused, match=r"postgres server did not start"), running(tmp_path, servers_in(tmp_path)):
        pass


def test_a_secret_is_made_once_and_kept_private(tmp_path):
    secret = generated_secret(tmp_path, "key")
    assert len(secret) >= 50
    assert generated_secret(tmp_path, "key") == secret != generated_secret(tmp_path, "other")
    assert stat.S_IMODE((tmp_path / "secrets" / "key").stat().st_mode) == 0o600
