"""References in running text: 第5条, 前条, 賃金規程第3章, 別表1, "section 4.2 of the Travel Policy"."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from knowledge.intake.numbering import APPENDIX, BRANCHES, DOTTED, NUMERAL, ROMAN, SUPPLEMENT, address, ordinal, value

LONGEST_RANGE = 40  # Of a longer range, only the start and the end are linked.
_UNKNOWN = "?"  # Some other regulation, of which the text does not say enough.

Names = tuple[str, ...]

_ARTICLE = rf"第? ?{NUMERAL} ?条(?![件例約項])(?:の{NUMERAL}(?![0-9０-９日年月時割分倍%％人名回部般定切方])){{0,4}}"
_PLACE = rf"(?:[附付]則 ?)?{_ARTICLE}|第? ?{NUMERAL} ?[編章節]{BRANCHES}(?:第{NUMERAL}節)?|{APPENDIX}"
_WITHIN = rf"(?:第? ?{NUMERAL} ?[項号]{BRANCHES}|各[項号]|本文|ただし書き?|但し?書き?|[前後]段)"
_COMPANY_RULES = "規程|規則|細則|内規|要領|要綱|協定|協約|定款|規約|ガイドライン|マニュアル|ポリシー"
_JAPANESE = re.compile(
    rf"(?=[第附付別様前次0-9０-９])(?<![0-9０-９])(?:(?P<first>{_PLACE}){_WITHIN}*"
    rf"(?:(?:から|乃至|ないし| ?[〜～~―] ?)(?P<last>{_PLACE}){_WITHIN}*(?:まで)?)?"
    rf"|(?P<near>前{NUMERAL}?条|次条)(?![件例約]){_WITHIN}*)"
    rf"|(?P<whole>{_COMPANY_RULES}|(?<=[一-龥])(?<![本同該記各の])規定(?=[」』]?(?:によ|に定め|に従|の定め)))(?![^\W\d及又等若並ぁ-ん]|」と)"
)
_PLACE_AFTER_NAME = re.compile(rf"[」』]?(?:[（(][^（()）]{{0,60}}[)）])?[ \u3000]?の?(?=[第附付別様\d])(?:{_PLACE})")
# Matched against reversed text, so that it has one place to start: の, a remark in brackets, 」, then the name.
_NAME_BACKWARDS = re.compile(r"の?[ \u3000]?(?:[)）][^（()）]*[（(])?[」』]?([\w・]{1,60})")
_NAME_END = re.compile(
    rf"(?:{_COMPANY_RULES}|[^のるな]規定|基準|指針|(?<![方手用])法|法律|(?<!命)令|条例|条約|契約書?)$"
)
_NO_NAME_HAS = re.compile(r"を|[にてと]は|(?<!関)する|定める|される|場合")
_INSIDE = re.compile(r"(?:・|に|関する|等の)$")
_NAME_START = re.compile(r"^|(?<=[ぁ-ん・])(?=[^ぁ-ん])|(?<=別途|原則)|(?<=[当弊]社)|(?<=別紙)|(?<=[又若及並][はび])")
_SELF = re.compile(
    rf"(?:(?:^|[ぁ-ん])(?:本|当|本就業)|この\w{{0,12}}?)(?:{_COMPANY_RULES}|規定|基準|指針|法|法律|[政省府]?令)$"
)
_SAME = re.compile(rf"同(?:{_COMPANY_RULES}|規定|法|令)$")
_GENERIC = re.compile(
    rf"(?:諸|各|各種|関連|関係|当該|社内|社内諸|会社|他諸?|労使|労働)?(?:{_COMPANY_RULES}|規定|基準|指針)"
)
_LAW = re.compile(r"(?:\?|法|法律|令|条例|条約|施行規則|act|law|code|regulations|cfr|usc)$")
_DEFINITION = re.compile(r"[（(][^（()）]{0,60}?以下、?[「『](\w{1,20})[」』]と(?:い[うい]|言う)")
_JOINER = re.compile(
    rf"(?:[（(][^（()）]*[)）]|[、，,・ ]|及び|および|並びに|又は|または|若しくは|から|まで|{_WITHIN})*"
)
_OVERRIDES = re.compile(
    r"[^。、]{0,25}?(?:に(?:も)?(?:かかわ|関わ|拘わ?|係わ?)[らり]|によらず|[にをが]優先|の(?:例外|特例)|場合を除|ものを除き)"
    r"|[^。、]{0,12}?は、?[^。]{0,60}?適用(?:しない|されない|せず)"
)

_LATIN_NUMBER = rf"(?:{DOTTED}|{ROMAN}|[A-Z])(?!\w)(?:\.?\(\w{{1,4}}\)){{0,4}}"
_LATIN_NAME = (
    r"(?!The )(?:[A-Z][\w’'-]{1,30} (?:(?:and|of|for|on|&) )?){1,7}"
    r"(?:Policy|Rules|Rulebook|Regulations|Handbook|Manual|Procedures?|Guidelines|Standards?|Agreement|Plan|Act|Code)\b"
    r"|Code of [A-Z]\w+"
)
_ENGLISH = re.compile(
    rf"(?<![\w-])(?=[A-Zacpsre§])(?:(?P<before>{_LATIN_NAME}|[A-Z][A-Z.]{{1,6}})[*_]{{0,2}},? \(?)?"
    r"(?P<word>(?i:section|article|rule|clause|paragraph|chapter|part|appendix|annex|schedule|exhibit)s? |§§? ?)"
    rf"(?P<numbers>{_LATIN_NUMBER}(?:(?:,? (?:and|or|to|through) |, (?=\d+\.)| ?[–-] ?)"
    rf"(?=\d){_LATIN_NUMBER}){{0,20}})"
    rf"(?:(?: \([^()]{{1,60}}\))? (?:of|in) (?:the )?[*_“\"\[]{{0,2}}(?P<after>{_LATIN_NAME}|(?!This)[A-Z]\w+))?"
    rf"|(?<![\w-])(?P<whole>{_LATIN_NAME})"
)
_LATIN_STEP = re.compile(rf"(?P<range>to |through |[–-] ?)?(?<![\w(.])(?P<number>{DOTTED}|{ROMAN}|[A-Z])(?!\w)")
_LINKING = ("and", "of", "for", "on")
_LEAD_IN = re.compile(r"^(?:(?:The|See|Under|In|Notwithstanding|Despite|Per|Read|Our) )+")
_EXCEPT = re.compile(
    r"(?i:notwithstanding|despite|regardless of|(?:except|save) (?:as|where|under|for|in|to)|exceptions? to|instead of"
    r"|unless|overrides?|prevails? over|takes? precedence over)(?:[^.;,]|\.\d){0,70}$"
)
_NOT_APPLY = re.compile(r"\)?(?: of this \w+)? (?:do|does|shall|will) not apply")
_DECORATION = re.compile(
    r"^[\d_.\- ]+(?=\D{3})|[(【\[][^()【】\[\]]*[)】\]]|[_ ](?:v|ver\.?|r|令和)?[\d._-]+(?:年度?)?版?$"
)


@dataclass(frozen=True)
class Reference:
    text: str
    names: Names  # Readings of the regulation's name, longest first. None: the one that it stands in.
    addresses: tuple[str, ...]  # "" is the whole regulation, and "5+" every 第5条の….
    exception: bool = False
    take: int = 0

    @property
    def outside(self) -> bool:
        return bool(self.names and _LAW.search(self.names[0]))


def _normal(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold()).replace("規定", "規程")[-100:]


@lru_cache(maxsize=1024)
def names_of(title: str) -> Names:
    """What others may call a regulation: its title, also without a year, a company's name or a remark."""
    title = unicodedata.normalize("NFKC", title[:300])
    bare = re.sub(r"^\S*(?:会社|法人)\S* +|^The ", "", _DECORATION.sub("", title).strip())
    names = (_normal(name) for name in (title, bare, *re.findall(r"\(([A-Z]{2,8})\)", title)))
    return tuple(dict.fromkeys(name for name in names if name))


def short_names(title: str, text: str) -> dict[str, Names]:
    """The short names in a regulation: those that it defines (以下「労基法」という), and 法 and 令 in a 施行規則."""
    found: dict[str, Names] = {name: () for name in ("規則", "規程") if name in title}
    if "法施行" in title or "法律施行" in title:
        law = _normal(title.partition("施行")[0])
        found |= {"法": (law,), "令": (law + "施行令",)}
    for match in _DEFINITION.finditer(text):
        if name := _name_before(text, match.start())[1]:
            found[match[1]] = _readings(name, {})
    return found


def references(text: str, number: str, short: dict[str, Names]) -> list[Reference]:
    """The references in one paragraph of the article at address `number`."""
    found = [] if text.isascii() else list(_japanese(text, number, short))
    return list(dict.fromkeys([*found, *_english(text)]))


def _japanese(text: str, number: str, short: dict[str, Names]) -> Iterator[Reference]:
    chain: list[Reference] = []  # 賃金規程第3条及び第4条の規定にかかわらず: one name and one verdict for both.
    names: Names = ()
    last_named: Names = (_UNKNOWN,)
    end = 0
    for match in _JAPANESE.finditer(text):
        name_at, name = _name_before(text, match.end() if match["whole"] else match.start(), end)
        name = "" if match["near"] else name
        joined = bool(chain) and bool(_JOINER.fullmatch(text, end, name_at if name else match.start()))
        if _is_no_reference(match, name, joined):
            continue
        if name:
            names = last_named if _SAME.search(name) else _readings(name, short)
            last_named = names or last_named
        elif match["near"] or not joined or chain[-1].addresses == ("",):
            names = ()
        if not joined:
            yield from _judged(chain, text, end)
            chain = []
        shown = text[name_at if name and names else match.start() : match.end()]
        if match["near"]:
            chain += _neighbours(shown, match["near"], number)
        elif match["first"]:
            chain.append(Reference(shown, names, _span(_place(match["first"]), _place(match["last"] or ""))))
        elif names and names[0] != _UNKNOWN:
            chain.append(Reference(shown, names, ("",)))
        end = match.end()
    yield from _judged(chain, text, end)


def _is_no_reference(match: re.Match[str], name: str, joined: bool) -> bool:
    text, first = match.string, match["first"] or ""
    if match["whole"]:
        return not name or bool(_PLACE_AFTER_NAME.match(text, match.end()))
    if first[:1].isdigit():  # 5条 without 第 is a reference only beside a name or another reference.
        return not (name or joined)
    if first.startswith(("様式", "別紙", "別添", "別記")) and not ordinal(address(first)):
        return True
    return text.endswith("【", 0, match.start())  # 【第5条 休日】 heads a commentary.


def _name_before(text: str, position: int, limit: int = 0) -> tuple[int, str]:
    """The words that end in a regulation's name at `position`, and where the name most likely starts."""
    backwards = _NAME_BACKWARDS.match(text[max(limit, position - 160) : position][::-1])
    run = backwards[1][::-1] if backwards else ""
    if not backwards or not _NAME_END.search(run[-8:]):
        return position, ""
    name = _NO_NAME_HAS.split(run)[-1]
    start = max(start.start() for start in _NAME_START.finditer(name) if not _INSIDE.search(name, 0, start.end()))
    return position - backwards.end() + len(run) - len(name) + start, name


def _readings(name: str, short: dict[str, Names]) -> Names:
    """Japanese does not show where a name starts, so each word boundary gives a reading."""
    readings = [name[start.start() :] for start in _NAME_START.finditer(name)]
    if _SELF.search(name):
        return ()
    if name.endswith("関する" + readings[-1]):
        readings = readings[:-2]
    elif readings[-1] in short:
        return short[readings[-1]]
    elif _GENERIC.fullmatch(readings[-1]):
        return (_UNKNOWN,)
    return tuple(_normal(reading) for reading in readings[-6:]) or (_UNKNOWN,)


def _judged(chain: list[Reference], text: str, end: int) -> list[Reference]:
    tail = _JOINER.match(text, end, end + 200)
    after = text[tail.end() if tail and not tail[0].endswith("、") else end :][:120]
    return [replace(reference, exception=True) for reference in chain] if _OVERRIDES.match(after) else chain


def _place(printed: str) -> str:
    if printed.startswith(("附", "付")):
        return f"{SUPPLEMENT}-{address(printed)}"
    return "/".join(address(step) for step in re.split(r"(?<=.)(?<![表紙添式 ])(?=第)", printed))


def _split(number: str) -> tuple[str, int]:
    stem = number.rstrip("0123456789")
    return stem, int(number[len(stem) :] or 0)


def _span(first: str, last: str) -> tuple[str, ...]:
    """Every address from `first` to `last`."""
    if not last:
        return (first,)
    (stem, low), (last_stem, high) = _split(first), _split(last)
    if last_stem == first + "-":  # 第5条から第5条の3まで
        stem, low = last_stem, 2
    elif stem != last_stem:
        if not re.fullmatch(r"[\d-]+", first + last):
            return first, last
        stem, low, high = "", ordinal(first)[0] + ("-" in first), ordinal(last)[0]
    between = [f"{stem}{n}" for n in range(low, high + 1)] if high - low <= LONGEST_RANGE else []
    branches = [f"{number}+" for number in between[:-1] if "." not in number]
    return tuple(dict.fromkeys([first, *between, *branches, last]))


def _neighbours(text: str, word: str, number: str) -> list[Reference]:
    """前条 and 次条. Whether a 第23条の2 stands between 23 and 24 is settled when reading: rows arrive one by one."""
    stem, own = _split(number)
    if not own:
        return []
    if word == "次条":
        later = [f"{number}-2", f"{stem}{own + 1}"]
        while (stem := stem.removesuffix("-"))[-1:].isdigit():
            stem, own = _split(stem)
            later.append(f"{stem}{own + 1}")
        return [Reference(text, (), tuple(later), take=1)]
    count = min(value(word[1:-1] or "1"), LONGEST_RANGE)
    earlier = [f"{stem}{n}{more}" for n in range(max(own - count, 1), own) for more in ("", "+")]
    if stem[-2:-1].isdigit():
        earlier.append(stem[:-1])
    return [Reference(text, (), tuple(earlier), take=-count)] if earlier and count else []


def _english(text: str) -> Iterator[Reference]:
    for match in _ENGLISH.finditer(text):
        name = _LEAD_IN.sub("", match["whole"] or match["after"] or match["before"] or "")
        words = name.split()
        names = () if "This" in words else tuple(_normal(" ".join(words[n:])) for n in _name_starts(words))
        if len(words) == 2 and words[0].isupper():  # The "AML Rulebook" is "… Rules (AML)".
            names += (_normal(words[0]),)
        before = text[max(0, match.start() - 100) : match.start()] + match[0].partition(" ")[0]
        exception = bool(_EXCEPT.search(before) or _NOT_APPLY.match(text, match.end()))
        if match["whole"]:
            if len(words) > 1 and names:
                yield Reference(name, names, ("",), exception)
            continue
        word = match["word"].strip().lower().removesuffix("s")
        spans: list[tuple[str, ...]] = []
        for step in _LATIN_STEP.finditer(match["numbers"]):
            place = address(f"{word} {step['number']}")
            if word != "paragraph" or "." in place:
                spans.append(_span(spans.pop()[0], place) if step["range"] and spans else (place,))
        yield from (Reference(_LEAD_IN.sub("", match[0]), names, span, exception) for span in spans)


def _name_starts(words: list[str]) -> list[int]:
    return [n for n in range(len(words)) if n == 0 or (n < len(words) - 1 and words[n - 1] in _LINKING)]
