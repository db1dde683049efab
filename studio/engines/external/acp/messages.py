"""The parts of the Agent Client Protocol, version 1, that the studio reads.

The `agent-client-protocol` library (1.1) is not used. Importing it takes over a second of CPU time,
which the first message would wait for. Its connection limits neither a line nor the open requests,
lets notifications overtake each other, and goes on after a handler has failed; its types can refuse
a whole tool call for one odd field.
"""

import contextlib
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from studio.base.jsonrpc import SERVER_ERROR

VERSION = 1
AUTH_REQUIRED = SERVER_ERROR

Count = Annotated[int, Meta(ge=0, le=1 << 40)]


class AcpStruct(Struct, rename="camel"):
    pass


_S = TypeVar("_S", bound=AcpStruct)


def read(value: object, kind: type[_S]) -> _S:
    """Convert a value, taking a field of the wrong type as absent.

    Raises ValidationError if that field is required.
    """
    kept = {}
    for each in msgspec.structs.fields(kind):
        if isinstance(value, dict) and each.encode_name in value:
            arguments = value[each.encode_name]
            with contextlib.suppress(msgspec.ValidationError):
                is_nested = isinstance(each.type, type) and issubclass(each.type, AcpStruct)
                kept[each.name] = (read if is_nested else msgspec.convert)(arguments, each.type)
        if each.required and each.name not in kept:
            raise msgspec.ValidationError(f"`{each.encode_name}` is missing or of the wrong type")
    return kind(**kept)


def read_each(values: list[Any], kind: type[_S]) -> list[_S]:
    """Convert each value that fits, and skip the others."""
    found = []
    for value in values:
        with contextlib.suppress(msgspec.ValidationError):
            found.append(read(value, kind))
    return found


class AcpCapabilities(AcpStruct):
    load_session: bool = False
    prompt_capabilities: dict[str, Any] = {}
    mcp_capabilities: dict[str, Any] = {}
    session_capabilities: dict[str, Any] = {}

    def has(self, name: str) -> bool:
        """Tell whether it has a session capability. An empty object says yes."""
        return isinstance(self.session_capabilities.get(name), dict)


class InitializeResult(AcpStruct):
    protocol_version: int = 0
    agent_capabilities: AcpCapabilities = field(default_factory=AcpCapabilities)


class SessionOpened(AcpStruct):
    session_id: str = ""
    config_options: list[Any] = []


class ConfigOption(AcpStruct):
    id: str
    category: str = ""
    current_value: str = ""
    options: list[Any] = []


class OptionValue(AcpStruct):
    """One value of an option, or a group of them."""

    value: str = ""
    options: list[Any] = []


class AcpTokens(AcpStruct):
    input_tokens: Count = 0
    """The input tokens that were not cached."""
    output_tokens: Count = 0
    thought_tokens: Count = 0
    cached_read_tokens: Count = 0
    cached_write_tokens: Count = 0


class PromptResult(AcpStruct):
    stop_reason: str = ""
    usage: AcpTokens = field(default_factory=AcpTokens)


class SessionUpdate(AcpStruct):
    session_id: str
    update: dict[str, Any]


class AcpBlock(AcpStruct):
    text: str = ""


class Chunk(AcpStruct):
    content: AcpBlock = field(default_factory=AcpBlock)
    message_id: str = ""


class ToolCallUpdate(AcpStruct):
    """A change to a tool call. What is empty has not changed."""

    tool_call_id: str
    name: str = ""
    title: str = ""
    kind: str = ""
    status: str = ""
    content: list[Any] = []
    locations: list[Any] = []
    raw_input: dict[str, Any] = {}
    raw_output: Any = None


class Diff(AcpStruct):
    path: str
    new_text: str
    old_text: str | None = None


class Location(AcpStruct):
    path: str


class PermissionRequest(AcpStruct):
    tool_call: ToolCallUpdate
    options: list[Any] = []


class PermissionOption(AcpStruct):
    option_id: str
    kind: str
