"""Cross-references in both directions.

Publishing stores what each section mentions and what it answers to. The two are matched only when someone reads, and
only among what that reader may read, so a forbidden target is exactly a missing one.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from django.db import connection
from django.db.models import Exists, F, OuterRef, QuerySet

from knowledge.access import Reader
from knowledge.intake import mentions
from knowledge.intake.headings import numbered
from knowledge.intake.numbering import DOTTED, SUPPLEMENT, address, ordinal, titled_article
from knowledge.models import Folder, Section
from knowledge.models.references import Anchor, Mention

LIMIT = 12  # Sections linked from one mention of a chapter or range, and mentions followed back to one address.

_CLAUSE = re.compile(rf"^\s*(?=\d+[A-Z]?\.\d)({DOTTED})", re.MULTILINE)
_AMENDMENT = re.compile(r"[附付]\s*則.*[律令]第.+号")


@dataclass(frozen=True)
class Link:
    section: Section  # The other end.
    incoming: bool
    exception: bool
    text: str  # The words of the reference, as they stand in the referring section.
    paragraph: int  # An index into the referring section's paragraphs.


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
        name = (
            (name or next((step for step in reversed(trail) if not numbered(step)), "")) if is_row else revision.title
        )
        names = mentions.names_of(name) or (f"@{revision.document.folder_id}",)
        home = names[0] if is_row else f"@r{revision.pk}"
        short = mentions.short_names(name, revision.text)
        for section in members:
            addresses = _addresses(section, trail)
            opens = set(ordinal(number)) == {1} if is_row else section.position == 0
            anchors += [(section.pk, f"{scope}#{at}") for scope in {home, *names} for at in addresses]
            anchors += [(section.pk, f"{scope}#") for scope in names if opens]
            found += _mentions(section, home, names, short, addresses)
    _copy(Anchor._meta.db_table, "section_id, key", anchors)
    _copy(Mention._meta.db_table, "section_id, key, keys, take, paragraph, text, exception, outside", found)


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
        for reference in mentions.references(text, section.number, short):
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


def _copy(table: str, columns: str, rows: list[tuple[Any, ...]]) -> None:
    with connection.cursor() as cursor, cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def around(reader: Reader, sections: Iterable[Section], limit: int = LIMIT) -> dict[int, list[Link]]:
    """For each section's pk, what it refers to and what refers to it: exceptions first, then outgoing links."""
    links: dict[int, list[Link]] = {section.pk: [] for section in sections}
    found = _mentions_around(reader, links.keys(), limit)
    anchored = defaultdict(list)
    for target in _candidates(reader, _Target, _TARGETS, {key for mention in found for key in mention.keys}):
        anchored[target.key].append(target)
    ends: dict[tuple[int, int, bool], _Source] = {}
    folders = {mention.folder for mention in found}
    for mention in found:  # Exceptions come first, so they are the ones kept.
        for rank, target in enumerate(_resolve(reader, mention, anchored)):
            folders.add(target.folder)
            if target.section != mention.section and mention.section in links and rank < limit:
                ends.setdefault((mention.section, target.section, False), mention)
            if target.section != mention.section and target.section in links:
                ends.setdefault((target.section, mention.section, True), mention)
    if not ends:
        return links
    # Postgres takes milliseconds to plan around thousands of folders, so name only those that matter.
    narrowed = replace(reader, folder_ids=reader.folder_ids & folders)
    others = {other.pk: other for other in narrowed.sections().filter(pk__any={other for _, other, _ in ends})}
    for (pk, other, incoming), mention in ends.items():
        if other in others:
            links[pk].append(Link(others[other], incoming, mention.exception, mention.text, mention.paragraph))
    return {pk: sorted(each, key=lambda link: (not link.exception, link.incoming)) for pk, each in links.items()}


def referrers(reader: Reader, sections: Iterable[Section]) -> dict[int, list[Link]]:
    """Everything that refers to each section, for someone who is about to change it."""
    return {pk: [link for link in each if link.incoming] for pk, each in around(reader, sections, 10_000).items()}


def broken(reader: Reader) -> QuerySet[Mention]:
    """The references that lead this reader nowhere, each with its section. Those to outside laws don't count."""
    anchors = Anchor.objects.filter(section__in=reader.sections()).values("key")
    met = Mention.objects.filter(section=OuterRef("section"), keys=OuterRef("keys"), key__in=anchors)
    found = Mention.objects.filter(~Exists(met), section__in=reader.sections(), key=F("keys__0"), outside=False)
    return found.select_related("section__revision__document").defer("section__revision__text").order_by("pk")


class _Source(NamedTuple):
    folder: int
    section: int
    key: str
    keys: list[str]
    take: int
    paragraph: int
    text: str
    exception: bool


class _Target(NamedTuple):
    folder: int
    section: int
    key: str
    number: str


_Row = TypeVar("_Row", _Source, _Target)
_IN_FORCE = """
JOIN knowledge_section section ON section.id = section_id
JOIN knowledge_revision revision ON revision.id = revision_id AND effective <= %(day)s AND until > %(day)s
JOIN knowledge_document document ON document.id = document_id AND NOT withdrawn AND NOT cancelled
"""
_SOURCES = f"""
SELECT folder_id, section_id, mention.key, keys, take, paragraph, mention.text, exception FROM (
    SELECT * FROM knowledge_mention WHERE section_id = ANY(%(wanted)s)
    UNION
    SELECT * FROM knowledge_mention
    WHERE key = ANY(ARRAY(SELECT key FROM knowledge_anchor WHERE section_id = ANY(%(wanted)s)))
) mention {_IN_FORCE} ORDER BY exception DESC, mention.id
"""
_TARGETS = f"""
SELECT folder_id, section_id, anchor.key, section.number FROM knowledge_anchor anchor {_IN_FORCE}
WHERE anchor.key = ANY(%(wanted)s) ORDER BY section_id
"""


def _candidates(reader: Reader, kind: type[_Row], query: str, wanted: Collection[int | str]) -> list[_Row]:
    """Ends of links within the reader's scope. The sections that are handed out are loaded through the reader."""
    if not wanted:
        return []
    with connection.cursor() as cursor:
        cursor.execute(query, {"day": reader.day, "wanted": list(wanted)})
        return [kind(*row) for row in cursor.fetchall() if row[0] in reader.folder_ids]


def _mentions_around(reader: Reader, pks: Collection[int], limit: int) -> list[_Source]:
    found: dict[tuple[object, ...], _Source] = {}
    referring: dict[str, set[int]] = defaultdict(set)
    for mention in _candidates(reader, _Source, _SOURCES, pks):
        if mention.section not in pks and len(referring[mention.key]) < limit:
            referring[mention.key].add(mention.section)
        if mention.section in pks or mention.section in referring[mention.key]:
            found.setdefault((mention.section, mention.take, *mention.keys), mention)
    return list(found.values())


def _resolve(reader: Reader, mention: _Source, anchored: dict[str, list[_Target]]) -> list[_Target]:
    """The sections that a mention means, by the longest reading of its name that has any."""
    for _name, keys in groupby(mention.keys, lambda key: key.partition("#")[0]):
        if found := [target for key in keys for target in anchored[key]]:
            found = _nearest(reader, found, mention.folder)
            if not mention.take:
                return found
            found.sort(key=lambda target: ordinal(target.number))
            return found[: mention.take] if mention.take > 0 else found[mention.take :]
    return []


def _nearest(reader: Reader, found: list[_Target], home: int) -> list[_Target]:
    """Two companies of a group may each have a 就業規則. The one in the closest folder is meant."""
    if len({(target.number, target.folder) for target in found}) == len({target.number for target in found}):
        return found
    parents = _parents(reader)

    def line(folder: int | None) -> set[int | None]:
        return {folder, *line(parents[folder])} if folder in parents else set()

    shared = {pk: len(line(home) & line(pk)) + (pk == home) for pk in {target.folder for target in found}}
    best: dict[str, int] = defaultdict(int)
    for target in found:
        best[target.number] = max(best[target.number], shared[target.folder])
    return [target for target in found if shared[target.folder] == best[target.number]]


@lru_cache(maxsize=16)
def _parents(reader: Reader) -> dict[int | None, int | None]:
    return dict(reader.folders().values_list("pk", "parent"))
