"""Rewrites the Responses API to the part of it that servers other than OpenAI's know. No I/O.

Ollama drops developer messages for most Qwen models, and renames tools in a namespace so that Codex
refuses their calls. llama.cpp and LM Studio drop or refuse a namespace, and llama.cpp refuses a
picture in a tool's result.

Invariant: a history that only grew still only grows, so the server's cache holds.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from studio.models.dialect import Json, dig

_INSTRUCTING = ("developer", "system")
_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_USUAL_NAMESPACE = "functions"  # Of the tools that have none.
_LONGEST_NAME = 64
_MAX_LINE_BYTES = 32 << 20
_PICTURES = {"type": "input_text", "text": "The pictures in the results above:"}


class PlainResponses:
    """Simplifies one request, and gives the calls in its reply their namespaces back."""

    def __init__(self) -> None:
        self._members: dict[str, tuple[str, str]] = {}
        """The namespace and own name of each tool that had one, by its flat name."""
        self._offered: list[Any] = []
        self._pending = bytearray()

    def simplify(self, request: Json) -> None:
        tools, items = _objects(request.get("tools")), _objects(request.get("input"))
        for item in items:
            tools += _objects(item.get("tools")) if item.get("type") == "additional_tools" else []
        if tools:
            request["tools"] = list(self._flattened(tools))
            self._offered = [each.get("name") for each in request["tools"]]
        if isinstance(request.get("tool_choice"), dict):
            request["tool_choice"] = _without_namespace(request["tool_choice"])
        if not items:
            return
        items = [each for each in items if each.get("type") != "additional_tools"]
        texts = [request.get("instructions")]
        while items and items[0].get("role") in _INSTRUCTING:
            texts.append(_text_of(items.pop(0).get("content")))
        if instructions := "\n\n".join(each for each in texts if each and isinstance(each, str)):
            request["instructions"] = instructions
        request["input"] = list(_plain_items(items))

    def feed(self, chunk: bytes, *, is_stream: bool) -> bytes:
        """Take a piece of the reply, and return the lines that are now whole."""
        if not self._members:
            return chunk
        self._pending += chunk
        if len(self._pending) > _MAX_LINE_BYTES:
            return self.rest()
        if not is_stream or b"\n" not in chunk:
            return b""
        *lines, self._pending = self._pending.split(b"\n")
        return b"".join(self._restored(bytes(line)) + b"\n" for line in lines)

    def rest(self) -> bytes:
        """Return what was held back, once the reply has ended."""
        held, self._pending = bytes(self._pending), bytearray()
        return self._restored(held)

    def _flattened(self, tools: list[Json]) -> Iterator[Json]:
        for tool in tools:
            if tool.get("type") != "namespace":
                yield tool
                continue
            for member in _objects(tool.get("tools")):
                names = (str(tool.get("name")), str(member.get("name")))
                self._members[_flat_name(*names)] = names
                yield member | {"name": _flat_name(*names)}

    def _restored(self, line: bytes) -> bytes:
        if not any(f'"{kind}"'.encode() in line for kind in _CALLS):
            return line
        head, brace, tail = line.partition(b"{")
        try:
            event = json.loads(brace + tail)
        except (ValueError, RecursionError):
            return line
        items = [event.get("item"), *_objects(dig(event, "response", "output"))]
        for item in _objects([*items, *_objects(event.get("output"))]):
            if item.get("type") in _CALLS and (member := self._member(item.get("name"))):
                item["namespace"], item["name"] = member
        return head + json.dumps(event).encode() + b"\r" * line.endswith(b"\r")

    def _member(self, name: object) -> tuple[str, str] | None:
        """Find the tool that a call means. The studio's instructions name it with no prefix."""
        if name in self._offered:
            return self._members.get(str(name))
        meant = [each for each in self._members.values() if name in (each[1], ".".join(each))]
        return meant[0] if len(meant) == 1 else None


def _plain_items(items: list[Json]) -> Iterator[Json]:
    """Yield the history with flat names, and the pictures of results in a message after those."""
    pictures: list[Json] = []
    for item, following in zip(items, [*items[1:], {}], strict=False):
        if item.get("role") in _INSTRUCTING:  # Many templates allow a system message only first.
            item = item | {"role": "user"}
        elif item.get("type") in _CALLS:
            item = _without_namespace(item)
        elif item.get("type") in _RESULTS and isinstance(parts := item.get("output"), list):
            pictures += [each for each in _objects(parts) if each.get("type") == "input_image"]
            item = item | {"output": _text_of(parts)}
        yield item
        if pictures and following.get("type") not in _RESULTS:
            yield {"type": "message", "role": "user", "content": [_PICTURES, *pictures]}
            pictures = []


def _without_namespace(call: Json) -> Json:
    plain = dict(call)
    if namespace := plain.pop("namespace", None):
        plain["name"] = _flat_name(str(namespace), str(call.get("name")))
    return plain


def _flat_name(namespace: str, name: str) -> str:
    flat = name if namespace == _USUAL_NAMESPACE else f"{namespace.rstrip('_')}__{name}"
    if len(flat) <= _LONGEST_NAME:
        return flat
    digest = hashlib.sha256(flat.encode(errors="replace")).hexdigest()[:8]
    return f"{flat[: _LONGEST_NAME - 9]}_{digest}"


def _text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(str(part["text"]) for part in _objects(content) if "text" in part)


def _objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
