"""Word's styles and automatic numbers. The file stores rules, not numbers, so they are counted here as Word does."""

import re
from collections import defaultdict

from lxml.etree import _Element as Element

from knowledge.parsing.numerals import numeral

LEVELS = range(9)


def value_at(element: Element | None, path: str) -> str | None:
    """The value of the property at `path`. One that is merely present is on: "1"."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get("val", "1")


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


class Styles:
    def __init__(self, root: Element) -> None:
        self.styles = {style.get("styleId"): style for style in root.iterfind("style")}
        self.cache: dict[tuple[str | None, str], str | None] = {}

    def name(self, style: str | None) -> str:
        return (value_at(self.styles.get(style), "name") or "").lower()

    def with_bases(self, style: str | None) -> list[str]:
        """The style, the one that it is based on, and so on."""
        found: list[str] = []
        while style and style in self.styles and style not in found:
            found.append(style)
            style = value_at(self.styles[style], "basedOn")
        return found

    def inherited(self, style: str | None, path: str) -> str | None:
        if (style, path) not in self.cache:
            values = (value_at(self.styles[name], path) for name in self.with_bases(style))
            self.cache[style, path] = next(filter(None, values), None)
        return self.cache[style, path]

    def of(self, paragraph: Element, path: str) -> str | None:
        return value_at(paragraph, path) or self.inherited(value_at(paragraph, "pPr/pStyle"), path)


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self.styles = styles
        self.levels: dict[str, dict[int, Element]] = {}
        self.definition_ids: dict[str, str] = {}  # Lists with one definition continue each other's count.
        self.restarts: dict[tuple[str, int], int] = {}
        self.counts: dict[str, dict[int, int]] = defaultdict(dict)
        definitions = {found.get("abstractNumId"): found for found in root.iterfind("abstractNum")}
        shared = {name: found for found in definitions.values() if (name := value_at(found, "styleLink"))}
        for instance in root.iterfind("num"):
            key, definition = instance.get("numId", ""), definitions.get(value_at(instance, "abstractNumId"))
            if definition is None:
                continue
            definition = shared.get(value_at(definition, "numStyleLink") or "", definition)
            self.definition_ids[key] = definition.get("abstractNumId", "")
            levels = [*definition.iterfind("lvl"), *instance.iterfind("lvlOverride/lvl")]
            self.levels[key] = {int(level.get("ilvl", 0)): level for level in levels}
            for override in instance.iterfind("lvlOverride"):
                if start := value_at(override, "startOverride"):
                    self.restarts[key, int(override.get("ilvl", 0))] = int(start)
        self.unused_restarts = set(self.restarts)

    def count(self, paragraph: Element) -> str:
        """Counts the paragraph and returns its number or bullet, with the space after it."""
        key = self.styles.of(paragraph, "pPr/numPr/numId") or ""
        levels = self.levels.get(key, {})
        depth = self._depth(paragraph, levels)
        if depth not in levels:
            return ""
        counts = self.counts[self.definition_ids[key]]
        if (key, depth) in self.unused_restarts:
            self.unused_restarts.remove((key, depth))
            counts.pop(depth, None)
        counts[depth] = counts[depth] + 1 if depth in counts else self._start(key, depth)
        for other in LEVELS:
            if other < depth:
                counts.setdefault(other, self._start(key, other))
            elif other > depth and depth < int(value_at(levels.get(other), "lvlRestart") or other):
                counts.pop(other, None)
        if value_at(levels[depth], "numFmt") == "bullet":
            return "  " * min(depth, 1) + "- "

        def spell(placeholder: re.Match[str]) -> str:
            level = int(placeholder[1]) - 1
            style = "decimal" if is_on(value_at(levels[depth], "isLgl")) else value_at(levels.get(level), ".//numFmt")
            return numeral(counts.get(level, self._start(key, level)), style or "decimal")

        label = re.sub(r"%([1-9])", spell, value_at(levels[depth], "lvlText") or "").strip()
        return label and f"{label} "

    def _depth(self, paragraph: Element, levels: dict[int, Element]) -> int:
        if own := value_at(paragraph, "pPr/numPr/ilvl"):
            return int(own)
        for style in self.styles.with_bases(value_at(paragraph, "pPr/pStyle")):
            for depth, level in levels.items():
                if value_at(level, "pStyle") == style:
                    return depth
        return int(self.styles.of(paragraph, "pPr/numPr/ilvl") or 0)

    def _start(self, key: str, depth: int) -> int:
        return self.restarts.get((key, depth), int(value_at(self.levels[key].get(depth), "start") or 0))
