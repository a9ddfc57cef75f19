"""Storing both ends of cross-references: a section's addresses, and what it mentions. `resolving` joins them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import pgbulk

from knowledge.models import Folder, Section
from knowledge.models.references import Anchor, Mention
from knowledge.parsing.headings import numbered
from knowledge.parsing.numbering import DOTTED, SUPPLEMENT, address, ordinal, titled_article
from knowledge.references import extracting

_CLAUSE = re.compile(rf"^\s*(?=\d+[A-Z]?\.\d)({DOTTED})", re.MULTILINE)
_AMENDMENT = re.compile(r"[附付]\s*則.*[律令]第.+号")


def record(sections: Sequence[Section]) -> None:
    """Store the anchors and mentions of newly saved sections, which come revision by revision."""
    anchors: list[Anchor] = []
    found: list[Mention] = []
    # Only the folders that share their readers: a restricted folder must not learn the names above it.
    paths = Folder.objects.inheritance({section.revision.document.folder_id for section in sections})
    for revision, group in groupby(sections, lambda section: section.revision):
        members = list(group)
        name, number = titled_article(revision.title)
        # A document that is one article shares its regulation with the others, and has its chapter as a folder.
        is_row = bool(number) and all(section.number == number for section in members)
        folders = [folder.name for folder in paths[revision.document.folder_id]] if is_row else []
        if not is_row:
            name = revision.title
        elif not name:
            name = next((step for step in reversed(folders) if not numbered(step)), "")
        names = extracting.names_of(name) or (f"@{revision.document.folder_id}",)
        own_scope = names[0] if is_row else f"@r{revision.pk}"
        short = extracting.short_names(name, revision.text)
        for section in members:
            addresses = _addresses(section, folders)
            is_first = set(ordinal(number)) == {1} if is_row else section.position == 0
            anchors += [
                Anchor(section_id=section.pk, key=f"{scope}#{at}") for scope in {own_scope, *names} for at in addresses
            ]
            anchors += [Anchor(section_id=section.pk, key=f"{scope}#") for scope in names if is_first]
            found += _mentions(section, own_scope, names, short, addresses)
    pgbulk.copy(Anchor, anchors, exclude=["id"])
    pgbulk.copy(Mention, found, exclude=["id"])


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
    section: Section,
    own_scope: str,
    own_names: tuple[str, ...],
    short: dict[str, tuple[str, ...]],
    addresses: list[str],
) -> Iterator[Mention]:
    if any(_AMENDMENT.match(label) for label in [*section.trail, section.label]):
        return  # The 附則 of an amending act counts that act's articles, not these.
    chapter = next((f"{at}/" for at in addresses if at.startswith("ch")), "")
    for paragraph, text in enumerate(section.paragraphs):
        for reference in extracting.references(text, section.number, short):
            names = reference.names
            places = reference.addresses
            if not names or names[0] in own_names:
                names, places = (own_scope,), tuple(chapter + at if at.startswith("div") else at for at in places)
                if places[0] in ("", *addresses) and len(places) == 1:
                    continue
            keys = [f"{name}#{at}" for name in dict.fromkeys(names) for at in places]
            columns = {name: getattr(reference, name) for name in ("text", "take", "exception", "outside")}
            yield from (
                Mention(section_id=section.pk, key=key, keys=keys, paragraph=paragraph, **columns) for key in keys
            )
