"""What depends on a wording that changes, and so needs its owners' attention."""

from collections.abc import Sequence

from knowledge.models import Change


def raise_review_items(changes: Sequence[Change]) -> None:
    """Runs in the transaction that has just applied these changes."""
