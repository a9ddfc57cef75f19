"""Labels, order and guides that are taken from the text, with no model."""

import re
import unicodedata
from collections.abc import Sequence
from hashlib import blake2b

from knowledge.models.tree import GROUPS, Kind, Node
from knowledge.parsing.numbering import APPENDIX, ARTICLE, DIVISION, DOTTED, NUMERAL
from knowledge.parsing.numerals import value

# Lengths are in UTF-8 bytes, which follow tokens in both languages better than characters do.
SENTENCE, LISTING, NAME = 150, 300, 60

_NUMBER = re.compile(
    rf"{ARTICLE}|{DIVISION}"
    rf"|\b(?i:article|section|chapter|part|rule|clause) {DOTTED}"
    rf"|^\d{{1,4}}(?:[-.]\d{{1,3}})*(?=[.)]? |[_.)])"
    rf"|(?<= ){DOTTED}(?:[.)]\S*)?$"
)
_BACK_MATTER = re.compile(rf"(?:^|(?<=\s))(?:[附付]\s?則|{APPENDIX}|(?:Appendix|Annex|Schedule) [A-Z\d]{{1,3}}\b)")
_NUMERALS = re.compile(rf"\d{{1,12}}|(?<=[第の]){NUMERAL}")
_MARKUP = re.compile(r"^#+ .*$|^[\s>*+■・-]+|^\d+[.)] |\]\([^)\s]*\)|[\[*`|\\]|-{3,}", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])\s+(?=[A-Z])|\n")
_EXCEPTION = re.compile(
    r"ただし|但し|かかわらず|を除[きく]|適用しない|(?i:\b(?:except|unless|however|notwithstanding))"
)


def text_hash(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()


def clip(text: str, size: int) -> str:
    """One line of at most about `size` bytes."""
    line = " ".join(text.replace("\0", "").split()).encode(errors="ignore")
    if len(line) <= size:
        return line.decode()
    return re.sub(r" [A-Za-z]*$", "", line[:size].decode(errors="ignore")) + "…"


def numbered(label: str) -> bool:
    """Whether a title or a folder's name gives its place in a series."""
    return bool(_NUMBER.search(label) or _BACK_MATTER.search(label))


def natural(text: str) -> str:
    """A sort key by which 第二条 comes before 第十条, and 1.9 before 1.10."""
    text = unicodedata.normalize("NFKC", text[:300]).casefold()
    return _NUMERALS.sub(lambda numeral: f"{len(digits := str(value(numeral[0]))):x}{digits}", text)


def sort_key(label: str, key: str = "") -> str:
    """Documents come first, then folders (which have no key), then appendices: each by number, or else by key."""
    place = "3" if _BACK_MATTER.search(label) else "1" if key else "2"
    order = f"0{natural(label)}\1{natural(key)}" if numbered(label) else f"1{natural(key or label)}"
    return f"{place}{order}\1{key or label}"


def section_extract(paragraphs: Sequence[str]) -> str:
    """A section's first sentence, and on a second line the first that makes an exception."""
    text = _MARKUP.sub("", "\n".join(paragraphs))
    first, *rest = [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()] or [""]
    return "\n".join(clip(sentence, SENTENCE) for sentence in [first, *[s for s in rest if _EXCEPTION.search(s)][:1]])


def describe(node: Node, children: Sequence[Node]) -> None:
    """Set a node's extract from its children, which come in order. A group gets its label and sort key too."""
    names: list[str] = []
    share = max(2, 16 // max(len(children), 1))
    for child in children[:50]:
        names += child.extract.split("; ")[:share] if child.kind == Kind.RUN else [clip(_subject(child), NAME)]
    node.extract = clip("; ".join(dict.fromkeys(names)), LISTING)
    if node.kind in GROUPS and children:
        node.sort_key = children[0].sort_key
        if node.kind == Kind.RUN:
            node.label = f"{_range_end(children[0], 0)} – {_range_end(children[-1], -1)}"
        elif folders := [child.label for child in children if child.kind == Kind.FOLDER]:
            node.label = clip(", ".join(folders), 2 * NAME - 5)  # Folder names say more than extracted words.
        elif not node.label:
            node.label = clip(children[0].label, NAME).rstrip("…") + "…"


def _subject(node: Node) -> str:
    """A label without its number. One that is only a number has the start of its text instead."""
    if back := _BACK_MATTER.search(node.label):
        return node.label[back.start() :]  # Its number would be that of another article: 別表（第5条関係）.
    number = _NUMBER.search(node.label)
    return node.label[number.end() :].strip(" 　.:_()（）") or node.extract or node.label if number else node.label


def _range_end(node: Node, end: int) -> str:
    """How a run's label names its first (0) or last (-1) child."""
    if node.kind == Kind.RUN:
        return node.label.split(" – ")[end]
    number = _BACK_MATTER.search(node.label) or _NUMBER.search(node.label)
    return clip(number[0] if number else node.label, NAME // 2)
