"""What Claude Code says, as far as the studio needs it."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

_S = TypeVar("_S", bound=Struct)


class ContentBlock(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: str | list[Any] = ""
    is_error: bool = False


class ClaudeTokens(Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class Body(Struct):
    id: str = ""
    model: str = ""
    content: list[Any] = []
    usage: Any = None


class StreamEvent(Struct):
    type: str = ""
    message: Any = None
    content_block: Any = None
    delta: Any = None
    usage: Any = None


class ClaudeMessage(Struct):
    """An `assistant` or a `user` message."""

    message: Any = None
    uuid: str = ""
    error: str = ""
    tool_use_result: Any = None


class System(Struct):
    subtype: str = ""
    mcp_servers: list[Any] = []
    attempt: int = 0
    retry_delay_ms: float = 0
    error_status: int = 0
    error: str = ""


class McpServerStatus(Struct):
    name: str = ""
    status: str = ""


class Limit(Struct):
    status: str = ""
    is_using_overage: bool = field(default=False, name="isUsingOverage")
    resets_at: float = field(default=0, name="resetsAt")
    """A Unix time."""


class Result(Struct):
    subtype: str = ""
    is_error: bool = False
    result: str = ""
    errors: list[str] = []
    stop_reason: str = ""
    terminal_reason: str = ""
    api_error_status: int = 0


class ControlRequest(Struct):
    subtype: str = ""
    callback_id: str = ""
    tool_name: str = ""
    tool_use_id: str = ""
    input: dict[str, Any] | None = None


class ControlResponse(Struct):
    subtype: str = ""
    request_id: str = ""
    error: str = ""


def read(kind: type[_S], given: object) -> _S:
    """Convert a value, taking a field of the wrong type as missing so that the rest is kept."""
    fields = given if isinstance(given, dict) else {}
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError:
        return msgspec.convert({k: v for k, v in fields.items() if _fits(kind, {k: v})}, kind)


def blocks(content: list[Any]) -> list[ContentBlock]:
    return [read(ContentBlock, each) for each in content]


def _fits(kind: type[Struct], fields: dict[str, Any]) -> bool:
    try:
        msgspec.convert(fields, kind)
    except msgspec.ValidationError:
        return False
    return True
