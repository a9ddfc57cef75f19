"""Reading and revising documents."""

from datetime import date
from typing import Annotated, Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Field, Router, Schema, Status

from knowledge import access
from knowledge.access import Reader
from knowledge.changes.dating import NEVER, Wording
from knowledge.changes.publishing import publish
from knowledge.errors import Conflict
from knowledge.models import Level, Revision, Section
from knowledge.parsing.formats.markdown import clean
from knowledge.transactions import write_transaction
from portal.api.schemas import Body, Day, Text, with_errors
from portal.api.security import WritingToken
from portal.guard import SignedIn

router = Router(tags=["Documents"])


class ListedFolder(Schema):
    id: int
    name: str
    parent: int | None = Field(description="Null at the top of what you may read.")
    editable: bool


class ListedDocument(Schema):
    id: str = Field(validation_alias="document.key")
    folder: int = Field(validation_alias="document.folder_id")
    title: str
    revision: int = Field(validation_alias="number")
    effective: date


class ListedSection(Schema):
    id: str = Field(validation_alias="key")
    label: str


class WholeDocument(ListedDocument):
    text: str = Field(description="Markdown.")
    sections: list[ListedSection]

    @staticmethod
    def resolve_sections(revision: Revision) -> QuerySet[Section]:
        return revision.sections.order_by("position").only("key", "label", "revision")


class WholeSection(ListedSection):
    document: ListedDocument = Field(validation_alias="revision")
    trail: list[str] = Field(description="The headings around it, outermost first.")
    paragraphs: list[str] = Field(description="Markdown. A citation's `paragraph` counts these from 1.")
    page: int | None


class NewWording(Body):
    title: Text
    text: Text = Field(description="The whole document, as Markdown.")
    effective: Day | None = Field(None, description="If null, the day that the text newly states, or else today.")
    ends: Day | None = Field(None, description="Its last day in force. If left out, that of the wording before.")
    based_on: int | None = Field(None, description="Refuse unless this is still the latest revision number.")
    reason: Text = Field("", description="For the approvers, in a folder that needs approval.")
    reference: Text = ""


class Revised(Schema):
    revision: int | None = Field(description="Its number, or null if the wording was the same or has to wait.")
    effective: date | None = Field(default=None, description="The day, if it was read from the text.")
    change_set: int | None = Field(default=None, description="The change set, if it waits for approval.")
    warnings: list[str] = []


@router.get("/folders", response=with_errors(list[ListedFolder]))
def list_folders(request: SignedIn) -> list[dict[str, Any]]:
    """The folders that you may read."""
    reader, editable = Reader.of(request.user), access.folder_ids(request.user, Level.EDIT)
    return [
        {"id": pk, "name": name, "parent": parent if parent in reader.folder_ids else None, "editable": pk in editable}
        for pk, name, parent in reader.folders().order_by("name", "pk").values_list("pk", "name", "parent")
    ]


@router.get("/documents", response=with_errors(list[ListedDocument]))
def list_documents(
    request: SignedIn,
    folder: int | None = None,
    as_of: Day | None = None,
    after: Text = "",
    limit: Annotated[int, Field(ge=1, le=1000)] = 200,
) -> QuerySet[Revision]:
    """The documents in force, in order of ID. For the next page, give the last ID as `after`."""
    revisions = Reader.of(request.user, as_of).revisions().filter(document__key__gt=after)
    if folder is not None:
        revisions = revisions.filter(document__folder=folder)
    return revisions.select_related("document").defer("text").order_by("document__key")[:limit]


@router.get("/documents/{path:id}", response=with_errors(WholeDocument))
def read_document(request: SignedIn, id: Text, as_of: Day | None = None) -> Revision:
    """The wording in force."""
    return get_object_or_404(Reader.of(request.user, as_of).revisions(), document__key=id)


@router.put(
    "/documents/{path:id}", response=with_errors(Revised) | {202: Revised}, auth=WritingToken(), exclude_defaults=True
)
def revise_document(request: SignedIn, id: Text, body: NewWording) -> Status[Revised]:
    """Publish a new wording, now or from a later day. Earlier ones are kept. A 202 says that it waits for approval."""
    document = get_object_or_404(access.editable_documents(request.user), key=id)
    text, left_out = clean(body.text)
    wording = Wording(document, body.title, text, body.effective)
    wording.ends = body.ends or (NEVER if "ends" in body.model_fields_set else None)
    with write_transaction(request.user):  # Requests take turns, so only `based_on` can make one conflict.
        if body.based_on not in (None, max(document.revisions.values_list("number", flat=True))):
            raise Conflict(
                _("Someone else saved “%s” while you were editing: compare their wording first.") % body.title
            )
        change_set = publish(request.user, [wording], body.reason, body.reference)
    if not ((change := change_set.changes.first()) and (revision := change.revision)):
        return Status(200, Revised(revision=None, warnings=left_out))
    revised = Revised(
        revision=revision.number or None,
        effective=revision.effective if revision.dated_by else None,
        change_set=change_set.pk if change_set.is_open else None,
        warnings=[*left_out, *change.notes],
    )
    return Status(202 if change_set.is_open else 200, revised)


@router.get("/sections/{path:id}", response=with_errors(WholeSection))
def read_section(request: SignedIn, id: Text, as_of: Day | None = None) -> Section:
    """One section in force. Write the `#` in its ID as `%23`."""
    return get_object_or_404(Reader.of(request.user, as_of).sections(), key=id)
