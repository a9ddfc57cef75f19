"""Whether Redis can be reached."""

import logging

import redis
from django.conf import settings

from knowledge.errors import Refused

logger = logging.getLogger(__name__)


def require_broker() -> None:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2, retry=None) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise Refused(f"Cannot reach Redis ({str(error).rstrip('.')}): check REDIS_URL and the server.") from error


def warn_if_down() -> None:
    """Work is stored in Postgres whether or not a worker can be woken, so a command may go on."""
    try:
        require_broker()
    except Refused as refusal:
        logger.warning("%s", refusal)
