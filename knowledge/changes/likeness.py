"""Whether a file that is not known by its name or ID is a stored document after all."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from knowledge.changes import editions

ALIKE = 0.6  # The overlap from which two texts are largely the same.
NEARLY_EQUAL = 0.8  # Needed where the titles differ in a date: April's minutes are also much like May's.

Verdict = Literal["same", "unclear", "like", "other"]  # Revise it, ask, only mention it, or say nothing.


@dataclass(frozen=True)
class Version:
    name: str  # Of its file, without the suffix. Empty for a typed document.
    title: str
    text: str


@dataclass(frozen=True)
class Likeness:
    new: Version
    old: Version

    @cached_property
    def overlap(self) -> float:
        return editions.overlap(self.old.text, self.new.text)

    @property
    def same_title(self) -> bool:
        return editions.same_title(self.old.title, self.new.title)

    @property
    def redated_title(self) -> bool:
        return not self.same_title and editions.words(self.old.title) == editions.words(self.new.title)

    @property
    def alike(self) -> bool:
        return self.overlap >= (NEARLY_EQUAL if self.redated_title else ALIKE)

    @property
    def same_name(self) -> bool:
        return editions.words(self.old.name) == editions.words(self.new.name)

    @property
    def next_edition(self) -> bool:
        """By its name, unless it is another month's minutes or notice."""
        return self.same_name and not any(map(editions.names_a_month, (self.new.name, self.new.title)))

    def of_a_row(self) -> Verdict:
        return "same" if self.alike else "other"

    def when_told_apart(self) -> Verdict:
        """A person has said that it is a different document, or both files have one name and came together."""
        if self.same_title and self.old.text == self.new.text:
            return "same"
        return "like" if self.alike or self.same_title else "other"

    def in_one_batch(self) -> Verdict:
        """東京.docx and 大阪.docx, sent together, are two offices' rules. 規程.docx and 規程_改.docx are not."""
        extends = editions.extends(self.new.name, self.old.name) and self.same_title
        if (self.alike and (self.same_name or extends)) or (self.same_title and self.next_edition):
            return "same"
        return self.when_told_apart()

    def of_a_later_file(self) -> Verdict:
        named_alike = not self.old.name or not editions.differ(self.new.name, self.old.name)
        if self.when_told_apart() == "same" or (self.alike and named_alike) or (self.same_title and self.next_edition):
            return "same"
        return "unclear" if self.alike or self.same_title or (self.redated_title and self.next_edition) else "other"
