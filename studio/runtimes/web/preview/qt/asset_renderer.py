"""Draws previews of a game's files, and plays its sounds. Importing it loads WebEngine.

Invariants:

- The studio's own process decodes nothing. Bytes go to an unseen page, and bare pixels come back.
- That page can load nothing, from the game or from anywhere else, and stores nothing.
- A file that crashes the page or keeps it busy costs only its own preview.
"""

import asyncio
import base64
import itertools
import json
from importlib.resources import files
from typing import Literal

import shiboken6
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineSettings, QWebEngineUrlRequestInfo

from studio.runtimes.web.preview.media_types import media_type
from studio.runtimes.web.preview.qt.environment import fence_proxy
from studio.runtimes.web.preview.qt.profile import Interceptor, make_profile

Drawing = Literal["picture", "font", "wave"]

PATIENCE_SECONDS = 20
_PIECE_BYTES = 384 * 1024  # Handing over one piece takes the window a few milliseconds.


class _OnlyItsOwnBytes(Interceptor):
    def interceptRequest(self, info: QWebEngineUrlRequestInfo) -> None:
        info.block(info.requestUrl().scheme() not in ("blob", "data"))


class _Page(QWebEnginePage):
    answered = Signal(str)

    def javaScriptConsoleMessage(
        self, level: QWebEnginePage.JavaScriptConsoleMessageLevel, text: str, line: int, source: str
    ) -> None:
        if level == QWebEnginePage.JavaScriptConsoleMessageLevel.InfoMessageLevel:
            self.answered.emit(text)


class AssetRenderer(QObject):
    """Decodes assets in a browser page, which starts with the first job after each `release`."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        fence_proxy()
        self._interceptor = _OnlyItsOwnBytes(self)
        self._page: _Page | None = None
        self._is_broken = False
        self._one_at_a_time = asyncio.Lock()
        self._numbers = itertools.count(1)
        self._jobs: dict[str, asyncio.Future[str]] = {}

    async def draw(
        self, drawing: Drawing, data: bytes, name: str, width: int, height: int
    ) -> QImage | None:
        """Draw a file, or return None if it cannot be decoded. A font and a wave are white."""
        async with self._one_at_a_time:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    answer = await (
                        await self._start(drawing, data, media_type(name), width, height)
                    )
                pixels = base64.b64decode(answer)
            except TimeoutError:
                self.release()
                return None
            except ValueError:
                return None
        if len(pixels) != width * height * 4:
            return None
        image = QImage(pixels, width, height, QImage.Format.Format_RGBA8888)
        return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)

    async def play(self, data: bytes, name: str) -> bool:
        """Play a sound until it ends or this is canceled. Return whether it could be played."""
        try:
            async with self._one_at_a_time:
                ended = await self._start("play", data, media_type(name))
            return bool(await ended)
        except asyncio.CancelledError:
            if self._page:
                self._page.runJavaScript("globalThis.hush?.()")
            raise

    def release(self) -> None:
        """End the page's process. Jobs under way fail."""
        page, self._page = self._page, None
        self._fail()
        if page:
            profile = page.profile()
            page.blockSignals(True)
            shiboken6.delete(page)
            shiboken6.delete(profile)

    async def _start(self, work: str, data: bytes, *arguments: object) -> "asyncio.Future[str]":
        if self._is_broken:
            self.release()
        page = self._page or self._open()
        await asyncio.shield(self._jobs["ready"])
        answer = self._expect(number := str(next(self._numbers)))
        for start in range(0, len(data), _PIECE_BYTES):
            if self._is_broken:
                break
            piece = base64.b64encode(data[start : start + _PIECE_BYTES]).decode()
            page.runJavaScript(f"{'' if start else 'pieces = [];'} take('{piece}')")
            await asyncio.sleep(0)
        if self._is_broken:
            self._fail()
        else:
            page.runJavaScript(f"void run({number}, {work}, ...{json.dumps(arguments)})")
        return answer

    def _open(self) -> _Page:
        profile = make_profile(None, self._interceptor)
        gesture = QWebEngineSettings.WebAttribute.PlaybackRequiresUserGesture
        profile.settings().setAttribute(gesture, False)
        self._page = page = _Page(profile, self)
        profile.setParent(self)  # After the page: children die in order of adoption.
        page.answered.connect(self._on_answer)
        page.renderProcessTerminated.connect(self._fail)
        self._is_broken = False
        self._expect("ready")
        script = (files(__package__) / "asset_renderer.js").read_text("utf-8")
        page.setHtml(f"<script>{script}; console.info('ready')</script>")
        return page

    def _expect(self, name: str) -> "asyncio.Future[str]":
        self._jobs[name] = answer = asyncio.get_running_loop().create_future()
        return answer

    def _on_answer(self, text: str) -> None:
        name, _, result = text.partition(" ")
        job = self._jobs.get(name) if name == "ready" else self._jobs.pop(name, None)
        if job and not job.done():
            job.set_result(result)

    def _fail(self) -> None:
        self._is_broken = True
        while self._jobs:
            if not (job := self._jobs.popitem()[1]).done():
                job.set_result("")
