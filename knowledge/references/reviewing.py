"""Who sees which review items, and closing and reopening them."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from knowledge.access import folder_ids, hidden_wordings
from knowledge.errors import NotFound
from knowledge.models import Level, Revision
from knowledge.models.review_items import ReviewItem
from knowledge.transactions import write_transaction

SAME = ("kind", "document", "section", "cause_section", "words", "withdrawal")


def items_for(user: User, closed: bool = False) -> QuerySet[ReviewItem]:
    """An article that changes twice gives two items, since either cause may be hidden or cancelled. One is shown."""
    items = _visible(user).filter(closed__isnull=not closed)
    return items.filter(~Exists(_alike(items).filter(pk__gt=OuterRef("pk"))))


def count_open(user: User) -> int:
    return items_for(user).count()


def set_closed(user: User, keys: Collection[int], closed: bool) -> None:
    """Each with the earlier items that it stands for, but not with one that was raised after it was shown."""
    with write_transaction(user) as write:
        chosen = _visible(user).filter(pk__any=keys)
        if chosen.count() < len(set(keys)):
            raise NotFound
        earlier = Exists(_alike(chosen).filter(pk__gt=OuterRef("pk")))
        items = _visible(user).filter(Q(pk__any=keys) | earlier, closed__isnull=closed)
        rows = list(items.values_list("pk", "document__folder", "document__key", "section"))
        ReviewItem.objects.filter(pk__any=[row[0] for row in rows]).update(
            closed=timezone.now() if closed else None, closed_by=user.username if closed else ""
        )
        for folder, document, section in dict.fromkeys(row[1:] for row in rows):
            action = "review_item.closed" if closed else "review_item.reopened"
            write.log(action, folder=folder, document=document, section=section)


def _alike(items: QuerySet[ReviewItem]) -> QuerySet[ReviewItem]:
    return items.exclude(section="").filter(**{name: OuterRef(name) for name in SAME})


def _visible(user: User) -> QuerySet[ReviewItem]:
    """Those of the user's documents. One whose cause they may not see does not exist for them."""
    items = ReviewItem.objects.filter(document__folder__any=folder_ids(user, Level.EDIT), document__withdrawn=False)
    hidden = Exists(hidden_wordings(user).filter(pk=OuterRef("cause")))
    items = items.filter(~hidden, cause__document__folder__any=folder_ids(user))
    answers = Exists(Revision.objects.in_force(timezone.localdate()).filter(document=OuterRef("cause__document")))
    withdrawn = Q(cause__document__withdrawn=True)
    return items.filter((Q(withdrawal=False) & ~withdrawn) | (Q(withdrawal=True) & (withdrawn | ~answers)))
