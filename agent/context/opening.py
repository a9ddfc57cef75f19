"""What the first call holds: instructions and the map in a cached prefix, then signposts and the question."""

import json
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Self

from agent.context import tools
from agent.context.coming import Coming
from agent.context.excerpts import Excerpt, escape_tags, tokens
from agent.context.first_wordings import TooEarly
from agent.context.signposts import find, signposts
from agent.context.tree_map import tree_map
from agent.history.steps import Line
from agent.history.visibility import WalkVisibility, own_walks
from agent.models import Status, Walk
from agent.state import WalkState
from knowledge.search import Hit

PREFIX_TOKENS = 4500
TURN_TOKENS = 3500
LEAST_SIGNPOST_TOKENS = 1000  # However long the question is.
EARLIER_TURNS = 3
EARLIER_ANSWER_CHARS = 500

INSTRUCTIONS = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
_TOOLS = json.dumps(list(tools.TOOLS.values()))
PROMPT_VERSION = sha256((INSTRUCTIONS + _TOOLS).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Opening:
    prefix: Excerpt
    message: Excerpt
    hits: list[Hit]
    asked: str  # All that the asker has said in this conversation.
    coming: Coming
    too_early: TooEarly

    @classmethod
    def of(cls, state: WalkState) -> Self:
        """Build the opening and log it."""
        reader, walk, earlier = state.reader, state.walk, _earlier(state)
        prefix = Excerpt([Line(f"{INSTRUCTIONS}\n<map>")])
        mapped = tree_map(reader, PREFIX_TOKENS - tokens(_TOOLS) - prefix.tokens - 5)
        prefix.extend(mapped.excerpt).add_own("</map>")

        question = Excerpt()
        for turn in earlier:
            asked, answer = escape_tags(turn.question), escape_tags(turn.answer[:EARLIER_ANSWER_CHARS])
            day = f' date="{turn.as_of}"' if turn.as_of and turn.as_of != reader.day else ""
            question.lines.append(Line(f"<earlier{day}>Q: {asked}\nA: {answer}</earlier>", derived=True))
        question.add_own(f'<question date="{reader.day}">{escape_tags(walk.question)}</question>')
        # A follow-up often leaves its subject unsaid.
        queries = [*(f"{turn.question}\n{walk.question}" for turn in earlier[-1:]), walk.question]
        hits, too_early = find(reader, queries), TooEarly.of(reader, queries)
        coming = Coming() if state.trial else Coming.asked_about(reader, walk.question, hits)
        budget = max(TURN_TOKENS - question.tokens - 15, LEAST_SIGNPOST_TOKENS)
        message = Excerpt([Line("<signposts>")]).extend(
            signposts(reader, hits, budget, mapped.ids), too_early.excerpt()
        )
        message.add_own("</signposts>")
        message.extend(coming.excerpt(), question)

        whole = Excerpt().extend(prefix, message)
        read = whole.read
        summary = {
            "read": read,
            "listed": [key for key in dict.fromkeys(whole.listed) if key not in read],
            "prefix_tokens": tokens(_TOOLS) + prefix.tokens,
            "question_tokens": message.tokens,
        }
        details = {"prompt_version": PROMPT_VERSION, "follows": bool(earlier), "summary": summary}
        state.depend_on(coming=whole.coming, too_early=whole.too_early)
        state.record_input("opening", whole.lines, whole.passages, places=whole.places, **details)
        said = "\n".join([*(turn.question for turn in earlier), walk.question])
        return cls(prefix, message, hits, said, coming, too_early)

    @property
    def days(self) -> list[date]:
        """Those that the model was told of, and so may state."""
        wordings = [*(each.amendment.revision for each in self.coming.shown), *self.coming.more]
        return [revision.effective for revision in (*wordings, *self.too_early.wordings)]


def _earlier(state: WalkState) -> list[Walk]:
    """The conversation's last turns, oldest first, without those that the asker may no longer see."""
    if state.walk.conversation == state.walk.pk:  # A conversation is named after its first walk.
        return []
    walks = own_walks(state.walk.user).filter(conversation=state.walk.conversation)
    ended = list(walks.filter(status__in=(Status.ANSWERED, Status.NOT_FOUND)).order_by("-started")[:EARLIER_TURNS])
    if not ended:
        return []
    visibility = WalkVisibility.of(state.walk.user, ended, for_model=True)
    turns = [turn for turn in reversed(ended) if visibility.sees_all(turn)]
    for turn in turns:
        state.depend_on(folders=turn.folders, documents=turn.documents, documents_read=turn.documents_read)
        state.depend_on(coming=turn.coming)
        state.depend_on_moves(turn.folders, at__gt=turn.started)
    return turns
