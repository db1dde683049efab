"""Passes on the model's words and usage, whether or not its reply was streamed."""

from msgspec.structs import astuple

from studio.base.records.conversation import Usage
from studio.engines.external.claude.messages import (
    Body,
    ClaudeTokens,
    ContentBlock,
    StreamEvent,
    blocks,
    read,
)
from studio.engines.external.interface import AgentHost

_BROKE_OFF = "The model's reply broke off."


class ReplyStream:
    def __init__(self, host: AgentHost) -> None:
        self._host = host
        self._unconfirmed = ""
        """Streamed text, until Claude Code repeats it as a whole block."""
        self._tokens: ClaudeTokens | None = None
        """The usage so far, while a stream is open."""
        self._reply_id = ""
        """The id of the latest reply."""

    def on_event(self, event: StreamEvent) -> None:
        match event.type:
            case "message_start":
                self._begin(read(Body, event.message))
            case "content_block_start" if (
                "thinking" in read(ContentBlock, event.content_block).type
            ):
                self._host.thinking()
            case "content_block_delta" if (
                delta := read(ContentBlock, event.delta)
            ).type == "text_delta":
                self._unconfirmed += delta.text
                self._host.text(delta.text)
            case "message_delta" if self._tokens:
                figures = map(max, astuple(self._tokens), astuple(read(ClaudeTokens, event.usage)))
                self._tokens = ClaudeTokens(*figures)
            case "message_stop":
                self._count()

    def on_message(self, body: Body) -> None:
        if body.id and body.id != self._reply_id:
            self._begin(body)
            self._count()
        for text in (block.text for block in blocks(body.content) if block.type == "text"):
            if not self._unconfirmed:
                self._host.text(text)
            self._unconfirmed = ""

    def retrying(self, reason: str, seconds: float) -> None:
        self._unconfirmed = ""
        self._host.retrying(reason, seconds)

    def _begin(self, body: Body) -> None:
        self._count()
        if self._unconfirmed.strip():
            self.retrying(_BROKE_OFF, 0)
        self._host.message_ended()
        self._unconfirmed, self._reply_id, self._tokens = (
            "",
            body.id,
            read(ClaudeTokens, body.usage),
        )

    def _count(self) -> None:
        if self._tokens:
            fresh, stored, cached, output = (max(0, each) for each in astuple(self._tokens))
            self._tokens = None
            self._host.used(Usage(fresh + stored + cached, output, cached))
