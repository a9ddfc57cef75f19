"""Postgres and Valkey from conda-forge, downloaded once and shared by every TADORU_HOME of a user."""

import asyncio
import os
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from knowledge.errors import Refused
from portal.embedded.home import AS_ROOT

MAJOR_VERSION = 17
PACKAGES = [f"postgresql {MAJOR_VERSION}.*", "valkey-server >=8"]
# Root runs Postgres as another user, who could not reach programs in root's home.
CACHE = Path("/var/cache/tadoru") if AS_ROOT else platformdirs.user_cache_path("tadoru")
PREFIX = CACHE / f"postgres-{MAJOR_VERSION}"


def program(name: str) -> str:
    """The path of one of the servers' programs."""
    complete = PREFIX / ".complete"
    if not complete.exists():
        umask = os.umask(0o022)
        try:
            CACHE.mkdir(parents=True, exist_ok=True)
            with FileLock(CACHE / "lock"):
                if not complete.exists():
                    print(f"Downloading PostgreSQL and Valkey into {CACHE} (once, about 55 MB)...", file=sys.stderr)
                    asyncio.run(_download())
                    complete.touch()
        except Exception as error:  # rattler's errors share no base class.
            cause = str(error).partition("\n")[0]
            raise Refused(
                f"Cannot install PostgreSQL and Valkey from conda-forge ({cause}): "
                "check the network, or set DATABASE_URL and REDIS_URL to your own servers."
            ) from error
        finally:
            os.umask(umask)
    return str(PREFIX / "bin" / name)


async def _download() -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=CACHE / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, PREFIX, cache_dir=CACHE / "packages", show_progress=False)
