"""The ZIP package that holds a Word or Excel file."""

import io
import zipfile

from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing.formats.limits import MAX_EXPANDED_BYTES, MAX_FILE_BYTES, MB

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # Both the old binary formats and encrypted files start so.


def open_package(data: bytes) -> zipfile.ZipFile:
    if data.startswith(COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Refused(_("The file is encrypted. Save a copy without its password or protection label."))
        raise Refused(_("This is an old Office file under a new name. Open it and save it as .docx or .xlsx."))
    package = zipfile.ZipFile(io.BytesIO(data))
    markup = sum(part.file_size for part in package.infolist() if part.filename.endswith((".xml", ".rels")))
    if markup > MAX_FILE_BYTES or sum(part.file_size for part in package.infolist()) > MAX_EXPANDED_BYTES:
        raise Refused(_("The file's content expands to more than %d MB. Divide it.") % (MAX_FILE_BYTES // MB))
    return package
