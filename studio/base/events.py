"""What happens in a chat. Events are stored before they are shown, and never change."""

from typing import Literal

from msgspec import Struct

from studio.base.conversation import (
    ModelChoice,
    Picture,
    StopReason,
    Thinking,
    ToolRequest,
    Usage,
)

TurnStatus = Literal["completed", "canceled", "failed", "interrupted"]
ToolStatus = Literal["ok", "error", "canceled", "interrupted"]


class Envelope(Struct, frozen=True, kw_only=True, tag_field="type"):
    """The event log fills these in."""

    seq: int = 0
    session: str = ""
    turn: str = ""
    time: float = 0.0


class TurnStarted(Envelope, frozen=True, tag="turn_started"):
    model: ModelChoice


class UserMessage(Envelope, frozen=True, tag="user_message"):
    text: str
    pictures: tuple[Picture, ...] = ()


class TextDelta(Envelope, frozen=True, tag="text_delta"):
    text: str


class Retried(Envelope, frozen=True, tag="retried"):
    """A request to the model failed and is repeated. The deltas of that attempt are void."""

    reason: str
    seconds: float


class AssistantMessage(Envelope, frozen=True, tag="assistant_message"):
    text: str
    calls: tuple[ToolRequest, ...] = ()
    stop: StopReason = "end"
    usage: Usage = Usage()
    thinking: Thinking | None = None


class ToolCall(Envelope, frozen=True, tag="tool_call"):
    """The call is about to run."""

    id: str
    name: str
    arguments: str


class FileSeen(Struct, frozen=True):
    """The file that a tool read or wrote."""

    path: str
    version: str
    """A digest of its bytes afterwards."""
    diff: str = ""
    """Empty unless the tool changed it."""


class ToolResult(Envelope, frozen=True, tag="tool_result"):
    id: str
    name: str
    status: ToolStatus
    text: str
    file: FileSeen | None = None
    pictures: tuple[Picture, ...] = ()


class Nudged(Envelope, frozen=True, tag="nudged"):
    """The studio told the model something, in the creator's place."""

    text: str


class Notice(Envelope, frozen=True, tag="notice"):
    """The studio tells the creator something; the model does not read it."""

    text: str
    quarantine_id: str | None = None


class Failure(Struct, frozen=True):
    code: str
    message: str
    next_step: str


class TurnFinished(Envelope, frozen=True, tag="turn_finished"):
    status: TurnStatus
    error: Failure | None = None


Event = (
    TurnStarted
    | UserMessage
    | TextDelta
    | Retried
    | AssistantMessage
    | ToolCall
    | ToolResult
    | Nudged
    | Notice
    | TurnFinished
)
