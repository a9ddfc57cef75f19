"""Writing a reference with the numbers that its articles have now, and changing nothing else."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from knowledge.models import Revision, Section
from knowledge.parsing.drafts import PAGE_MARK
from knowledge.parsing.numbering import NUMERAL, ROMAN, ordinal
from knowledge.parsing.numerals import KANJI, numeral
from knowledge.references.extracting import plain
from knowledge.references.extracting.targets import Span
from knowledge.references.meanings import Meaning, Row
from knowledge.references.regulations import Regulation, addresses_of

CONTEXT = 150  # Letters on either side, by which a number in a section is found again in the document's text.
_NOT_TEXT = re.compile(rf"{PAGE_MARK.pattern}|(?<=\])\([^()\n]*\)")


@dataclass
class Correction:
    """For the references in one paragraph that have the same words."""

    section: Section
    paragraph: int
    words: str
    targets: list[Section] = field(default_factory=list)  # Where each now leads first, unless that was removed.
    edits: dict[Span, str] = field(default_factory=dict)  # In the paragraph's plain text.

    @property
    def corrected(self) -> str:
        """Its words with the new numbers, or nothing if no number would mend them."""
        if not self.edits:
            return ""
        text = plain(self.section.paragraphs[self.paragraph])
        start = text.find(self.words, max(0, min(self.edits)[1] - len(self.words)))
        inside = {(a - start, b - start): new for (a, b), new in self.edits.items() if b <= start + len(self.words)}
        return _replace(self.words, inside)


def corrections(
    revision: Revision,
    sections: list[Section],
    folders: list[str],
    outdated: Iterable[tuple[Row, Meaning]],
    current: dict[str, Section],
) -> list[Correction]:
    """For a wording's outdated references. `current` has the sections that they mean, by ID."""
    regulation, found = Regulation(revision, sections, folders), dict[tuple[int, int, str], Correction]()
    wanted: dict[int, dict[tuple[object, ...], Meaning]] = defaultdict(dict)
    for row, meaning in outdated:
        wanted[row.section][row.paragraph, row.text, *row.keys] = meaning
    for section in (section for section in sections if section.pk in wanted):
        for mention, reference in regulation.mentions(section, addresses_of(section, regulation.folders)):
            if (meant := wanted[section.pk].get((mention.paragraph, mention.text, *mention.keys))) is None:
                continue
            place = mention.paragraph, mention.text
            correction = found.setdefault((section.pk, *place), Correction(section, *place))
            moves = [(anchor, current[anchor.section_key]) for anchor in meant.meant if anchor.section_key in current]
            correction.targets += [target for _anchor, target in moves[:1]]
            text = plain(section.paragraphs[mention.paragraph])
            for spans in reference.spans if moves else ():
                printed = [text[start:end] for start, end in spans]
                new = [_spelt_out(moves, section)] if mention.take else _renumbered(printed, moves)
                if all(new):
                    correction.edits |= {at: now for at, now in zip(spans, new, strict=True) if now != text[slice(*at)]}
    return list(found.values())


def corrected_text(text: str, found: Iterable[Correction]) -> str:
    """The document's text, whose lines may be wrapped and marked up where its sections' are not."""
    blanked = _NOT_TEXT.sub(lambda match: " " * len(match[0]), text)
    positions = [n for n, letter in enumerate(blanked) if letter.isalnum()]
    source, edits = _letters(blanked), {}
    for correction in found:
        paragraphs, n = [plain(each) for each in correction.section.paragraphs], correction.paragraph
        for (start, end), new in correction.edits.items():
            before = _letters("".join([correction.section.label, *paragraphs[:n], paragraphs[n][:start]]))[-CONTEXT:]
            after = _letters("".join([paragraphs[n][end:], *paragraphs[n + 1 :]]))[:CONTEXT]
            old = _letters(paragraphs[n][start:end])
            around, ranked = f"{before}|{after}", []
            for match in re.finditer(f"(?={re.escape(old)})", source):
                first, last = match.start(), match.start() + len(old)
                there = f"{source[max(0, first - len(before)) : first]}|{source[last : last + len(after)]}"
                ranked.append((-fuzz.ratio(around, there), positions[first], positions[last - 1] + 1))
            if ranked:
                edits[min(ranked)[1:]] = new
    return _replace(text, edits)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _replace(text: str, edits: dict[Span, str]) -> str:
    pieces, position = [], 0
    for (start, end), new in sorted(edits.items()):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def _renumbered(printed: list[str], moves: list[tuple[Row, Section]]) -> list[str]:
    """A number, or both ends of a range."""
    if len(printed) == 1:
        [(address, _votes)] = Counter(_address(*move) for move in moves).most_common(1)
        return [_written_like(printed[0], address)]
    return [_written_like(each, _address(*move)) for each, move in zip(printed, (moves[0], moves[-1]), strict=True)]


def _address(anchor: Row, now: Section) -> str:
    """What an anchor's address has become, if there is one of its kind."""
    old, was = str(anchor.key.partition("#")[2]), str(anchor.number)
    if not old[:1].isdigit() and old != was:  # A chapter or an appendix.
        return next((each for each in addresses_of(now) if _kind(each) == _kind(old)), "")
    if _kind(was) != _kind(now.number) or not now.number:
        return ""
    if was.startswith(f"{old}."):  # Section 4, which is 4.1 and 4.2.
        return ".".join(now.number.split(".")[: old.count(".") + 1])
    return now.number + old.removeprefix(was) if old.startswith(f"{was}.") else now.number


def _kind(address: str) -> list[str]:
    return re.findall(r"suppl|subdiv|div|ch|pt|app|att|form", address)


def _written_like(printed: str, address: str) -> str:
    """An address in the style of the number that it replaces."""
    if not (numbers := ordinal(address)):
        return address[3:].upper() if printed.isascii() else ""  # Appendix B
    if re.fullmatch(ROMAN, printed):
        return numeral(numbers[0], "upperRoman")
    if not (found := list(re.finditer(NUMERAL, printed))) or printed.isascii():
        return re.sub(r"^[a-z]+", "", address).upper()
    if "/" in address:  # 第2章第1節, or 第1節 alone.
        numbers = numbers[-len(found) :]
    style = _style(found[0][0])
    edits = {match.span(): numeral(number, style) for match, number in zip(found, numbers, strict=False)}
    edits |= {(match.start() - 1, match.end()): "" for match in found[len(numbers) :]}
    return _replace(printed, edits) + "".join(f"の{numeral(number, style)}" for number in numbers[len(found) :])


def _style(printed: str) -> str:
    if printed.isdecimal():
        return "decimal" if printed.isascii() else "decimalFullWidth"
    return "ideographDigital" if len(printed) > 1 and set(printed) <= set(KANJI) else "japaneseCounting"


def _spelt_out(moves: Sequence[tuple[Row, Section]], section: Section) -> str:
    """前条 or 前2条 by number, once those articles no longer stand next to this one."""
    like = re.search(rf"第 ?{NUMERAL} ?条", section.label)
    named = [_written_like(like[0] if like else "第1条", target.number) for _anchor, target in moves]
    return "及び".join(dict.fromkeys(named))
