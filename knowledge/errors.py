"""The errors that people are shown."""

from django.utils.translation import gettext as _


class Refused(Exception):
    """A request that cannot be met. Its message is one sentence that names the cause."""


class Conflict(Refused):
    """What a plan rests on has changed since it was made."""


class NotFound(Refused):
    """Missing or forbidden: the two look the same."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message or _("That does not exist, or you do not have access to it."))
