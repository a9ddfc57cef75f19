"""TADORU_HOME: a directory, closed to other users, for the private servers' data and generated secrets."""

import hashlib
import os
import re
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock

from knowledge.errors import Refused

AS_ROOT = os.geteuid() == 0


def default_home() -> Path:
    return Path("/var/lib/tadoru") if AS_ROOT else platformdirs.user_data_path("tadoru")


def private_directory(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refused(f"Cannot create {path} ({error.strerror}): set TADORU_HOME to a writable directory.") from error
    return path


def generated_secret(home: Path, name: str) -> str:
    """The secret of this name, made on first use."""
    path = private_directory(home / "secrets") / name
    with FileLock(path.parent / ".lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(0o600)
            with path.open("w") as file:
                file.write(secrets.token_urlsafe(48))
                file.flush()
                os.fsync(file.fileno())  # Without its key, the audit log could never be verified again.
        return path.read_text().strip()


def socket_path(home: Path) -> Path:
    """A name for `home` that fits in a socket address (about 100 bytes) and needs no quoting in a URL."""
    if re.fullmatch(r"[\w./-]{1,70}", str(home), re.ASCII):
        return home
    links = private_directory(Path(f"/tmp/tadoru-{os.geteuid()}"))
    if links.lstat().st_uid != os.geteuid():
        raise Refused(f"{links} belongs to another user: remove it, or set TADORU_HOME to a short, plain path.")
    link = links / hashlib.sha256(bytes(home)).hexdigest()[:16]
    with FileLock(links / "lock"):
        if not link.is_symlink():
            link.symlink_to(home)
    return link
