"""Stores a turn's events, and only then lets them be shown."""

import asyncio
from collections.abc import Callable

from studio.base.errors import StudioError
from studio.base.records.events import Event, TextDelta
from studio.base.text import whole_text
from studio.chat.activity import Activity
from studio.chat.store.chat_store import ChatStore

_MERGE_SECONDS = 0.04  # Text still looks fluid, at a fraction of the writes.


class EventRecorder:
    def __init__(
        self, store: ChatStore, session: str, turn: str, show: Callable[[Event | Activity], None]
    ) -> None:
        self._store, self.session, self.turn, self.show = store, session, turn, show
        self._pieces: list[str] = []
        self._timer: asyncio.TimerHandle | None = None

    def emit(self, event: Event) -> Event:
        """Store and show an event. Text deltas are merged for a moment first."""
        if isinstance(event, TextDelta):
            self._pieces.append(event.text)
            if self._timer is None:
                self._timer = asyncio.get_running_loop().call_later(_MERGE_SECONDS, self._on_time)
            return event
        self.flush()
        self.show(stored := self._store.append(self.session, self.turn, event))
        return stored

    def show_activity(self, text: str) -> None:
        self.show(Activity(text))

    def history(self) -> list[Event]:
        """Read the chat since its last summary."""
        return self._store.since_summary(self.session)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self._pieces:
            delta = TextDelta(whole_text("".join(self._pieces)))
            stored = self._store.append(self.session, self.turn, delta)
            self._pieces.clear()
            self.show(stored)

    def _on_time(self) -> None:
        try:
            self.flush()
        except StudioError:
            return  # The pieces are kept, and the turn's next event fails it in the open.
