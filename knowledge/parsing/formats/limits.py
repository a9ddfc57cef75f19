"""How much one import may hold. Each limit is far above real use."""

from django.utils.translation import gettext as _

from knowledge.errors import Refused

MB = 1024 * 1024
MAX_FILE_BYTES = 100 * MB
MAX_EXPANDED_BYTES = 500 * MB
MAX_MEMBERS = 10_000
MAX_PAGES = 2_000
MAX_CELLS = 2_000_000


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refused(_("The file is larger than %d MB. Divide it, or remove its images.") % (MAX_FILE_BYTES // MB))


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Refused(_("The tables span more than %d cells. Divide the file.") % MAX_CELLS)
