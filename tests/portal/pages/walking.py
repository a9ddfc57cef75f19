"""Real walks for the pages to show."""

import re

from agent.models import Origin
from agent.walk import asking
from tests.messages_rules import prompt, wording

LEAVE_QUESTION = "How many days of annual leave do employees receive?"
BONUS_QUESTION = "What retention bonus do directors receive?"


def ask(user, question=LEAVE_QUESTION, origin=Origin.PORTAL, **options):
    return asking.ask(user, question, origin=origin, **options)


def seen(request):
    return "\n".join(wording(block) for _role, block in prompt(request))


def marker(request, words):
    """The marker that cites the paragraph holding these words."""
    return re.search(rf"(\[s\d+\.\d+\])[^\[]*{words}", seen(request))[1]
