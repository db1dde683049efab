"""Holds what `record.js` has sent of the page's present load, in memory. All of it is untrusted."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable
from typing import get_args

import msgspec
from PySide6.QtGui import QImage

from studio.base.records.recording import (
    MAX_MINUTES,
    MAX_PLAY_BYTES,
    MAX_STATE,
    VERSION,
    Ending,
    Gap,
    Recording,
)
from studio.base.text import whole_text
from studio.runtimes.web.driver.pictures import as_png, small_picture
from studio.runtimes.web.recorded_play import MAX_LOG, pack

ANSWER_SECONDS = 4.0  # A page that takes longer to give its state has frozen.

_PAINT_SECONDS = 0.1  # For the frame that goes with that state to reach the screen.
_PIECE_COST = 64  # What a piece takes in memory, beside its text.
_MAX_ORIGINS = 100


class Recorder:
    def __init__(self) -> None:
        self._token = f"record{secrets.token_hex(8)}"
        self.settings = {"token": self._token, "maxLog": MAX_LOG, "maxSeconds": MAX_MINUTES * 60}
        self._answered = asyncio.Event()
        self.forget()

    def forget(self) -> None:
        self._start, self._began, self._seconds = "", time.time(), 0.0
        self._pieces: list[str] = []
        self._size, self._is_full = 0, False
        self._gaps: set[Gap] = set()
        self._state: str | None = None
        self._origins: dict[str, tuple[str, int]] = {}

    def hears(self, message: str) -> bool:
        """Take a line of the console if it is the recorder's, and say whether it was."""
        if not message.startswith(self._token):
            return False
        start = len(self._token)
        with contextlib.suppress(ValueError, msgspec.DecodeError):
            self._take(message[start : start + 1], message[start + 1 :])
        return True

    def place_of(self, error: str, source: str, line: int) -> tuple[str, int]:
        """Find the game's line behind a failed load, which the browser puts in our script."""
        return self._origins.get(error.removeprefix("Uncaught (in promise) "), (source, line))

    async def has_answered(self, run_script: Callable[[str], object]) -> bool:
        """Have the page send the rest of its log and its state."""
        self._answered.clear()
        run_script("window.__playpenRecorder?.report()")
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._answered.wait(), ANSWER_SECONDS if self._start else 0)
        if self._answered.is_set():
            await asyncio.sleep(_PAINT_SECONDS)
        return self._answered.is_set() or not self._start

    async def recording(self, ending: Ending, picture: QImage) -> Recording:
        start, pieces, state = self._start, list(self._pieces), self._state
        known = (self._began, self._seconds, ending, state if ending == "running" else None)
        gaps, is_full = tuple(sorted(self._gaps)), self._is_full

        def make() -> Recording:
            play = pack(start, pieces) if start and not is_full else b""
            small = b"" if picture.isNull() else as_png(small_picture(picture))
            is_too_long = is_full or len(play) > MAX_PLAY_BYTES
            return Recording(
                VERSION, "web", *known, small, gaps, b"" if is_too_long else play, is_too_long
            )

        return await asyncio.to_thread(make)

    def _take(self, kind: str, text: str) -> None:
        if kind == "S":
            self.forget()
        elif kind == "F" or (kind in "BL" and self._size + len(text) > 2 * MAX_LOG):
            self._pieces, self._is_full = [], True
        elif kind == "B":
            self._start = text
            self._size += len(text)
        elif kind == "L" and not self._is_full:
            seconds, _, entries = text.partition(" ")
            self._seconds = max(0.0, min(float(seconds), MAX_MINUTES * 60))
            self._pieces.append(entries)
            self._size += len(text) + _PIECE_COST
        elif kind == "G":
            self._gaps.update(gap for gap in get_args(Gap) if gap == text)
        elif kind == "O" and len(self._origins) < _MAX_ORIGINS:
            reason, source, line = msgspec.json.decode(text[:MAX_STATE], type=tuple[str, str, int])
            self._origins[reason] = (source, line if 0 < line < 1 << 31 else 0)
        elif kind == "E":
            self._state = whole_text(text) if 0 < len(text) <= MAX_STATE else None
            self._answered.set()
