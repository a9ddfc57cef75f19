"""Deactivating a user deletes their sessions and tokens, so that these do not work again after a reactivation."""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone


@receiver(post_save, sender=User)
def end_sign_ins(instance: User, **kwargs: Any) -> None:
    if not instance.is_active:
        instance.tokens.all().delete()
        live = Session.objects.filter(expire_date__gt=timezone.now())
        theirs = [session.pk for session in live if session.get_decoded().get(SESSION_KEY) == str(instance.pk)]
        Session.objects.filter(pk__in=theirs).delete()
