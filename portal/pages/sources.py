"""Downloading the file that a wording was imported from, which may hold more than the wording does."""

import threading
from io import BytesIO
from pathlib import PurePath

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404

from knowledge.access import Reader, editable_documents
from knowledge.actions import originals
from knowledge.models import Revision, Source
from portal.guard import SignedIn

FOR_SUPERUSERS = originals.MANY_DOCUMENTS
_PDFIUM = threading.Lock()  # The library is not thread-safe.


def for_readers(reader: Reader) -> Q:
    """Readers get PDFs. Other files can hold comments, hidden sheets and deleted text, so an editor must share them."""
    shared = Exists(originals.shared(reader).filter(pk=OuterRef("pk")))
    return Q(pk__in=reader.history(), source__name__iendswith=".pdf") | Q(shared)


def downloadable(reader: Reader) -> QuerySet[Revision]:
    """The wordings whose file this user may have."""
    for_editors = Q(document__in=editable_documents(reader.user))
    if not reader.user.is_superuser:
        for_editors &= ~FOR_SUPERUSERS
    return Revision.objects.applied().filter(for_editors | for_readers(reader), source__isnull=False)


def source(request: SignedIn, pk: int) -> FileResponse:
    """A PDF is stripped for reading, which also takes out a form's fields. So a shared one can be had as it is."""
    reader, untouched = Reader.of(request.user), "original" in request.GET
    allowed = originals.shared(reader) if untouched else downloadable(reader)
    stored = get_object_or_404(Source, revisions__in=allowed.filter(pk=pk))
    file, data = PurePath(stored.name), bytes(stored.data)
    if file.suffix.lower() == ".pdf" and not untouched:
        return FileResponse(stripped_pdf(data), filename=file.name, content_type="application/pdf")
    return FileResponse(BytesIO(data), filename=file.name, as_attachment=True, content_type="application/octet-stream")


def stripped_pdf(pdf: bytes) -> BytesIO:
    """A PDF without its comments, attachments, scripts, properties and earlier saved versions."""
    import pypdfium2

    output = BytesIO()
    with _PDFIUM, pypdfium2.PdfDocument(pdf) as original, pypdfium2.PdfDocument.new() as copy:
        for page in original:
            for index in reversed(range(pypdfium2.raw.FPDFPage_GetAnnotCount(page))):
                pypdfium2.raw.FPDFPage_RemoveAnnot(page, index)
            page.close()
        copy.import_pages(original)
        copy.save(output)
    output.seek(0)
    return output
