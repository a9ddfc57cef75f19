"""Reads an uploaded file in a process of its own, so that no file can exhaust the worker's time or memory."""

import json
import resource
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from datetime import date

from django.apps import apps
from django.conf import settings
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.intake import formats
from knowledge.intake.drafts import Draft

SECONDS = 300
MEGABYTES = 2048


def read(name: str, data: bytes) -> list[Draft]:
    """`formats.read`, within the caps. The process is given no secrets and no database."""
    locales = [str(path) for path in settings.LOCALE_PATHS]
    job = json.dumps([name, SECONDS, MEGABYTES, get_language() or "en", locales])
    environment = {"PYTHONPATH": ":".join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    try:
        process = subprocess.run(
            [sys.executable, "-m", __name__, job], input=data, env=environment, capture_output=True, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Refused(_("Reading it took more than %d seconds. Split it into smaller files.") % SECONDS) from None
    if process.returncode:
        raise Refused(
            _("It could not be read within %d MB of memory. Save it again, or split it into smaller files.") % MEGABYTES
        )
    result = json.loads(process.stdout)
    if isinstance(result, str):
        raise Refused(result)
    return [
        Draft(
            **row
            | {"path": tuple(row["path"]), "warnings": tuple(row["warnings"])}
            | {"effective": row["effective"] and date.fromisoformat(row["effective"])}
        )
        for row in result
    ]


def _main(name: str, seconds: int, megabytes: int, language: str, locales: list[str]) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (seconds + 1, seconds + 1))  # It also ends if the worker is killed.
    with suppress(ValueError):  # macOS has no such cap.
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))
    settings.configure(LANGUAGE_CODE=language, LOCALE_PATHS=locales)
    apps.populate([])  # All that translation needs, in half the time of django.setup().
    output, sys.stdout = sys.stdout, sys.stderr
    try:
        result: object = [asdict(draft) for draft in formats.read(name, sys.stdin.buffer.read())]
    except Refused as error:
        result = str(error)
    output.write(json.dumps(result, default=date.isoformat))


if __name__ == "__main__":
    _main(*json.loads(sys.argv[1]))
