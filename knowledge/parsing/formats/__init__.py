"""Reads a file of any supported format into drafts. Each format's module has `read(name, data)`."""

import re
import unicodedata
from importlib import import_module
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing.drafts import PAGE_MARK, Draft
from knowledge.parsing.formats.limits import check_size
from knowledge.parsing.formats.outline import own_title

# Modules are imported on first use, because their libraries are slow to load.
READERS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".docx": "docx",
    ".docm": "docx",
    ".pdf": "pdf",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".csv": "csv",
    ".tsv": "csv",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".xml": "egov",
}
SAVE_AS = {".doc": ".docx", ".rtf": ".docx", ".odt": ".docx", ".jtd": ".docx", ".xls": ".xlsx", ".ods": ".xlsx"}
# Postgres cannot store NUL or half a surrogate pair; colour codes and the rest are invisible, and hide words.
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\ufeff\ud800-\udfff]")


def read(name: str, data: bytes) -> list[Draft]:
    """The documents in a file. Raises `Refused` with the cause and the remedy; the caller adds the file's name."""
    file = PurePosixPath(name)
    suffix = file.suffix.lower()
    if suffix in SAVE_AS:
        raise Refused(
            _("%(old)s files cannot be read. Open it and save it as %(new)s.") % {"old": suffix, "new": SAVE_AS[suffix]}
        )
    if suffix not in READERS:
        raise Refused(_("This kind of file cannot be read. Save it as one of: %s.") % " ".join(READERS))
    check_size(len(data))
    if not data:
        raise Refused(_("The file is empty. Save or upload it again."))
    try:
        drafts = import_module(f"{__name__}.{READERS[suffix]}").read(file.name, data)
    except Refused as error:  # It may quote the file.
        raise Refused(_normalize(str(error))) from error
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # The parsers raise nearly anything on a damaged file.
        raise Refused(
            _("The file is damaged or is not really a %(suffix)s file (%(error)s). Open it and save it again.")
            % {"suffix": suffix, "error": type(error).__name__}
        ) from error
    drafts = [_finish(draft, file.stem) for draft in drafts]
    if not any(PAGE_MARK.sub("", draft.text).strip() for draft in drafts):
        warnings = [warning for draft in drafts for warning in draft.warnings]
        raise Refused(" ".join([_("The file holds no text. Check that it is the right one."), *warnings]))
    return drafts


def _finish(draft: Draft, file_stem: str) -> Draft:
    text = _normalize(draft.text).strip("\n").rstrip()
    title = " ".join(filter(None, re.split(r"[ \t\n]+", _normalize(draft.title or own_title(text) or file_stem))))
    path, warnings = tuple(map(_normalize, draft.path)), tuple(dict.fromkeys(map(_normalize, draft.warnings)))
    return Draft(title, text, _normalize(draft.id), path, draft.effective, warnings, draft.ends)


def _normalize(text: str) -> str:
    text = re.sub("\r\n|[\r\v\f\x85\u2028\u2029]", "\n", INVISIBLE.sub("", text)).replace("\xa0", " ")
    if unicodedata.is_normalized("NFC", text):
        return text
    # Only around combining marks: NFC would also replace the old kanji forms that names use.
    return re.sub(".[\u0300-\u036f\u3099\u309a]+", lambda marked: unicodedata.normalize("NFC", marked[0]), text)
