"""Shows a chat's events a few at a time, so that a long history never holds the window up."""

import time
from collections import deque
from collections.abc import Callable, Iterable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from studio.base.records import events

_SLICE_SECONDS = 0.006  # Laying the new widgets out then takes about twice as long again.


class Backlog:
    """The events that `view` has yet to show, in order. It is not painted while there are any."""

    def __init__(self, view: QWidget, show: Callable[[events.Event], None]) -> None:
        self._view, self._show = view, show
        self._waiting: deque[events.Event] = deque()
        self._timer = QTimer(view, singleShot=True, interval=1)
        self._timer.timeout.connect(lambda: self._work(_SLICE_SECONDS))

    def replace(self, history: Iterable[events.Event]) -> None:
        """Begin to show a history. A view that is out of sight waits for `resume`."""
        self._waiting = deque(history)
        if self._view.isVisible():
            self._work(_SLICE_SECONDS)

    def resume(self) -> None:
        if self._waiting:
            self._view.setUpdatesEnabled(False)
            self._timer.start()

    def add(self, event: events.Event) -> None:
        """Show an event at once, unless earlier ones are waiting."""
        if self._waiting:
            self._waiting.append(event)
        else:
            self._show(event)

    def finish(self) -> None:
        self._work(float("inf"))

    def _work(self, seconds: float) -> None:
        end = time.thread_time() + seconds
        try:
            while self._waiting and time.thread_time() < end:
                self._show(self._waiting.popleft())
        finally:
            self._view.setUpdatesEnabled(not self._waiting)
            if self._waiting:
                self._timer.start()
