"""Splits a text into its articles and headed passages. No word is lost, and only table headers are repeated."""

from dataclasses import dataclass, field, replace

from knowledge.parsing import headings
from knowledge.parsing.blocks import Block, blocks, paragraphs, render
from knowledge.parsing.headings import Heading
from knowledge.parsing.numbering import SUPPLEMENT, follows, ordinal, titled_article

SHORT = 4000  # Bytes. A text this short is one section unless it has several articles or headed passages.


@dataclass(frozen=True)
class Part:
    label: str
    number: str  # An address as `numbering` defines it, or "".
    trail: tuple[str, ...]  # The headings that enclose it, outermost first.
    paragraphs: tuple[str, ...]
    page: int | None


@dataclass
class _Passage:
    heading: Heading
    trail: tuple[str, ...]
    page: int | None
    body: list[Block] = field(default_factory=list)
    has_children: bool = False


def split(text: str, title: str) -> list[Part]:
    """The sections of a document, in order. Each has at least one paragraph; a blank text has no sections."""
    found = blocks(text)
    if not found:
        return [Part(title, "", (), (text.strip(),), None)] if text.strip() else []
    if len(found) > 1 and "".join(found[0].text.strip("#* ").split()) == "".join(title.split()):
        del found[0]
    long = len(text.encode()) > SHORT
    passages = _passages(found, title, long)
    headed = [passage.heading for passage in passages[1:] if passage.body or not passage.has_children]
    _, number = titled_article(title)
    kinds = ("article",) if number and "条" in title else ("article", "clause")
    articles = [heading.number for heading in headed if heading.kind in kinds]
    if number:  # The title says that this is one article, unless the text counts its own from the start.
        is_one_section = len(articles) < 2 or not follows(articles[0].partition(".")[0], "")
    else:
        is_one_section = not headed or (len(headed) == 1 and not articles and not long)
    if is_one_section:
        passages = [_Passage(Heading(title, number=number), (), found[0].page, found)]
    return [part for passage in passages for part in _parts(passage)]


def _passages(found: list[Block], title: str, long: bool) -> list[_Passage]:
    passages = [current := _Passage(Heading(title), (), found[0].page, has_children=True)]
    stack: list[_Passage] = []
    articles: dict[tuple[str, tuple[str, ...]], _Passage] = {}
    last_article = ""
    for block, item in zip(found, headings.outline(found, long=long), strict=True):
        if item is None:
            continue
        if isinstance(item, Block) or (stack and _is_subheading(item, stack[-1].heading)):
            current.body.append(block)
            continue
        del stack[next((n for n, above in enumerate(stack) if _closes(item, above.heading)), len(stack)) :]
        if stack:
            stack[-1].has_children = True
        trail = tuple(above.heading.label for above in stack)
        if item.kind == "article":
            if item.number == "1":
                articles.clear()
            supplementary = any(above.heading.kind == "supplement" for above in stack)
            if supplementary and not (last_article and ordinal(item.number) > ordinal(last_article)):
                item, last_article = replace(item, number=f"{SUPPLEMENT}-{item.number}"), ""
            else:
                last_article = item.number
            # The same number and caption again, in the same chapter, is an alternative wording of one article.
            if headings.caption(item.label) and (item.label, trail) in articles:
                stack.append(current := articles[item.label, trail])
                current.body.append(Block(f"{item.label} {item.rest}".strip(), block.page))
                continue
        current = _Passage(item, trail, block.page, [Block(item.rest, block.page)] if item.rest else [])
        articles[item.label, trail] = current
        passages.append(current)
        stack.append(current)
    return passages


def _is_subheading(heading: Heading, above: Heading) -> bool:
    """An article stays whole, whatever headings it has inside."""
    return above.kind == "article" and heading.kind in ("plain", "clause") and heading.level > (above.level or 3)


def _closes(heading: Heading, above: Heading) -> bool:
    """Whether `heading` ends the passage under `above`, rather than starting one inside it."""
    if above.kind == "article" or (heading.level and above.level and heading.level < above.level):
        return True
    if heading.level > above.level > 0:
        return False
    if heading.kind in ("supplement", "appendix") and above.rank:
        return True
    if heading.rank and above.rank:
        return heading.rank <= above.rank
    if heading.level and not above.level:
        return heading.level == 1
    return heading.level == above.level


def _parts(passage: _Passage) -> list[Part]:
    label, number = passage.heading.label, passage.heading.number
    if not passage.body:
        return [] if passage.has_children else [Part(label, number, passage.trail, (label,), passage.page)]
    runs: list[list[str]] = [[]]
    for paragraph in paragraphs(passage.body):
        first, *continued = render(paragraph)
        runs[-1].append(first)
        runs.extend([piece] for piece in continued)
    return [
        Part(f"{label} ({n})" if n > 1 else label, number, passage.trail, tuple(run), passage.page)
        for n, run in enumerate(runs, 1)
    ]
