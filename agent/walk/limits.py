"""How much one person may ask."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from agent.audit.chain import storable_text
from agent.models import Origin, Walk
from knowledge.database import fetch
from knowledge.errors import Refused

TOOL_CALLS_A_QUESTION = 10  # A client that walks by itself makes several calls where the portal makes one.
_LOCKS = 0x7AD0


class OverLimit(Refused):
    """The request is fine, but must wait."""


def clean_question(question: str) -> str:
    question = storable_text(question).strip()
    if not question:
        raise Refused(_("Type a question first."))
    if len(question) > settings.QUESTION_CHARS:
        raise Refused(_("A question can be up to %d characters long.") % settings.QUESTION_CHARS)
    return question


def check_trials(user: User) -> None:
    """Running saved questions has a day's allowance of its own, since one press can ask hundreds."""
    runs = Walk.objects.filter(user=user, started__date=timezone.localdate(), trial__isnull=False)
    if not user.is_superuser and runs.aggregate(cost=Sum("cost", default=0.0))["cost"] >= settings.DAILY_SPEND:
        raise OverLimit(_("You have used today's allowance for questions. It starts afresh tomorrow."))


def check(user: User, origin: Origin, *, tool_call: bool = False) -> None:
    """Call this in the transaction that stores the walk, so that simultaneous questions are counted too."""
    if origin in (Origin.COMMAND, Origin.EVALUATION):  # The operator's own doing.
        return
    fetch("SELECT pg_advisory_xact_lock(%(locks)s::int, %(user)s::int)", locks=_LOCKS, user=user.pk)
    now = timezone.localtime()
    minute, midnight = now - timedelta(minutes=1), now.replace(hour=0, minute=0, second=0, microsecond=0)
    walks = Walk.objects.filter(user=user).exclude(origin=Origin.EVALUATION)
    recent = (walks if tool_call else walks.exclude(navigator="client")).filter(started__gte=minute).count()
    spent = walks.filter(started__gte=midnight).aggregate(cost=Sum("cost", default=0.0))["cost"]
    if recent >= settings.QUESTIONS_PER_MINUTE * (TOOL_CALLS_A_QUESTION if tool_call else 1):
        raise OverLimit(_("You have asked many questions in the last minute. Please wait a little."))
    if spent >= settings.DAILY_SPEND and not tool_call:
        raise OverLimit(_("You have used today's allowance for questions. It starts afresh tomorrow."))
