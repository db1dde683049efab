"""What every engine is given, and what it must do."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from studio.base.records.conversation import ModelChoice, Picture, ToolSpec, Usage
from studio.base.records.events import Event, UserMessage
from studio.base.records.playtest import Move, Report
from studio.engines.model_keys import ModelKeys
from studio.guard.guardrail_filter import GuardrailFilter
from studio.guard.tool_guard import ToolGuard
from studio.hooks import Hooks
from studio.models.interface import Busy, Model
from studio.sandbox import ProcessSandbox
from studio.workspace.checks.comparison import CheckComparison
from studio.workspace.generated.generator import Budget
from studio.workspace.live_player import LivePlayer
from studio.workspace.workspace import Workspace


class Meter(Protocol):
    """Counts spending, also for requests that do not go through `TurnContext.model`."""

    spent: int
    """Tokens, in this turn."""

    @property
    def picture_budget(self) -> Budget: ...

    def admit(self) -> None:
        """Raise if the chat or the turn has spent all that it may."""

    def charge(self, usage: Usage) -> None: ...


class ServerResult(NamedTuple):
    """What one of the user's MCP servers answered to a call."""

    text: str
    ok: bool
    pictures: tuple[Picture, ...] = ()


class Servers(Protocol):
    """The user's MCP servers."""

    @property
    def specs(self) -> Sequence[ToolSpec]: ...

    async def call(self, name: str, arguments: dict[str, Any]) -> ServerResult:
        """Call one of `specs` that the guard has admitted. The text is not masked or cut."""


@dataclass(frozen=True, kw_only=True)
class TurnContext:
    """All that the repair loop, an engine and the tools may use. A turn builds it once."""

    workspace: Workspace
    sandbox: ProcessSandbox
    """The workspace's main sandbox, as it was when the turn began."""
    chat: str
    choice: ModelChoice
    keys: ModelKeys
    model: GuardrailFilter
    """The model behind the guardrails, which also judge each call and result."""
    meter: Meter
    open_tester: Callable[[], AbstractAsyncContextManager[Model]]
    """Open the model that tests the game, metered and not screened."""
    tool_guard: ToolGuard
    hooks: Hooks
    read_history: Callable[[], Sequence[Event]]
    """Read the chat since its last summary, as a model may see it.

    If there is a summary, its Compacted event comes first. When an engine starts, the history ends
    with what the creator or the studio has just said.
    """
    read_whole_history: Callable[[], Awaitable[Sequence[Event]]]
    """Read the chat from its start, as a model may see it."""
    emit: Callable[[Event], Event]
    """Store and show an event, and return it with its `seq`."""
    show_progress: Callable[[str | Busy], None]
    """Show what is going on, without storing it."""
    take_steering: Callable[[], Awaitable[Sequence[UserMessage]]]
    """Take what the creator has said since the last call. It is emitted already."""
    playtest: Callable[[Sequence[Move]], Awaitable[Report]]
    """Play-test the game with these moves, or with none by itself. The report is masked."""
    player: LivePlayer
    """The game that the agent plays step by step. It ends with the turn."""
    checks: CheckComparison
    install: Callable[[Sequence[str], bool], Awaitable[str]]
    """Ask the creator, add these packages (as build tools, if true), and say what was done."""
    install_art: Callable[[], Awaitable[None]]
    """Ask the creator, and install the art library. Raises StudioError if it is not installed."""

    @property
    def game(self) -> Path:
        """The game's folder."""
        return self.workspace.game.folder

    @property
    def game_id(self) -> str:
        return self.workspace.game.id


Engine = Callable[[TurnContext], Awaitable[None]]
"""Let the agent work until it ends, or raise StudioError. When canceled, leave no process behind.

A turn calls it again for each repair. The chat closes any reply or tool call that it leaves open.
"""
