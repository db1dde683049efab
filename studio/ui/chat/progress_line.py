"""Says what the agent is doing, and for how long it has been at work."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from studio.base.records import events
from studio.ui.chat.countdown import Countdown
from studio.ui.widgets.basic import OneLine, busy_bar, column, label, row

WAITING = "Waiting for your answer…"

_TICK_MILLISECONDS = 500


class ProgressLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.began = time.time()
        """When the turn started."""
        self._words, self._time, self._bar = OneLine(kind="small"), label(kind="small"), busy_bar()
        self._countdown = Countdown(self, self._words.setText)
        self._ticks = QTimer(self, interval=_TICK_MILLISECONDS)
        self._ticks.timeout.connect(self._show_time)
        words = row(self._words, self._time)
        words.setStretch(0, 1)
        self.setLayout(column(words, self._bar, gap=5, margins=(4, 0, 4, 0)))

    def say(self, words: str) -> None:
        self._countdown.stop()
        self._words.setText(words)
        self._bar.setVisible(words != WAITING)
        self._show_time()

    def count_down(self, retried: events.Retried) -> None:
        self._countdown.follow(retried)

    def showEvent(self, event: QShowEvent) -> None:
        self._ticks.start()
        self._show_time()

    def hideEvent(self, event: QHideEvent) -> None:
        self._ticks.stop()

    def _show_time(self) -> None:
        minutes, seconds = divmod(max(0, int(time.time() - self.began)), 60)
        hours, minutes = divmod(minutes, 60)
        clock = f"{hours}:{minutes:02}" if hours else str(minutes)
        self._time.setText(f"{clock}:{seconds:02}")
