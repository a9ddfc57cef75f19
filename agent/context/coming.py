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
from agent.context.excerpts import Excerpt, escape_tags, tokens
from agent.history.announced import Amendment, amendments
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
INSTRUCTION = (
    "<announced>Changes that are announced but not yet in force. If one bears on the question, give its day, the old "
    "rule and the new, and cite both. Never state a new rule as today's."
)

WHEN = re.compile(
    r"(?<!\d)(1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九])月"
    rf"|\b(?:in|from|on|this|next|after|of) (?:\d\w* )?({MONTHS.replace(' ', '|')})\b"
    r"|来年度?|[新次]年度|来月|来期|今後|これから|改[定正訂]後"
    r"|\bnext (?:fiscal )?(?:year|month)|\bsoon\b|\bin (?:the )?future"
)
# Not 住所変更の手続き or "How do I change my address?", and not what has changed already.
WHAT_CHANGES = re.compile(
    r"[変か]わ(?:ります|りそう|る(?:の|ん|こと|点|ところ|予定|か|って|\W*$))|(?:変更|改[定正訂])"
    r"(?:点|内容|の内容|の?予定|され(?:ます|る)|にな(?:ります|る)|[はが]あ(?:ります|る)|(?:は|について)?\W*$)"
    r"|\b(?:is|are|['’]s|be)\b[^.?]{0,60}\bchanging\b|\b(?:will|going to)\b(?! (?:i|we)\b)[^.?]{0,60}\bchanged?\b"
    r"|\b(?:what|which|any|upcoming|coming|announced|planned) (?:\w+ )?(?:changes|amendments|revisions)\b"
    r"|^changes\b|\bwhat(?: is|['’]s| will be) (?:new|different)\b"
)
# What such a question says that names no subject.
NO_SUBJECT = re.compile(
    r"[変か]わ[りる]|変更点?|改[定正訂]点?|内容|予定|ところ|規[程則定]|ルール|制度|会社|社内|以降|令和|年度|\d+[年月日]?|一日"
    r"|\b(?:chang|amend|revis|announc|plan|rule|regulation|polic|compan|start|effect|\d)\w*"
    r"|\b(?:new|different|(?:up)?coming|takes?)\b"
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
        about_change, when = bool(WHAT_CHANGES.search(question)), WHEN.search(question)
        if reader.day != timezone.localdate() or not (about_change or when):
            return cls()
        wordings = reader.announced().select_related("document").defer("text").order_by("effective", "pk")
        if not (announced := list(wordings[: MOST_WORDINGS + MOST_NAMED])):
            return cls()
        found = amendments(reader, announced[:MOST_WORDINGS])
        subject = set(content_words(NO_SUBJECT.sub(" ", WHEN.sub(" ", question)))) - FILLER_WORDS
        named = [each for each in found if about_change and _holds(each.revision.title, subject)]
        found, general = named or _on_subject(found, subject, hits), bool(named)
        month = when and (amount(when[1]) if when[1] else when[2] and MONTHS.split().index(when[2]) + 1)
        shown, more = _fit([each for each in found if each.day.month == month] or found)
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
            if old:
                excerpt.add_from(old[0].section, f"{'Before' if amendment.new else 'Removed on'} {amendment.day}:")
                excerpt.quote(sorted(old, key=_place), [])
            if new:
                excerpt.add_from(new[0].section, f"{'From' if amendment.old else 'Added on'} {amendment.day}:")
                excerpt.quote(sorted(new, key=_place), [])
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
    texts = {each: "\n".join([each.section.heading, *each.section.paragraphs]) for each in found}
    return [each for each in found if each.section.key in best or (subject and _holds(texts[each], subject))]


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
        if left < 0:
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


def _first_difference(passage: Passage, other: Section | None) -> Passage:
    """A stretch of a very long paragraph, such as a table, from its first line that differs."""
    same = set("\n".join(other.paragraphs).splitlines() if other else ())
    lines = passage.text.splitlines(keepends=True)
    start = next((n for n, line in enumerate(lines) if line.rstrip("\n") not in same), 0)
    return passage._replace(text="".join(lines[start:])[:SIDE_TOKENS])
