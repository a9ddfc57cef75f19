"""The navigator that lets Claude walk: a tool loop around a list of messages that only grows."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from anthropic.types import Message
from django.conf import settings
from django.utils import timezone

from agent.audit.chain import storable_text
from agent.citations.markers import MARKERS, resolve
from agent.citations.passages import Passage
from agent.context import tools
from agent.context.opening import Opening
from agent.history.steps import Line
from agent.models import Ending, Status
from agent.state import Halt, WalkState
from knowledge import claude, pricing

NOT_FOUND = re.compile(r"[*`#]*NOT_FOUND[*`]*[:：.]?\s*")
REPAIR = (
    "That answer cites no paragraph that you have read. Read what you need, then answer with markers like [s12.3], "
    "or begin with NOT_FOUND."
)
LAST_TURN = "This is your last turn: answer from what you have read, or begin with NOT_FOUND."
MAX_TOKENS = 8000  # Thinking counts towards it.
MOST_CALLS = 6  # Of tools, in one turn.
STREAM_SECONDS = 0.25  # Between two logged pieces of the answer.
CACHED = {"cache_control": {"type": "ephemeral"}}


def navigate(state: WalkState, opening: Opening) -> None:
    """Walk to the end with the cheaper model if there is one and it can ground an answer, else with the main one."""
    if settings.FIRST_MODEL:
        try:
            answer, cited, found = Dialogue(state, opening, settings.FIRST_MODEL, repairs=0).run()
            if found:
                state.end(Status.ANSWERED, Ending.COMPLETE, answer, cited)
                return
            state.restart("handover")
        except Halt as halt:
            if halt.ending in (Ending.STOPPED, Ending.ACCESS_CHANGED):
                raise
            state.restart("handover", cause=halt.cause)
    answer, cited, found = Dialogue(state, opening, settings.ANSWER_MODEL, repairs=1).run()
    state.end(Status.ANSWERED if found else Status.NOT_FOUND, Ending.COMPLETE, answer, cited)


@dataclass
class Dialogue:
    state: WalkState
    opening: Opening
    model: str
    repairs: int

    def __post_init__(self) -> None:
        self.price = pricing.price_of(self.model)

    def run(self) -> tuple[str, list[Passage], bool]:
        """The answer, what it cites, and whether the documents held one."""
        state = self.state
        # It may cite only what this model saw.
        state.evidence = {passage.marker: passage for passage in self.opening.message.passages}
        messages: list[dict[str, Any]] = [{"role": "user", "content": [_text_block(self.opening.message.text)]}]
        for turns_left in reversed(range(settings.WALK_TURNS)):
            reply = self._call(messages)
            calls = [block for block in reply.content if block.type == "tool_use"]
            text = _reply_text(reply)
            if not calls and reply.stop_reason != "pause_turn":
                state.check_access()
                answer, cited = self._resolve(text)
                if NOT_FOUND.match(text) or cited:
                    return answer, cited, not NOT_FOUND.match(text)
                if not self.repairs:
                    raise Halt(Ending.UNGROUNDED)
                self.repairs -= 1
            if state.shown:
                state.restart("went on")
            content = [self._run_tool(call, allowed=index < MOST_CALLS) for index, call in enumerate(calls)]
            if not calls:
                content.append(self._remind("Go on." if reply.stop_reason == "pause_turn" else REPAIR))
            if turns_left == 1:
                content.append(self._remind(LAST_TURN))
            if blocks := [block for block in reply.content if block.type != "text" or block.text.strip()]:
                messages.append(
                    {"role": "assistant", "content": [block.to_dict(exclude_none=True) for block in blocks]}
                )
            messages.append({"role": "user", "content": content})
        raise Halt(Ending.LIMIT, f"No answer after {settings.WALK_TURNS} turns.")

    def _call(self, messages: list[dict[str, Any]]) -> Message:
        state, walk = self.state, self.state.walk
        if walk.input_tokens + walk.output_tokens >= settings.WALK_TOKENS:
            raise Halt(Ending.LIMIT, f"No answer within {settings.WALK_TOKENS} tokens.")
        timeout = min(settings.MODEL_TIMEOUT, self._seconds_left() / (settings.MODEL_RETRIES + 1))
        walk.model_calls += 1
        state.log("call", model=self.model)
        state.pause()
        *earlier, last = messages
        request: dict[str, Any] = {
            "model": self.model,
            "max_tokens": MAX_TOKENS,
            "tools": list(tools.TOOLS.values()),
            "system": [_text_block(self.opening.prefix.text) | CACHED],
            "messages": [*earlier, last | {"content": [*last["content"][:-1], last["content"][-1] | CACHED]}],
            "timeout": timeout,
        }
        text, shown = "", 0.0
        for event in _stream(request):
            if isinstance(event, Message):
                return self._record_reply(event)
            self._seconds_left()
            text += event
            if "]" in event and time.monotonic() - shown > STREAM_SECONDS and self._show(text):
                shown = time.monotonic()
        raise AssertionError("A stream ends with its message.")

    def _show(self, text: str) -> bool:
        """Pass on the answer up to its last marker, once something in it is cited."""
        end = max((marker.end() for marker in MARKERS.finditer(text)), default=0)
        answer, cited = self._resolve(text[:end])
        if cited:
            self.state.show(answer, cited)
            self.state.pause()
        return bool(cited)

    def _resolve(self, text: str) -> tuple[str, list[Passage]]:
        given = "\n".join(map(str, [self.opening.asked, self.state.reader.day, *self.opening.days]))
        return resolve(NOT_FOUND.sub("", storable_text(text)).strip(), self.state.evidence, given)

    def _record_reply(self, reply: Message) -> Message:
        walk, usage = self.state.walk, reply.usage
        cached, cost = usage.cache_read_input_tokens or 0, pricing.cost(self.price, usage)
        walk.input_tokens += usage.input_tokens + cached + (usage.cache_creation_input_tokens or 0)
        walk.cached_tokens += cached
        walk.output_tokens += usage.output_tokens
        walk.cost += cost
        counts = usage.to_dict(exclude_none=True)
        self.state.log(
            "model", model=self.model, stop_reason=reply.stop_reason, text=_reply_text(reply), usage=counts, cost=cost
        )
        if reply.stop_reason not in ("end_turn", "stop_sequence", "tool_use", "pause_turn"):
            raise Halt(Ending.MODEL_DOWN, f"The reply was not finished: {reply.stop_reason or 'the stream was cut'}.")
        return reply

    def _run_tool(self, call: Any, *, allowed: bool) -> dict[str, Any]:
        result = tools.call(self.state, call.name, call.input) if allowed else tools.Result("Too many calls.", True)
        return {"type": "tool_result", "tool_use_id": call.id, "content": result.text, "is_error": result.failed}

    def _remind(self, text: str) -> dict[str, Any]:
        self.state.log("prompt", lines=[Line(text)])
        return _text_block(text)

    def _seconds_left(self) -> float:
        left: float = settings.WALK_SECONDS - (timezone.now() - self.state.walk.started).total_seconds()
        if left <= 0:
            raise Halt(Ending.LIMIT, f"No answer within {settings.WALK_SECONDS} seconds.")
        return left


def _stream(request: dict[str, Any]) -> Iterator[str | Message]:
    """Each piece of text (an empty one for any other event), and then the whole message."""
    try:
        with claude.client().messages.stream(**request) as stream:
            for event in stream:
                yield event.text if event.type == "text" else ""
            yield stream.get_final_message()
    except Exception as error:  # Cloud credentials and broken streams raise more than the SDK's own errors.
        raise Halt(Ending.MODEL_DOWN, f"{type(error).__name__}: {error}"[:500]) from error


def _reply_text(reply: Message) -> str:
    return "".join(block.text for block in reply.content if block.type == "text").strip()


def _text_block(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
