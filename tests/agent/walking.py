"""What the agent's tests share."""

import re

from agent.models import Origin
from agent.walk.asking import ask as _ask
from tests.messages_rules import prompt, wording


def ask(user, question, **options):
    return _ask(user, question, **{"origin": Origin.COMMAND, **options})


def seen(request):
    """All the text that the model was sent."""
    return "\n".join(wording(block) for _role, block in prompt(request))


def marker(request, words):
    """The marker of the paragraph, among those sent, that holds these words."""
    return re.search(rf"(\[s\d+\.\d+\])[^\[]*{re.escape(words)}", seen(request))[1]


def citing(words, answer="So it says"):
    return lambda request: f"{answer} {marker(request, words)}."
