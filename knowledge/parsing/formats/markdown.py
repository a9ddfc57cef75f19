"""Markdown, without the front matter, comments, template tags and HTML that site generators put in it."""

import html
import re
from typing import Any

import yaml
from django.utils.translation import gettext as _

from knowledge.errors import Refused
from knowledge.parsing.drafts import PAGE_MARK, Draft
from knowledge.parsing.formats import omissions
from knowledge.parsing.formats.decoding import decode
from knowledge.parsing.formats.fields import as_text, by_name, effective_date, end_date
from knowledge.parsing.formats.html import convert
from knowledge.parsing.formats.outline import without_contents

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:#.*\n|\n)*+[^\s:#][^:\n]*:(?s:.*?))\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
# Each pattern below matches code first, so that markup inside code is left as it is.
CODE = r"(?P<code>^[ \t]*(?P<fence>```|~~~)[^`\n]*\n.*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`)"
COMMENT = re.compile(
    CODE + r"|(?P<line>^[ \t]*)?(?:<!--(?P<html>.*?)(?P<closed>-->|\Z)"
    r"|\{%-?\s*comment\s*-?%\}(?P<liquid>.*?)(?P<ended>\{%-?\s*endcomment\s*-?%\}|\Z))(?P<end>[ \t]*\n)?",
    re.DOTALL | re.MULTILINE,
)
TAG = r"\{%(?:[^%{]|%(?!\})|\{(?!%))*+%\}|\{\{[<%][^{}]*+\}\}|\{\{\s*site\.[^{}]*+\}\}"
TEMPLATE = re.compile(
    CODE + rf"|\[(?P<label>[^\[\]]*+)\]\((?:{TAG})[^()\n]*+\)|(?P<tag>{TAG})|\{{:\s*[.#][^{{}}\n]*+\}}",
    re.DOTALL | re.MULTILINE,
)
BLOCK_TAGS = "table|ul|ol|dl|h[1-6]|script|style|del|s|strike|ruby"
INLINE_TAGS = "a|b|i|u|em|strong|span|font|small|sup|sub|mark|ins|img|div|p|center|details|summary|section|hr|br"
HTML = re.compile(
    CODE + rf"|(?P<block><(?P<name>{BLOCK_TAGS})(?:\s[^<>]*+)?>)"
    rf"|</?(?P<inline>{INLINE_TAGS})(?:\s+[\w-]+=[^<>]*+|\s*/?)>|(?P<entity>&(?:[a-z]+|#\d+|#x[\da-f]+);)",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
# After a figure, two tildes are more likely a mistyped range: 9~~17.
STRUCK = re.compile(CODE + r"|(?<![\d~])~~[^\s~][^~\n]*+~~", re.DOTALL | re.MULTILINE)
BARE_TABLE = re.compile(
    CODE + r"|^(?=[^\n]*\|)[^\n]++\n *:?-++:? *\|[-:| ]++$(?:\n(?=[^\n]*\|)[^\n]++)*+", re.DOTALL | re.MULTILINE
)
# Comments that are meant for tools, and are not worth a warning.
DIRECTIVE = re.compile(r"\s*(?:(?:prettier|markdownlint|textlint)-[\w -]*|more|/?toc|)\s*", re.IGNORECASE)


def read(name: str, data: bytes) -> list[Draft]:
    fields, body = _front_matter(decode(data))
    text, warnings = clean(body)
    lines, dropped = without_contents(text.split("\n"))
    return [
        Draft(
            title=clean(as_text(fields.get("title", ""), "title"))[0],
            text="\n".join(lines),
            id=as_text(fields.get("id", ""), "id"),
            effective=effective_date(fields),
            ends=end_date(fields),
            warnings=(*warnings, *dropped),
        )
    ]


def clean(text: str, *, excerpt: bool = False) -> tuple[str, list[str]]:
    """Plain Markdown, and warnings about what was left out. Code is kept as it is.

    An excerpt may have been cut in the middle of a comment; in a whole text, an open comment is a mistake.
    """
    warnings: list[str] = []
    if re.search(r"[<{]|&#?\w+;", text):  # Most texts have none, and these passes are slow.
        text = _without_comments(text, warnings, excerpt)
        text = _without_html(_without_templates(text, warnings), warnings)
    if "~~" in text and (kept := STRUCK.sub(lambda found: found["code"] or "", text)) != text:
        text = kept
        warnings.append(omissions.struck())
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    text = BARE_TABLE.sub(_with_outer_pipes, text) if "|" in text else text
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n"), list(dict.fromkeys(warnings))


def _front_matter(text: str) -> tuple[dict[str, Any], str]:
    found = FRONT_MATTER.match(text)
    if not found:
        return {}, text
    try:
        fields = yaml.load(found[1], yaml.BaseLoader)  # Every value stays text: the ID 010 is not 8.
    except yaml.YAMLError as error:
        raise Refused(
            _("The front matter is not valid YAML (%s). Put values that contain a colon in quotation marks.")
            % getattr(error, "problem", "")
        ) from error
    return (by_name(fields), text[found.end() :]) if isinstance(fields, dict) else ({}, text)


def _without_comments(text: str, warnings: list[str], excerpt: bool) -> str:
    comments = []

    def drop(found: re.Match[str]) -> str:
        if found["code"] or PAGE_MARK.fullmatch(f"<!--{found['html']}-->"):
            return found[0]
        comment = found["html"] or found["liquid"] or ""
        if not (found["closed"] or found["ended"]):
            if found["line"] is None:  # In mid-line, Markdown shows it as text.
                return found[0]
            if not excerpt:
                start = " ".join(found[0][:30].split())
                raise Refused(_("The comment that begins “%s” is never closed. Close or remove it.") % start)
        if not DIRECTIVE.fullmatch(comment):
            comments.append(comment)
        return "" if found["line"] is not None and found["end"] else (found["line"] or "") + (found["end"] or "")

    text = COMMENT.sub(drop, text)
    warnings += omissions.comments(comments)
    return text


def _without_templates(text: str, warnings: list[str]) -> str:
    def drop(found: re.Match[str]) -> str:
        if not found["tag"]:
            return found["code"] or found["label"] or ""
        name = next(iter(re.findall(r"[\w.]+", found["tag"])), "")
        if not name.startswith(("end", "raw")):  # These insert nothing.
            warnings.append(_("The template tag “%s” was left out, with any text that it would insert.") % name)
        return ""

    return TEMPLATE.sub(drop, text)


def _with_outer_pipes(table: re.Match[str]) -> str:
    rows = (row.strip().removeprefix("|").removesuffix("|").strip() for row in table[0].split("\n"))
    return table["code"] or "\n".join(f"| {row} |" for row in rows)


def _without_html(text: str, warnings: list[str]) -> str:
    parts, at, unclosed = [], 0, set()
    while found := HTML.search(text, at):
        parts.append(text[at : found.start()])
        at = found.end()
        name = (found["name"] or found["inline"] or "").lower()
        if found["block"] and name not in unclosed and (end := _end_of_element(text, name, found.start())):
            converted = convert(text[found.start() : end])
            parts.append(converted.text if name in ("del", "s", "strike", "ruby") else f"\n\n{converted.text}\n\n")
            warnings += converted.warnings
            at = end
        elif found["block"]:
            unclosed.add(name)
            parts.append(found[0])
        elif name in ("br", "p", "div", "summary", "hr"):
            in_table = re.match(r"[^\n|]{0,2000}+\|", text[at : at + 2001])
            parts.append(" " if in_table else "" if text.startswith("\n", at) else "\n")
        elif name == "sup":
            parts.append("" if found[0].startswith("</") else "^")
        else:
            parts.append(found["code"] or html.unescape(found["entity"] or "").replace("|", r"\|"))
    return "".join([*parts, text[at:]])


def _end_of_element(text: str, name: str, start: int) -> int:
    depth = 0
    for tag in re.compile(rf"<(/?){name}(?:\s[^<>]*+)?>", re.IGNORECASE).finditer(text, start):
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.end()
    return 0
