"""What the rest of the studio knows about a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from studio.base.records.conversation import Message, ModelSaid, StopReason, ToolSpec, Usage


@dataclass(frozen=True)
class ModelInfo:
    id: str
    label: str
    context_tokens: int | None = None
    uses_tools: bool | None = None
    """None when the server does not say; the same holds for `sees_pictures`."""
    sees_pictures: bool | None = None


@dataclass(frozen=True)
class Limits:
    context_tokens: int
    reply_tokens: int
    """The part of the context to keep free for one reply."""
    sees_pictures: bool = True
    """False if the model is known not to."""


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[Message]
    """The history. It starts with a UserSaid, and every tool call is followed by its ToolSaid."""
    tools: Sequence[ToolSpec]


@dataclass(frozen=True)
class Reply:
    message: ModelSaid
    stop: StopReason
    usage: Usage


@dataclass(frozen=True)
class TextArrived:
    text: str


@dataclass(frozen=True)
class Busy:
    """The model is at work on something that is not shown: thinking, or a tool's arguments."""

    tool: str | None
    characters: int


@dataclass(frozen=True)
class Retrying:
    """The attempt failed and will be repeated; text that it streamed is void."""

    reason: str
    """Empty if there is nothing to tell the creator."""
    seconds: float


@dataclass(frozen=True)
class Billed:
    """What the attempt under way has cost so far, as counted or else estimated.

    It is owed if the attempt has failed or is stopped. Otherwise the reply's own figures hold.
    """

    usage: Usage
    has_failed: bool = False


Progress = TextArrived | Busy | Retrying | Billed


class Model(Protocol):
    """A model. Its methods never block the caller's event loop, and stop when canceled.

    Every failure is a `studio.models.errors.ModelError`.
    """

    async def limits(self) -> Limits: ...

    async def complete(
        self, request: Request, on_progress: Callable[[Progress], None]
    ) -> Reply: ...

    async def close(self) -> None: ...
