"""Logging changes to folders, grants and documents, in the transaction that makes them."""

from typing import Any

from django.contrib.auth.models import User
from django.dispatch import receiver

from agent.audit.chain import extend
from agent.models import Record
from knowledge.transactions import changed


@receiver(changed)
def _log_change(user: User | None, entries: list[tuple[str, dict[str, Any]]], **_: Any) -> None:
    extend([Record(kind=kind, actor=user.username if user else "", data=data) for kind, data in entries])
