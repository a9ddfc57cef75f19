"""The day on which a document says that its wording takes effect.

A false day is worse than none, since a future one takes the whole document out of force. So a day counts only in a
sentence whose subject is the document itself, or under a label in its header, its 附則 or its list of amendments.
Any other day from which the latest 附則 starts something is given as a doubt, so that somebody is asked.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from knowledge.parsing.dates import DATE, YEAR_MONTH, readings

_DATE = re.compile(DATE)
# Far quicker than DATE, to pass over text that has none.
_MAYBE_DATE = re.compile(
    r"[\d月](?:(?<=月)(?:[^日ぁ-ん]{1,40}日|[分度支給以かよのに])"
    r"|(?<=[12１２])[09０９]\d\d|[./．／－-] ?\d\d?[./．／－-])"
)
_MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|~~[^~\n]*+~~|[*_\\]", re.S)
_SPACING = re.compile(r" (?:(?<=[^ -~] )|(?![ -~]))|^[ >•・-]++", re.M)

# The line that opens a part of the document. An unnamed one only closes the part before it.
_PART = re.compile(
    r"^(?:#++ ?)?(?:第.{1,3}章|[\d.]{1,4} ?)?[(【〔<\[]?(?:"
    r"(?P<supplement>[附付]則(?![第別のにをはでと、])[)】〕>\]]?(?:\(.{0,60}?\))?)"
    r"|(?P<history>(?:(?:制定・?)?(?:改[正定訂廃版]|変更)(?:履歴|経過|記録)|沿革"
    r"|(?i:(?:revision|version|document|amendment|change) (?:history|control|log)))\W{0,3}?$)"
    r"|(?P<example>(?:記[載入]|規[定程]|文)?例(?:[)】:]|$)|Example(?::|$))|別[表記紙添]|様式|Appendix|Annex)"
    r"|(?<=\n)(?=##? ?+(?!#|第.{1,3}条|.{0,12}(?:施行|経過))|第[1一]章)",
    re.M,
)
_PROSE = re.compile(r".*(?:[。?]|[a-z]{3}\.(?: [A-Z]|$))|(?:#++ ?)?(?:第.{1,3}[条章]|1\.? ?[^\W\d版月])")
_WRAP = re.compile(r"(?<![。るす])\n(?!この|本|当)")
# The header of a notice dates what it announces.
_NOTICE = re.compile(r"(?:.*\n#)?.*(?:お知らせ|案内|法律?[がの]?改正|改正.{0,20}法)")

# Sentences.
_AMENDED = r"(?:最終|一部|全部|全面)?(?:制定|改[正定訂])"
_START = rf"(?:{DATE}|{YEAR_MONTH}(?=[分度支給以かよのに]))"  # A month, as in 4月分の給与, starts on its first day.
_FIRST_CASE = r"(?:以[降後]|(?<=月)[分度支給の])[^。、,\n\d]{0,30}?(?=から|より)|以[降後]"  # 以降に出発する出張から
_FROM = (
    rf"\)?(?:に?{_AMENDED}し?[、,]同日)?(?:{_FIRST_CASE})?(?:から|より|付け?で?|に|をもって)?[、,]?(?:これを)?"
    rf"(?:{_AMENDED}し?[、,・]?)?"
)
_WHEN = (
    rf"は(?:(?!施行し|実施し|ただし)[^。「\n]){{0,80}}?(?P<day>{_START}|(?:公布|制定)の日){_FROM}"
    rf"(?:施行|実施|適用|発効|効力を[生発有]|(?<=[らり]){_AMENDED})(?!さ|し[たてな]|予定|[の日前後]|する[一-龥ァ-ヶこ予])"
)
_TAKES_EFFECT = (
    r"(?:shall |will )?(?:(?:takes?|took) effect|(?:comes?|came|enters?) into (?:force|effect)"
    r"|(?:is|are|be|becomes?|became) (?:effective|in force)|appl(?:y|ies)(?= from| as | with)|commences?"
    r"|(?:is|are|was|were) (?:amended|revised)(?= with))(?: on| as of|(?: as| with effect)? from)? (?:the )?"
)
_ENGLISH = (
    r"(?<![\"“'])Th(?:is|ese) (?:[A-Z][\w-]{0,20} |revised |amended ){0,5}(?i:polic(?:y|ies)|handbook|manual"
    r"|procedures?|rules|regulations|code|guidelines|document|version|revision) "
    rf"(?:(?:[^.]{{0,80}}? and|of [^.]{{0,30}}?) )?{_TAKES_EFFECT}(?P<english>{DATE})"
)
_OWN = r"(?<![「『基日該])(?:この|本|当)"
_RULES = r"規[程則約]|細[則目]|[準学会]則|内規|定款|要[項領綱]|[指方]針|申し?合わ?せ|ポリシー|ガイドライン|マニュアル"
_CLAUSE = re.compile(rf"{_OWN}(?:[一-龥]{{0,8}}(?:{_RULES})|(?<=本)規定){_WHEN}|{_ENGLISH}")
_SUPPLEMENT_CLAUSE = re.compile(  # In a 附則, vaguer subjects also mean the document.
    rf"(?:{_OWN}|(?<![一-龥の])改[正定訂]後の(?!規定))[一-龥ァ-ー]{{0,12}}(?:{_RULES}|規[定範]|[基標]準|取り?扱い?|法律?|[政省]令"
    rf"|条例|協[定約]|憲章|手順書?|通[達知]|定め|改[正定訂]|変更)(?:の{_AMENDED})?(?:\(.{{1,30}}?\))?{_WHEN}|{_ENGLISH}"
)
_PARTICULAR = re.compile(
    rf"(?:ただし|但し|第[^。]{{1,5}}[条項章]|別表)[^。]{{0,60}}?({DATE}){_FROM}(施行|実施|適用)(?:する|し[、,ま])"
    rf"|規定({DATE})(?![ぁ-ん以施])|\b(?i:section|article|clause|paragraph|part)s? \d.{{0,60}}?{_TAKES_EFFECT}({DATE})"
)
# In a 附則, any day but one that ends something, looks back, or dates another regulation.
_DOUBTFUL = re.compile(
    rf"(?<![(\d])({_START})(?![^。、,\n]{{0,20}}(?:まで|迄|予定)|以?前|の前|現在|時点|限り|に(?:おい|おけ|在)"
    rf"|[ )]*(?:$|{_AMENDED})|[^。\n]{{0,40}}(?:廃止|失効|効力を失|見直|従前))",
    re.M,
)
_YEARLESS = re.compile(r"同年|(?<=し[、,])(?=\d\d?月)")

# Labels, in headers, lists and tables. 実施 alone is left out, because it also dates events.
_EFFECTIVE = re.compile(
    rf"(?:最終|{_AMENDED}・?)?(?:(?:施行|適用(?:開始)?|発効)(?:年月|期)?日?|(?<=[らり正定訂])実施)"
    r"|(?i:effective(?: date| as of| from| on)?|date effective|commencement(?: date)?|date of commencement"
    r"|(?:(?:amended|revised) )?with effect from)"
)
_LABEL = rf"(?:{_EFFECTIVE.pattern}|{_AMENDED}(?:年月)?日?)"
_ENTRY_LINE = re.compile(
    rf"(?:#++ ?)?(?:(?:第|(?i:v|ver|version|rev)\.?:? ?)?[\d.]{{1,5}}版?|\(\d\d?\)|初版|[^|]*\|(?:[^|]*\|[^|]*\|)?)??"
    rf"[ ,:(【-]{{0,3}}(?:{_LABEL}|{DATE})"
)
_ENTRY = re.compile(
    rf"(?:(?P<before>{_LABEL})[】:| ]{{0,4}})?(?P<day>{DATE})(?!,? [a-z])"
    rf"(?:[|(]?(?:から|より)?(?P<after>{_LABEL})(?:する)?(?![】:|]?{DATE})(?![ぁ-んァ-ヶ]|(?!第)[一-龥])|(?![ぁ-ん以]))"
)
_TITLE = re.compile(rf".{{0,30}}(?:{_RULES})(?=\()")  # 社宅規程(2027年4月1日施行)
_VERSION = re.compile(r"版|改[正定訂](?:年月)?[日内]|(?i:\b(?:version|ver|rev|revision)\b)")
# These say plainly enough, even far from the header, that they date the document.
_CLOSING = re.compile(
    r"\n(?:##? [\d. ]{0,5}(?:Effective [Dd]ate|Commencement(?: [Dd]ate)?)\n"
    rf"|(?:(?:Effective|Commencement) [Dd]ate:|(?:Amended|Revised) with effect from) (?=.*\Z))({DATE})\.?$",
    re.M,
)


@dataclass(frozen=True)
class Stated:
    day: date  # The latest day that the document states for itself as a whole.
    quote: str  # The words that state it, on one line.
    # Days of particular articles or cases, or a second reading. It holds `day` itself if that is in doubt.
    others: tuple[date, ...] = ()

    @property
    def days(self) -> list[date]:
        return sorted({self.day, *self.others})


@dataclass(frozen=True)
class _Mention:
    days: list[date]  # Two if the day and the month could change places; none if there is no such day.
    quote: str
    is_effective: bool = True  # Otherwise it is the day on which an amendment was resolved.
    rest: str = ""  # What follows it, up to the next such sentence.


def stated_date(text: str) -> Stated | None:
    """The latest day from which the document says that it applies, if it says so."""
    if not _MAYBE_DATE.search(text):
        return None
    text = _plain(text)
    mentions = [
        _Mention(readings(each[1]), " ".join(each[0].lstrip("\n# ").split())) for each in _CLOSING.finditer(text)
    ]
    supplements = []
    for kind, heading, body in _parts(text):
        own = [mention for mention in _mentions(kind, heading, body) if mention.days]
        mentions += own
        if kind == "supplement":
            supplements.append((max((each.days[0] for each in own), default=None), _flat(body)))
    stated = _understood([mention for mention in mentions if mention.days])
    for day, body in supplements:
        if not (stated and day and day < stated.day):
            stated = _with_doubts(stated, body, day)
    return stated


def _understood(mentions: list[_Mention]) -> Stated | None:
    # A 附則 may reach back before the resolution, but not by a year: then it belongs to an earlier wording.
    latest = max(mentions, key=lambda each: each.days[-1].toordinal() + 366 * each.is_effective, default=None)
    if latest is None or (len(latest.days) > 1 and not latest.is_effective):
        return None
    day, *others = latest.days
    for rest in {mention.rest for mention in mentions if mention.days == latest.days}:
        for match in _PARTICULAR.finditer(rest.replace("同年", f"{day.year}年")):
            days = readings(match[1] or match[3] or match[4])
            others += [other for other in days if other > day or match[2] != "適用"]
    quote = latest.quote if len(latest.quote) <= 120 else f"{latest.quote[:60]}…{latest.quote[-59:]}"
    return Stated(day, quote, tuple(sorted(set(others) - {day})))


def _with_doubts(stated: Stated | None, supplement: str, own_day: date | None) -> Stated | None:
    """Add the later days of a 附則. If it has no day of its own, it may be a new one, so its day leads."""
    for match in _DOUBTFUL.finditer(_YEARLESS.sub(f"{own_day.year}年", supplement) if own_day else supplement):
        for day in _days(match[1]):
            quote = match.string[match.start() : match.end() + 60].splitlines()[0].partition("。")[0]
            if not stated:
                stated = Stated(day, quote, (day,))
            elif day > stated.day and own_day:
                stated = Stated(stated.day, stated.quote, tuple(sorted({*stated.others, day})))
            elif day > stated.day:
                stated = Stated(day, quote, (stated.day,))
    return stated


def _days(start: str) -> list[date]:
    return readings(f"{start}1日" if start.endswith("月") else start)


def without_dates(text: str) -> str:
    """The text with every full date blanked out, so that wordings that differ only in dates compare equal."""
    return _DATE.sub("", text) if _MAYBE_DATE.search(text) else text


def _plain(text: str) -> str:
    """The text without markup, blank lines, or the spaces that pad out Japanese."""
    lines = _MARKUP.sub("", unicodedata.normalize("NFKC", text)).splitlines()
    return _SPACING.sub("", "\n".join(filter(None, (" ".join(line.split()) for line in lines))))


def _parts(text: str) -> Iterator[tuple[str, str, str]]:
    """The kind, heading and body of each part, less the examples."""
    kind, heading, start = "header", "", 0
    for opening in _PART.finditer(text):
        body = text[start : opening.start()]
        if kind == "header" and not opening[0] and len(body) < 200 and "#" not in body:
            continue  # The first heading is the title, even below a company's name.
        if kind != "example":
            yield kind, heading, body
        if kind != "example" or body.strip():  # An example may begin with a 附則 of its own.
            kind = opening.lastgroup or ""
        heading, start = opening[0].lstrip("# "), opening.end()
    if kind != "example":
        yield kind, heading, text[start:]


def _flat(body: str) -> str:
    """With wrapped lines joined."""
    return _WRAP.sub("", re.sub(r"\n(?<=[!-~]\n)(?=[!-~])", " ", body))


def _mentions(kind: str, heading: str, body: str) -> Iterator[_Mention]:
    if not _MAYBE_DATE.search(heading + body):
        return
    resolved = readings(printed[0]) if (printed := _DATE.search(heading)) else []
    yield _Mention(resolved, heading, is_effective=False)
    flat = _flat(body)
    clauses = list((_SUPPLEMENT_CLAUSE if kind == "supplement" else _CLAUSE).finditer(flat))
    for clause, end in zip(clauses, [*(each.start() for each in clauses[1:]), len(flat)], strict=False):
        rest = flat[clause.end() : end][: 3000 if kind == "supplement" else 300]
        quote = clause[0] + ("する" if rest.startswith("する") else "")
        if clause["day"] in ("公布の日", "制定の日"):
            yield _Mention(resolved, heading + quote, rest=rest)
        else:
            yield _Mention(_days(clause["day"] or clause["english"]), quote, rest=rest)
    if kind == "header" and not _NOTICE.match(body):
        start = title.end() if (title := _TITLE.match(body)) else 0
        yield from _entries(body[start:], is_header=True)
    elif kind in ("supplement", "history"):
        yield from _entries(body, is_history=kind == "history")


def _entries(text: str, *, is_header: bool = False, is_history: bool = False) -> Iterator[_Mention]:
    """The labelled days in a list or table."""
    carried = ""
    columns: list[str] = []
    for line, following in pairwise([*text.splitlines(), ""]):
        if is_header and _PROSE.match(line):
            return
        cells = [cell.strip() for cell in line.split("|")]
        if len(cells) < 3:
            columns = []
        elif not columns and not _DATE.search(line):
            # Prices and allowances have effective dates too, so a table must be about versions.
            is_wanted = is_history or _VERSION.search(line)
            columns = [name if is_wanted and re.fullmatch(_LABEL, name) else "" for name in cells]
        if len(cells) == len(columns) and any(columns):
            for name, cell in zip(columns, cells, strict=True):
                if name and (day := _DATE.match(cell)):
                    yield _Mention(readings(day[0]), f"{name}: {day[0]}", bool(_EFFECTIVE.match(name)))
        elif _ENTRY_LINE.match(line) and "予定" not in line:
            note = "" if _ENTRY_LINE.match(following[:100]) else following[:300]
            for entry in _ENTRY.finditer(line):
                own = entry["after"] or entry["before"]
                if own or carried or (is_history and not line.isascii()):
                    quote = entry[0] if own else f"{carried} {entry[0]}".strip()
                    rest = f"{line[entry.end() : entry.end() + 300]} {note}"
                    yield _Mention(readings(entry["day"]), quote, bool(_EFFECTIVE.match(own or carried)), rest)
        # A label may stand on a line of its own, above its days.
        if above := re.fullmatch(rf"[#【( ]*({_LABEL})[】):]?|({_AMENDED}){DATE}.*", line):
            carried = above[1] or above[2]
        elif not _DATE.match(line):
            carried = ""
