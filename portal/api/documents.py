"""Reading and revising documents."""

from datetime import date
from typing import Annotated, Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from knowledge import access
from knowledge.access import Reader
from knowledge.changes.publishing import Wording, publish
from knowledge.models import Level, Revision, Section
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
    effective: Day | None = Field(None, description="Today, unless stated.")
    based_on: int | None = Field(None, description="Refuse unless this is still the latest revision number.")


class Revised(Schema):
    revision: int | None = Field(description="The new revision's number, or null if the wording was the same.")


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


@router.put("/documents/{path:id}", response=with_errors(Revised), auth=WritingToken())
def revise_document(request: SignedIn, id: Text, body: NewWording) -> Revised:
    """Publish a new wording, now or from a later day. Earlier ones are kept."""
    document = get_object_or_404(access.editable_documents(request.user), key=id)
    [revision] = publish(request.user, [Wording(document, **dict(body))])
    return Revised(revision=revision.number if revision else None)


@router.get("/sections/{path:id}", response=with_errors(WholeSection))
def read_section(request: SignedIn, id: Text, as_of: Day | None = None) -> Section:
    """One section in force. Write the `#` in its ID as `%23`."""
    return get_object_or_404(Reader.of(request.user, as_of).sections(), key=id)
