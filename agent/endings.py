"""Every way in which a walk can end has a name, and a sentence for the asker."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Ending(models.TextChoices):
    COMPLETE = "complete", ""
    PASSAGES = "passages", _("No AI model wrote this: these are the closest passages, word for word.")
    MODEL_DOWN = "model_down", _("The AI model is unavailable, so only a keyword search was made.")
    LIMIT = "limit", _("The AI model did not finish within its limits, so only a keyword search was made.")
    UNGROUNDED = "ungrounded", _("No answer could be backed by the text of the regulations. Try other words.")
    ACCESS_CHANGED = "access_changed", _("The documents or your access changed while answering. Please ask again.")
    STOPPED = "stopped", _("You stopped this answer.")
    CRASHED = "crashed", _("The answer was interrupted. Please ask again.")


class Halt(Exception):
    """Stops a navigator. The cause is for admins."""

    def __init__(self, ending: Ending, cause: str = "") -> None:
        super().__init__(cause)
        self.ending, self.cause = ending, cause
