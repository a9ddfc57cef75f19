"""Bytes to text."""

import re

from charset_normalizer import from_bytes
from django.utils.translation import gettext as _

from knowledge.errors import Refused

ENCODINGS = ("utf_8", "utf_16", "utf_32", "cp932", "euc_jp", "cp1252")


def decode(data: bytes, encodings: tuple[str, ...] = ENCODINGS) -> str:
    # Rules are full of symbols (■, ①, §) that the default threshold takes for noise, and the default samples can miss
    # the only ’ in a long English text. Of the readings on offer, valid UTF-8 is never a coincidence.
    matches = from_bytes(data, chunk_size=2**18, threshold=10, cp_isolation=[*encodings], preemptive_behaviour=False)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None or re.search("[\x00\x1b]", str(match)):
        raise Refused(_("The file is not text in UTF-8, UTF-16, Shift_JIS, EUC-JP or Windows-1252. Save it as UTF-8."))
    return re.sub("\r\n?", "\n", str(match).lstrip("\ufeff"))
