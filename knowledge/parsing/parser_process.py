"""Reads uploaded files in a separate process, so that no file can exhaust the worker's time or memory.

The worker sends each file as a pickle. The process has handled untrusted bytes, so it answers in plain JSON: one line
with the drafts, or with the reason for refusing the file.
"""

import json
import pickle
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from subprocess import DEVNULL, PIPE, Popen

from django.apps import apps
from django.conf import settings
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing import formats
from knowledge.parsing.drafts import Draft

SECONDS = 300
MEGABYTES = 2048


class ParserProcess:
    """One process serves a whole upload, since starting it takes far longer than reading a small file."""

    process: Popen[bytes] | None = None

    def read(self, name: str, data: bytes) -> list[Draft]:
        """`formats.read`, within the limits on time and memory."""
        from pydantic import TypeAdapter

        process = self.process = self.process or _start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            pickle.dump((name, data), process.stdin)
            process.stdin.flush()
        if not (line := process.stdout.readline()).endswith(b"\n"):
            self.close()
            if process.returncode == -signal.SIGALRM:
                raise Refused(_("Reading it took more than %d seconds. Split it into smaller files.") % SECONDS)
            raise Refused(
                _("It could not be read within %d MB of memory. Save it again, or split it into smaller files.")
                % MEGABYTES
            )
        if isinstance(answer := json.loads(line), str):
            raise Refused(answer)
        return TypeAdapter(list[Draft]).validate_python(answer)

    def close(self) -> None:
        if process := self.process:
            self.process = None
            with suppress(BrokenPipeError), process:
                process.kill()
            process.wait()


def _start() -> Popen[bytes]:
    """The process is given no secrets and no database."""
    job = json.dumps([SECONDS, MEGABYTES, get_language() or "en", [str(path) for path in settings.LOCALE_PATHS]])
    environment = {"PYTHONPATH": ":".join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    return Popen([sys.executable, "-m", __name__, job], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)


def _serve(seconds: float, megabytes: int, language: str, locales: list[str]) -> None:
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # Unhandled, the alarm ends the process even inside a C library.
    settings.configure(LANGUAGE_CODE=language, LOCALE_PATHS=locales)
    apps.populate([])  # All that translation needs, in half the time of django.setup().
    output, sys.stdout = sys.stdout, sys.stderr
    while True:  # Until the worker kills this process, or dies and leaves it an EOFError.
        name, data = pickle.load(sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            answer: object = [asdict(draft) for draft in formats.read(name, data)]
        except Refused as error:
            answer = str(error)
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(answer, default=date.isoformat), file=output, flush=True)


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
