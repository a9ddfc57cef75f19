"""What a long-running process needs before it may serve an operator's database."""

import os

from django.conf import settings

from knowledge.errors import Refused

SECRET_LENGTH = 50


def require_production_settings() -> None:
    """Generated secrets would differ from one machine to the next, and vanish with a container."""
    if not settings.PRODUCTION:
        return
    names = ("TADORU_SECRET_KEY", "TADORU_AUDIT_KEY", "TADORU_URL", "REDIS_URL")
    if missing := [name for name in names if not os.environ.get(name)]:
        raise Refused(f"A server that uses DATABASE_URL also needs {', '.join(missing)}: see docs/deploy.md.")
    for name in ("SECRET_KEY", "AUDIT_KEY"):
        secret = getattr(settings, name)
        if len(secret) < SECRET_LENGTH or len(set(secret)) < 5:
            raise Refused(
                f"TADORU_{name} must be {SECRET_LENGTH} or more random characters: try `openssl rand -hex 32`."
            )
