"""What a turn is given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from studio.base import events
from studio.base.conversation import File, ModelChoice
from studio.chat.activity import Activity
from studio.chat.recorder import Recorder
from studio.chat.store import ChatStore
from studio.chat.supplies import Supplies
from studio.engines.interface import Engine
from studio.games.workshop import Workshop
from studio.guard.doorman import Doorman
from studio.guard.grants import Secrets
from studio.guard.guardrails import Guardrails
from studio.models.interface import Model


@dataclass(frozen=True)
class Means:
    """What a turn needs from the rest of the studio."""

    engine: Engine
    open_model: Callable[[ModelChoice], Awaitable[Model]]
    secrets: Secrets
    attended: bool
    """Whether a person is there to answer a card."""


@dataclass(frozen=True)
class Desk:
    """What a turn needs from its chat."""

    workshop: Workshop
    supplies: Supplies
    doorman: Doorman
    guardrails: Guardrails
    store: ChatStore
    recorder: Recorder
    next_steering: Callable[[], "Said | None"]
    """The next message that joins the turn. It is stored by then."""
    on_activity: Callable[[Activity], None]

    def say_busy(self, text: str) -> None:
        self.on_activity(Activity(text))

    def emit(self, event: events.Event) -> events.Event:
        return self.recorder.emit(event)

    def history(self) -> list[events.Event]:
        return self.store.since_summary(self.recorder.session)


class Said(NamedTuple):
    event: events.UserMessage
    files: Sequence[File]
