"""Logging changes to content, accounts and groups. Signals catch every way to change Django's own models."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.contrib.auth.models import AnonymousUser, Group, User
from django.db.models import Model
from django.db.models.signals import m2m_changed, post_save, pre_delete
from django.dispatch import receiver

from agent.audit.chain import append, extend
from agent.models import Record
from knowledge.transactions import committing

# A function, because a request's user is lazy, and asgiref inspects context values inside the event loop.
_actor: ContextVar[Callable[[], str]] = ContextVar("actor", default=str)


@contextmanager
def acting(user: User | AnonymousUser) -> Iterator[None]:
    """Name the user who makes the changes within."""
    token = _actor.set(lambda: user.get_username())
    try:
        yield
    finally:
        _actor.reset(token)


@receiver(committing)
def _log_write(user: User | None, records: list[tuple[str, dict[str, Any]]], **_: Any) -> None:
    extend([Record(kind=kind, actor=user.username if user else "", data=data) for kind, data in records])


def _log(kind: str, **data: Any) -> None:
    append(kind, _actor.get()(), data)


@receiver(m2m_changed, sender=User.groups.through)
@receiver(m2m_changed, sender=User.user_permissions.through)
@receiver(m2m_changed, sender=Group.permissions.through)
def _log_link(sender: type[Model], instance: Model, action: str, model: Any, pk_set: set[int] | None, **_: Any) -> None:
    if action == "post_clear" or (action.startswith("post_") and pk_set):
        subject = "membership" if sender is User.groups.through else "permission"
        verb = {"post_add": "added", "post_remove": "removed", "post_clear": "cleared"}[action]
        others = sorted(map(str, model.objects.filter(pk__in=pk_set or ())))
        _log(
            f"{subject}.{verb}", **{str(instance._meta.model_name): str(instance), f"{model._meta.model_name}s": others}
        )


@receiver(post_save, sender=User)
def _log_account(instance: User, update_fields: frozenset[str] | None, **_: Any) -> None:
    if update_fields != frozenset({"last_login"}):
        roles = {"active": instance.is_active, "staff": instance.is_staff, "superuser": instance.is_superuser}
        _log("user.saved", id=instance.pk, user=instance.username, **roles)


@receiver(post_save, sender=Group)
def _log_group(instance: Group, **_: Any) -> None:
    _log("group.saved", id=instance.pk, group=instance.name)


@receiver(pre_delete, sender=User)
@receiver(pre_delete, sender=Group)
def _log_deletion(instance: Model, **_: Any) -> None:
    _log(f"{instance._meta.model_name}.deleted", id=instance.pk, name=str(instance))
