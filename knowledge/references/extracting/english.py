"""References in English: "section 4.2 of the Travel Policy", "Rules 2.1 to 2.3", "Appendix A"."""

import re
from collections.abc import Iterator

from knowledge.parsing.numbering import DOTTED, ROMAN, address
from knowledge.references.extracting.targets import Reference, Span, name_key, span

_NUMBER = rf"(?:{DOTTED}|{ROMAN}|[A-Z])(?!\w)(?:\.?\(\w{{1,4}}\)){{0,4}}"
_NAME = (
    r"(?!The )(?:[A-Z][\w’'-]{1,30} (?:(?:and|of|for|on|&) )?){1,7}"
    r"(?:Policy|Rules|Rulebook|Regulations|Handbook|Manual|Procedures?|Guidelines|Standards?|Agreement|Plan|Act|Code)\b"
    r"|Code of [A-Z]\w+"
)
_REFERENCE = re.compile(
    rf"(?<![\w-])(?=[A-Zacpsre§])(?:(?P<before>{_NAME}|[A-Z][A-Z.]{{1,6}})_{{0,2}},? \(?)?"
    r"(?P<word>(?i:section|article|rule|clause|paragraph|chapter|part|appendix|annex|schedule|exhibit)s? |§§? ?)"
    rf"(?P<numbers>{_NUMBER}(?:(?:,? (?:and|or|to|through) |, (?=\d+\.)| ?[–-] ?)"
    rf"(?=\d){_NUMBER}){{0,20}})"
    rf"(?:(?: \([^()]{{1,60}}\))? (?:of|in) (?:the )?[_“\"\[]{{0,2}}(?P<after>{_NAME}|(?!This)[A-Z]\w+))?"
    rf"|(?<![\w-])(?P<whole>{_NAME})"
)
_LISTED_NUMBER = re.compile(rf"(?P<range>to |through |[–-] ?)?(?<![\w(.])(?P<number>{DOTTED}|{ROMAN}|[A-Z])(?!\w)")
_LINKING_WORDS = ("and", "of", "for", "on")
_LEAD_IN = re.compile(r"^(?:(?:The|See|Under|In|Notwithstanding|Despite|Per|Read|Our) )+")
_EXCEPT = re.compile(
    r"(?i:notwithstanding|despite|regardless of|(?:except|save) (?:as|where|under|for|in|to)|exceptions? to|instead of"
    r"|unless|overrides?|prevails? over|takes? precedence over)(?:[^.;,]|\.\d){0,70}$"
)
_NOT_APPLY = re.compile(r"\)?(?: of this \w+)? (?:do|does|shall|will) not apply")


def references(text: str) -> Iterator[Reference]:
    for match in _REFERENCE.finditer(text):
        name = _LEAD_IN.sub("", match["whole"] or match["after"] or match["before"] or "")
        words = name.split()
        names = () if "This" in words else tuple(name_key(" ".join(words[n:])) for n in _name_starts(words))
        if len(words) == 2 and words[0].isupper():  # The "AML Rulebook" is "… Rules (AML)".
            names += (name_key(words[0]),)
        before = text[max(0, match.start() - 100) : match.start()] + match[0].partition(" ")[0]
        exception = bool(_EXCEPT.search(before) or _NOT_APPLY.match(text, match.end()))
        if match["whole"]:
            if len(words) > 1 and names:
                yield Reference(name, names, ("",), exception)
            continue
        word = match["word"].strip().lower().removesuffix("s")
        targets: list[tuple[tuple[str, ...], tuple[Span, ...]]] = []
        for listed in _LISTED_NUMBER.finditer(match["numbers"]):
            place = address(f"{word} {listed['number']}")
            if word != "paragraph" or "." in place:
                at = match.start("numbers") + listed.start("number"), match.start("numbers") + listed.end("number")
                if listed["range"] and targets:
                    first, spans = targets.pop()
                    targets.append((span(first[0], place), (spans[0], at)))
                else:
                    targets.append(((place,), (at,)))
        for target, spans in targets:
            shown = _LEAD_IN.sub("", match[0])
            yield Reference(shown, names, target, exception, one_word_name=len(words) == 1, spans=(spans,))


def _name_starts(words: list[str]) -> list[int]:
    return [n for n in range(len(words)) if n == 0 or (n < len(words) - 1 and words[n - 1] in _LINKING_WORDS)]
