"""Plain text."""

from knowledge.parsing.drafts import Draft
from knowledge.parsing.formats.decoding import decode
from knowledge.parsing.formats.outline import without_contents


def read(name: str, data: bytes) -> list[Draft]:
    lines, warnings = without_contents([line.rstrip() for line in decode(data).split("\n")])
    return [Draft("", "\n".join(lines), warnings=tuple(warnings))]
