"""Files, and the common form that every format is read into."""

import re
from dataclasses import dataclass
from datetime import date

PAGE_MARK = re.compile(r"<!-- page (\d{1,6}) -->")


@dataclass(frozen=True)
class File:
    """A file to import. One that could not be opened has a `problem` in place of its data."""

    name: str
    folders: tuple[str, ...] = ()
    data: bytes = b""
    problem: str = ""
    shown: str = ""  # Its path in reports, if that is not its path in the import.

    @property
    def path(self) -> str:
        return self.shown or "/".join((*self.folders, self.name))


@dataclass(frozen=True)
class Draft:
    """One document as a file gives it, before it is split and stored.

    `text` is Markdown, with `<!-- page 12 -->` on its own line where a PDF page starts. `id`, `effective` and `ends`
    are set only where the file has fields for them. Drafts of one file without `id` differ in `path` or `title`.
    """

    title: str
    text: str
    id: str = ""
    path: tuple[str, ...] = ()
    effective: date | None = None
    warnings: tuple[str, ...] = ()
    ends: date | None = None
