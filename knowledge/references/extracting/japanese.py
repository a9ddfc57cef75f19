"""References in Japanese: 第5条, 前条, 第3条から第5条まで, 賃金規程第3章, 別表1."""

import re
from collections.abc import Iterator
from dataclasses import replace

from knowledge.parsing.numbering import APPENDIX, BRANCHES, NUMERAL, SUPPLEMENT, address, ordinal
from knowledge.parsing.numerals import value
from knowledge.references.extracting.targets import LONGEST_RANGE, UNKNOWN, Names, Reference, last_step, name_key, span

_ARTICLE = rf"第? ?{NUMERAL} ?条(?![件例約項])(?:の{NUMERAL}(?![0-9０-９日年月時割分倍%％人名回部般定切方])){{0,4}}"
_PLACE = rf"(?:[附付]則 ?)?{_ARTICLE}|第? ?{NUMERAL} ?[編章節]{BRANCHES}(?:第{NUMERAL}節)?|{APPENDIX}"
_SUBPART = rf"(?:第? ?{NUMERAL} ?[項号]{BRANCHES}|各[項号]|本文|ただし書き?|但し?書き?|[前後]段)"
_COMPANY_RULES = "規程|[規細学会社]則|内規|要領|要綱|協定|協約|定款|規約|ガイドライン|マニュアル|ポリシー"
_REFERENCE = re.compile(
    rf"(?=[第附付別様前次0-9０-９])(?<![0-9０-９])(?:(?P<first>{_PLACE}){_SUBPART}*"
    rf"(?:(?:から|乃至|ないし| ?[〜～~―] ?)(?P<last>{_PLACE}){_SUBPART}*(?:まで)?)?"
    rf"|(?P<near>前{NUMERAL}?条|次条)(?![件例約]){_SUBPART}*)"
    rf"|(?P<whole>{_COMPANY_RULES}|(?<=[一-龥])(?<![本同該記各の])規定(?=[」』]?(?:によ|に定め|に従|の定め)))(?![^\W\d及又等若並ぁ-ん]|」と)"
)
_PLACE_AFTER_NAME = re.compile(rf"[」』]?(?:[（(][^（()）]{{0,60}}[)）])?[ \u3000]?の?(?=[第附付別様\d])(?:{_PLACE})")
# Matched against reversed text, so that it has one place to start: の, a remark in brackets, 」, then the name.
_NAME_BACKWARDS = re.compile(r"の?[ \u3000]?(?:[)）][^（()）]*[（(])?[」』]?((?:[^\W①-⑳]|・){1,60})")
_NAME_END = re.compile(
    rf"(?:{_COMPANY_RULES}|[^のるな]規定|基準|指針|(?<![方手用])法|法律|(?<!命)令|条例|条約|契約書?"
    r"|[一-龥](?<![原総附付本罰通雑補変反])則|告示|通達)$"  # 労基則 is short for 労働基準法施行規則.
)
_OFFICIAL_NUMBER = re.compile(
    r"[（(](?:明治|大正|昭和|平成|令和)[^（()）。]{0,30}?(?:法律|[政省府勅]令|告示|条例|院規則|委員会規則|発) ?第? ?"
    rf"{NUMERAL}"
)
_NEVER_IN_NAME = re.compile(r"を|[にてと]は|(?<!関)する|定める|される|場合")
_NAME_GOES_ON = re.compile(r"(?:・|に|関する|等の)$")
_NAME_START = re.compile(
    r"^|(?<=[ぁ-ん・])(?=[^ぁ-ん])|(?<=別途|原則)|(?<=その他)(?!の)|(?<=[当弊]社)|(?<=別紙)|(?<=[又若及並][はび])"
)
_SELF = re.compile(
    rf"(?:(?:^|[ぁ-ん])(?:本|当|本就業)|この\w{{0,12}}?)(?:{_COMPANY_RULES}|規定|基準|指針|法|法律|[政省府]?令)$"
)
_SAME = re.compile(rf"(?<![共合協])同({_COMPANY_RULES}|規定|基準|指針|告示|法|令|則)$")
_GENERIC = re.compile(
    rf"(?![学会社]則)(?:諸|各|各種|関連|関係|当該|社内|社内諸|内部|会社|他諸?|労使|労働)?(?:{_COMPANY_RULES}|規定|基準|指針)"
)
_DEFINITION = re.compile(r"[（(][^（()）]{0,60}?以下、?[「『](\w{1,20})[」』]と(?:い[うい]|言う)")
_JOINER = re.compile(
    rf"(?:[（(][^（()）]*[)）]|[、，,・ ]|及び|および|並びに|又は|または|若しくは|から|まで|{_SUBPART})*"
)
_OVERRIDES = re.compile(
    r"[^。、]{0,25}?(?:に(?:も)?(?:かかわ|関わ|拘わ?|係わ?)[らり]|によらず|[にをが]優先|の(?:例外|特例)|場合を除|ものを除き)"
    r"|[^。、]{0,12}?は、?[^。]{0,60}?適用(?:しない|されない|せず)"
)


def short_names(title: str, text: str) -> dict[str, Names]:
    """The short names in a regulation: those that it defines (以下「労基法」という), and 法 and 令 in a 施行規則."""
    found: dict[str, Names] = {name: () for name in ("規則", "規程", "学則", "会則") if name in title}
    if "法施行" in title or "法律施行" in title:
        law = name_key(title.partition("施行")[0])
        found |= {"法": (law,), "令": (law + "施行令",)}
    for match in _DEFINITION.finditer(text):
        if name := _name_before(text, match.start())[1]:
            found[match[1]] = _possible_names(name, {})
    return found


def official_names(text: str) -> set[str]:
    """The names that the text gives with an official number, as in 労働安全衛生規則（昭和47年労働省令第32号）."""
    named = (_name_before(text, match.start())[1] for match in _OFFICIAL_NUMBER.finditer(text))
    return {each for name in named if name for each in _possible_names(name, {})}


def references(text: str, number: str, short: dict[str, Names]) -> Iterator[Reference]:
    # In 賃金規程第3条及び第4条の規定にかかわらず, both share the name and both are exceptions.
    chain: list[Reference] = []
    names: Names = ()
    named: list[Names] = []
    end = 0
    for match in _REFERENCE.finditer(text):
        name_at, name = _name_before(text, match.end() if match["whole"] else match.start(), end)
        name = "" if match["near"] else name
        joined = bool(chain) and bool(_JOINER.fullmatch(text, end, name_at if name else match.start()))
        if _is_false_match(match, name, joined):
            continue
        if name:
            names = _same_as(same[1], named) if (same := _SAME.search(name)) else _possible_names(name, short)
            named.append(names)
        elif match["near"] or not joined or chain[-1].addresses == ("",):
            names = ()
        if not joined:
            yield from _mark_exceptions(chain, text, end)
            chain = []
        shown = text[name_at if name and names else match.start() : match.end()]
        spans = tuple(match.span(group) for group in ("near", "first", "last") if match[group])
        if match["near"]:
            chain += [replace(each, spans=(spans,)) for each in _neighbours(shown, match["near"], number)]
        elif match["first"]:
            places = span(_place(match["first"]), _place(match["last"] or ""))
            chain.append(Reference(shown, names, places, spans=(spans,)))
        elif names and names[0] != UNKNOWN:
            chain.append(Reference(shown, names, ("",)))
        end = match.end()
    yield from _mark_exceptions(chain, text, end)


def _same_as(kind: str, named: list[Names]) -> Names:
    """同法 is the last act that was named, even if a regulation has been named since."""
    endings = (name_key(kind), f"{kind}律")
    return next((names for names in reversed(named) if names and names[0].endswith(endings)), (UNKNOWN,))


def _is_false_match(match: re.Match[str], name: str, joined: bool) -> bool:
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
    name = _NEVER_IN_NAME.split(run)[-1]
    start = max(start.start() for start in _NAME_START.finditer(name) if not _NAME_GOES_ON.search(name, 0, start.end()))
    return position - backwards.end() + len(run) - len(name) + start, name


def _possible_names(name: str, short: dict[str, Names]) -> Names:
    """Japanese does not show where a name starts, so each word boundary gives a possible name."""
    names = [name[start.start() :] for start in _NAME_START.finditer(name)]
    if _SELF.search(name):
        return ()
    if name.endswith("関する" + names[-1]):
        names = names[:-2]
    elif names[-1] in short:
        return short[names[-1]]
    elif _GENERIC.fullmatch(names[-1]):
        return (UNKNOWN,)
    return tuple(name_key(each) for each in names[-6:]) or (UNKNOWN,)


def _mark_exceptions(chain: list[Reference], text: str, end: int) -> list[Reference]:
    """The references, marked as exceptions if words such as にかかわらず follow them."""
    tail = _JOINER.match(text, end, end + 200)
    after = text[tail.end() if tail and not tail[0].endswith("、") else end :][:120]
    return [replace(reference, exception=True) for reference in chain] if _OVERRIDES.match(after) else chain


def _place(printed: str) -> str:
    if printed.startswith(("附", "付")):
        return f"{SUPPLEMENT}-{address(printed)}"
    return "/".join(address(step) for step in re.split(r"(?<=.)(?<![表紙添式 ])(?=第)", printed))


def _neighbours(text: str, word: str, number: str) -> list[Reference]:
    """前条 and 次条. Each lists every article that it could mean, because a 第23条の2 may be imported later."""
    prefix, own = last_step(number)
    if not own:
        return []
    if word == "次条":
        later = [f"{number}-2", f"{prefix}{own + 1}"]
        while (prefix := prefix.removesuffix("-"))[-1:].isdigit():
            prefix, own = last_step(prefix)
            later.append(f"{prefix}{own + 1}")
        return [Reference(text, (), tuple(later), take=1)]
    count = min(value(word[1:-1] or "1"), LONGEST_RANGE)
    earlier = [f"{prefix}{n}{more}" for n in range(max(own - count, 1), own) for more in ("", "+")]
    if prefix[-2:-1].isdigit():
        earlier.append(prefix[:-1])
    return [Reference(text, (), tuple(earlier), take=-count)] if earlier and count else []
