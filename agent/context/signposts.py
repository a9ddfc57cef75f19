"""Signposts: the text of the best keyword matches, what they refer to, and a row for each of the runners-up."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from agent.citations.passages import Passage, passages
from agent.context.excerpts import Excerpt, shortened, tokens
from agent.context.rows import FULLER_ROW_BYTES, listing, row_for
from knowledge.access import Reader
from knowledge.models import Section
from knowledge.parsing.numbering import SUPPLEMENT_LABEL
from knowledge.references import resolving
from knowledge.search import Hit, search
from knowledge.tree import browsing

HITS = 60
LEADING = 15  # These have their text shown as far as there is room, and else a fuller row.
SECTION_SHARE = 0.25  # Of the tokens that are left.
SHORTEST_EXCERPT = 110  # Tokens.
OVERRUN = 1.7  # A section that nearly fits is finished, since reading the rest would cost a turn.
ROW_SHARE = 0.36  # Of the budget.
MAPPED_ROWS = 25  # After so many, what the map lists is not repeated.
MOST_LINKS, MOST_TARGETS = 4, 3
BOILERPLATE = re.compile(rf"(?:^|[\s（(])(?:目的|趣旨|施行期日|{SUPPLEMENT_LABEL}|purpose)[）)]?$", re.IGNORECASE)
SENTENCE = re.compile(r".{1,200}?(?:[。\n]|[.?!]\s|\Z)|.{1,200}", re.DOTALL)


def find(reader: Reader, queries: Sequence[str], most: int = HITS) -> list[Hit]:
    """The hits of several queries, taking from each in turn."""
    merged: dict[int, Hit] = {}
    for hits in zip_longest(*(search(reader, query, most // len(queries)) for query in queries)):
        for hit in filter(None, hits):
            merged.setdefault(hit.section.pk, hit)
    return list(merged.values())


def signposts(reader: Reader, hits: Sequence[Hit], budget: int, mapped: Collection[str] = ()) -> Excerpt:
    """At most `budget` tokens. `mapped` has the handles that the map already lists."""
    best = [*hits[:1], *(hit for hit in hits[1:LEADING] if not _is_boilerplate(hit.section))]
    around = resolving.links_of(reader, [hit.section for hit in best[:3]])
    # Text is shown for the best three, then for what the best two refer to or are overridden by, then for the rest.
    linked = [
        replace(hit, section=link.section)
        for hit in best[:2]
        for link in _useful(around[hit.section.pk])[:2]
        if link.exception or not link.incoming
    ]
    paths = browsing.section_paths(reader, [hit.section for hit in (*hits[:LEADING], *linked)])
    rows = [
        row_for(hit.section, paths.get(hit.section.pk))
        for rank, hit in enumerate(hits)
        if rank < MAPPED_ROWS or hit.section.handle not in mapped
    ]
    for_text = budget - min(sum(tokens(row.text) + 1 for row in rows[3:]), int(budget * ROW_SHARE))
    excerpt, quoted = Excerpt(), set[Section]()
    for hit in (*best[:3], *linked, *best[3:]):
        section, piece, left = hit.section, Excerpt(), for_text - excerpt.tokens
        room, size = max(int(left * SECTION_SHARE), SHORTEST_EXCERPT), _size(passages(section))
        if section in quoted or (quoted and left < min(size, SHORTEST_EXCERPT)):
            continue
        room = size if size <= room * OVERRUN else room
        if shown := best_part(hit, min(room, left - tokens(section.heading) - 15)):
            piece.quote(shown, paths[section.pk])
            list_links(piece, [link for link in around.get(section.pk, []) if link.section not in quoted])
            if excerpt.tokens + piece.tokens < (for_text if quoted else budget):
                excerpt.extend(piece)
                quoted.add(section)
    excerpt.extend(listing([row for row in rows if row.section not in quoted], budget - excerpt.tokens - 1))
    return excerpt


def list_links(excerpt: Excerpt, found: Iterable[resolving.Link]) -> None:
    for link in _useful(list(found))[:MOST_LINKS]:
        relation = ("exception in" if link.exception else "cited by") if link.incoming else "refers to"
        heading = shortened(link.section.heading, FULLER_ROW_BYTES)
        excerpt.list_section(link.section, f"({relation} {link.section.handle} {heading})")


def best_part(hit: Hit, budget: int) -> list[Passage]:
    """The whole section or, if it is long, its first and best paragraphs, or the best stretch of the best one."""
    whole = passages(hit.section)
    if _size(whole) <= budget or not whole:
        return whole
    best = whole[hit.best_paragraphs[0]]
    lead = whole[:1] if best.paragraph > 1 and _size(whole[:1]) <= budget / 2 else []
    if _size([*lead, best]) > budget:
        stretch = _best_stretch(hit, best.text, budget - _size([*lead, best._replace(text="")]))
        return [*lead, best._replace(text=stretch)] if stretch else []
    chosen = []
    for position in dict.fromkeys([hit.best_paragraphs[0], 0, *hit.best_paragraphs]):
        if (size := _size([whole[position]])) <= budget:
            chosen.append(position)
            budget -= size
        elif position:  # Do not pad the excerpt with short paragraphs that match less well.
            break
    return [whole[position] for position in sorted(chosen)]


def _is_boilerplate(section: Section) -> bool:
    """A statement of purpose or a commencement clause repeats a regulation's words, and seldom decides anything."""
    return bool(BOILERPLATE.search(section.heading))


def _useful(found: Sequence[resolving.Link]) -> list[resolving.Link]:
    """Drop mentions of a whole regulation, which land on its purpose, and keep only the start of a chapter."""
    targets = defaultdict(list)
    for link in found:
        targets[link.incoming, link.text].append(link)
    surplus = [link for each in targets.values() if len(each) > MOST_TARGETS for link in each[1:]]
    return [
        link
        for link in found
        if link.incoming or link.exception or not (link in surplus or _is_boilerplate(link.section))
    ]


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
