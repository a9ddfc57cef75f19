"""The announced changes, for a question that asks about them. No other question is shown a coming wording."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple, Self

from django.utils import timezone

from agent.citations.passages import Passage, passages
from agent.context.excerpts import Excerpt, escape_tags, shortened, tokens
from agent.history.announced import Amendment, amendments, recently_begun
from knowledge.access import Reader
from knowledge.models import Revision, Section
from knowledge.parsing.dates import MONTHS
from knowledge.parsing.numerals import amount
from knowledge.search import Hit
from knowledge.search.keyword.query import FILLER_WORDS
from knowledge.search.keyword.ranking import WEAK
from knowledge.search.keyword.words import content_words, folded

TOKENS, SIDE_TOKENS = 4000, 400  # For all of them, and for one side of one section.
MOST_WORDINGS, MOST_NAMED, BEST_HITS = 100, 20, 3
MOST_LINES, LINE_BYTES = 8, 90  # For pointing out the lines that differ.
INSTRUCTION = (
    "<announced>Announced changes. They may be only those on the question's subject or month, so do not say that "
    "nothing else changes. If one bears on the question, give its day, the old rule and the new, and cite both. A new "
    "rule is today's only if marked as in force; then tell the change as past."
)

WHEN = re.compile(
    r"(?<!\d)(1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九])月"
    rf"|\b(?:(?:in|from|on|this|next|after|of|the|since) (?:\d\w* )?|(?!may))({MONTHS.replace(' ', '|')})\b"
    r"|来年度?|[新次]年度|来月|来期|今後|これから|改[定正訂]後|[来今]春|[春夏秋冬](?=から|以降|[にの])|年明け"
    r"|\bnext (?:fiscal )?(?:year|month)|\bsoon\b|\bin (?:the )?future|\b(?:spring|summer|autumn|winter)\b"
)
LATELY = re.compile(
    r"最近|今[回度月期]|今年度?|[今本]日|先月|\b(?:recent(?:ly)?|lately|latest|today|this (?:year|month))\b"
)
CHANGE = re.compile(
    r"[変か]わ[らりるっ]|変更点?|改[定正訂]点?|見直[しさす]|新し[いく]|\b(?:chang|amend|revis|updat|differen)\w*|\bnew\b"
)
# The asker's own change, even if it has a time.
OWN_CHANGE = re.compile(
    r"手続|届|申請|方法|場合|(?:変更|改[定正訂])(?:したい|するに|でき)|\b(?:i|we|to) (?:change|amend|revise|update)\b"
)
PAST = re.compile(
    r"(?:変わ|され|にな|あ)(?:った|りました)|され(?:まし)?た|最近|\b(?:recent|did|ha(?:s|ve) |what changed)"
)
# These need no time. Not 住所変更の手続き or "How do I change my address?".
WHAT_CHANGES = re.compile(
    r"[変か]わ(?:ります|りましたか|りそう|(?:る|った)(?:の|ん|こと|点|ところ|予定|か|って|\W*$))|(?:変更|改[定正訂])"
    r"(?:点|内容|の内容|の?予定|され(?:ます|る)|にな(?:ります|る)|[はが]あ(?:ります|る)|(?:は|について)?\W*$)"
    r"|\b(?:is|are|['’]s|be)\b[^.?]{0,60}\bchanging\b|\b(?:will|going to)\b(?! (?:i|we)\b)[^.?]{0,60}\bchanged?\b"
    r"|\b(?:what|which|any|upcoming|coming|announced|planned) (?:\w+ )?(?:changes|amendments|revisions)\b"
    r"|^changes\b|\bwhat(?: is|['’]s| will be) (?:new|different)\b|\bwhat(?: has|['’]s)? changed\b"
)
# What such a question says that names no subject.
NO_SUBJECT = re.compile(
    rf"{WHEN.pattern}|{LATELY.pattern}|{CHANGE.pattern}"
    r"|内容|予定|こと|もの|ところ|規[程則定]|ルール|制度|会社|社内|以降|令和|年度|\d+[年月日]?|一日"
    r"|施行|一覧|まとめ|要約|概要|簡単|影響"
    r"|\b(?:announc|plan|rule|regulation|polic|compan|start|effect|affect|summar|\d)\w*"
    r"|\b(?:(?:up)?coming|takes?|anything|list|overview)\b"
)


class Shown(NamedTuple):
    """An amendment, with the paragraphs of each side that there is room for."""

    amendment: Amendment
    old: list[Passage]
    new: list[Passage]


@dataclass(frozen=True)
class Coming:
    shown: list[Shown] = field(default_factory=list)
    more: list[Revision] = field(default_factory=list)  # The wordings that change more than is shown.
    general: bool = False  # The question names no subject, or only a regulation, so these are the whole answer.

    @classmethod
    def asked_about(cls, reader: Reader, question: str, hits: Sequence[Hit]) -> Self:
        question = unicodedata.normalize("NFKC", question).lower()
        when = WHEN.search(question)
        timed_change = (when or LATELY.search(question)) and CHANGE.search(question) and not OWN_CHANGE.search(question)
        about_change = bool(timed_change or WHAT_CHANGES.search(question))
        if reader.day != timezone.localdate() or not (about_change or when):
            return cls()
        wordings = reader.announced() | recently_begun(reader) if about_change else reader.announced()
        wordings = wordings.select_related("document").defer("text").order_by("effective", "pk")
        if not (announced := list(wordings[: MOST_WORDINGS + MOST_NAMED])):
            return cls()
        found = amendments(reader, announced[:MOST_WORDINGS])
        subject = set(content_words(NO_SUBJECT.sub(" ", question))) - FILLER_WORDS
        named = [each for each in found if about_change and _holds(each.revision.title, subject)]
        if timed_change:  # The words that are left may be only a way of asking, and a hit may match only the date.
            hits = [hit for hit in hits[:BEST_HITS] if any(_holds(_text(hit.section), {word}) for word in subject)]
        found, general = named or _on_subject(found, subject, hits) or (found if timed_change else []), bool(named)
        month = when and (amount(when[1]) if when[1] else when[2] and MONTHS.split().index(when[2]) + 1)
        found, past = [each for each in found if each.day.month == month] or found, bool(PAST.search(question))
        shown, more = _fit(sorted(found, key=lambda each: each.revision.scheduled == past))
        return cls(
            shown, [*more, *(announced[MOST_WORDINGS:] if general and not subject else ())][:MOST_NAMED], general
        )

    def excerpt(self) -> Excerpt:
        excerpt = Excerpt()
        if not self.shown:
            return excerpt
        excerpt.add_own(INSTRUCTION)
        for amendment, old, new in self.shown:
            excerpt.coming.add(amendment.revision.pk)
            day = f"{amendment.day}{'' if amendment.revision.scheduled else ' (the change is in force)'}"
            if old:
                excerpt.add_from(old[0].section, f"{'Before' if amendment.new else 'Removed on'} {day}:")
                excerpt.quote(sorted(old, key=_place), [])
            if new:
                excerpt.add_from(new[0].section, f"{'From' if amendment.old else 'Added on'} {day}:")
                excerpt.quote(sorted(new, key=_place), [])
                if note := _new_lines(amendment):
                    excerpt.add_from(new[0].section, note)
        for revision in self.more:
            excerpt.coming.add(revision.pk)
            excerpt.add_about(
                revision, f"(Say that more changes on {revision.effective} in {escape_tags(revision.title)})"
            )
        excerpt.add_own("</announced>")
        return excerpt


def _place(passage: Passage) -> int:
    return passage.paragraph


def _on_subject(found: list[Amendment], subject: set[str], hits: Sequence[Hit]) -> list[Amendment]:
    """Those of the sections that match best today, and those that hold every word of the subject, as a new one may."""
    best = {hit.section.key for hit in hits[:BEST_HITS] if hit.strength >= max(WEAK, hits[0].strength / 2)}
    return [each for each in found if each.section.key in best or (subject and _holds(_text(each.section), subject))]


def _text(section: Section) -> str:
    return "\n".join([section.heading, *section.paragraphs])


def _holds(text: str, words: set[str]) -> bool:
    return all(word in folded(text) for word in words)


def _fit(found: list[Amendment]) -> tuple[list[Shown], list[Revision]]:
    """Each wording gets a section in turn, so that one long revision does not crowd out the others."""
    by_wording = defaultdict(list)
    for amendment in found:
        by_wording[amendment.revision].append(amendment)
    kept, left = {}, TOKENS
    for each in filter(None, chain.from_iterable(zip_longest(*by_wording.values()))):
        old, new = _differing(each.old, each.new), _differing(each.new, each.old)
        left -= sum(tokens(side[0].section.heading + "".join(p.text for p in side)) + 30 for side in (old, new) if side)
        if (left := left - tokens(_new_lines(each))) < 0:
            break
        kept[each] = Shown(each, old, new)
    more = dict.fromkeys(each.revision for each in found if each not in kept)
    return [kept[each] for each in found if each in kept and (kept[each].old or kept[each].new)], list(more)


def _differing(section: Section | None, other: Section | None) -> list[Passage]:
    """The section, led by its first paragraph that differs. Of a long one, only what differs."""
    if not section:
        return []
    same = set(other.paragraphs if other else ())
    whole = sorted(passages(section), key=lambda passage: passage.text in same)
    if sum(tokens(passage.text) for passage in whole) <= SIDE_TOKENS:
        return whole
    shown, left = [], SIDE_TOKENS
    for passage in [passage for passage in whole if passage.text not in same] or whole[:1]:
        if (left := left - tokens(passage.text)) < 0:
            break
        shown.append(passage)
    return shown or [_first_difference(whole[0], other)]


def _lines(section: Section | None) -> list[str]:
    return "\n".join(section.paragraphs).splitlines() if section else []


def _new_lines(amendment: Amendment) -> str:
    """In a table or a long list, one changed figure is easily missed."""
    old, new = set(_lines(amendment.old)), _lines(amendment.new)
    lines = [shortened(line, LINE_BYTES) for line in new if line not in old]
    if len(new) <= MOST_LINES or not 0 < len(lines) < len(new):
        return ""
    return escape_tags("\n".join([f"(New or changed lines, {len(lines)} in all:", *lines[:MOST_LINES]]) + ")")


def _first_difference(passage: Passage, other: Section | None) -> Passage:
    """A stretch of a very long paragraph, such as a table, from its first line that differs."""
    same = set(_lines(other))
    lines = passage.text.splitlines(keepends=True)
    start = next((n for n, line in enumerate(lines) if line.rstrip("\n") not in same), 0)
    return passage._replace(text="".join(lines[start:])[:SIDE_TOKENS])
