"""The three tools by which any navigator walks the tree. Each takes a list, so one turn can try several things."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError, WithJsonSchema

from agent.excerpts import Excerpt, Line, Passage, inert, passages, tokens
from agent.signposts import find, list_links, signposts
from agent.trail import Trail
from knowledge import links
from knowledge.access import Reader
from knowledge.models import Section
from knowledge.search.ranking import WEAK
from knowledge.tree import browsing
from knowledge.tree.browsing import MOST_CHILDREN

PAGE_TOKENS = 3000
SEARCH_TOKENS = 2600

Words = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$"), WithJsonSchema({"type": "string"})]


class ListChildren(BaseModel):
    """List what lies under nodes of the tree, with guides. An empty list gives the top."""

    node_ids: list[Words] = Field(max_length=12)


class ReadDocument(BaseModel):
    """Read sections, chapters or documents in the original, with their references. Long text comes in pages."""

    ids: list[Words] = Field(min_length=1, max_length=12)
    page: int = Field(default=1, ge=1)


class Search(BaseModel):
    """Search by keywords, in the documents' language and wording."""

    queries: list[Words] = Field(min_length=1, max_length=6)


def list_children(trail: Trail, request: ListChildren) -> Excerpt:
    reader, excerpt = trail.reader, Excerpt()
    found, paths = browsing.children(reader, request.node_ids), browsing.paths(reader, request.node_ids)
    also = browsing.see_also(reader, request.node_ids)
    if not request.node_ids:
        _list(excerpt, browsing.roots(reader))
    for position, node in enumerate(request.node_ids, 1):
        if path := paths.get(node):
            excerpt.list_entry(path[-1], f"Under {path[-1].id} {path[-1].label}: {path[-1].about}")
            excerpt.visit("listed", path)
            _list(excerpt, found.get(node, []))
            for entry in also.get(node, []):
                excerpt.list_entry(entry, f"(see also {entry.id} {entry.label})")
        else:
            excerpt.say(_unknown(position))
    return excerpt


def read_document(trail: Trail, request: ReadDocument) -> Excerpt:
    reader, excerpt = trail.reader, Excerpt()
    for position, name in enumerate(request.ids, 1):
        pages = list(_pages(_passages_named(reader, name)))
        if not pages:  # A node that is too wide to read is listed instead, which saves a turn.
            listing = list_children(trail, ListChildren(node_ids=[name]))
            excerpt.extend(listing if listing.places else Excerpt([Line(_unknown(position))]))
            continue
        shown = pages[request.page - 1] if request.page <= len(pages) else []
        if len(pages) > 1 or not shown:
            excerpt.tell(pages[0][0].section, f"{inert(name)}: page {request.page} of {len(pages)}")
        sections = list(dict.fromkeys(passage.section for passage in shown))
        trails, around = browsing.trails(reader, sections), links.around(reader, sections)
        for section, group in groupby(shown, lambda passage: passage.section):
            excerpt.quote(list(group), trails.get(section.pk, []))
            list_links(excerpt, [link for link in around.get(section.pk, []) if link.section not in sections])
    return excerpt


def search(trail: Trail, request: Search) -> Excerpt:
    excerpt, hits = Excerpt(), find(trail.reader, request.queries)
    weak = not any(hit.strength >= WEAK for hit in hits)
    if weak and hits:
        excerpt.say("Nothing matches well. The nearest:")
    held = {passage.section for passage in trail.evidence.values()}
    known = {section for section in held if all(trail.evidence.get(p.marker) == p for p in passages(section))}
    if best := [hit.section.handle for hit in hits[:5] if hit.section in known]:
        excerpt.say(f"Among the best, and already read: {' '.join(best)}")
    budget = SEARCH_TOKENS // 3 if weak else SEARCH_TOKENS
    excerpt.extend(signposts(trail.reader, [hit for hit in hits if hit.section not in known], budget))
    return excerpt


class Tool(NamedTuple):
    request: type[BaseModel]
    run: Callable[[Trail, Any], Excerpt]


class Result(NamedTuple):
    text: str
    failed: bool


_TOOLS = {
    "list_children": Tool(ListChildren, list_children),
    "read_document": Tool(ReadDocument, read_document),
    "search": Tool(Search, search),
}


def _definition(name: str, request: type[BaseModel]) -> dict[str, Any]:
    schema = request.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        del part["title"]  # They would only cost tokens.
    return {"name": name, "description": schema.pop("description"), "input_schema": schema}


TOOLS = {name: _definition(name, tool.request) for name, tool in _TOOLS.items()}


def call(trail: Trail, name: str, arguments: object) -> Result:
    """Run a tool with the asker's access as it now stands, and log exactly what it returned."""
    trail.check_access()
    excerpt, failed = Excerpt(), True
    if name not in _TOOLS:
        excerpt.say(f"There is no such tool. Use {', '.join(_TOOLS)}.")
        name, arguments = "unknown", {name: arguments}  # A made-up name is the model's own words, and is masked so.
    else:
        try:
            request = _TOOLS[name].request.model_validate(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            excerpt.say(f"Bad arguments. {'; '.join(problems)}")
        else:
            excerpt, failed = _TOOLS[name].run(trail, request), False
    if not excerpt.lines:
        excerpt.say("Nothing was found.")
    trail.take("tool", excerpt, name=name, input=arguments, failed=failed)
    return Result(excerpt.text, failed)


def _list(excerpt: Excerpt, entries: list[browsing.Entry]) -> None:
    for entry in entries[:MOST_CHILDREN]:
        excerpt.list_entry(entry, f"{entry.id} {entry.label}" + (f" — {entry.guide}" if entry.guide else ""))
    if len(entries) > MOST_CHILDREN:
        excerpt.say("(There are more: use search.)")


def _unknown(position: int) -> str:
    """The same for missing and forbidden. The ID is not repeated, as it may itself be a secret."""
    return f"Item {position} of your list was not found."


def _passages_named(reader: Reader, name: str) -> list[Passage]:
    """The text behind a document's ID, a section's ID, a node or a handle; behind a marker, from there on."""
    sections = reader.sections().order_by("position")
    handle = re.fullmatch(r"s(\d{1,18})(?:\.(\d{1,6}))?", name)
    if handle and (section := sections.filter(pk=int(handle[1])).first()):
        return [passage for passage in passages(section) if passage.paragraph >= int(handle[2] or 1)]
    found = list(sections.filter(key=name) if "#" in name else sections.filter(revision__document__key=name))
    found = found or browsing.sections_under(reader, name) or _leaves(reader, name)
    return [passage for section in found for passage in passages(section)]


def _leaves(reader: Reader, node: str) -> list[Section]:
    """Where each article is a document of its own, a chapter is a folder: that can be read too."""
    entries = browsing.children(reader, [node]).get(node, [])
    if len(entries) > MOST_CHILDREN or not all(entry.is_leaf for entry in entries):
        return []
    sections = {s.handle: s for s in reader.sections().filter(pk__any=[int(entry.id[1:]) for entry in entries])}
    return [sections[entry.id] for entry in entries if entry.id in sections]


def _pages(text: list[Passage]) -> Iterator[list[Passage]]:
    page: list[Passage] = []
    size = 0
    for whole in text:
        step = PAGE_TOKENS if tokens(whole.text) > PAGE_TOKENS else len(whole.text) or 1
        for start in range(0, len(whole.text), step):
            piece = whole._replace(text=whole.text[start : start + step])
            if page and size + tokens(piece.text) > PAGE_TOKENS:
                yield page
                page, size = [], 0
            page.append(piece)
            size += tokens(piece.text)
    if page:
        yield page
