"""What each real model API refuses in a request. A check raises if the request breaks a rule."""

import json
import re
from typing import Any

Json = dict[str, Any]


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
                sealed = block["signature"] == f"sealed:{block['thinking']}"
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
