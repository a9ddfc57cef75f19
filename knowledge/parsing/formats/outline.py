"""What the readers need to know of a regulation's outline: its title, its numbered lines and its contents list."""

import re

from django.utils.translation import gettext as _

from knowledge.parsing import headings
from knowledge.parsing.drafts import PAGE_MARK
from knowledge.parsing.formats import omissions
from knowledge.parsing.numbering import ARTICLE, DIVISION, SUPPLEMENT_LABEL, ordinal

HEADING_NUMBER = re.compile(
    rf"{ARTICLE}|{DIVISION}|{SUPPLEMENT_LABEL}|別\s*表|(?i:part|chapter|section|article)\s+[\dIVX]+\b"
)
ALTERNATIVE_LABEL = re.compile(r"[［\[〔【（(]\s*(?:例|案|参考|パターン)[^。]{0,80}")
NAME_OF_RULES = re.compile(
    r"[^。、]{0,50}(?:規\s*[程則定約]|細則|内規|要[領綱]|基準|方針|協定書?|マニュアル|ガイドライン|手引き?)"
    r"|(?:[A-Z][\w&'’-]* (?:(?:and|of|for|on|&) )?){1,8}(?i:Policy|Rules|Regulations|Handbook|Manual|Guidelines)"
)
CONTENTS_TITLE = re.compile(r"[#\s【＜<［\[]*(?:目\s*次|(?:table of )?contents)[\s】＞>］\]]*", re.IGNORECASE)
# The dots and page number that end an entry of a contents list.
LEADER = re.compile(r"(?:[.．・･·‥]\s?){4}\s*[\d０-９]{1,4}$|……\s*[\d０-９]{1,4}$")


def own_title(text: str) -> str:
    """The opening heading if the whole text comes under it, or an opening line that names a regulation."""
    lines = [line.strip() for line in PAGE_MARK.sub("", text).split("\n") if line.strip()]
    if not lines:
        return ""
    if len(lines) > 1 and re.fullmatch("=+", lines[1]):
        lines[0] = "# " + lines[0]
    first = lines[0].removeprefix("# ").strip("#* ")
    if HEADING_NUMBER.match(first) or lines[0].startswith(("##", "|", "- ")):
        return ""
    other_titles = [line for line in lines[1:] if line.startswith("# ") and not HEADING_NUMBER.match(line[2:].strip())]
    return first if (lines[0].startswith("# ") and not other_titles) or NAME_OF_RULES.fullmatch(first) else ""


def without_contents(blocks: list[str]) -> tuple[list[str], list[str]]:
    """Drops a typed contents list, whose lines would pass for articles. Returns the rest, and a warning if any.

    The list runs from its title to where its first entry comes again, as long as no sentence lies between.
    """
    start = next((at for at, block in enumerate(blocks) if CONTENTS_TITLE.fullmatch(block)), len(blocks))
    first, end, numbered_end = "", start + 1, start + 1
    for at in range(start + 1, len(blocks)):
        entry = blocks[at].strip()
        if not entry or PAGE_MARK.fullmatch(entry):
            continue
        if LEADER.search(entry[-40:]):
            end = at + 1
        elif first and _entry_key(entry) == first:
            end = max(end, numbered_end) if end > start + 1 or HEADING_NUMBER.match(first) else at
            break
        elif "。" in entry or entry.endswith(".") or entry.startswith("|") or max(map(len, entry.split("\n"))) > 100:
            break
        elif HEADING_NUMBER.match(entry.lstrip("#-*[ 　")):
            numbered_end = at + 1
        first = first or _entry_key(entry)
    if end == start + 1:
        return blocks, []
    marks = [block for block in blocks[start:end] if PAGE_MARK.fullmatch(block)]
    return [*blocks[:start], *marks[-1:], *blocks[end:]], [omissions.contents()]


def quote_repeats(blocks: list[str]) -> tuple[list[str], list[str]]:
    """Sets an article as a quotation when the numbering has already passed it. Returns a warning too, if any.

    Such an article is quoted from a statute, or is another wording to choose from. The line that introduces another
    wording (［例２］) becomes a heading, so that the wording is not cited as part of the article above.
    """
    marked, repeats = list(blocks), []
    seen: set[str] = set()
    last, label_at, is_repeat = "", 0, False
    for at, block in enumerate(blocks):
        heading = headings.read(block.split("\n")[0])
        label_at = at if ALTERNATIVE_LABEL.fullmatch(block) else label_at
        if heading and (heading.kind in ("supplement", "appendix") or heading.number in ("1", "ch1")):
            seen, last = set(), ""
        if not heading or heading.kind != "article" or heading.level:
            continue
        is_repeat = heading.number in seen and (is_repeat or heading.number != last)
        if is_repeat:
            marked[at] = f"> {block}"
            repeats.append(block.split()[0][:12])
            if label_at:
                marked[label_at] = f"### {blocks[label_at]}"
        elif not heading.only_if_next and (not last or _is_near(heading.number, last)):
            seen.add(last := heading.number)
        label_at = 0
    message = _("Article numbers that come a second time were read as quotations: %s.")
    return marked, [message % omissions.examples(repeats)] if repeats else []


def _is_near(number: str, last: str) -> bool:
    return 0 <= ordinal(number)[0] - ordinal(last)[0] <= 3


def _entry_key(entry: str) -> str:
    entry = entry.split("\n")[0].lstrip("#-*[ 　").split("](")[0]
    division = HEADING_NUMBER.match(entry)
    return re.sub(r"\s", "", division[0] if division else entry.rstrip("0123456789０１２３４５６７８９.．・…‥ \t"))
