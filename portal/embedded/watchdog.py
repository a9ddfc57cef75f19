"""Cleaning up after SIGKILL, which gives a process no chance to do so itself."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def if_killed(*command: str) -> Iterator[None]:
    """Have a shell run `command` if this process dies within the block. It waits on a pipe that only we hold open."""
    shell = ["/bin/sh", "-c", 'read -r _ || "$@"', "tadoru-watchdog", *command]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(shell, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True) as waiting:
        assert waiting.stdin
        os.register_at_fork(after_in_child=waiting.stdin.close)
        try:
            yield
        finally:
            waiting.kill()
