"""Reads the usage, and any error, from a reply as it passes. No I/O."""

import json
import re
from typing import Any

from msgspec.structs import replace

from studio.base.records.conversation import Usage
from studio.engines.gateway.routes import Api
from studio.models.dialect import Json, cost_in, count, dig

_MAX_EVENT_BYTES = 32 << 20  # The last event of a response repeats all of it.
_LAST = ("message_stop", "response.completed", "response.incomplete", "response.failed")
_BYTES_A_TOKEN = 4
_BASE64 = re.compile(rb"[A-Za-z0-9+/]{1000,}")  # A picture costs far less than its length.


class UsageParser:
    def __init__(self, api: Api, *, is_stream: bool) -> None:
        self._api, self._is_stream = api, is_stream
        self._pending = bytearray()
        self._usage: Json = {}
        self._events = 0
        self.error: Any = None
        self.has_begun = False
        """Whether the model has written anything. A request that is turned away costs nothing."""
        self.is_complete = False

    def feed(self, chunk: bytes) -> None:
        *ended, rest = chunk.split(b"\n") if self._is_stream else [chunk]
        for piece in ended:
            self._pending += piece
            self.finish()
        if len(self._pending) < _MAX_EVENT_BYTES:
            self._pending += rest

    def finish(self) -> None:
        """Read what is pending as a whole line or body."""
        text = bytes(self._pending).removeprefix(b"data:").strip()
        self._pending.clear()
        if text == b"[DONE]":
            self.is_complete = True
        if not text.startswith(b"{"):
            return
        try:
            event = json.loads(text)
        except (ValueError, RecursionError):
            return
        self._events += 1
        self.has_begun = self.has_begun or _has_output(event)
        for holder in (event, event.get("message"), event.get("response")):
            if isinstance(usage := dig(holder, "usage"), dict):
                # A later event may give a zero for what an earlier one has counted.
                self._usage = usage | self._usage | {k: v for k, v in usage.items() if v}
            self.error = dig(holder, "error") or self.error
        if event.get("type") == "error":
            self.error = self.error or event
        self.is_complete |= event.get("type") in _LAST

    def usage_so_far(self, request: bytes) -> Usage:
        """Estimate the usage of a reply that has broken off, or that the agent has hung up on.

        It is billed, but its figures come last.
        """
        known = self.usage() or Usage()
        prompt = known.input_tokens or len(_BASE64.sub(b"", request)) // _BYTES_A_TOKEN
        answered = max(known.output_tokens, self._events)
        return replace(known, input_tokens=prompt, output_tokens=answered)

    def usage(self) -> Usage | None:
        if not (usage := self._usage):
            return None
        chat = self._api == "chat"
        prompt, reply = ("prompt", "completion") if chat else ("input", "output")
        whole = count(usage, f"{prompt}_tokens")
        cached = count(usage, f"{prompt}_tokens_details", "cached_tokens")
        written = count(usage, f"{prompt}_tokens_details", "cache_write_tokens")
        if self._api == "messages":
            cached = count(usage, "cache_read_input_tokens")
            written = count(usage, "cache_creation_input_tokens")
            whole += cached + written
        return Usage(whole, count(usage, f"{reply}_tokens"), cached, cost_in(usage), written)


def _has_output(event: Json) -> bool:
    """Tell whether an event holds a piece of the reply. A chat's first one only names its role."""
    choices = event.get("choices")
    delta = dig(choices[0] if isinstance(choices, list) and choices else event, "delta")
    return any(v for k, v in delta.items() if k != "role") if type(delta) is dict else bool(delta)
