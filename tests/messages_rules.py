"""What the Messages API refuses, and how it counts and caches tokens, as its documentation and SDK describe."""

import hashlib
import json
import re
import threading
import time

FIELDS = {
    "cache_control", "container", "diagnostics", "inference_geo", "max_tokens", "messages", "metadata", "model",
    "output_config", "service_tier", "speed", "stop_sequences", "stream", "system", "thinking", "tool_choice", "tools",
}  # fmt: skip
TOOL_FIELDS = {
    "allowed_callers", "cache_control", "defer_loading", "description", "eager_input_streaming", "input_examples",
    "input_schema", "name", "strict", "type",
}  # fmt: skip
BLOCKS = {  # type: (roles, required fields, optional fields)
    "text": ({"system", "user", "assistant"}, {"text"}, {"cache_control", "citations"}),
    "image": ({"user"}, {"source"}, {"cache_control"}),
    "document": ({"user"}, {"source"}, {"cache_control", "citations", "context", "title"}),
    "tool_use": ({"assistant"}, {"id", "name", "input"}, {"cache_control", "caller", "toolset_name"}),
    "tool_result": ({"user"}, {"tool_use_id"}, {"cache_control", "content", "is_error", "status", "toolset_name"}),
    "thinking": ({"assistant"}, {"thinking", "signature"}, set()),
    "redacted_thinking": ({"assistant"}, {"data"}, set()),
}
SCHEMA_KEYWORDS = {
    "$defs", "$ref", "additionalProperties", "allOf", "anyOf", "const", "default", "definitions", "description",
    "enum", "format", "items", "minItems", "pattern", "properties", "required", "title", "type",
}  # fmt: skip
MAX_BREAKPOINTS = 4
LOOKBACK_BLOCKS = 20


class InvalidRequestError(Exception):
    """A request that the real service answers with a 400."""


def require(condition, message):
    if not condition:
        raise InvalidRequestError(message)


def require_fields(where, value, required, optional):
    require(isinstance(value, dict), f"{where}: Input should be an object")
    require(not (missing := required - value.keys()), f"{where}: Field required: {sorted(missing)}")
    extra = value.keys() - required - optional
    require(not extra, f"{where}: Extra inputs are not permitted: {sorted(extra)}")


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def prompt(request):
    """The request's (role, block) pairs, in the order in which the model reads them."""
    return [
        *(("tool", tool) for tool in request.get("tools", [])),
        *(("system", block) for block in blocks_of(request.get("system") or [])),
        *((message["role"], block) for message in request["messages"] for block in blocks_of(message["content"])),
    ]


def wording(block):
    """What the model reads of a block."""
    if block.get("type") in ("text", "thinking"):
        return block[block["type"]]
    if block.get("type") == "tool_result":
        return block["tool_use_id"] + "".join(map(wording, blocks_of(block.get("content", []))))
    return json.dumps({k: v for k, v in block.items() if k != "cache_control" and v is not None}, ensure_ascii=False)


def tokens(block):
    return -(-len(wording(block).encode()) // 3)


def signature(earlier, thought):
    """Binds a thought to its words and to the (role, block) pairs that the model had read."""
    return hashlib.sha256(repr([(role, wording(block)) for role, block in earlier] + [thought]).encode()).hexdigest()


def check(request, calls_after_thinking):
    """Raises InvalidRequestError. `calls_after_thinking` has the IDs of tool calls that followed a thinking block."""
    require_fields("request", request, {"model", "max_tokens", "messages"}, FIELDS)
    require(request["model"], "model: String should have at least 1 character")
    require(isinstance(request["max_tokens"], int) and request["max_tokens"] > 0, "max_tokens: Must be positive")
    choice = request.get("tool_choice", {"type": "auto"})["type"]
    require(choice in ("auto", "none"), "tool_choice: This model does not support forced tool use")
    require("budget_tokens" not in request.get("thinking", {}), "thinking: This model does not support budget_tokens")
    _check_tools(request.get("tools", []))
    require_fields("output_config", request.get("output_config", {}), set(), {"effort", "format"})
    if output := request.get("output_config", {}).get("format"):
        require_fields("output_config.format", output, {"type", "schema"}, set())
        _check_schema("output_config.format.schema", output["schema"])
    for block in blocks_of(request.get("system") or []):
        _check_block("system", "system", block)
    _check_messages(request, calls_after_thinking)
    marks = [block["cache_control"] for _, block in prompt(request) if block.get("cache_control")]
    marks += [request["cache_control"]] if request.get("cache_control") else []
    require(len(marks) <= MAX_BREAKPOINTS, f"A maximum of 4 blocks with cache_control may be provided: {len(marks)}")
    lives = [mark.get("ttl", "5m") for mark in marks]
    require(all(mark.get("type") == "ephemeral" for mark in marks), "cache_control.type: Input should be 'ephemeral'")
    require(set(lives) <= {"5m", "1h"} and lives == sorted(lives), "cache_control.ttl: '1h' must come before '5m'")


def _check_tools(tools):
    for n, tool in enumerate(tools):
        require_fields(f"tools.{n}", tool, {"name", "input_schema"}, TOOL_FIELDS)
        require(re.fullmatch(r"[\w-]{1,128}", tool["name"], re.ASCII), f"tools.{n}.name: Invalid name")
        require(tool["input_schema"].get("type") == "object", f"tools.{n}.input_schema.type: Should be 'object'")
        if tool.get("strict"):
            _check_schema(f"tools.{n}.input_schema", tool["input_schema"])
    require(len({tool["name"] for tool in tools}) == len(tools), "tools: Tool names must be unique")


def _check_schema(where, schema):
    require(not (extra := schema.keys() - SCHEMA_KEYWORDS), f"{where}: Unsupported keywords: {sorted(extra)}")
    require(schema.get("minItems", 0) <= 1, f"{where}: minItems other than 0 or 1 is not supported")
    if schema.get("type") == "object":
        require(schema.get("additionalProperties") is False, f"{where}: additionalProperties must be set to false")
    for name, part in {**schema.get("properties", {}), **schema.get("$defs", {})}.items():
        _check_schema(f"{where}.{name}", part)
    for part in [*schema.get("anyOf", []), *schema.get("allOf", []), *filter(None, [schema.get("items")])]:
        _check_schema(where, part)


def _check_block(where, role, block):
    roles, required, optional = BLOCKS.get(block.get("type"), (set(), set(), set()))
    require(role in roles, f"{where}: A {block.get('type')} block is not allowed in a {role} message")
    require_fields(where, block, required | {"type"}, optional)
    if block["type"] == "text":
        require(block["text"].strip(), f"{where}: text content blocks must contain non-whitespace text")
    if block["type"] == "tool_use":
        require(isinstance(block["input"], dict), f"{where}.input: Input should be an object")
    if block["type"] == "tool_result":
        require(block.get("content") or not block.get("is_error"), f"{where}: content cannot be empty if is_error")
        for part in blocks_of(block.get("content") or []):
            _check_block(f"{where}.content", role, part)


def _check_messages(request, calls_after_thinking):
    messages, open_calls, all_calls = request["messages"], [], []
    require(messages, "messages: At least one message is required")
    for n, message in enumerate(messages):
        where = f"messages.{n}"
        require_fields(where, message, {"role", "content"}, set())
        require(message["content"], f"{where}: All messages must have non-empty content")
        blocks = blocks_of(message["content"])
        for block in blocks:
            _check_block(where, message["role"], block)
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        leading = [block.get("tool_use_id", "") for block in blocks[: len(open_calls)]]
        require(sorted(leading) == sorted(open_calls), f"{where}: tool_use without its tool_result immediately after")
        require(len(results) == len(open_calls), f"{where}: tool_result without a tool_use in the previous message")
        open_calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        all_calls += open_calls
        thoughts = [block for block in blocks if block["type"] == "thinking"]
        require(thoughts or calls_after_thinking.isdisjoint(open_calls), f"{where}: A thinking block was removed")
        for block in thoughts:
            expected = signature(prompt({**request, "messages": messages[:n]}), block["thinking"])
            require(block["signature"] == expected, f"{where}: A thinking block, or what came before it, was modified")
    require(len(set(all_calls)) == len(all_calls), "messages: tool_use ids must be unique")
    require(messages[-1]["role"] != "assistant", "This model does not support assistant message prefill")


class PromptCache:
    """Exact prefixes, written at breakpoints and found within 20 blocks before one. `minimum` is in tokens."""

    def __init__(self, minimum=1024):
        self.minimum = minimum
        self._expiry = {}
        self._lock = threading.Lock()

    def clear(self):
        self._expiry.clear()

    def usage(self, request, arrived):
        """Bills a request's input. Only what had been written by the time it `arrived` can be read."""
        prefixes, marks, total = [], [], 0
        digest = hashlib.sha256(request["model"].encode())
        options = [request.get("tool_choice"), request.get("thinking"), request.get("output_config")]
        for n, (role, block) in enumerate(prompt(request)):
            digest.update(repr((role, wording(block), role not in ("tool", "system") and options)).encode())
            total += tokens(block)
            prefixes.append((digest.digest(), total))
            if block.get("cache_control"):
                marks.append((n, block["cache_control"]))
        if request.get("cache_control"):
            marks.append((len(prefixes) - 1, request["cache_control"]))
        marks = [(n, mark.get("ttl", "5m")) for n, mark in marks if prefixes[n][1] >= self.minimum]
        written = {"5m": 0, "1h": 0}
        with self._lock:
            now = time.monotonic()
            near = [prefix for n, _ in marks for prefix in prefixes[max(0, n - LOOKBACK_BLOCKS + 1) : n + 1]]
            live = [size for key, size in near if (span := self._expiry.get(key)) and span[0] <= arrived < span[1]]
            read = cached = max(live, default=0)
            for n, ttl in marks:
                key, size = prefixes[n]
                written[ttl] += max(0, size - cached)
                cached = max(cached, size)
                self._expiry[key] = (self._expiry.get(key, (now,))[0], now + {"5m": 300, "1h": 3600}[ttl])
        return {
            "input_tokens": total - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": size for ttl, size in written.items()},
        }
