from celery import shared_task

from agent.audit import retention
from agent.evaluation import saved, trials
from agent.state import end_abandoned


@shared_task
def sweep() -> None:
    end_abandoned()
    retention.purge()


@shared_task
def rerun_question(question: int) -> None:
    saved.run(question)


@shared_task
def try_question(result: int) -> None:
    trials.run(result)
