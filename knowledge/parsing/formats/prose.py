"""Text from another format, escaped and joined for use in Markdown."""

import re

from knowledge.parsing.formats.outline import HEADING_NUMBER

JAPANESE_FROM = "\u2e80"  # Characters from here on belong to scripts that put no spaces between words.


def escape(text: str) -> str:
    """The text, kept from being read as a Markdown heading, table, fence or comment."""
    return re.sub(r"(?m)^( *)(#+ |\||```|~~~)", r"\1\\\2", text).replace("<!--", r"<\!--")


def body_text(text: str) -> str:
    """Text that is known to hold no heading. A line that begins like one is set as a quotation."""
    return "\n".join(f"> {line}" if HEADING_NUMBER.match(line.strip()) else line for line in escape(text).split("\n"))


def join_lines(lines: list[str]) -> str:
    """Wrapped lines as one. Japanese has no spaces between words, so a line end there stands for nothing."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        seam = parts[-1][-2:] if parts else ""
        if seam and max(seam[-1], line[0]) < JAPANESE_FROM and not re.fullmatch(r"\w-", seam):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)
