"""Signposts: the text of the best keyword matches, what they refer to, and a row for each of the runners-up."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from agent.excerpts import Excerpt, Passage, inert, passages, tokens
from knowledge import links
from knowledge.access import Reader
from knowledge.intake.numbering import titled_article
from knowledge.models import Section
from knowledge.search import Hit, search
from knowledge.tree import browsing
from knowledge.tree.browsing import Entry

HITS = 70
QUOTED = 14  # The best so many have their text shown, as far as there is room.
SECTION_SHARE, GLIMPSE = 0.25, 110  # A section may take this share of the tokens that are left, or else so many.
OVERRUN = 1.7  # A section that nearly fits is finished, since reading the rest would cost a turn.
ROW_SHARE = 0.36
FULLER_ROWS = 15  # The first rows say more, and name their node.
MAPPED_ROWS = 25  # After so many, what the map lists is not repeated.
FULLER_ROW_BYTES, ROW_BYTES = 110, 72
MOST_LINKS, MOST_TARGETS = 4, 3
FORMAL = re.compile(r"(?:^|[\s（(])(?:目的|趣旨|施行期日|[附付]\s*則|purpose)[）)]?$", re.IGNORECASE)
MARKUP = re.compile(r"^ *(?:[#>*-]+|\d+\.) |\*\*|(?<=\])\(\S*", re.MULTILINE)  # Bullets, bold and link addresses.
TAGGED = re.compile(r"(【[^】]+】)(.+)")  # A subject that many titles share, which need be said only once.
ASKING = re.compile(r"(?:について|を)?(?:教えて|知りたい)[ぁ-ん下欲]{0,12}[。？?]?$")
SENTENCE = re.compile(r".{1,200}?(?:[。\n]|[.?!]\s|\Z)|.{1,200}", re.DOTALL)


class Row(NamedTuple):
    section: Section
    regulation: str  # Rows of one regulation stand together under its name.
    text: str


def find(reader: Reader, queries: Sequence[str], most: int = HITS) -> list[Hit]:
    """The hits of several queries, taking from each in turn."""
    merged: dict[int, Hit] = {}
    for hits in zip_longest(*(search(reader, query, most // len(queries)) for query in queries)):
        for hit in filter(None, hits):
            merged.setdefault(hit.section.pk, hit)
    return list(merged.values())


def signposts(reader: Reader, hits: Sequence[Hit], budget: int, mapped: Collection[str] = ()) -> Excerpt:
    """At most `budget` tokens. `mapped` has the handles that the map already lists."""
    best = [*hits[:1], *(hit for hit in hits[1:QUOTED] if not _formal(hit.section))]
    around = links.around(reader, [hit.section for hit in best[:3]])
    # What the first two depend on comes before the fourth. A mere mention of them elsewhere gets only a row.
    linked = [
        replace(hit, section=link.section)
        for hit in best[:2]
        for link in _telling(around[hit.section.pk])[:2]
        if link.exception or not link.incoming
    ]
    trails = browsing.trails(reader, [hit.section for hit in (*hits[:FULLER_ROWS], *linked)])
    rows = [
        _row(hit.section, trails.get(hit.section.pk, []), FULLER_ROW_BYTES if rank < FULLER_ROWS else ROW_BYTES)
        for rank, hit in enumerate(hits)
        if rank < MAPPED_ROWS or hit.section.handle not in mapped
    ]
    for_text = budget - min(sum(tokens(row.text) + 1 for row in rows[3:]), int(budget * ROW_SHARE))
    excerpt, quoted = Excerpt(), set[Section]()
    for hit in (*best[:3], *linked, *best[3:]):
        section, piece, left = hit.section, Excerpt(), for_text - excerpt.tokens
        room, size = max(int(left * SECTION_SHARE), GLIMPSE), _size(passages(section))
        if section in quoted or (quoted and left < min(size, GLIMPSE)):
            continue
        room = size if size <= room * OVERRUN else room
        if shown := best_part(hit, min(room, left - tokens(section.heading) - 15)):
            piece.quote(shown, trails[section.pk])
            list_links(piece, [link for link in around.get(section.pk, []) if link.section not in quoted])
            if excerpt.tokens + piece.tokens < (for_text if quoted else budget):
                excerpt.extend(piece)
                quoted.add(section)
    excerpt.extend(_listing([row for row in rows if row.section not in quoted], budget - excerpt.tokens - 1))
    return excerpt


def list_links(excerpt: Excerpt, found: Iterable[links.Link]) -> None:
    for link in _telling(list(found))[:MOST_LINKS]:
        relation = ("exception in" if link.exception else "cited by") if link.incoming else "refers to"
        heading = shortened(link.section.heading, FULLER_ROW_BYTES)
        excerpt.list_section(link.section, f"({relation} {link.section.handle} {heading})")


def best_part(hit: Hit, budget: int) -> list[Passage]:
    """The whole section or, if it is long, its first and best paragraphs, or the best stretch of the best one."""
    whole = passages(hit.section)
    if _size(whole) <= budget or not whole:
        return whole
    best = whole[hit.paragraphs()[0]]
    lead = whole[:1] if best.paragraph > 1 and _size(whole[:1]) <= budget / 2 else []
    if _size([*lead, best]) > budget:
        stretch = _best_stretch(hit, best.text, budget - _size([*lead, best._replace(text="")]))
        return [*lead, best._replace(text=stretch)] if stretch else []
    chosen = []
    for position in dict.fromkeys([hit.paragraphs()[0], 0, *hit.paragraphs()]):
        if (size := _size([whole[position]])) <= budget:
            chosen.append(position)
            budget -= size
        elif position:  # Filling up with whatever is short enough would add only addresses and opening hours.
            break
    return [whole[position] for position in sorted(chosen)]


def shortened(text: str, size: int) -> str:
    """On one line, in at most `size` bytes."""
    data = " ".join(text.split()).encode()
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"


def _formal(section: Section) -> bool:
    """A statement of purpose or a commencement clause repeats a regulation's words, and seldom decides anything."""
    return bool(FORMAL.search(section.heading))


def _telling(found: Sequence[links.Link]) -> list[links.Link]:
    """Drop mentions of a whole regulation, which land on its purpose, and keep only the start of a chapter."""
    targets = defaultdict(list)
    for link in found:
        targets[link.incoming, link.text].append(link)
    surplus = [link for each in targets.values() if len(each) > MOST_TARGETS for link in each[1:]]
    return [link for link in found if link.incoming or link.exception or not (link in surplus or _formal(link.section))]


def _best_stretch(hit: Hit, text: str, budget: int) -> str:
    """The best sentence, then those after it, where a proviso would stand, then those before it."""
    sentences = SENTENCE.findall(text)
    start = end = hit.order(sentences)[0]
    while end < len(sentences) and (size := tokens(sentences[end])) <= budget:
        end, budget = end + 1, budget - size
    while 0 < start < end and (size := tokens(sentences[start - 1])) <= budget:
        start, budget = start - 1, budget - size
    return "".join(sentences[start:end]).strip()


def _size(shown: Iterable[Passage]) -> int:
    return sum(tokens(f"[{passage.marker}] {passage.text}\n") for passage in shown)


def _row(section: Section, trail: Sequence[Entry], size: int) -> Row:
    """Its handle, its label, the start of its text if the label is short, and the node that it lies under."""
    title = section.revision.title
    regulation = titled_article(title)[0] if section.label in title else title
    label = section.heading.removeprefix(regulation).strip()
    if not label:
        regulation, label = "", title
    if not regulation and (tagged := TAGGED.fullmatch(label)):
        regulation, label = tagged.groups()
    label = ASKING.sub("", label) or label
    if len(label.encode()) < size / 2 and section.paragraphs:
        label += ": " + MARKUP.sub("", "\n".join(section.paragraphs[:2])[: 2 * size])
    parent = [entry.id for entry in trail[-1:]]
    return Row(section, regulation, " ".join([section.handle, shortened(label, size), *parent]))


def _listing(rows: Sequence[Row], budget: int) -> Excerpt:
    """As many of the rows as fit."""
    groups: dict[object, list[tuple[Section, str]]] = defaultdict(list)
    excerpt, left = Excerpt(), 3 * budget  # In bytes.
    for section, regulation, text in rows:
        group = groups[regulation or section]
        lines = [f" {text}" if regulation else text]
        if regulation and not group:
            lines.insert(0, f"{shortened(regulation, 2 * ROW_BYTES)}:")
        if (left := left - sum(len(inert(line).encode()) + 1 for line in lines)) < 0:
            break
        group += [(section, line) for line in lines]
    for group in groups.values():
        for section, line in group:
            excerpt.list_section(section, line)
    return excerpt
