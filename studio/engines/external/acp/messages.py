"""The parts of the Agent Client Protocol, version 1, that the studio reads.

These and `peer` stand in for the `agent-client-protocol` library. Importing that takes 0.8 s,
which the first message would wait for, and its connection would replace the `Wire` that finds an
agent's crash, hang or endless line. The studio needs a dozen of its shapes.
"""

import contextlib
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field

VERSION = 1
AUTH_REQUIRED = -32000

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
