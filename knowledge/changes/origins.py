"""Where an imported document came from, by which the next import finds it again.

A document's `origin` is `<folder pk>/<file name>/<row>`: where the file was imported, and which of its rows it was.
"""

from hashlib import sha256
from typing import Any, NamedTuple, Self

from knowledge.models import Document
from knowledge.parsing.drafts import Draft


class Place(NamedTuple):
    """A folder that may not exist yet: the nearest that does, and the names of those to make in it."""

    folder: int
    subfolders: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.folder}+{_hash(*self.subfolders)}" if self.subfolders else str(self.folder)


class Origin(NamedTuple):
    place: Place
    file: str
    row: str = ""  # Empty where the document is a whole file.

    def __str__(self) -> str:
        return f"{self.place}/{self.file[-255:]}/{self.row}"

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        (folder, subfolders), file, row = stored
        return cls(Place(folder, tuple(subfolders)), file, row)


def row_key(draft: Draft) -> str:
    return _hash(*draft.path, "" if draft.id else draft.title)


def file_of(document: Document) -> str:
    return document.origin.partition("/")[2].rpartition("/")[0]


def row_of(document: Document) -> str:
    return document.origin.rpartition("/")[2]


def _hash(*parts: str) -> str:
    return sha256("\n".join(parts).encode()).hexdigest()[:16]
