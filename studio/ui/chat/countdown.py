"""Counts down the wait before a model is asked again."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from studio.base.records import events

_TICK_MILLISECONDS = 250


class Countdown(QTimer):
    def __init__(self, parent: QObject, show: Callable[[str], None]) -> None:
        super().__init__(parent, interval=_TICK_MILLISECONDS)
        self._show, self._until = show, 0.0
        self.timeout.connect(self._tick)

    def follow(self, retried: events.Retried) -> None:
        """Show the time that is left, until it is up or `stop` is called."""
        self._until = retried.time + retried.seconds
        self.start()
        self._tick()

    def _tick(self) -> None:
        left = math.ceil(self._until - time.time())
        if left <= 0:
            self.stop()
            self._show("Thinking…")
        elif left < 60:
            self._show(f"Trying again in {left} s…")
        elif left < 3600:
            self._show(f"Trying again in {left // 60} min {left % 60} s…")
        else:
            again = time.strftime("%a %H:%M", time.localtime(self._until))
            self._show(f"Trying again in {left // 3600} h {left // 60 % 60} min, on {again}…")
