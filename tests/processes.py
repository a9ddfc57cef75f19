"""Tadoru as an operator runs it: real processes, each with the environment that it was given."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from portal.embedded.servers import Postgres, Valkey, running

MANAGE = (sys.executable, Path(__file__).parents[1] / "manage.py")
SECRETS = {"TADORU_SECRET_KEY": "0123456789" * 5, "TADORU_AUDIT_KEY": "abcdefghij" * 5}


def eventually(condition, seconds=60):
    """The first true value of `condition()`. The limit only keeps a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def processes_in(directory):
    """The living processes that work in `directory`, as every process started from this module does."""
    processes = psutil.process_iter(["cwd", "name", "uids"])
    return [process for process in processes if f"{process.info['cwd']}/".startswith(f"{directory}/")]


def listening(processes):
    """The addresses at which these processes have network sockets. One that has just ended has none."""
    keys = {process.pid for process in processes}
    return {found.laddr.ip for found in psutil.net_connections("inet") if found.pid in keys}


class Service:
    """Each is a session of its own, unless `together`. Linux may share processors by session, and ignore priority."""

    def __init__(self, command, log, together=False, **options):
        options |= {"process_group": 0} if together else {"start_new_session": True}
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file, **options)

    @property
    def output(self):
        return self.log.read_text()

    def wait_for(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, self.output
            return match

        return eventually(found)

    def signal(self, number):
        """To the whole group, as a terminal or a container's end does."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)
        return self.process.wait(60)


class Tadoru:
    def __init__(self, directory, program=MANAGE, **environment):
        self.directory = directory
        self.program = program
        self.environment = {"TADORU_HOME": str(directory / "home"), **environment}
        self.services = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for service in self.services:
            if service.process.poll() is None:
                service.signal(signal.SIGKILL if "DATABASE_URL" in self.environment else signal.SIGTERM)

    def _options(self, environment):
        return {"cwd": self.directory, "env": os.environ | self.environment | environment, "stdin": subprocess.DEVNULL}

    def attempt(self, *arguments, **environment):
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=180, **self._options(environment))

    def run(self, *arguments, **environment):
        result = self.attempt(*arguments, **environment)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def refusal(self, *arguments, **environment):
        """The one sentence that a failing command printed."""
        result = self.attempt(*arguments, **environment)
        assert result.returncode == 1, result.stdout + result.stderr
        [sentence] = result.stderr.splitlines()
        return sentence

    def json(self, *arguments, **environment):
        return [json.loads(line) for line in self.run(*arguments, "--json", **environment).splitlines()]

    def start(self, *arguments, together=False, **environment):
        log = self.directory / f"{arguments[0]}-{len(self.services)}.log"
        command = [*self.program, *map(str, arguments)]
        self.services.append(Service(command, log, together, **self._options(environment)))
        return self.services[-1]

    def serve(self, port=0, **environment):
        """A web process that is listening at its `.port`."""
        web = self.start("serve", "--port", port, **environment)
        web.port = int(web.wait_for(r"Listening on 127.0.0.1:(\d+)")[1])
        return web

    def sql(self, query, *parameters):
        with psycopg.connect(self.environment["DATABASE_URL"], autocommit=True) as connection:
            cursor = connection.execute(query, parameters)
            return cursor.fetchall() if cursor.description else None


@contextmanager
def own_servers(directory, *, durable=False, **environment):
    """Tadoru on an operator's servers, which a test may stop: `.postgres` and `.valkey`."""
    home = directory / "servers"
    postgres, valkey = Postgres(home, durable=durable), Valkey(home)
    urls = {"DATABASE_URL": postgres.url, "REDIS_URL": valkey.url}
    with running(home, [postgres, valkey]), Tadoru(directory, **urls, **environment) as tadoru:
        tadoru.postgres, tadoru.valkey = postgres, valkey
        yield tadoru
