"""What a turn is given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from studio.base import events
from studio.base.conversation import File, ModelChoice
from studio.chat.activity import Activity
from studio.chat.install_approvals import InstallApprovals
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.recorder import EventRecorder
from studio.engines.interface import Engine
from studio.guard.grants import Secrets
from studio.guard.guardrails import Guardrails
from studio.guard.tool_guard import ToolGuard
from studio.models.interface import Model
from studio.workspace.workspace import Workspace


@dataclass(frozen=True)
class TurnServices:
    """What a turn needs from the rest of the studio."""

    engine: Engine
    open_model: Callable[[ModelChoice], Awaitable[Model]]
    secrets: Secrets
    attended: bool
    """Whether a person is there to answer a card."""


@dataclass(frozen=True)
class Desk:
    """What a turn needs from its chat."""

    workspace: Workspace
    installs: InstallApprovals
    tool_guard: ToolGuard
    guardrails: Guardrails
    store: ChatStore
    recorder: EventRecorder
    next_steering: Callable[[], "IncomingMessage | None"]
    """The next message that joins the turn. It is stored by then."""
    on_activity: Callable[[Activity], None]

    def say_busy(self, text: str) -> None:
        self.on_activity(Activity(text))

    def emit(self, event: events.Event) -> events.Event:
        return self.recorder.emit(event)

    def history(self) -> list[events.Event]:
        return self.store.since_summary(self.recorder.session)


class IncomingMessage(NamedTuple):
    event: events.UserMessage
    files: Sequence[File]
