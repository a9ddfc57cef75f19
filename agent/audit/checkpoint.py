"""The number and seal of a recent record, kept outside the database, where they expose a cut-off tail."""

from pathlib import Path
from threading import Lock

from django.conf import settings
from filelock import FileLock

from agent.models import Record

_advancing = Lock()  # Threads wait on this, since waiting on the file means polling.


def read() -> tuple[int, str]:
    path = Path(settings.AUDIT_CHECKPOINT)
    number, _, seal = path.read_text().strip().partition(" ") if path.exists() else ("0", "", "")
    return int(number), seal


def advance(record: Record) -> None:
    """Move forward, unless the checkpoint's record has vanished or changed: the file is the evidence of that."""
    path = Path(settings.AUDIT_CHECKPOINT)
    with _advancing, FileLock(f"{path}.lock", poll_interval=0.002):
        number, seal = read()
        if record.number > number and (not number or Record.objects.filter(number=number, seal=seal).exists()):
            draft = path.with_name(f"{path.name}.draft")
            draft.write_text(f"{record.number} {record.seal}\n")
            draft.replace(path)
