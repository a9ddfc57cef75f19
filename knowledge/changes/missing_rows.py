"""What becomes of the rows that a JSON file no longer has."""

from collections.abc import Collection

from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.changes.questions import Choices, Question, day_in
from knowledge.changes.reports import listed
from knowledge.models import Document


def to_withdraw(
    missing: list[Document], kept: Collection[Document], choices: Choices, warnings: list[str]
) -> list[Document]:
    """`kept` has the file's earlier rows that are still in it."""
    if not missing or "missing" in choices:
        return missing if choices.get("missing") == "withdraw" else []
    keys, options = listed(each.key for each in missing), {_("Withdraw them now"): Choices(missing="withdraw")}
    options[_("Keep them")] = Choices(missing="keep")
    if not kept:
        warnings.append(_("It shares no row with the earlier file of this name. These stay: %s.") % keys)
        return []
    if len(kept) < len(missing):
        raise Question(_("It lacks most of the rows that this file had: %s.") % keys, options)
    if (day := day_in(choices.get("effective"))) and day > timezone.localdate():
        raise Question(
            _("It is for a later day, and lacks these rows: %s. A withdrawal cannot wait for that day.") % keys, options
        )
    return missing
