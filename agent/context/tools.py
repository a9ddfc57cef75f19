"""The three tools by which any navigator walks the tree. Each takes a list, so one turn can try several things.

A class's docstring is what the model is told about that tool.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError, WithJsonSchema

from agent.citations.passages import Passage, passages
from agent.context.excerpts import Excerpt, escape_tags, tokens
from agent.context.first_wordings import TooEarly
from agent.context.signposts import find, list_links, signposts
from agent.context.tree_map import MORE
from agent.history.steps import Line
from agent.state import WalkState
from knowledge import section_cache
from knowledge.access import Reader
from knowledge.models import Section
from knowledge.models.tree import keys_in
from knowledge.references import resolving
from knowledge.search.keyword.ranking import WEAK
from knowledge.tree import browsing
from knowledge.tree.browsing import MOST_CHILDREN

PAGE_TOKENS = 3000
SEARCH_TOKENS, SEARCH_HITS = 2800, 36

HANDLE = re.compile(r"s(\d{1,18})(?:\.(\d{1,6}))?")

Words = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$"), WithJsonSchema({"type": "string"})]


class ListChildren(BaseModel):
    """List what lies under nodes of the tree, with guides. An empty list gives the top."""

    node_ids: list[Words] = Field(max_length=12)

    def run(self, state: WalkState) -> Excerpt:
        reader, excerpt = state.reader, Excerpt()
        found, paths = browsing.children(reader, self.node_ids), browsing.paths(reader, self.node_ids)
        also = browsing.see_also(reader, self.node_ids)
        if not self.node_ids:
            _list(excerpt, browsing.roots(reader))
        for position, node in enumerate(self.node_ids, 1):
            if path := paths.get(node):
                excerpt.list_entry(path[-1], f"Under {path[-1].id} {path[-1].label}: {path[-1].about}")
                excerpt.add_place("listed", path)
                _list(excerpt, found.get(node, []))
                for entry in also.get(node, []):
                    excerpt.list_entry(entry, f"(see also {entry.id} {entry.label})")
            else:
                excerpt.add_own(_not_found(position))
        return excerpt


class ReadDocument(BaseModel):
    """Read sections, chapters or documents in the original, with their references. Long text comes in pages."""

    ids: list[Words] = Field(min_length=1, max_length=12)
    page: int = Field(default=1, ge=1)

    def run(self, state: WalkState) -> Excerpt:
        reader, excerpt = state.reader, Excerpt()
        texts = [list(_pages(text)) for text in _texts(reader, self.ids)]
        this_page = [pages[self.page - 1] if self.page <= len(pages) else [] for pages in texts]
        sections = {passage.section for shown in this_page for passage in shown}
        paths, around = browsing.section_paths(reader, sections), resolving.links_of(reader, sections)
        for position, (name, pages, shown) in enumerate(zip(self.ids, texts, this_page, strict=True), 1):
            if not pages:  # A node that is too wide to read is listed instead, which saves a turn.
                listing = ListChildren(node_ids=[name]).run(state)
                excerpt.extend(listing if listing.places else Excerpt([Line(_not_found(position))]))
            elif len(pages) > 1 or not shown:
                excerpt.add_from(pages[0][0].section, f"{escape_tags(name)}: page {self.page} of {len(pages)}")
            for section, group in groupby(shown, lambda passage: passage.section):
                excerpt.quote(list(group), paths.get(section.pk, []))
                list_links(excerpt, [link for link in around[section.pk] if link.section not in sections])
        return excerpt


class Search(BaseModel):
    """Search by keywords, in the documents' language and wording."""

    queries: list[Words] = Field(min_length=1, max_length=6)

    def run(self, state: WalkState) -> Excerpt:
        """A search is seldom followed by another turn, so it gives more text and fewer rows than the opening."""
        excerpt, hits = Excerpt(), find(state.reader, self.queries, SEARCH_HITS)
        weak = not any(hit.strength >= WEAK for hit in hits)
        if weak and hits:
            excerpt.add_own("Nothing matches well. The nearest:")
        seen = {passage.section for passage in state.evidence.values()}
        read = {section for section in seen if all(state.evidence.get(p.marker) == p for p in passages(section))}
        if best := [hit.section.handle for hit in hits[:5] if hit.section in read]:
            excerpt.add_own(f"Among the best, and already read: {' '.join(best)}")
        # A section that was shown in part is shown again only if it is among the best five.
        fresh = [hit for rank, hit in enumerate(hits) if hit.section not in (read if rank < 5 else seen)]
        excerpt.extend(signposts(state.reader, fresh, SEARCH_TOKENS // 3 if weak else SEARCH_TOKENS))
        return excerpt.extend(TooEarly.of(state.reader, self.queries).excerpt())


class Result(NamedTuple):
    text: str
    failed: bool


_TOOLS: dict[str, Any] = {"list_children": ListChildren, "read_document": ReadDocument, "search": Search}


def _definition(name: str, request: type[BaseModel]) -> dict[str, Any]:
    schema = request.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        del part["title"]  # They would only cost tokens.
    return {"name": name, "description": schema.pop("description"), "input_schema": schema}


TOOLS = {name: _definition(name, tool) for name, tool in _TOOLS.items()}


def call(state: WalkState, name: str, arguments: object) -> Result:
    """Run a tool with the asker's access as it now stands, and log exactly what it returned."""
    state.check_access()
    excerpt, failed = Excerpt(), True
    if name not in _TOOLS:
        excerpt.add_own(f"There is no such tool. Use {', '.join(_TOOLS)}.")
        # A name that the model made up may quote content, so it is logged as input, which is masked.
        name, arguments = "unknown", {name: arguments}
    else:
        try:
            request = _TOOLS[name].model_validate(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            excerpt.add_own(f"Bad arguments. {'; '.join(problems)}")
        else:
            excerpt, failed = request.run(state), False
    if not excerpt.lines:
        excerpt.add_own("Nothing was found.")
    state.depend_on(too_early=excerpt.too_early)
    state.record_input(
        "tool", excerpt.lines, excerpt.passages, places=excerpt.places, name=name, input=arguments, failed=failed
    )
    return Result(excerpt.text, failed)


def _list(excerpt: Excerpt, entries: list[browsing.TreeEntry]) -> None:
    for entry in entries[:MOST_CHILDREN]:
        excerpt.list_entry(entry, f"{entry.id} {entry.label}" + (f" — {entry.guide}" if entry.guide else ""))
    if len(entries) > MOST_CHILDREN:
        excerpt.add_own(MORE)


def _not_found(position: int) -> str:
    """The same for missing and forbidden. The ID is not repeated, as it may itself be a secret."""
    return f"Item {position} of your list was not found."


def _texts(reader: Reader, names: list[str]) -> Iterator[list[Passage]]:
    """The text that each name stands for. A paragraph's marker stands for its section from that paragraph on."""
    handles = [HANDLE.fullmatch(name) for name in names]
    by_key = section_cache.sections(reader, {int(handle[1]) for handle in handles if handle})
    for name, handle in zip(names, handles, strict=True):
        if handle and (section := by_key.get(int(handle[1]))):
            yield [passage for passage in passages(section) if passage.paragraph >= int(handle[2] or 1)]
        else:
            named = reader.sections().filter(**{"key" if "#" in name else "revision__document__key": name})
            found = named.order_by("position") or browsing.sections_under(reader, name) or _leaves(reader, name)
            yield [passage for section in found for passage in passages(section)]


def _leaves(reader: Reader, node: str) -> list[Section]:
    """Where each article is a document of its own, a chapter is a folder: that can be read too."""
    entries = browsing.children(reader, [node]).get(node, [])
    if len(entries) > MOST_CHILDREN or not all(entry.is_leaf for entry in entries):
        return []
    keys = keys_in((entry.id for entry in entries), "s")
    sections = section_cache.sections(reader, keys)
    return [sections[key] for key in keys if key in sections]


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
