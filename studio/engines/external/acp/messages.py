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


class Shape(Struct, rename="camel"):
    pass


_S = TypeVar("_S", bound=Shape)


def read(value: object, shape: type[_S]) -> _S:
    """A field of the wrong type counts as absent. Raises ValidationError if it is needed."""
    kept = {}
    for each in msgspec.structs.fields(shape):
        if isinstance(value, dict) and each.encode_name in value:
            given = value[each.encode_name]
            with contextlib.suppress(msgspec.ValidationError):
                is_shape = isinstance(each.type, type) and issubclass(each.type, Shape)
                kept[each.name] = (read if is_shape else msgspec.convert)(given, each.type)
        if each.required and each.name not in kept:
            raise msgspec.ValidationError(f"`{each.encode_name}` is missing or of the wrong type")
    return shape(**kept)


def read_each(values: list[Any], shape: type[_S]) -> list[_S]:
    found = []
    for value in values:
        with contextlib.suppress(msgspec.ValidationError):
            found.append(read(value, shape))
    return found


class AcpCapabilities(Shape):
    load_session: bool = False
    prompt_capabilities: dict[str, Any] = {}
    mcp_capabilities: dict[str, Any] = {}
    session_capabilities: dict[str, Any] = {}

    def has(self, name: str) -> bool:
        """An empty object says yes."""
        return isinstance(self.session_capabilities.get(name), dict)


class Greeting(Shape):
    protocol_version: int = 0
    agent_capabilities: AcpCapabilities = field(default_factory=AcpCapabilities)


class SessionOpened(Shape):
    session_id: str = ""
    config_options: list[Any] = []


class ConfigOption(Shape):
    id: str
    category: str = ""
    current_value: str = ""
    options: list[Any] = []


class SettingValue(Shape):
    """Or a group of them."""

    value: str = ""
    options: list[Any] = []


class AcpTokens(Shape):
    input_tokens: Count = 0
    """Without the cached ones."""
    output_tokens: Count = 0
    thought_tokens: Count = 0
    cached_read_tokens: Count = 0
    cached_write_tokens: Count = 0


class PromptResult(Shape):
    stop_reason: str = ""
    usage: AcpTokens = field(default_factory=AcpTokens)


class News(Shape):
    session_id: str
    update: dict[str, Any]


class AcpBlock(Shape):
    text: str = ""


class Chunk(Shape):
    content: AcpBlock = field(default_factory=AcpBlock)
    message_id: str = ""


class ToolNews(Shape):
    """What is empty has not changed."""

    tool_call_id: str
    name: str = ""
    title: str = ""
    kind: str = ""
    status: str = ""
    content: list[Any] = []
    locations: list[Any] = []
    raw_input: dict[str, Any] = {}
    raw_output: Any = None


class Diff(Shape):
    path: str
    new_text: str
    old_text: str | None = None


class Location(Shape):
    path: str


class Asking(Shape):
    tool_call: ToolNews
    options: list[Any] = []


class PermissionOption(Shape):
    option_id: str
    kind: str
