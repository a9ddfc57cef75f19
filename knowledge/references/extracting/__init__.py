"""References in running text: 第5条, 前条, 賃金規程第3章, 別表1, "section 4.2 of the Travel Policy"."""

import re

from knowledge.references.extracting import english, japanese
from knowledge.references.extracting.japanese import short_names
from knowledge.references.extracting.targets import Names, Reference, names_of

__all__ = ["names_of", "references", "short_names"]

# Left in, a link or emphasis would separate **賃金規程**第3条 from its name, and point it at this regulation's 第3条.
_MARKUP = re.compile(r"\[([^\[\]]*+)\]\([^()\n]*+\)|\*+")


def references(text: str, number: str, short: dict[str, Names]) -> list[Reference]:
    """The references in one paragraph of the article at address `number`."""
    text = _MARKUP.sub(r"\1", text)
    found = [] if text.isascii() else japanese.references(text, number, short)
    return list(dict.fromkeys([*found, *english.references(text)]))
