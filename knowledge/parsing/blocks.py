"""Markdown as blocks (lines, tables, code), and blocks gathered into the paragraphs that are cited."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from knowledge.parsing.drafts import PAGE_MARK
from knowledge.parsing.numerals import value

LONG_PARAGRAPH = 4000  # Characters. Past this, a list goes on in a new paragraph.
LONG_TABLE = 6000  # Characters. Past this, a table goes on in a new section.

_FENCE = re.compile(r"\s*(```|~~~)[^`]*$")
_HORIZONTAL_RULE = re.compile(r"\s*(?:={3,}|-{3,}|\*{3,}|_{3,})$")
_HEADER_RULE = re.compile(r"[\s|:]*-[\s|:-]*$")
_SENTENCE_END = re.compile(r"[。．.!?！？:：][」』）)\"”*]*$")
_MARKER = re.compile(
    r"\s*(?:(?P<arabic>\d{1,3})(?:\\?[.)]\s|[．）](?!\d)|\\?\.(?=[^\x00-\x7f])|\s+(?![a-z\s]))"
    r"|(?P<circled>[①-⑳])"
    r"|[(（](?P<bracketed>\d{1,3})[)）]"
    r"|(?P<kanji>[一二三四五六七八九十]{1,3})(?:の[一二三四五六七八九十]{1,3})*[\s、]"
    r"|(?P<lettered>[(（]?(?:[a-zａ-ｚア-ン]|[ivx]{1,5})[)）]|[a-zア-ン][.．]\s|[ア-ン]\s)"
    r"|(?P<bullet>[-*+]\s|[・•●○]))"
)


@dataclass(slots=True)
class Block:
    text: str
    page: int | None
    verbatim: bool = False  # A table or code, which is never a heading.
    follows_blank: bool = True  # A blank line, or nothing, stands above it.


def blocks(text: str) -> list[Block]:
    """One block for each line, table or fenced code. Comments and horizontal rules are left out.

    markdown-it does not fit: regulations put an article right below a table, where it would read one more row.
    """
    runs: list[tuple[Block, list[str]]] = []
    fence, follows_blank = "", True
    for line, page in _lines(text):
        is_row = line.lstrip().startswith("|")
        if fence:
            runs[-1][1].append(line)
            fence = "" if line.strip().startswith(fence) else fence
        elif is_row and not follows_blank and runs[-1][0].text.lstrip().startswith("|"):
            runs[-1][1].append(line)
        elif _HORIZONTAL_RULE.match(line):
            if not follows_blank and line[0] in "=-" and _could_be_heading(runs[-1][0]):
                runs[-1][1][0] = ("# " if line[0] == "=" else "## ") + runs[-1][0].text
            line = ""
        elif line:
            fence = opening[1] if (opening := _FENCE.match(line)) else ""
            runs.append((Block(line, page, is_row or bool(fence), follows_blank), [line]))
        follows_blank = not line
    for block, lines in runs:
        block.text = "\n".join(lines)
    return [block for block, _ in runs]


def _lines(text: str) -> Iterator[tuple[str, int | None]]:
    """Each line without its comments, and the PDF page that it is on."""
    page, in_comment, kept = None, False, ""
    closings_left = text.count("-->")  # A comment that never closes is text.
    for line in text.removeprefix("\ufeff").splitlines():
        pieces = re.split(r"(<!--|-->)", line)
        for piece in pieces:
            closings_left -= piece == "-->"
            if in_comment:
                in_comment = piece != "-->"
                page = int(mark[1]) if (mark := PAGE_MARK.fullmatch(f"<!-- {piece.strip()} -->")) else page
            elif piece == "<!--" and closings_left > 0:
                in_comment = True
            else:
                kept += piece
        if not in_comment:
            if kept.strip() or len(pieces) == 1:
                yield kept.rstrip(), page
            kept = ""


def _could_be_heading(block: Block) -> bool:
    return block.follows_blank and not (block.verbatim or block.text[0] == "#" or ends_sentence(block.text))


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-8:]))


def is_wrapped(above: Block, block: Block) -> bool:
    """Whether `block` continues a sentence that the line above left unfinished."""
    if block.follows_blank or above.verbatim or block.verbatim or above.text[0] == "#" or ends_sentence(above.text):
        return False
    return len(above.text.encode()) >= 60 or block.text[0].islower()


def marker(text: str) -> tuple[str, int]:
    """The style and value of a line's list marker: ("circled", 2) for ②. Letters and bullets count as 0."""
    match = _MARKER.match(text)
    if not match or not (style := match.lastgroup):
        return "", 0
    if style == "circled":
        return style, int(unicodedata.numeric(match[style]))
    return style, 0 if style in ("lettered", "bullet") else value(match[style])


@dataclass
class _Paragraph:
    blocks: list[Block] = field(default_factory=list)
    size: int = 0
    lists: dict[str, int] = field(default_factory=dict)  # The last value in each of its lists, by style.


def paragraphs(body: list[Block]) -> list[list[Block]]:
    """Gather a 項 with its 号, a sentence with its list, a table with its caption, a subheading with its text."""
    found: list[_Paragraph] = []
    outer_style = ""  # The style in which this passage numbers its own paragraphs.
    for block in body:
        style, count = marker(block.text)
        if not found or not _continues(block, style, count, outer_style, found[-1]):
            found.append(_Paragraph())
            if style or outer_style == "bullet":
                outer_style = style
        elif style and found[-1].blocks[-1].text[0] == "#":
            outer_style = style
        elif style:
            found[-1].lists[style] = count
        found[-1].blocks.append(block)
        found[-1].size += len(block.text)
    return [paragraph.blocks for paragraph in found]


def _continues(block: Block, style: str, count: int, outer_style: str, paragraph: _Paragraph) -> bool:
    """Whether `block`, whose list marker has this style and count, is part of the paragraph above it."""
    first, above = paragraph.blocks[0], paragraph.blocks[-1]
    if block.text[0] == "#":
        return False
    if block.verbatim:
        return not above.verbatim
    # English is often wrapped at about 80 columns, and a line may end with a sentence by chance.
    is_full = not (block.follows_blank or above.verbatim) and above.text.isascii() and 70 <= len(above.text) <= 80
    if above.text[0] == "#" or (not style and (is_full or is_wrapped(above, block))):
        return True
    if paragraph.size > LONG_PARAGRAPH:
        return False
    if indent(block) >= indent(first) + 2 and (style or paragraph.lists or marker(first.text[:20])[0]):
        return True
    if not style or style == outer_style or above.verbatim:
        return False
    # The first 項 has no number, so a ２ or ② without a 1 before it starts the second 項.
    return not (style in ("arabic", "circled") and count > 1 and paragraph.lists.get(style) != count - 1)


def indent(block: Block) -> int:
    return len(block.text[: len(block.text) - len(block.text.lstrip(" \t"))].expandtabs(4))


def render(paragraph: list[Block]) -> list[str]:
    """A paragraph's Markdown: one text, or several if its table is too long, each with the caption and header."""
    *above, last = (f"\n{block.text}\n" if block.verbatim else block.text for block in paragraph)
    if not paragraph[-1].verbatim:
        return ["\n".join([*above, last]).strip()]
    caption = "\n".join(above).strip() + "\n\n" if above else ""
    last = paragraph[-1].text
    rows = last.split("\n")
    if len(last) <= LONG_TABLE or len(rows) < 3 or not _HEADER_RULE.match(rows[1]):
        return [caption + last]
    header = "\n".join(rows[:2])
    pieces: list[list[str]] = [[]]
    size = 0
    for row in rows[2:]:
        if size and size + len(row) > max(LONG_TABLE, 4 * len(header)):
            pieces.append([])
            size = 0
        pieces[-1].append(row)
        size += len(row)
    repeated = caption if len(caption) <= 200 else ""
    return ["\n".join([(repeated if n else caption) + header, *piece]) for n, piece in enumerate(pieces)]
