"""Asks a running page each second how it is doing."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from studio.runtimes.web.preview.qt.live.scripts import FRAME_RATE

BEAT_MS = 1000
_BEATS_MISSED = 4  # Beats, not seconds: a computer that slept has not frozen the game.
_MOST_FRAMES = 1000

Ask = Callable[[str, Callable[[object], None]], None]


class Heartbeat(QObject):
    measured = Signal(int)
    """Frames a second; 0 for a game that draws only when something happens."""
    frozen = Signal(bool)

    def __init__(self, ask: Ask, parent: QObject) -> None:
        super().__init__(parent)
        self._ask, self._missed = ask, 0
        self._timer = QTimer(self, interval=BEAT_MS)
        self._timer.timeout.connect(self._beat)

    @property
    def is_frozen(self) -> bool:
        return self._missed > _BEATS_MISSED

    def set_running(self, running: bool) -> None:
        if not running:
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()

    def reset(self) -> None:
        was_frozen, self._missed = self.is_frozen, 0
        if was_frozen:
            self.frozen.emit(False)

    def _beat(self) -> None:
        self._missed += 1
        if self._missed == _BEATS_MISSED + 1:
            self.frozen.emit(True)
        self._ask(FRAME_RATE, self._on_answer)

    def _on_answer(self, rate: object) -> None:
        if isinstance(rate, int | float) and self._timer.isActive():
            self.reset()
            self.measured.emit(round(rate) if 0 < rate < _MOST_FRAMES else 0)
