"""Storing both ends of cross-references: what a section answers to, and what it mentions. `links` joins them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from knowledge.database import insert_all
from knowledge.models import Folder, Section
from knowledge.models.references import Anchor, Mention
from knowledge.parsing.headings import numbered
from knowledge.parsing.numbering import DOTTED, SUPPLEMENT, address, ordinal, titled_article
from knowledge.references import extracting

_CLAUSE = re.compile(rf"^\s*(?=\d+[A-Z]?\.\d)({DOTTED})", re.MULTILINE)
_AMENDMENT = re.compile(r"[附付]\s*則.*[律令]第.+号")


def record(sections: Sequence[Section]) -> None:
    """Store the anchors and mentions of newly saved sections, which come revision by revision."""
    anchors: list[tuple[Any, ...]] = []
    found: list[tuple[Any, ...]] = []
    places = _places({section.revision.document.folder_id for section in sections})
    for revision, group in groupby(sections, lambda section: section.revision):
        members = list(group)
        name, number = titled_article(revision.title)
        # A document that is one article shares its regulation with the others, and has its chapter as a folder.
        is_row = bool(number) and all(section.number == number for section in members)
        trail = places[revision.document.folder_id] if is_row else []
        if not is_row:
            name = revision.title
        elif not name:
            name = next((step for step in reversed(trail) if not numbered(step)), "")
        names = extracting.names_of(name) or (f"@{revision.document.folder_id}",)
        home = names[0] if is_row else f"@r{revision.pk}"
        short = extracting.short_names(name, revision.text)
        for section in members:
            addresses = _addresses(section, trail)
            opens = set(ordinal(number)) == {1} if is_row else section.position == 0
            anchors += [(section.pk, f"{scope}#{at}") for scope in {home, *names} for at in addresses]
            anchors += [(section.pk, f"{scope}#") for scope in names if opens]
            found += _mentions(section, home, names, short, addresses)
    insert_all(Anchor, "section_id, key", anchors)
    insert_all(Mention, "section_id, key, keys, take, paragraph, text, exception, outside", found)


def _places(folder_ids: set[int]) -> dict[int, list[str]]:
    """The names of the folders down to each of these, as far up as they share their readers."""
    folders: dict[int, tuple[str, int | None]] = {}
    wanted = folder_ids
    while wanted:
        rows = Folder.objects.filter(pk__any=wanted).values_list("pk", "name", "parent", "restricted")
        folders |= {pk: (name, None if restricted else parent) for pk, name, parent, restricted in rows}
        wanted = {parent for _, parent in folders.values() if parent and parent not in folders}

    def path(pk: int | None) -> list[str]:
        return [*path(folders[pk][1]), folders[pk][0]] if pk else []

    return {pk: path(pk) for pk in folder_ids}


def _addresses(section: Section, folders: list[str]) -> list[str]:
    """Its own number, the numbers of what encloses it, and those of the clauses inside it."""
    found, chapter = [], ""
    for label in [*folders, *section.trail, section.label]:
        heading = numbered(label)
        if heading and heading.kind != "article":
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


def _mentions(
    section: Section, home: str, own: tuple[str, ...], short: dict[str, tuple[str, ...]], addresses: list[str]
) -> Iterator[tuple[Any, ...]]:
    if any(_AMENDMENT.match(label) for label in [*section.trail, section.label]):
        return  # The 附則 of an amending act counts that act's articles, not these.
    chapter = next((f"{at}/" for at in addresses if at.startswith("ch")), "")
    for paragraph, text in enumerate(section.paragraphs):
        for reference in extracting.references(text, section.number, short):
            names = reference.names
            places = reference.addresses
            if not names or names[0] in own:
                names, places = (home,), tuple(chapter + at if at.startswith("div") else at for at in places)
                if places[0] in ("", *addresses) and len(places) == 1:
                    continue
            keys = [f"{name}#{at}" for name in dict.fromkeys(names) for at in places]
            for key in keys:
                yield (
                    *(section.pk, key, keys, reference.take, paragraph),
                    *(reference.text, reference.exception, reference.outside),
                )
