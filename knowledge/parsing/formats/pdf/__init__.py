"""PDF files with a text layer."""

import io
import logging

import pdfplumber
from django.utils.translation import gettext as _
from pdfminer.pdfdocument import PDFEncryptionError
from pdfplumber.utils.exceptions import PdfminerException

from knowledge.errors import Refused
from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats import omissions
from knowledge.parsing.formats.limits import MAX_PAGES
from knowledge.parsing.formats.pdf.flow import compose
from knowledge.parsing.formats.pdf.margins import drop_margins
from knowledge.parsing.formats.pdf.page import Page, read_page
from knowledge.parsing.formats.pdf.unruled import make_tables

logging.getLogger("pdfminer").setLevel(logging.ERROR)  # It remarks on every unusual font and colour.


def read(name: str, data: bytes) -> list[Draft]:
    try:
        with pdfplumber.open(io.BytesIO(data)) as pdf:
            if len(pdf.pages) > MAX_PAGES:
                raise Refused(_("The PDF has more than %d pages. Divide it.") % MAX_PAGES)
            pages = []
            for source in pdf.pages:
                pages.append(read_page(source))
                source.close()
    except PdfminerException as error:
        if isinstance(error.args[0], PDFEncryptionError):
            raise Refused(_("The PDF is encrypted. Save a copy without its password.")) from error
        raise error.args[0] from None  # It may be a MemoryError, which must not be reported as damage.
    _check_text(pages)
    warnings = [warning for page in pages for warning in page.warnings]
    if any(page.unreadable for page in pages):
        warnings.append(omissions.characters())
    if scanned := [str(page.number) for page in pages if page.is_scan]:
        message = _("Pages that are only a picture were not read: %s. Run text recognition (OCR) on them.")
        warnings.append(message % omissions.examples(scanned))
    warnings += omissions.margins(drop_margins(pages))
    if unruled := [str(number) for number in make_tables(pages)]:
        message = _("Tables without rules were read by the position of their text. Check them on these pages: %s.")
        warnings.append(message % omissions.examples(unruled))
    title, text, dropped = compose(pages)
    return [Draft(title, text, warnings=(*warnings, *dropped))]


def _check_text(pages: list[Page]) -> None:
    characters = sum(page.characters for page in pages)
    if sum(page.unreadable for page in pages) * 5 > characters:
        raise Refused(
            _("The PDF's fonts give no readable text. Import the original file, or run text recognition (OCR) on it.")
        )
    if all(page.is_scan or not page.characters for page in pages):
        raise Refused(_("The PDF is a scan or has no text. Import the original file, or run text recognition (OCR)."))
