"""Uploading files, which a worker then imports."""

from typing import Annotated, Any, Literal

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from pydantic.json_schema import SkipJsonSchema

from knowledge import access
from knowledge.changes import planning
from knowledge.changes.questions import choices_in
from knowledge.changes.reports import waiting
from knowledge.models import Level
from knowledge.models.uploads import Upload
from knowledge.sources import uploading
from portal.api.schemas import Day, Text, with_errors
from portal.api.security import WritingToken
from portal.files import contents
from portal.guard import SignedIn

router = Router(tags=["Documents"])
_NO_OTHER_FIELDS = {"requestBody": {"content": {"multipart/form-data": {"schema": {"additionalProperties": False}}}}}


class Report(Schema):
    path: str
    status: str = Field(description="imported, revised, unchanged, failed, or waiting for approval.")
    error: str
    warnings: list[str]
    documents: list[dict[str, Any]]
    options: list[dict[str, Any]] = Field([], description="If the error is a question: the fields that answer it.")


class Job(Schema):
    id: int
    state: Upload.State
    done: int
    total: int
    error: str
    files: list[Report] = Field(description="What has become of each file so far.")


@router.post("/uploads", response=with_errors(Job, 202), auth=WritingToken(), openapi_extra=_NO_OTHER_FIELDS)
def upload(
    request: SignedIn,
    folder: Form[int],
    files: Annotated[list[UploadedFile], File(min_length=1)],
    effective: Form[Day | SkipJsonSchema[None]] = None,  # A form cannot say null.
    ends: Form[Day | SkipJsonSchema[None]] = None,
    revises: Form[Text | SkipJsonSchema[None]] = None,
    new: Form[bool] = False,
    backdate: Form[bool] = False,
    missing: Form[Literal["withdraw", "keep"] | SkipJsonSchema[None]] = None,
    reason: Form[Text | SkipJsonSchema[None]] = None,
    reference: Form[Text | SkipJsonSchema[None]] = None,
) -> Status[Job]:
    """Queue files or ZIP archives for import. A file that was imported before revises its document."""
    destination = get_object_or_404(access.folders_for(request.user, Level.EDIT), pk=folder)
    said = {
        "effective": effective,
        "ends": ends,
        "revises": revises,
        "new": new,
        "backdate": backdate,
        "missing": missing,
    }
    with transaction.atomic():
        change_set = planning.start(request.user, reason or "", reference or "")
        job = uploading.submit(request.user, destination, contents(files), choices_in(said), change_set=change_set)
    return Status(202, read_upload(request, job.pk))


@router.get("/uploads/{id}", response=with_errors(Job))
def read_upload(request: SignedIn, id: int) -> Job:
    """How one of your uploads stands. Poll until `state` is `done` or `failed`; it is `previewed` until approved."""
    job = get_object_or_404(uploading.uploads_for(request.user), pk=id)
    waits = job.state == Upload.State.PREVIEWED and not job.preview
    files = [Report.model_validate(waiting(each) if waits else each) for each in uploading.reports(request.user, job)]
    return Job(id=job.pk, state=Upload.State(job.state), done=job.done, total=job.total, error=job.error, files=files)
