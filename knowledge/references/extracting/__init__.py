"""References in running text: 第5条, 前条, 賃金規程第3章, 別表1, "section 4.2 of the Travel Policy"."""

import re
from dataclasses import replace

from knowledge.references.extracting import english, japanese
from knowledge.references.extracting.japanese import official_names, short_names
from knowledge.references.extracting.targets import Names, Reference, names_of

__all__ = ["names_of", "official_names", "plain", "references", "short_names"]

# Left in, a link or emphasis would separate **賃金規程**第3条 from its name, and point it at this regulation's 第3条.
_MARKUP = re.compile(r"\[([^\[\]]*+)\]\([^()\n]*+\)|\*+")


def plain(text: str) -> str:
    return _MARKUP.sub(r"\1", text)


def references(text: str, number: str, short: dict[str, Names]) -> list[Reference]:
    """The references in one paragraph of the article at address `number`. Spans count in its `plain` text."""
    text = plain(text)
    found = [] if text.isascii() else japanese.references(text, number, short)
    merged: dict[Reference, Reference] = {}
    for each in [*found, *english.references(text)]:
        merged[each] = replace(each, spans=merged[each].spans + each.spans) if each in merged else each
    return list(merged.values())
