"""The navigator that needs no model: it reads the best matches and gives their passages word for word."""

from itertools import count

from agent.citations.markers import escape_marks
from agent.citations.passages import Passage, passages
from agent.context import tools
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
    hits = [hit for hit in opening.hits if hit.section.paragraphs][:SECTIONS]
    best = max((hit.strength for hit in hits), default=0)
    if best < WEAK:
        return "", []
    hits = [hit for hit in hits if hit.strength >= FAR_BEHIND * best]
    found = [_with_context(hit, OTHER_TOKENS if rank else BEST_TOKENS) for rank, hit in enumerate(hits)]
    # A rule shown without its exception misleads.
    sections = [hit.section for hit in hits]
    around = resolving.links_of(state.reader, sections[:1])[sections[0].pk]
    exceptions = [link for link in around if link.incoming and link.exception and link.section not in sections]
    found += [[passages(link.section)[link.paragraph]] for link in exceptions[:EXCEPTIONS]]
    found = [shown for shown in found if _read(state, shown)]
    return "\n\n".join(_quote(shown, number) for number, shown in enumerate(found, 1)), [shown[0] for shown in found]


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


def _quote(shown: list[Passage], number: int) -> str:
    """An ellipsis marks each place where text is left out."""
    section, parts, last = shown[0].section, [], 0
    for passage in sorted(shown, key=lambda passage: passage.paragraph):
        before, _, after = section.paragraphs[passage.paragraph - 1].partition(passage.text)
        gap = ["…"] if before.strip() or passage.paragraph > last + 1 else []
        parts += [*gap, escape_marks(passage.text)]
        last = passage.paragraph - bool(after.strip())
    text = "\n\n".join([*parts, "…"] if last < len(section.paragraphs) else parts)
    return f"**{escape_marks(section.heading)}** [{number}]\n\n> " + text.replace("\n", "\n> ")
