"""What every engine is given, and what it must do."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from studio.base.conversation import ModelChoice, Picture, ToolSpec, Usage
from studio.base.events import Event, UserMessage
from studio.base.playtest import Move, Report
from studio.guard.guardrail_filter import GuardrailFilter
from studio.guard.tool_guard import ToolGuard
from studio.hooks import Hooks
from studio.models.interface import Busy
from studio.sandbox import ProcessSandbox
from studio.workspace.workspace import Workspace

Playtest = Callable[[Sequence[Move]], Awaitable[Report]]


class Meter(Protocol):
    """For requests to a model that do not go through `TurnContext.model`."""

    def admit(self) -> None:
        """Raises, if the chat or the turn has spent all that it may."""

    def charge(self, usage: Usage) -> None: ...


class Served(NamedTuple):
    text: str
    ok: bool
    pictures: tuple[Picture, ...] = ()


class Servers(Protocol):
    """The user's MCP servers."""

    @property
    def specs(self) -> Sequence[ToolSpec]: ...

    async def call(self, name: str, arguments: dict[str, Any]) -> Served:
        """For one of `specs`, once the guard has admitted it. The text is not masked or cut."""


@dataclass(frozen=True)
class TurnContext:
    game: Path
    game_id: str
    chat: str
    choice: ModelChoice
    meter: Meter
    workspace: Workspace
    sandbox: ProcessSandbox
    tool_guard: ToolGuard
    hooks: Hooks
    model: GuardrailFilter
    """The model behind the guardrails, which also judge each call and result."""
    history: Sequence[Event]
    """The chat since its last summary, ending with what the creator or the studio has just said.

    If there is a summary, its Compacted event comes first.
    """
    emit: Callable[[Event], Event]
    """Gives the event back as it is stored, with its `seq`."""
    take_steering: Callable[[], Awaitable[Sequence[UserMessage]]]
    """What the creator has said since the last call. It is emitted already."""
    on_busy: Callable[[Busy], None]
    """Progress that is shown and not stored."""
    playtest: Playtest
    install: Callable[[Sequence[str], bool], Awaitable[str]]
    """Asks the creator, adds these packages (as tools, if true), and says what it did."""
    servers: Servers | None = None
    """Set by `with_user_servers`."""


Engine = Callable[[TurnContext], Awaitable[None]]
"""Runs one turn to its end, or raises StudioError. When canceled, it leaves no process behind.

The chat closes any reply or tool call that an engine leaves open.
"""
