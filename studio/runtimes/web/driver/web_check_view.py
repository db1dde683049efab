"""The widget in which a check is watched. Importing it loads WebEngine, so import it late."""

import asyncio
import contextlib

from PySide6.QtCore import QEvent, QPointF, QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from studio.base.records.checks import CheckResult, CheckRun
from studio.runtimes.view import CheckView, PointerRing
from studio.runtimes.web.driver.run_check import run_check
from studio.runtimes.web.driver.tab import Crashed, Frozen, StepFailed
from studio.runtimes.web.driver.watched_tab import WatchedTab
from studio.runtimes.web.preview.qt.environment import fence_proxy
from studio.runtimes.web.preview.server import PreviewServer

_Type = QEvent.Type
_HANDED_UP = (_Type.ShortcutOverride, _Type.KeyPress, _Type.KeyRelease, _Type.Wheel)
_LAST_FRAME_SECONDS = 0.15  # For the screen to catch up with the page.


class WebCheckView(CheckView):
    def __init__(self, server: PreviewServer, parent: QWidget) -> None:
        """The server must serve no other view. The caller still owns it."""
        super().__init__(parent)
        self._server, self._speed = server, 1
        self._tab: WatchedTab | None = None
        self._last_picture = QImage()
        self._ring = PointerRing(self)

    async def play(self, check: CheckRun) -> CheckResult:
        server = self._server
        if fault := await server.check_page():
            return CheckResult(check.name, check.name, False, fault.message)
        with contextlib.ExitStack() as stack:
            fence_proxy().admit(server)
            stack.callback(fence_proxy().dismiss, server)
            self._tab = tab = WatchedTab(server, self, self.timed.emit, self._show_input)
            stack.callback(self._close_tab)
            tab.set_speed(self._speed)
            result = await run_check(
                tab, server, check, seconds=None, on_loaded=lambda title, _: self.titled.emit(title)
            )
            if tab.can_show_game:
                with contextlib.suppress(Frozen, Crashed, StepFailed):
                    await tab.order("picture")  # It paints what a high speed has left out.
                await asyncio.sleep(_LAST_FRAME_SECONDS)
            if tab.view.isVisible():
                self._last_picture = tab.grab()
        return result

    def set_speed(self, speed: int) -> None:
        self._speed = speed
        if self._tab:
            self._tab.set_speed(speed)

    def event(self, event: QEvent) -> bool:
        if event.type() in _HANDED_UP:  # What the page did not use must not work the window.
            event.accept()
            return True
        return super().event(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Leave the focus where it is when a check's Tab passes the page's last control."""
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (picture := self._last_picture).isNull():
            size = picture.deviceIndependentSize().toSize()
            size = size.scaled(size.boundedTo(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
            place = QRect((self.width() - size.width()) // 2, 0, size.width(), size.height())
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(place, picture)

    def _close_tab(self) -> None:
        tab, self._tab = self._tab, None
        if tab:
            tab.close()
        self._ring.hide()
        self.update()

    def _show_input(self, keys: list[str], pointer: QPointF | None) -> None:
        self.keys_changed.emit(keys)
        if pointer is not None:
            self._ring.show_at(pointer)
