"""The navigator that needs no model: it reads the best matches and gives their passages word for word."""

from itertools import count

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from agent.citations.markers import escape_marks
from agent.citations.passages import Passage, passages
from agent.context import tools
from agent.context.coming import Coming
from agent.context.opening import Opening
from agent.context.signposts import best_part
from agent.state import WalkState
from knowledge.references import resolving
from knowledge.search import Hit
from knowledge.search.keyword.ranking import WEAK

SECTIONS = 3
EXCEPTIONS = 2
FAR_BEHIND = 0.25
BEST_TOKENS, OTHER_TOKENS = 2000, 300


def navigate(state: WalkState, opening: Opening) -> tuple[str, list[Passage]]:
    """The answer and what it cites, or nothing if no match is better than chance."""
    coming = opening.coming
    changes = _changes(coming)
    compared = {shown[0].section for _when, shown in changes}
    rules = [] if coming.general and changes else _best(state, opening)
    # Today's rules come first, unless they are the old side of a change.
    found = [*(("", shown) for shown in rules if shown[0].section not in compared), *changes]
    if rules and rules[0][0].section in compared:
        found.sort(key=lambda each: not each[0])
    parts = [_quote(shown, number, when) for number, (when, shown) in enumerate(found, 1)]
    for revision in coming.more if changes else ():
        more = _("More changes on %(day)s in “%(title)s” than is shown here.")
        parts.append(more % {"day": date_format(revision.effective), "title": escape_marks(revision.title)})
    return "\n\n".join(parts), [shown[0] for _when, shown in found]


def _changes(coming: Coming) -> list[tuple[str, list[Passage]]]:
    """Each side of each change, with the words that say when it holds."""
    found = []
    for amendment, old, new in coming.shown:
        if amendment.revision.scheduled:
            before = _("Before %s") if amendment.new else _("To be removed on %s")
            sides = (before, old), (_("From %s (not yet in force)"), new)
        else:
            sides = (_("Before %s"), old), (_("From %s"), new)
        found += [(when % date_format(amendment.day), shown) for when, shown in sides if shown]
    return found


def _best(state: WalkState, opening: Opening) -> list[list[Passage]]:
    hits = [hit for hit in opening.hits if hit.section.paragraphs and hit.strength >= opening.too_early.bar][:SECTIONS]
    best = max((hit.strength for hit in hits), default=0)
    if best < WEAK:
        return []
    hits = [hit for hit in hits if hit.strength >= FAR_BEHIND * best]
    found = [_with_context(hit, OTHER_TOKENS if rank else BEST_TOKENS) for rank, hit in enumerate(hits)]
    # A rule shown without its exception misleads.
    sections = [hit.section for hit in hits]
    around = resolving.links_of(state.reader, sections[:1])[sections[0].pk]
    exceptions = [link for link in around if link.incoming and link.exception and link.section not in sections]
    found += [[passages(link.section)[link.paragraph]] for link in exceptions[:EXCEPTIONS]]
    return [shown for shown in found if _read(state, shown)]


def _with_context(hit: Hit, budget: int) -> list[Passage]:
    """The paragraph to cite, then the others that fit beside it."""
    best = passages(hit.section)[hit.best_paragraphs[0]]
    return sorted(best_part(hit, budget) or [best], key=lambda passage: passage.paragraph != best.paragraph)


def _read(state: WalkState, shown: list[Passage]) -> bool:
    """Turn the section's pages until the walk has read these passages."""
    for page in count(1):
        if all(each.marker in state.evidence and each.text in state.evidence[each.marker].text for each in shown):
            return True
        result = tools.call(state, "read_document", {"ids": [shown[0].section.handle], "page": page})
        if "</section>" not in result.text:
            break
    return False


def _quote(shown: list[Passage], number: int, when: str) -> str:
    """An ellipsis marks each place where text is left out."""
    section, parts, last = shown[0].section, [], 0
    for passage in sorted(shown, key=lambda passage: passage.paragraph):
        before, _, after = section.paragraphs[passage.paragraph - 1].partition(passage.text)
        gap = ["…"] if before.strip() or passage.paragraph > last + 1 else []
        parts += [*gap, escape_marks(passage.text)]
        last = passage.paragraph - bool(after.strip())
    text = "\n\n".join([*parts, "…"] if last < len(section.paragraphs) else parts)
    heading = f"{when}: {section.heading}" if when else section.heading
    return f"**{escape_marks(heading)}** [{number}]\n\n> " + text.replace("\n", "\n> ")
