"""Reading one wording for both ends of its references: what its sections answer to, and what they mention."""

import re
from collections.abc import Iterator, Sequence

from knowledge.models import Revision, Section
from knowledge.models.references import Anchor, Mention
from knowledge.parsing.headings import numbered
from knowledge.parsing.numbering import ARTICLE, DOTTED, SUPPLEMENT, address, ordinal, titled_article
from knowledge.references import carrying, extracting
from knowledge.references.extracting.targets import UNKNOWN, Reference

_CLAUSE = re.compile(rf"^\s*(?=\d+[A-Z]?\.\d)({DOTTED})", re.MULTILINE)
_AMENDMENT = re.compile(r"[附付]\s*則.*[律令]第.+号")
_ARTICLE = re.compile(ARTICLE)


def addresses_of(section: Section, folders: Sequence[str] = (), has_articles: bool = False) -> list[str]:
    """Its own number, the numbers of what encloses it, and those of the clauses inside it."""
    found, chapter = [], ""
    for label in [*folders, *section.trail, section.label]:
        heading = numbered(label)
        if heading and heading.kind == "clause" and has_articles:
            # 第5条 must not lead to an item numbered 5. One that encloses articles serves as their chapter.
            found += [f"ch{heading.number}"] if section.number and "." not in heading.number else []
        elif heading and heading.kind != "article":
            chapter = heading.number if heading.number.startswith("ch") else chapter
            found.append(f"{chapter}/{heading.number}" if chapter and heading.rank == 3 else heading.number)
            if heading.kind == "clause" and "." not in heading.number:
                found.append(f"ch{heading.number}")
            elif heading.kind == "appendix" and heading.number.isalpha():
                found.append(f"{heading.number}1")
    number = section.number
    if number[:1].isdigit() or number.startswith(SUPPLEMENT):
        found.append(number)
        found += [
            number[: dot.start()] + dot[0].replace("-", "+").strip(".") for dot in re.finditer(r"(?<=\w)[.-]", number)
        ]
    found += [address(clause) for paragraph in section.paragraphs for clause in _CLAUSE.findall(paragraph)]
    return list(dict.fromkeys(found))


class Regulation:
    """What one wording is called, and how it calls others."""

    def __init__(self, revision: Revision, sections: list[Section], folders: list[str]) -> None:
        name, self.number = titled_article(revision.title)
        # A document that is one article shares its regulation with the others, and has its chapter as a folder.
        self.is_row = bool(self.number) and all(section.number == self.number for section in sections)
        self.folders = folders if self.is_row else []
        if not self.is_row:
            name = revision.title
        elif not name:
            name = next((step for step in reversed(folders) if not numbered(step)), "")
        self.names = extracting.names_of(name) or (f"@{revision.document.folder_id}",)
        self.own_scope = self.names[0] if self.is_row else f"{carrying.OWN}{revision.pk}"
        self.short = extracting.short_names(name, revision.text)
        self.official = extracting.official_names(revision.text)
        self.has_articles = any(section.number and _ARTICLE.search(section.label) for section in sections)

    def anchors(self, section: Section, addresses: list[str]) -> list[Anchor]:
        keys = [f"{scope}#{at}" for scope in {self.own_scope, *self.names} for at in addresses]
        is_first = set(ordinal(self.number)) == {1} if self.is_row else section.position == 0
        keys += [f"{scope}#" for scope in self.names if is_first]
        return [Anchor(section_id=section.pk, key=key) for key in keys]

    def mentions(self, section: Section, addresses: list[str]) -> Iterator[tuple[Mention, Reference]]:
        if any(_AMENDMENT.match(label) for label in [*section.trail, section.label]):
            return  # The 附則 of an amending act counts that act's articles, not these.
        chapter = next((f"{at}/" for at in addresses if at.startswith("ch")), "")
        for paragraph, text in enumerate(section.paragraphs):
            for reference in extracting.references(text, section.number, self.short):
                names, places = reference.names, reference.addresses
                if not (names or self.has_articles or reference.take) and _ARTICLE.match(reference.text):
                    names = (UNKNOWN,)  # The 第5条 of a notice is not its own item 5.
                elif not names or names[0] in self.names:
                    names = (self.own_scope,)
                    places = tuple(chapter + at if at.startswith("div") else at for at in places)
                    if places[0] in ("", *addresses) and len(places) == 1:
                        continue
                mention = Mention(
                    section=section,
                    keys=[f"{name}#{at}" for name in dict.fromkeys(names) for at in places],
                    paragraph=paragraph,
                    outside=names == (UNKNOWN,) or self._is_outside(reference),
                    **{name: getattr(reference, name) for name in ("text", "take", "exception")},
                )
                yield mention, reference

    def _is_outside(self, reference: Reference) -> bool:
        # A モデル就業規則 that speaks of 就業規則 speaks of its own kind, and cites nothing.
        own_kind = reference.addresses == ("",) and any(name in self.names[0] for name in reference.names)
        return reference.outside or own_kind or not self.official.isdisjoint(reference.names)
