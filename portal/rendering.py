"""The one way from Markdown to HTML. Raw HTML stays text, and no image is ever loaded."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import unescape
from itertools import zip_longest
from typing import Any, Literal

import nh3
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from knowledge.parsing.blocks import marker

_MARKS = re.compile(r"\[(?P<citation>[0-9]{1,3})\]|\*\*(?P<strong>[^\s*][^*\n]{0,200})(?<!\s)\*\*|(?P<br><br ?/?>)")
_FIGURE = re.compile(r"⟦([^⟦⟧]*)⟧")
_BETWEEN_MARKUP = re.compile(r"(?:\\.|-\d|[^\s|*:#>\\-])(?:\\.|[^\n|*\\])*")
_PARAGRAPH_NUMBER = re.compile(r"^((?:> )?\d{1,3}) (?=[ぁ-鿿])", re.MULTILINE)
_ENDS_MID_SENTENCE, _STARTS_MID_SENTENCE = re.compile(r"[a-z,]$"), re.compile(r"[a-z]+[ ,]")
_AFTER_TABLE = re.compile(r"^\|.*\n(?=[^|\n])", re.MULTILINE)
_ABSOLUTE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_SANITISER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img", "area", "map"},
    attributes={"*": {"class"}, "a": {"href", "aria-label"}, "div": {"tabindex"}, "li": {"value"}},
    url_schemes={"http", "https", "mailto"},
)


def document_html(text: str, references: Mapping[str, str] | None = None) -> SafeString:
    """A document's text. `references` gives the address of each phrase, such as 第5条, that should be a link."""
    return _html(text, {"references": references or {}})


def answer_html(text: str, citations: Sequence[str] = ()) -> SafeString:
    """A model's text. Its only links are the citations' addresses: any other could carry content to another host."""
    return _html(text, {"citations": citations})


def marked_html(spans: Iterable[tuple[str, bool]], tag: Literal["del", "ins"]) -> SafeString:
    """One side of a comparison, with the spans that changed inside the tag, and its tables still tables."""
    # Two of Unicode's noncharacters carry the marks through the parser.
    text = "".join(_BETWEEN_MARKUP.sub("\ufdd0\\g<0>\ufdd1", text) if changed else text for text, changed in spans)
    text = _AFTER_TABLE.sub("\\g<0>\n", text)  # Or the next paragraph would be taken for a row.
    html = _MARKDOWN.render(text, {"citations": ()}).replace("\ufdd0", f"<{tag}>").replace("\ufdd1", f"</{tag}>")
    return mark_safe(_SANITISER.clean(html))


def answer_text(text: str) -> str:
    """A model's text for where there is no HTML. Its doubtful figures stay marked."""
    label = _("unverified")
    return _FIGURE.sub(lambda figure: f"{figure[1]} ({label})", text)


def plain_text(text: str) -> str:
    """A document's text without its markup, on one line."""
    return " ".join(unescape(nh3.clean(document_html(text), tags=set())).split())


def _html(text: str, env: dict[str, Any]) -> SafeString:
    text = _PARAGRAPH_NUMBER.sub("\\1\u3000", text)  # With a narrow space, "2 年次休暇" reads as "2年".
    return mark_safe(_SANITISER.clean(_MARKDOWN.render(text, env)))


def _marks(state: StateInline, silent: bool) -> bool:
    """Citations, line breaks in table cells, and bold text, which CommonMark misses in **「…」**です."""
    match = _MARKS.match(state.src, state.pos, state.posMax)
    if not match or silent:
        return False
    if match["citation"]:
        if not 0 < int(match["citation"]) <= len(state.env.get("citations", ())):
            return False
        state.push("citation", "", 0).content = match["citation"]
    elif match["strong"]:
        state.push("strong_open", "strong", 1)
        limit, (state.pos, state.posMax) = state.posMax, match.span("strong")
        state.md.inline.tokenize(state)
        state.posMax = limit
        state.push("strong_close", "strong", -1)
    else:
        state.push("hardbreak", "br", 0)
    state.pos = match.end()
    return True


def _adjust_blocks(state: StateCore) -> None:
    last_numbers: dict[int, str] = {}
    for token, following in zip_longest(state.tokens, state.tokens[1:]):
        if token.type in ("heading_open", "heading_close"):
            # The page has its own outline, which a text's headings would break.
            token.tag = "p"
            if token.nesting > 0:
                token.attrSet("class", "subheading")
        elif token.type in ("th_open", "td_open"):
            if style := token.attrs.pop("style", None):
                token.attrSet("class", str(style).replace("text-align:", "align-"))
            if len(following.content.encode()) <= 15:  # Short cells do not wrap, so an amount stays with its unit.
                token.attrJoin("class", "short")
        elif token.type == "ordered_list_open":
            last_numbers.pop(token.level + 1, None)
        elif token.type == "list_item_open" and token.info:
            # Paragraphs are cited by number, so one that follows a gap keeps its own.
            if last_numbers.get(token.level) != token.info:
                token.attrSet("value", token.info)
            last_numbers[token.level] = token.info


class _Renderer(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        text = tokens[idx].content
        if "citations" in env:
            return _FIGURE.sub(_unverified, escape(text))
        references = env["references"]
        if not references or env.get("linking"):
            return escape(text)
        phrases = "|".join(map(re.escape, sorted(references, key=len, reverse=True)))
        pieces = re.split(rf"((?:{phrases})(?!の?\d|\.\d))", text)
        return "".join(
            format_html('<a class="reference" href="{}">{}</a>', references[piece], piece) if n % 2 else escape(piece)
            for n, piece in enumerate(pieces)
        )

    def softbreak(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """A regulation's lines are its items, except where an English sentence was merely wrapped."""
        above, below = tokens[idx - 1].content, tokens[idx + 1].content if idx + 1 < len(tokens) else ""
        unfinished = len(above) > 30 and _ENDS_MID_SENTENCE.search(above[-2:]) and not marker(below)[0]
        return "\n" if unfinished or _STARTS_MID_SENTENCE.match(below) else "<br>\n"

    def citation(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        number = int(tokens[idx].content)
        link = '<a class="cite" href="{}" aria-label="{}">{}</a>'
        return format_html(link, env["citations"][number - 1], _("Source %d") % number, number)

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        address = str(tokens[idx].attrs["href"])
        env["linking"] = "citations" not in env and _ABSOLUTE.match(address)
        return format_html('<a href="{}">', address) if env["linking"] else ""

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</a>" if env.pop("linking", None) else ""

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return escape(tokens[idx].content)

    def table_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return '<div class="scroll" tabindex="0"><table>'

    def table_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</table></div>"


def _unverified(figure: re.Match[str]) -> str:
    label = escape(_("unverified"))
    return f'<mark class="unverified">{figure[1]}<small>{label}</small></mark>'


# Indented text is no code in a regulation, and a line such as "[1]: note" must not vanish as a link's definition.
_MARKDOWN = MarkdownIt("js-default", renderer_cls=_Renderer).disable(["code", "reference"])
_MARKDOWN.inline.ruler.before("emphasis", "marks", _marks)
_MARKDOWN.core.ruler.push("adjust_blocks", _adjust_blocks)
