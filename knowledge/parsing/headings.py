"""Which blocks are headings. A line marked with `#` is one; any other must look like one and fit the numbering."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from knowledge.parsing.blocks import Block, ends_sentence, indent, is_wrapped, marker
from knowledge.parsing.numbering import (
    APPENDIX,
    ARTICLE,
    DIVISION,
    DOTTED,
    ROMAN,
    SUPPLEMENT,
    SUPPLEMENT_LABEL,
    address,
    follows,
    ordinal,
)

# A heading encloses those whose rank is a higher number. 附則 and 別表 rank as chapters, and 4.2 one more than 4.
APPENDIX_RANK, ARTICLE_RANK = 2, 6
_DIVISION_RANKS = {"pt": 1, "ch": 2, "div": 3, "subdiv": 4, "group": 5}

_HASHES = re.compile(r" {0,3}(#{1,6})\s+(\S.*)")
_BOLD = re.compile(r"\*\*([^*]{1,200})\*\*")
_WORD_END = r"(?=$|[\s（(【〔［\[:：])"
_ARTICLE = re.compile(
    rf"(?P<number>{ARTICLE})(?:(?:から|及び|[・〜～~]){ARTICLE}(?:まで)?(?=\s|$))?"
    r"(?P<caption>\s*(?:[（(](?!\d+[)）])(?:[^（()）。]|[（(][^（()）]*[)）]){1,80}[)）]|[【〔［\[][^】〕］\]]{1,80}[】〕］\]]))?"
)
_CAPTION = re.compile(r"[（(【〔]([^。]{1,80})[)）】〕]")
_SENTENCE_GOES_ON = re.compile(
    r"の規定|[にで](?:定め|規定|基づ|よ[りる]|おい)|及び|および|又は|から第|第\s?\S{1,3}\s?[項号]|[、，]"
)
_DIVISION = re.compile(rf"{DIVISION}{_WORD_END}|(?i:part|chapter)\s+(?:\d{{1,3}}|{ROMAN})\b")
_SUPPLEMENT = re.compile(rf"{SUPPLEMENT_LABEL}{_WORD_END}")
_APPENDIX = re.compile(
    rf"[（(【]?(?P<number>{APPENDIX})[)）】]?{_WORD_END}"
    rf"|(?i:appendix|annex|schedule|attachment|exhibit)\s+(?:\d{{1,3}}|{ROMAN}|[A-Z])\b"
)
_CLAUSE = re.compile(
    rf"(?P<word>(?i:section|article|rule|clause)\s+|§\s*)?(?P<number>{DOTTED}|(?(word){ROMAN}|(?!)))"
    r"(?:\\?[.．:]?(?:\s+|$)|[.．](?=[^\x00-\x7f\d]))"
)
_CONTENTS_ENTRY_END = re.compile(r"(?:[…‥]|[.・．]{3}|\t)\s*\d{1,4}$")
_DECORATED = re.compile(r"\*\*[^*]+\*\*|【[^】]+】|[■◆□◇]\s*\S.*")


@dataclass(frozen=True, slots=True)
class Heading:
    label: str
    kind: str = "plain"  # Or division, supplement, appendix, article (第5条) or clause (Section 5, 4.2).
    number: str = ""
    rank: int = 0
    level: int = 0  # How many `#` mark it.
    rest: str = ""  # Text that follows on the same line.
    only_if_next: bool = False  # It could also be text, so it is a heading only if its number is the next one.


def read(text: str) -> Heading | None:
    """The heading that a line would be, taken by itself."""
    level = 0
    if marked := _HASHES.match(text):
        level, text = len(marked[1]), marked[2]
        text = closed if (closed := text.rstrip("#")).endswith(" ") else text
    text = text.strip()
    if bold := _BOLD.match(text):
        text = bold[1] + text[bold.end() :]
    heading = numbered(text, marked=bool(level))
    return replace(heading or Heading(text), level=level) if level else heading


def numbered(text: str, *, marked: bool = True) -> Heading | None:
    """The heading that `text` is by its number, if it has one. A line not `marked` as a heading must look like one."""
    if match := _ARTICLE.match(text):
        return _article(match, text, marked)
    short = marked or (len(text) <= 100 and "。" not in text)
    if short and _SUPPLEMENT.match(text):
        return Heading(text, "supplement", SUPPLEMENT, APPENDIX_RANK)
    if short and (match := _DIVISION.match(text)) and (marked or _is_title(text[match.end() :])):
        number = address(match[0])
        return Heading(text, "division", number, _DIVISION_RANKS[number.rstrip("0123456789-")])
    if short and (match := _APPENDIX.match(text)) and (marked or _is_title(text[match.end() :])):
        return Heading(text, "appendix", address(match["number"] or match[0]), APPENDIX_RANK)
    if match := _CLAUSE.match(text):
        number, rest = address(match["number"]), text[match.end() :]
        heading = Heading(text, "clause", number, ARTICLE_RANK + number.count("."), only_if_next=not match["word"])
        if marked or (_is_title(rest) and (rest or match["word"])):
            return heading
        if (match["word"] or "." in number) and rest and not rest[0].islower():
            return replace(heading, label=match[0].strip(), rest=rest, only_if_next=True)
    return None


def _article(match: re.Match[str], text: str, marked: bool) -> Heading | None:
    after = text[match.end() :]
    rest = after.strip().lstrip(":：").strip()
    joined = bool(rest) and after == rest and not match["caption"]
    if not marked and (_SENTENCE_GOES_ON.match(rest) or (joined and rest[0] in "のにをはがでとも各中")):
        return None
    heading = Heading(text, "article", address(match["number"]), ARTICLE_RANK, only_if_next=joined)
    is_text = match["caption"] or len(rest) > 40 or rest.endswith(("、", "削除")) or marker(rest)[0]
    if "。" in rest or (rest and is_text and not marked and not _CONTENTS_ENTRY_END.search(rest[-20:])):
        return replace(heading, label=match[0], rest=rest)
    return heading


def _is_title(text: str) -> bool:
    text = text.lstrip(" \u3000.:：-–—").rstrip("?？")
    if len(text.encode()) > 100 or text[:1].islower() or _SENTENCE_GOES_ON.match(text):
        return False
    return not ("。" in text or ends_sentence(text) or text.endswith((",", ";", "、")))


def caption(label: str) -> str:
    """A heading without its number: what stays the same when it is renumbered."""
    match = _ARTICLE.match(label)
    if match:
        return label[match.end("number") :].strip(" \u3000（()）【】〔〕")
    match = _DIVISION.match(label) or _APPENDIX.match(label) or _CLAUSE.match(label)
    return label[match.end() if match else 0 :].strip()


def outline(blocks: list[Block], *, long: bool) -> list[Block | Heading | None]:
    """For each block: the heading that it is, itself if it is text, or None if it went into the next heading."""
    found = {n: heading for n, block in enumerate(blocks) if not block.verbatim and (heading := read(block.text))}
    _drop_contents(blocks, found)
    captions = _merge_captions(blocks, found)
    _drop_quoted_articles(found)
    _drop_list_items(blocks, found)
    if long and len(found) < 2:  # With no other headings, lines in bold, in 【】 or after ■ serve as headings.
        for n, block in enumerate(blocks):
            if _DECORATED.fullmatch(block.text) and _is_title(block.text.strip("*")):
                found.setdefault(n, Heading(block.text.strip("*"), level=6))
    return [None if n + 1 in captions and n + 1 in found else found.get(n, block) for n, block in enumerate(blocks)]


def _drop_contents(blocks: list[Block], found: dict[int, Heading]) -> None:
    """A table of contents is a row of headings with no text, up to where the first of them comes again."""
    entries = [n for n, heading in found.items() if heading.number]
    first_repeat = next((n for n in entries[1:] if found[n].number == found[entries[0]].number), 0)
    listed = [n for n in entries if n < first_repeat]
    has_sentences = listed and any(
        "。" in block.text or block.verbatim or ((n not in found or found[n].rest) and ends_sentence(block.text))
        for n, block in enumerate(blocks[listed[0] : listed[-1]], listed[0])
    )
    later = {found[n].number for n in entries if n >= first_repeat}
    contents = {n for n in listed if found[n].number in later} if len(listed) > 1 and not has_sentences else set()
    for n in entries:
        if (n in contents and not found[n].rest) or _CONTENTS_ENTRY_END.search(blocks[n].text[-20:]):
            del found[n]


def _merge_captions(blocks: list[Block], found: dict[int, Heading]) -> set[int]:
    """Move each （目的） from the line above its article into the label. Returns the articles that took one."""
    merged = set()
    for n, heading in list(found.items()):
        if n and heading.kind == "article" and not caption(heading.label):
            above = found.get(n - 1, Heading(blocks[n - 1].text.strip().strip("*")))
            if not above.number and (match := _CAPTION.fullmatch(above.label)) and not match[1].startswith("第"):
                label, level = f"{heading.label} {match[1].strip()}", heading.level or above.level
                found[n] = replace(heading, label=label, level=level, only_if_next=False)
                found.pop(n - 1, None)
                merged.add(n)
    return merged


def _drop_quoted_articles(found: dict[int, Heading]) -> None:
    """An unmarked article is text if it restates the current one, or is quoted between two consecutive ones."""
    articles = [n for n, heading in found.items() if heading.kind in ("article", "supplement")]
    numbers = [found[n].number for n in articles]
    counts = Counter(numbers)
    last, seen = Heading(""), set[str]()
    for position, n in enumerate(articles):
        this = found[n]
        if this.kind == "article" and not this.level and not follows(this.number, last.number):
            if this.number == last.number:
                quoted = caption(this.label) in ("", caption(last.label))
            else:
                far = abs(ordinal(this.number)[0] - (ordinal(last.number) or (0,))[0]) > 3
                out_of_place = far or (counts[this.number] > 1 and not caption(this.label))
                lacks_caption = bool(caption(last.label)) and not caption(this.label)
                quoted = (this.number in seen and this.number != "1" and lacks_caption) or (
                    out_of_place and _count_resumes(numbers[position : position + 6], last.number)
                )
            if quoted or this.only_if_next:
                del found[n]
                continue
        last = this
        seen = set() if this.number in ("1", SUPPLEMENT) else seen
        seen.add(this.number)


def _count_resumes(numbers: list[str], last: str) -> bool:
    """Whether one of `numbers` comes next after `last`, other than as part of a new count that happens to reach it."""
    is_new_count = True
    for before, number in pairwise(takewhile(lambda number: number != SUPPLEMENT, numbers)):
        is_new_count = is_new_count and follows(number, before)
        if follows(number, last):
            return not is_new_count
    return False


def _drop_list_items(blocks: list[Block], found: dict[int, Heading]) -> None:
    """An unmarked "2. Scope" or "4.2 Hotels" is a heading only where it cannot be a list item or a figure."""
    has_articles = any(heading.kind == "article" for heading in found.values())
    has_hashes = sum(heading.level > 0 for heading in found.values()) > 1
    last, margin = "", 0  # The last heading's number, and how far the outermost are indented.
    parents: set[str] = set()
    for n, this in list(found.items()):
        if this.kind != "clause":
            continue
        *_, last_step = steps = ordinal(this.number)
        has_child = n + 1 in found and found[n + 1].number.startswith(f"{this.number}.")
        nested = len(steps) == 1 and indent(blocks[n]) >= margin + 2 and not has_child
        below = blocks[n + 1].text if n + 1 < len(blocks) else " "
        if this.level and has_articles:  # A reference to 第2条 must not lead to the heading "2. Scope".
            found[n] = Heading(this.label, level=this.level)
            continue
        if this.level:
            keep = True
        elif has_articles or nested or (n and n - 1 not in found and is_wrapped(blocks[n - 1], blocks[n])):
            keep = False
        elif not this.only_if_next:
            keep = True
        elif len(steps) == 1 and not this.rest:
            heads_text = not (has_hashes or below[0] in " \t" or marker(below)[0] == "arabic")
            keep = has_child or (heads_text and follows(this.number, last))
        else:
            # A numbered sentence under its own heading is a paragraph of it.
            enclosed = this.rest and any(this.number.rsplit(".", up)[0] in parents for up in range(1, len(steps)))
            keep = not enclosed and (last_step <= 1 or steps[:1] == ordinal(last)[:1] or follows(this.number, last))
        if keep:
            last, margin = this.number, indent(blocks[n]) if len(steps) == 1 else margin
            parents.add(this.number)
        else:
            del found[n]
