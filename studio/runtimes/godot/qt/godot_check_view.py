"""The widget in which a Godot game's check is watched. The check pauses for each picture."""

import asyncio
import time

from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from studio.base.records.checks import CheckResult, CheckRun
from studio.runtimes.godot.checks import Pauses, device_of, play_check
from studio.runtimes.godot.live.framebuffer import Framebuffer, new_framebuffer
from studio.runtimes.godot.probed_game import Answer, display_size, probed, window_size
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.playing.answers import clean_check
from studio.runtimes.playing.keys import KEYS
from studio.runtimes.view import CheckView, PointerRing

_PICTURE_SECONDS = 1 / 30
_MAX_LAG = 0.25  # A game that is drawn slowly skips at most so many seconds to catch up.


class GodotCheckView(CheckView):
    def __init__(self, target: GodotTarget, parent: QWidget) -> None:
        super().__init__(parent)
        self._target, self._speed = target, 1
        self._image, self._ring = QImage(), PointerRing(self)
        self._due, self._frames = 0.0, 0

    async def play(self, check: CheckRun) -> CheckResult:
        if isinstance(device := device_of(check), CheckResult):
            return device
        width, height = window_size(self._target, device)
        with new_framebuffer(*display_size(width, height)) as screen:
            async with probed(self._target, device, framebuffer=screen.folder) as game:

                async def on_pause(pause: Answer) -> int:
                    if game.title and not self._frames:
                        self.titled.emit(game.title[:200])
                    self._show(screen, QSize(width, height), pause)
                    return await self._keep_pace(pause.frames)

                played = await play_check(game, check, Pauses(1, on_pause))
        self._ring.hide()
        return clean_check(check.name, played.result, ())

    def set_speed(self, speed: int) -> None:
        self._speed = speed

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self._area(), self._image)

    def _area(self) -> QRect:
        size = self._image.size()
        size = size.scaled(size.boundedTo(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        return QRect((self.width() - size.width()) // 2, 0, size.width(), size.height())

    def _show(self, screen: Framebuffer, size: QSize, pause: Answer) -> None:
        if pixels := screen.rows(0, size.height()):
            kind = QImage.Format.Format_RGB32
            self._image = QImage(pixels, size.width(), size.height(), kind).copy()
            self.update()
        self.timed.emit(pause.frames / 60)
        self.keys_changed.emit([key for key in pause.held if key in KEYS])
        if pause.pointer:
            area = self._area()
            scale = area.width() / size.width()
            self._ring.show_at(QPointF(*pause.pointer) * scale + area.topLeft())

    async def _keep_pace(self, frames: int) -> int:
        """Wait until real time has caught up with the game, and return the next frame to show."""
        now, rate = time.monotonic(), 60 * self._speed
        due = self._due + (frames - self._frames) / rate
        self._due = max(due, now - _MAX_LAG) if self._frames else now
        self._frames = frames
        await asyncio.sleep(self._due - now)
        return frames + round((max(now - self._due, 0) + _PICTURE_SECONDS) * rate)
