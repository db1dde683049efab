"""What each real model API refuses in a request. A check raises if the request breaks a rule."""

import hashlib
import json
import re
from typing import Any

from tests.support.servers.model_errors import BOUND_THINKING, Fail, Json, too_long

MAX_BYTES = {"anthropic": 32_000_000, "chat": 50_000_000, "responses": 50_000_000}
MAX_CLAUDE_PICTURES = 100
_BETAS = {
    "block_binding": "thinking-binding-controls-2026-08-01",
    "display": "thinking-display-updates-2026-08-18",
}
_PICTURE = re.compile(r'(?<=[",])(?:iVBORw0KGg|/9j/)[^"]*')


def _need(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


class _Pairs:
    """A check that each call has a usable id and name, and one result before the next message."""

    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.open: set[str] = set()

    def call(self, call_id: str, name: str, arguments: object) -> None:
        _need(re.fullmatch(r"[\w-]{1,40}", call_id, re.ASCII), "a call has a malformed id")
        _need(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), "a call has a malformed name")
        _need(isinstance(arguments, dict), "the arguments of a call are not an object")
        _need(call_id not in self.seen, "two calls share an id")
        self.seen.add(call_id)
        self.open.add(call_id)

    def result(self, call_id: str) -> None:
        _need(call_id in self.open, "a result answers no call")
        self.open.remove(call_id)

    def settle(self) -> None:
        _need(not self.open, "a call has no result")


def _check_anthropic(body: Json) -> None:
    pairs, messages = _Pairs(), body["messages"]
    _need(body["max_tokens"] > body.get("thinking", {}).get("budget_tokens", 0), "budget too big")
    _need(json.dumps(body).count('"cache_control": {') <= 4, "more than four breakpoints")
    roles = [each["role"] for each in messages if each["role"] != "system"]  # Claude Code's notes.
    _need(messages[0]["role"] == roles[-1] == "user", "the user must open and close")
    for message in messages:
        content = message["content"]
        _need(content, "a message is empty")
        if message["role"] == "assistant":
            pairs.settle()
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                pairs.result(block["tool_use_id"])
                _need(block.get("content") or not block.get("is_error"), "an error is empty")
            elif message["role"] == "user":
                pairs.settle()
            if block["type"] == "tool_use":
                pairs.call(block["id"], block["name"], block["input"])
            elif block["type"] == "text":
                _need(block["text"].strip(), "a text block is blank")
            elif block["type"] == "thinking":
                sealed = block["signature"].startswith(f"sealed:{block['thinking']}|")
                _need(sealed, "Invalid `signature` in `thinking` block")
    pairs.settle()


def _check_chat(body: Json) -> None:
    pairs, previous = _Pairs(), None
    for message in body["messages"]:
        role = message["role"]
        if role == "tool":
            pairs.result(message["tool_call_id"])
            _need(isinstance(message["content"], str), "a result may hold only text")
        else:
            pairs.settle()
            _need(role != previous, "roles must alternate")  # As many chat templates demand.
            _need(message.get("content") or message.get("tool_calls"), "a message is empty")
        for call in message.get("tool_calls", []):
            function = call["function"]
            pairs.call(call["id"], function["name"], json.loads(function["arguments"]))
        previous = role
    pairs.settle()
    _need(body.get("tools") != [], "an empty list is not allowed")


def _check_responses(body: Json) -> None:
    pairs = _Pairs()
    for item in body["input"]:
        kind = item.get("type", "message")
        if kind == "function_call":
            pairs.call(item["call_id"], item["name"], json.loads(item["arguments"]))
        elif kind == "custom_tool_call":
            pairs.call(item["call_id"], item["name"], {})
        elif kind in ("function_call_output", "custom_tool_call_output"):
            pairs.result(item["call_id"])
        elif kind == "reasoning":
            sealed = item["encrypted_content"].startswith("sealed:")
            _need(sealed, "The encrypted content could not be verified")
        elif item["role"] == "user":
            pairs.settle()
    pairs.settle()


def _check_ollama(body: Json) -> None:
    waiting = 0
    for message in body["messages"]:
        _need(bool(waiting) == (message["role"] == "tool"), "calls and results do not pair up")
        calls = message.get("tool_calls", [])
        waiting += len(calls) - (message["role"] == "tool")
        for call in calls:
            _need(isinstance(call["function"]["arguments"], dict), "cannot unmarshal arguments")
    _need(not waiting, "a call has no result")


CHECKS = {
    "anthropic": _check_anthropic,
    "chat": _check_chat,
    "responses": _check_responses,
    "ollama": _check_ollama,
}


def without_cache_marks(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: without_cache_marks(v) for k, v in value.items() if k != "cache_control"}
    return list(map(without_cache_marks, value)) if isinstance(value, list) else value


def tokens_in(text: str) -> int:
    """Count JSON as a provider might: four characters a token, and 1,500 for a picture."""
    text, pictures = _PICTURE.subn("", text)
    return len(text) // 4 + 1500 * pictures


def over_limit(dialect: str, body: Json, model: Json) -> Fail | None:
    """Return the error for a request that is too large for the service, or for this listing."""
    text = json.dumps(body, ensure_ascii=False)
    if len(text) > MAX_BYTES.get(dialect, len(text)):
        return Fail(413, "Request exceeds the maximum allowed number of bytes.")
    if dialect == "anthropic" and text.count('"type": "image"') > MAX_CLAUDE_PICTURES:
        return Fail(400, f"Too much media: 0 document pages + images > {MAX_CLAUDE_PICTURES}")
    if body.get("max_tokens", 0) > (most := model.get("max_tokens", float("inf"))):
        return Fail(400, f"max_tokens: {body['max_tokens']} > {most}, which is the maximum allowed")
    context = body.get("options", {}).get("num_ctx") or model["max_input_tokens"]
    return too_long(dialect, tokens, context) if (tokens := tokens_in(text)) > context else None


class ThinkingChain:
    """Claude's binding of each thinking block to the request before it, and to the block before.

    Blocks may be left out from the start, but not from between others.
    """

    def __init__(self, body: Json, betas: str) -> None:
        """Check a request. Raises if it has an outdated block and does not ask to drop that."""
        thinking = body.get("thinking", {})
        for option, beta in _BETAS.items():
            is_beta = thinking.get(option) not in (None, "summarized", "omitted")
            _need(
                not is_beta or beta in betas, f"thinking.{option}: Extra inputs are not permitted"
            )
        may_drop = thinking.get("block_binding", {}).get("prefix_mismatch_behavior") == "drop_block"
        self.dropped = 0
        self._read, self._last = hashlib.sha256(), ""
        self._add([body.get("system"), body.get("tools")])
        for number, message in enumerate(body["messages"]):
            content = message["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            for block in (each for each in blocks if each["type"] == "thinking"):
                prefix, before = block["signature"].split("|")[-2:]
                if prefix == self._prefix() and self._last in ("", before):
                    self._last = _short(block["signature"])
                else:
                    _need(may_drop, f"messages.{number}.content.0: {BOUND_THINKING}")
                    self.dropped += 1
            self._add([message["role"], [each for each in blocks if each["type"] != "thinking"]])

    def sign(self, thinking: str) -> str:
        """Sign the reply's next block."""
        signature = f"sealed:{thinking}|{self._prefix()}|{self._last}"
        self._last = _short(signature)
        return signature

    def _add(self, value: Any) -> None:
        self._read.update(json.dumps(without_cache_marks(value), sort_keys=True).encode())

    def _prefix(self) -> str:
        return self._read.hexdigest()[:8]


def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
