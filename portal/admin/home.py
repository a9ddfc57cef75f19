"""The home page: first steps, and what needs attention."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, Sum
from django.db.models.functions import TruncDate
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from agent.history.visibility import is_reviewer, last_model_fault
from agent.models import Review, Status, Walk
from knowledge import claude
from knowledge.access import change_sets_for, editable_documents, folder_ids
from knowledge.changes.announced import unannounced_corrections
from knowledge.models import ChangeSet, Document, Folder, Grant, Level
from knowledge.models.uploads import Upload
from knowledge.references.reviewing import count_open
from knowledge.tree import pins, status
from portal.admin.base import render
from portal.admin.changes import waiting_for
from portal.admin.documents import with_dates
from portal.admin.questions import results
from portal.admin.references import broken_references
from portal.admin.uploads import uploads_of
from portal.guard import SignedIn

WEEK, MONTH = timedelta(days=7), timedelta(days=30)
COMING = 8


class Alert(NamedTuple):
    number: int
    label: str
    tone: str
    url: str


def home(request: SignedIn) -> TemplateResponse:
    user = request.user
    documents = editable_documents(user).filter(withdrawn=False)
    scheduled = with_dates(documents.exclude(due=None)).exclude(coming=None).order_by("coming", "pk")
    context: dict[str, Any] = {
        "alerts": [alert for alert in _alerts(user) if alert.number],
        "coming": scheduled[:COMING],
        "documents": documents.count(),
        "folders": len(folder_ids(user, Level.EDIT)),
        "model": claude.configured() and settings.ANSWER_MODEL,
    }
    if user.is_superuser:
        context |= {"steps": _first_steps(), "fault": last_model_fault(), "spend": _spend()}
    return render(request, "home", _("Admin"), **context)


def _alerts(user: User) -> Iterator[Alert]:
    uploads, to_changes = uploads_of(user), reverse("admin:knowledge_changeset_changelist")
    failed = uploads.filter(troubled=True, asking=False, created__gt=timezone.now() - WEEK)
    previewed = uploads.filter(state=Upload.State.PREVIEWED).exclude(change_set__state=ChangeSet.State.SUBMITTED)
    own = ChangeSet.objects.filter(user=user)
    late = change_sets_for(user).filter(changes__effective__range=(TruncDate("created"), timezone.localdate() + WEEK))
    late = late.open().distinct()
    yield Alert(late.count(), _("Unpublished change sets whose day is near or past"), "error", to_changes)
    yield Alert(len(waiting_for(user)), _("Change sets waiting for your approval"), "warning", to_changes)
    yield Alert(
        own.filter(state=ChangeSet.State.RETURNED).count(), _("Change sets returned to you"), "warning", to_changes
    )
    yield Alert(own.filter(state=ChangeSet.State.DRAFT, uploads=None).count(), _("Your drafts"), "", to_changes)
    to_uploads, to_queue = reverse("admin:knowledge_upload_changelist"), reverse("admin:knowledge_node_queue")
    states = status.tally(user)
    yield Alert(failed.count(), _("Uploads with a failed file in the last 7 days"), "error", to_uploads)
    yield Alert(states["failed"], _("Folders whose compile failed"), "error", to_queue)
    if user.is_superuser:
        to_worse = reverse("admin:agent_savedquestion_changelist", query={"result": "worse"})
        yield Alert([*results().values()].count("worse"), _("Test questions that got worse"), "error", to_worse)
    if is_reviewer(user):
        wrong = Review.objects.filter(helpful=False, walk__started__gt=timezone.now() - MONTH).count()
        to_wrong = reverse("review:walks", query={"feedback": "wrong"})
        yield Alert(wrong, _("Answers marked wrong in the last 30 days"), "warning", to_wrong)
    to_announce = reverse("admin:knowledge_announcement_changelist")
    yield Alert(
        unannounced_corrections(user).count(),
        _("Corrections that readers have not been told of"),
        "warning",
        to_announce,
    )
    to_review = reverse("admin:knowledge_reviewitem_changelist")
    yield Alert(count_open(user), _("Passages to review after a change"), "warning", to_review)
    yield Alert(uploads.filter(asking=True).count(), _("Uploads with a question for you"), "warning", to_uploads)
    yield Alert(previewed.count(), _("Uploads waiting for you to publish them"), "warning", to_uploads)
    to_tree, to_broken = reverse("admin:knowledge_node_changelist"), reverse("admin:knowledge_document_references")
    yield Alert(len(pins.needing_review(user)), _("Pinned guides whose text below has changed"), "warning", to_tree)
    yield Alert(len(broken_references(user)), _("References that point nowhere"), "warning", to_broken)
    outdated = broken_references(user, "outdated")
    yield Alert(len(outdated), _("References with an old number"), "warning", f"{to_broken}?list=outdated")
    yield Alert(states["waiting"] + states["running"], _("Folders being compiled or waiting for it"), "", to_queue)


def _first_steps() -> dict[str, object]:
    """How far an empty installation has come towards an employee's first answer. Empty once that has happened."""
    employees = User.objects.filter(is_active=True, is_superuser=False)
    if Walk.objects.filter(status=Status.ANSWERED, user__in=employees).exists():
        return {}
    done = {
        "folder": Folder.objects.order_by("pk").first(),
        "document": Document.objects.exists(),
        "grant": Grant.objects.exists(),
        "employee": employees.filter(groups__grants__isnull=False).exists(),
    }
    return {**done, "next": next((step for step in done if not done[step]), "question")}


def _spend() -> dict[str, float]:
    today = Q(started__gte=timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0))
    walks = Walk.objects.filter(started__gt=timezone.now() - MONTH)
    return walks.aggregate(month=Sum("cost", default=0.0), today=Sum("cost", filter=today, default=0.0))
