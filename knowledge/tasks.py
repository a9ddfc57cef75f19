"""Celery's way in. The broker only wakes workers: what is to be done is in Postgres."""

from celery import shared_task

from knowledge.actions.documents import take_effect
from knowledge.references.storing import record_outdated
from knowledge.sources import uploading
from knowledge.tree.compiling import compile_due


@shared_task
def compile_pending() -> None:
    compile_due()


@shared_task
def process_upload(pk: int) -> None:
    uploading.process(pk)


@shared_task
def sweep() -> None:
    """Does what the calendar, a lost message or a killed worker has left to do."""
    take_effect()
    uploading.recover()
    record_outdated()
    compile_due()
