"""Signposts: the best keyword matches in full, what they refer to, and a row for each of the runners-up."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from agent.excerpts import Excerpt, Passage, passages, tokens
from knowledge import links
from knowledge.access import Reader
from knowledge.models import Section
from knowledge.search import Hit, search
from knowledge.tree import browsing

HITS = 80
IN_FULL = 5
TEXT_SHARE = 0.55  # Of the budget. Rows take the rest.
SECTION_TOKENS = 600
MOST_LINKS = 6


def find(reader: Reader, queries: Sequence[str]) -> list[Hit]:
    """The hits of several queries, taking from each in turn."""
    merged: dict[int, Hit] = {}
    for hits in zip_longest(*(search(reader, query, HITS // len(queries)) for query in queries)):
        for hit in filter(None, hits):
            merged.setdefault(hit.section.pk, hit)
    return list(merged.values())


def signposts(reader: Reader, hits: Sequence[Hit], budget: int) -> Excerpt:
    best = hits[:IN_FULL]
    around = links.around(reader, [hit.section for hit in best])
    linked = [link.section for hit in best[:2] for link in around[hit.section.pk][:2]]
    wanted = [*map(_best_part, best[:3]), *map(passages, linked), *map(_best_part, best[3:])]
    trails = browsing.trails(reader, [*(hit.section for hit in hits), *linked])
    excerpt, quoted = Excerpt(), set[Section]()
    for shown in filter(None, wanted):
        section, piece = shown[0].section, Excerpt()
        piece.quote(shown, trails.get(section.pk, []))
        list_links(piece, [link for link in around.get(section.pk, []) if link.section not in quoted])
        if section not in quoted and excerpt.tokens + piece.tokens <= budget * TEXT_SHARE:
            excerpt.extend(piece)
            quoted.add(section)
    left = budget - excerpt.tokens
    for section in (hit.section for hit in hits if hit.section not in quoted):
        row = f"{section.handle} {section.heading[:100]}"
        left -= tokens(row) + 1
        if left < 0:
            break
        excerpt.list_section(section, row)
    return excerpt


def list_links(excerpt: Excerpt, found: Iterable[links.Link]) -> None:
    for link in list(found)[:MOST_LINKS]:
        relation = ("exception in" if link.exception else "cited by") if link.incoming else "refers to"
        excerpt.list_section(link.section, f"({relation} {link.section.handle} {link.section.heading[:100]})")


def _best_part(hit: Hit) -> list[Passage]:
    """The whole section or, if it is long, the paragraphs that match best."""
    whole, chosen, left = passages(hit.section), [], SECTION_TOKENS
    if sum(tokens(passage.text) for passage in whole) <= left:
        return whole
    for position in hit.paragraphs():
        if tokens(whole[position].text) <= left:
            chosen.append(position)
            left -= tokens(whole[position].text)
    return [whole[position] for position in sorted(chosen)]
