"""The navigator that needs no model: it reads the best matches and gives their passages word for word."""

from agent import tools
from agent.citations import plain
from agent.excerpts import Passage
from agent.opening import Opening
from agent.trail import Trail

SECTIONS = 3


def navigate(trail: Trail, opening: Opening) -> tuple[str, list[Passage]]:
    """The answer and what it cites, or nothing."""
    hits = [hit for hit in opening.hits if hit.section.paragraphs][:SECTIONS]
    markers = [f"{hit.section.handle}.{hit.paragraphs()[0] + 1}" for hit in hits]
    if unread := [marker for marker in markers if marker not in trail.evidence]:
        tools.call(trail, "read_document", {"ids": unread})
    cited = [trail.evidence[marker] for marker in markers if marker in trail.evidence]
    quotes = (
        f"**{plain(passage.section.heading)}** [{number}]\n\n> " + plain(passage.text).replace("\n", "\n> ")
        for number, passage in enumerate(cited, 1)
    )
    return "\n\n".join(quotes), cited
