"""Starting and stopping the private servers.

They open no TCP port. Each listens on a socket inside its own data directory, which other users cannot enter.
The first command to arrive starts them and the last to leave stops them.
"""

import fcntl
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from knowledge.errors import Refused
from portal.embedded.home import AS_ROOT, private_directory, socket_path
from portal.embedded.programs import program
from portal.embedded.watchdog import if_killed


class Server(ABC):
    name: str
    socket_name: str
    pid_name: str

    def __init__(self, home: Path) -> None:
        self.home = home
        self.directory = home / self.name
        self.log = home / f"{self.name}.log"
        self.socket = socket_path(home) / self.name / self.socket_name

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def ready(self) -> bool: ...

    @abstractmethod
    def launch(self) -> subprocess.Popen[bytes]: ...

    def listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def start(self) -> None:
        process = None if self.listening() else self.launch()
        while not self.ready():
            alive = process.poll() is None if process else self.listening()
            if not alive:
                raise self.failure()
            time.sleep(0.005)

    def stop(self) -> None:
        if not self.listening():
            return
        with suppress(psutil.NoSuchProcess, FileNotFoundError):
            process = psutil.Process(int((self.directory / self.pid_name).read_text().split()[0]))
            process.send_signal(signal.SIGINT)  # Both take this as "shut down cleanly, now".
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.005)
            if process.ppid() == os.getpid():
                process.wait()

    def spawn(self, name: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        # In a session of its own, so that Ctrl-C in one command doesn't take the server from the others.
        with open(self.log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            return subprocess.Popen(
                [program(name), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                start_new_session=True,
                **options,
            )

    def failure(self) -> Refused:
        return Refused(f"The private {self.name} server did not start: see {self.log}.")


class Postgres(Server):
    name = "postgres"
    socket_name = ".s.PGSQL.5432"
    pid_name = "postmaster.pid"

    def __init__(self, home: Path, *, durable: bool = True) -> None:
        super().__init__(home)
        self.durable = durable

    @property
    def url(self) -> str:
        return f"postgresql://tadoru@/postgres?host={self.socket.parent}"

    def ready(self) -> bool:
        try:
            return self.listening() and (self.directory / self.pid_name).read_text().rstrip().endswith("ready")
        except FileNotFoundError:
            return False

    def launch(self) -> subprocess.Popen[bytes]:
        if not self.directory.exists():
            self._create()
        options = {
            "listen_addresses": "",
            "unix_socket_directories": ".",
            "max_connections": "200",
            "fsync": "on" if self.durable else "off",
            "jit": "off",
            "log_min_error_statement": "panic",  # Statements hold questions and documents.
            "log_error_verbosity": "terse",
        }
        arguments = [f"--{name}={value}" for name, value in options.items()]
        return self._run("postgres", self.directory, arguments, owner=_unassigned_id() if AS_ROOT else None)

    def _create(self) -> None:
        """Build the cluster aside, so that an interrupted first start leaves nothing half made."""
        draft = self.directory.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        arguments = ["--username=tadoru", "--auth=trust", "--encoding=UTF8", "--locale-provider=builtin"]
        arguments += ["--locale=C", "--builtin-locale=C.UTF-8", *([] if self.durable else ["--no-sync"])]
        owner = pwd.getpwnam("nobody").pw_uid if AS_ROOT else None  # initdb insists on a user with a name.
        if self._run("initdb", private_directory(draft), arguments, owner).wait():
            raise self.failure()
        draft.rename(self.directory)

    def _run(self, name: str, directory: Path, arguments: list[str], owner: int | None) -> subprocess.Popen[bytes]:
        if owner is None:
            return self.spawn(name, "-D", str(directory), *arguments, cwd=directory)
        if directory.stat().st_uid != owner:
            for path in [*directory.rglob("*"), directory]:
                os.lchown(path, owner, owner)
        # Started inside its directory, the owner needs no way through parents that only root may enter.
        data = "/proc/self/cwd" if sys.platform == "linux" else str(directory)
        return self.spawn(name, "-D", data, *arguments, cwd=directory, user=owner, group=owner, extra_groups=[])


def _unassigned_id() -> int:
    """Postgres refuses to run as root, and any real account could then read the data. Linux leaves this range free."""
    return min(set(range(61000, 61184)) - {user.pw_uid for user in pwd.getpwall()})


class Valkey(Server):
    name = "valkey"
    socket_name = "valkey.sock"
    pid_name = "valkey.pid"

    @property
    def url(self) -> str:
        return f"unix://{self.socket}"

    def ready(self) -> bool:
        return self.listening() and (self.directory / self.pid_name).exists()

    def launch(self) -> subprocess.Popen[bytes]:
        # Nothing is saved: Postgres holds the truth about pending work. A high `hz` makes it stop promptly.
        options = ["--port", "0", "--unixsocket", self.socket_name, "--pidfile", self.pid_name, "--save", ""]
        return self.spawn("valkey-server", *options, "--hz", "100", cwd=private_directory(self.directory))


@contextmanager
def running(home: Path, servers: Sequence[Server]) -> Iterator[None]:
    """Keep `servers` up for the length of the block."""
    locks = private_directory(home / "locks")
    with if_killed(sys.executable, "-P", "-m", "portal.embedded", str(home)):
        try:
            # Each command that uses them holds a shared lock, which the kernel drops even if it is killed.
            with (locks / "users").open("a") as users:
                os.register_at_fork(after_in_child=users.close)  # A worker's children must not keep the lock.
                with FileLock(locks / "gate"):
                    fcntl.flock(users, fcntl.LOCK_SH)
                    for server in servers:
                        server.start()
                yield
        finally:
            stop_if_unused(home)


def stop_if_unused(home: Path) -> None:
    with FileLock(home / "locks/gate"), (home / "locks/users").open("a") as users, suppress(BlockingIOError):
        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
        Valkey(home).stop()
        Postgres(home).stop()
