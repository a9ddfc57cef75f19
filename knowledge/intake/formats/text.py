"""Plain text."""

from knowledge.intake.drafts import Draft
from knowledge.intake.formats.decoding import decode
from knowledge.intake.formats.outline import without_contents


def read(name: str, data: bytes) -> list[Draft]:
    lines, warnings = without_contents([line.rstrip() for line in decode(data).split("\n")])
    return [Draft("", "\n".join(lines), warnings=tuple(warnings))]
