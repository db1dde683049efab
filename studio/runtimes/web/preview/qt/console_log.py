"""Passes on what a game prints with console.log and console.warn, at a bounded cost."""

import asyncio
from collections import deque
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from studio.base.rate_limit import RateLimit
from studio.base.text import clip
from studio.runtimes.view import LEFT_OUT
from studio.runtimes.web.preview.server import PreviewServer

MAX_IN_A_SECOND = 500  # Different messages. Repeats are only counted.

_COUNT_MS = 100
_MAX_PLACES = 200  # Each costs a dev server's source map; later ones get the script's own line.


class _Message(NamedTuple):
    is_warning: bool
    text: str
    url: str
    line: int


class ConsoleLog(QObject):
    said = Signal(bool, str, str, int, int)
    """Whether it is a warning, the text, the game-relative file, the line, and how many times."""
    _ready = Signal(bool, str, str, int, int)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._server: PreviewServer | None = None
        self._last: _Message | None = None
        self._repeats = self._left_out = 0
        self._limit = RateLimit(MAX_IN_A_SECOND, 1)
        self._places: dict[tuple[str, int], tuple[str, int]] = {}
        self._unplaced: deque[tuple[_Message, int]] = deque(maxlen=MAX_IN_A_SECOND)
        self._placing: asyncio.Task[None] | None = None
        self._counting = QTimer(self, singleShot=True, interval=_COUNT_MS)
        self._counting.timeout.connect(self._tell_counts)
        # Not from within Chromium's call, and so in step with the view's own errors.
        self._ready.connect(self.said, Qt.ConnectionType.QueuedConnection)

    def follow(self, server: PreviewServer | None) -> None:
        """Start afresh for a new load of the page, or for no page."""
        self._server, self._last, self._repeats, self._left_out = server, None, 0, 0
        self._places.clear()
        self._unplaced.clear()
        if self._placing:
            self._placing.cancel()
        self._placing = None

    def hear(self, is_warning: bool, text: str, url: str, line: int) -> None:
        message = _Message(is_warning, clip(text), url, line)
        if message == self._last:
            self._repeats += 1
        elif self._limit.passes():
            self._tell_repeats()
            self._last = message
            self._tell(message, 1)
            return
        else:
            self._left_out += 1
        if not self._counting.isActive():
            self._counting.start()

    def _tell_repeats(self) -> None:
        if self._last and self._repeats:
            self._tell(self._last, self._repeats)
        self._repeats = 0

    def _tell_counts(self) -> None:
        self._tell_repeats()
        if self._left_out:
            self._tell(_Message(True, LEFT_OUT, "", 0), self._left_out)
        self._left_out = 0

    def _tell(self, message: _Message, times: int) -> None:
        if self._server and self._server.source.ports:
            self._unplaced.append((message, times))
            if self._placing is None or self._placing.done():
                self._placing = asyncio.ensure_future(self._place(self._server))
        elif self._server:
            self._emit(message, self._server.file_of(message.url), message.line, times)

    async def _place(self, server: PreviewServer) -> None:
        while self._unplaced:
            message, times = self._unplaced.popleft()
            key = (message.url, message.line)
            if key not in self._places and len(self._places) < _MAX_PLACES:
                self._places[key] = await server.place_of(*key)
            file, line = self._places.get(key) or (server.file_of(message.url), message.line)
            self._emit(message, file, line, times)

    def _emit(self, message: _Message, file: str, line: int, times: int) -> None:
        line = line if 0 < line < 1 << 31 else 0
        self._ready.emit(message.is_warning, message.text, clip(file), line, times)
