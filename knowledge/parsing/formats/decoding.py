"""Bytes to text."""

import re
from contextlib import suppress

from django.utils.translation import gettext as _

from knowledge.errors import Refused

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
ENCODINGS = (*UNICODE, "cp932", "euc_jp", "iso2022_jp", "cp1252")


def decode(data: bytes, encodings: tuple[str, ...] = ENCODINGS) -> str:
    import chardet

    best, *others = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        include_encodings=encodings,
        no_match_encoding="cp932",
        compat_names=False,
    )
    # The English around them outweighs a few Japanese words, so there the ranking proves nothing.
    if best["encoding"] == "cp1252" and any(other["language"] == "ja" for other in others):
        raise Refused(_("The file's encoding could be Western or Japanese. Save it as UTF-8."))
    with suppress(UnicodeDecodeError):
        if best["encoding"]:
            return re.sub("\r\n?", "\n", data.decode(best["encoding"]).lstrip("\ufeff"))
    raise Refused(_("The file is not text in UTF-8, UTF-16, Shift_JIS, EUC-JP or Windows-1252. Save it as UTF-8."))
