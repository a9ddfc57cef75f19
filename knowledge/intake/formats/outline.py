"""What the readers need to know of a regulation's outline: its title, its numbered lines and its contents list."""

import re

from knowledge.intake.formats import omissions

NUMBER = "[0-9０-９〇一二三四五六七八九十百千]+"
PAGE_MARK = re.compile(r"<!-- page \d+ -->")
DIVISION = re.compile(
    rf"第\s*{NUMBER}\s*[編章節款条](?:の{NUMBER})*|[附付]\s*則|別\s*表|(?i:part|chapter|section|article)\s+[\dIVX]+\b"
)
NAME_OF_RULES = re.compile(
    r"[^。、]{0,50}(?:規\s*[程則定約]|細則|内規|要[領綱]|基準|方針|協定書?|マニュアル|ガイドライン|手引き?)"
    r"|(?:[A-Z][\w&'’-]* (?:(?:and|of|for|on|&) )?){1,8}(?i:Policy|Rules|Regulations|Handbook|Manual|Guidelines)"
)
CONTENTS_TITLE = re.compile(r"[#\s【＜<［\[]*(?:目\s*次|(?:table of )?contents)[\s】＞>］\]]*", re.IGNORECASE)
LEADER = re.compile(r"(?:[.．・･·‥]\s?){4}\s*[\d０-９]{1,4}$|……\s*[\d０-９]{1,4}$")


def own_title(text: str) -> str:
    """The opening heading if it stands over the whole text, or an opening line that names a regulation."""
    lines = [line.strip() for line in PAGE_MARK.sub("", text).split("\n") if line.strip()]
    if not lines:
        return ""
    if len(lines) > 1 and re.fullmatch("=+", lines[1]):
        lines[0] = "# " + lines[0]
    first = lines[0].removeprefix("# ").strip("#* ")
    if DIVISION.match(first) or lines[0].startswith(("##", "|", "- ")):
        return ""
    rivals = [line for line in lines[1:] if line.startswith("# ") and not DIVISION.match(line[2:].strip())]
    return first if (lines[0].startswith("# ") and not rivals) or NAME_OF_RULES.fullmatch(first) else ""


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
            end = max(end, numbered_end) if end > start + 1 or DIVISION.match(first) else at
            break
        elif "。" in entry or entry.endswith(".") or entry.startswith("|") or max(map(len, entry.split("\n"))) > 100:
            break
        elif DIVISION.match(entry.lstrip("#-*[ 　")):
            numbered_end = at + 1
        first = first or _entry_key(entry)
    if end == start + 1:
        return blocks, []
    marks = [block for block in blocks[start:end] if PAGE_MARK.fullmatch(block)]
    return [*blocks[:start], *marks[-1:], *blocks[end:]], [omissions.contents()]


def _entry_key(entry: str) -> str:
    entry = entry.split("\n")[0].lstrip("#-*[ 　").split("](")[0]
    division = DIVISION.match(entry)
    return re.sub(r"\s", "", division[0] if division else entry.rstrip("0123456789０１２３４５６７８９.．・…‥ \t"))


def literal(text: str) -> str:
    """Text from another format, kept from being read as a Markdown heading, table, fence or comment."""
    return re.sub(r"(?m)^( *)(#+ |\||```|~~~)", r"\1\\\2", text).replace("<!--", r"<\!--")


def prose(text: str) -> str:
    """Text that is known to hold no heading. A line that begins like one is set as a quotation."""
    return "\n".join(f"> {line}" if DIVISION.match(line.strip()) else line for line in literal(text).split("\n"))


def join_lines(lines: list[str]) -> str:
    """Wrapped lines as one. Japanese has no spaces between words, so a line end there stands for nothing."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts and max(parts[-1][-1], line[0]) < "\u2e80" and not re.search(r"\w-$", parts[-1][-2:]):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)
