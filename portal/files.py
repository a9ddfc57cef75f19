"""Reading the files of one upload, from the admin or the API."""

from collections.abc import Sequence
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from knowledge.errors import Refused

MOST_BYTES = 200 * 2**20


def contents(files: Sequence["UploadedFile[Any]"]) -> list[tuple[str, bytes]]:
    """Each file's name and bytes. The size is checked before anything is read into memory."""
    if sum(file.size or 0 for file in files) > MOST_BYTES:
        raise Refused(_("Upload at most %d MB at a time.") % (MOST_BYTES // 2**20))
    return [(file.name or "", file.read()) for file in files]
