"""Every setting. docs/settings.md describes those that come from the environment."""

import json
import logging
import os
import re
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zlib import crc32
from zoneinfo import ZoneInfo

import django_stubs_ext
import environ

from knowledge.errors import Refused
from portal.embedded.home import default_home, generated_secret
from portal.embedded.servers import Postgres, Valkey

django_stubs_ext.monkeypatch()  # Lets ModelAdmin[Folder] and the like be written at run time.

BASE_DIR = Path(__file__).resolve().parent


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"TADORU_{name}") or default  # Empty means unset, as in Compose.


def number(name: str, default: float, kind: type = int) -> Any:
    value = text(name, str(default))
    try:
        if (parsed := kind(value)) >= 0:
            return parsed
    except ValueError:
        pass
    raise Refused(f"TADORU_{name} must be a {'whole ' * (kind is int)}number, zero or more, not {value!r}.")


# Where it runs

HOME = Path(text("HOME") or default_home()).expanduser().resolve()
PRODUCTION = bool(os.environ.get("DATABASE_URL"))
DEMO = False  # The demo command turns it on.
URL = text("URL").rstrip("/")
DATABASE_URL = os.environ.get("DATABASE_URL") or Postgres(HOME).url
REDIS_URL = os.environ.get("REDIS_URL") or Valkey(HOME).url
SECRET_KEY = text("SECRET_KEY") or generated_secret(HOME, "secret_key")
METRICS_TOKEN = text("METRICS_TOKEN")
AUTHORITY = r"([^/?#]*@)?([^/?#@:]*|\[[\w:]+\])(:\d+)?"
ESCAPING = "with any / ? or # in the password percent-encoded"
if not re.match(rf"postgres(ql)?://{AUTHORITY}/[^?#]", DATABASE_URL):
    raise Refused(f"DATABASE_URL must look like postgresql://user:password@host:5432/database, {ESCAPING}.")
if not re.match(rf"(rediss?|unix)://{AUTHORITY}(/|\?|$)", REDIS_URL):
    raise Refused(f"REDIS_URL must look like redis://:password@host:6379/0, {ESCAPING}.")
if URL and not re.fullmatch(rf"https?://{AUTHORITY}", URL):
    raise Refused("TADORU_URL must look like https://tadoru.example.com, with no path.")

# The model

PROVIDER = text("PROVIDER", "anthropic").lower()
ANTHROPIC_API_KEY = os.environ.get("ANTHROPIC_API_KEY", "").strip()
ANTHROPIC_BASE_URL = os.environ.get("ANTHROPIC_BASE_URL", "").strip()
VERTEX_ACCESS_TOKEN = text("VERTEX_ACCESS_TOKEN")
ANSWER_MODEL = text("ANSWER_MODEL", "claude-sonnet-5-6")
FIRST_MODEL = text("FIRST_MODEL")
COMPILE_MODEL = text("COMPILE_MODEL", "claude-haiku-5-5")
MODEL_TIMEOUT: float = number("MODEL_TIMEOUT", 60, float)
MODEL_RETRIES: int = number("MODEL_RETRIES", 2)
if PROVIDER not in {"anthropic", "bedrock", "vertex"}:
    raise Refused(f"TADORU_PROVIDER must be anthropic, bedrock or vertex, not {PROVIDER!r}.")

# Limits

WALK_TURNS: int = number("WALK_TURNS", 6)
WALK_TOKENS: int = number("WALK_TOKENS", 100_000)
WALK_SECONDS: float = number("WALK_SECONDS", 120, float)
QUESTION_CHARS: int = number("QUESTION_CHARS", 2000)
QUESTIONS_PER_MINUTE: int = number("QUESTIONS_PER_MINUTE", 20)
DAILY_SPEND: float = number("DAILY_SPEND", 5, float)
COMPILE_DELAY: float = number("COMPILE_DELAY", 5, float)
COMPILE_CONCURRENCY: int = number("COMPILE_CONCURRENCY", 4)

# The audit log

AUDIT_KEY = text("AUDIT_KEY") or generated_secret(HOME, "audit_key")
# One home may be used with several databases, each with a log of its own.
DATABASE_SUFFIX = f"-{crc32(DATABASE_URL.rpartition('@')[2].encode()):08x}" if PRODUCTION else ""
AUDIT_CHECKPOINT = Path(text("AUDIT_CHECKPOINT") or HOME / f"audit-checkpoint{DATABASE_SUFFIX}")
RETENTION_DAYS: int = number("RETENTION_DAYS", 0)

# Django

INSTALLED_APPS = [
    "portal",  # First, so that its templates override the admin's.
    "agent",
    "knowledge",
    "ninja",
    "portal.admin.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "portal.operations.monitoring.Monitoring",
    "django.middleware.security.SecurityMiddleware",
    "portal.middleware.ContentSecurityPolicy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "portal.guard.PageGuard",
    "portal.middleware.audit_actor",  # Synchronous, and last, so that those above need no thread switch each.
]
ROOT_URLCONF = "portal.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20  # A long statute in the editor.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")  # Static files do.

LANGUAGE_CODE = text("LANGUAGE", "en")
LANGUAGES = [("en", "English"), ("ja", "日本語")]
if LANGUAGE_CODE not in dict(LANGUAGES):
    raise Refused(f"TADORU_LANGUAGE must be en or ja, not {LANGUAGE_CODE!r}.")
LOCALE_PATHS = [BASE_DIR / "locale"]
TIME_ZONE = text("TIME_ZONE", "Asia/Tokyo")
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise Refused(f"TADORU_TIME_ZONE must be a name such as Asia/Tokyo, not {TIME_ZONE!r}.") from None

# Postgres and Redis

DATABASES = {"default": environ.Env.db_url_config(DATABASE_URL)}
DATABASES["default"]["OPTIONS"] = {
    "connect_timeout": 5,
    "pool": {"min_size": 1, "max_size": number("DATABASE_CONNECTIONS", 20), "timeout": 15},
    **DATABASES["default"].get("OPTIONS", {}),
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": [REDIS_URL],
        "KEY_PREFIX": "tadoru",
        "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 2},
    }
}

# Celery. The broker only wakes workers, so a lost message costs no more than the wait for the next sweep.

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 1, "socket_timeout": 5, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # Keeps no file.
SWEEP_SECONDS: float = number("SWEEP_SECONDS", 30, float)
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": SWEEP_SECONDS, "options": {"expires": SWEEP_SECONDS}}
    for task in ("knowledge.tasks.sweep", "agent.tasks.sweep")
} | {"clear_sessions": {"task": "portal.celery.clear_sessions", "schedule": 3600}}

# Signing in and transport security

OIDC_ISSUER = text("OIDC_ISSUER")
OIDC_CLIENT_ID = text("OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = text("OIDC_CLIENT_SECRET")
OIDC_DOMAINS = text("OIDC_DOMAINS").replace(",", " ").split()
OIDC_GROUPS_CLAIM = text("OIDC_GROUPS_CLAIM", "groups")
OIDC_SCOPES = text("OIDC_SCOPES", "openid email profile")
try:
    OIDC_GROUPS: dict[str, str] = dict(json.loads(text("OIDC_GROUPS", "{}")))
except (TypeError, ValueError):
    raise Refused('TADORU_OIDC_GROUPS must be a JSON object, such as {"hr-team": "HR"}.') from None
AUTHENTICATION_BACKENDS = ["portal.accounts.throttle.ThrottledBackend"]
SESSION_COOKIE_AGE = 12 * 3600  # Group claims are refreshed at each sign-in.
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(URL).hostname])]
CSRF_FAILURE_VIEW = "portal.admin.expired.csrf_failure"
CSRF_TRUSTED_ORIGINS = [URL] if URL else []
if URL.startswith("https://") or (PRODUCTION and not URL):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Logs

LOG_LEVEL = text("LOG_LEVEL", "WARNING").upper()
if LOG_LEVEL not in logging.getLevelNamesMapping():
    raise Refused(f"TADORU_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR, not {LOG_LEVEL!r}.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {}, "json": {"class": "portal.operations.logs.JsonFormatter"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "json" if text("LOG_FORMAT") == "json" else "text",
            "level": LOG_LEVEL,  # bm25s sets its own logger to DEBUG.
        }
    },
    # Libraries stay at WARNING whatever the level: below it, some log the requests that they carry.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": LOG_LEVEL} for name in ("agent", "celery", "knowledge", "portal")},
        "django.request": {"level": "ERROR"},
    },
}
