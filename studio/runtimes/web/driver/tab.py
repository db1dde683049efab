"""One run of a game, in a browser profile of its own. Its clock moves only when told to."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import shiboken6
from PySide6.QtCore import QObject, QRect, Qt, QUrl
from PySide6.QtGui import QColor, QImage
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineSettings
from PySide6.QtWebEngineWidgets import QWebEngineView

from studio.runtimes.web.driver.findings import RunFindings
from studio.runtimes.web.driver.input import InputSender
from studio.runtimes.web.driver.pictures import is_flat
from studio.runtimes.web.driver.probed_page import ProbedPage
from studio.runtimes.web.driver.watchdog import PAGE_MEMORY_MIB, Watchdog
from studio.runtimes.web.preview.qt.profile import Interceptor, make_profile
from studio.runtimes.web.preview.server import PreviewServer

PAINT_SECONDS = 5.0  # How long a picture waits for the frame that the page last drew.
MAX_PAGES = 20  # In one step. More means that the game reloads itself without end.

_CORNER = QRect(0, 0, 1, 1)


class Frozen(Exception):
    """The page stopped answering."""


class Crashed(Exception):
    """The page's process ended, or has to. The text says which."""


class Screenshot(NamedTuple):
    picture: QImage
    flat: bool


class Tab:
    """One load of the game. Each coroutine raises Frozen or Crashed if the page does that."""

    def __init__(
        self, server: PreviewServer, size: tuple[int, int], settings: dict[str, object]
    ) -> None:
        self.findings = RunFindings(server)
        self.canceled: list[str] = []
        """The input events on which the game called `preventDefault`."""
        self._drawn, self._seconds_drawing = 0, 0.0
        self._serial = self._pages = 0
        self._frames: list[float] = []
        self._answers: list[Any] = []
        self._ended: int | None = None
        self._failure = ""
        self._news = asyncio.Event()

        self._view = view = QWebEngineView()
        self._owner = QObject()
        self._interceptor = Interceptor(self._owner)
        self._interceptor.site = server
        self._interceptor.blocked.connect(self.findings.note_blocked)
        server.on_missing = self.findings.note_missing
        server.on_fault = self.findings.note_fault
        self._profile = make_profile(None, self._interceptor)
        self._page = ProbedPage(
            self._profile,
            server,
            view,
            findings=self.findings,
            settings=settings,
            on_message=self._hear,
        )
        attribute = QWebEngineSettings.WebAttribute
        self._page.settings().setAttribute(attribute.AutoLoadIconsForPage, False)
        self._page.settings().setAttribute(attribute.ShowScrollBars, False)
        self._page.settings().setAttribute(attribute.FocusOnNavigationEnabled, True)
        self._page.renderProcessTerminated.connect(self._on_process_ended)
        self._watchdog = Watchdog(self._page.renderProcessPid)
        self.input = InputSender(view)
        view.setPage(self._page)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        view.setFixedSize(*size)
        view.show()
        view.activateWindow()
        view.setFocus()
        view.load(QUrl(server.start_url))

    @property
    def fps(self) -> float:
        """Frames for each real second of `play`."""
        return min(self._drawn / self._seconds_drawing, 1000) if self._seconds_drawing else 0

    def close(self) -> None:
        self._page.blockSignals(True)
        for part in (self._view, self._profile, self._owner):  # The page goes before its profile.
            shiboken6.delete(part)

    async def play(self, seconds: float, events: int) -> list[float]:
        """Waits for `events` to arrive, and plays in real time. Gives each frame's length in ms."""
        await self._ask(
            lambda: {"do": "play", "events": events, "ms": seconds * 1000 - sum(self._frames)}
        )
        return self._frames

    async def replay(self, frames: Sequence[float], events: int, *, paced: bool) -> None:
        """Runs frames of these lengths: in real time if `paced`, or else as fast as it can."""
        await self._ask(
            lambda: {
                "do": "replay",
                "events": events,
                "frames": frames[len(self._frames) :],
                "paced": paced,
            }
        )

    async def ignore_input(self) -> None:
        """Keeps input from the game's listeners, on this page and on those that follow it."""
        self._page.configure(deaf=True)
        await self._ask(lambda: {"do": "deafen"})

    async def controls(self) -> Any:
        """Find the keys and buttons that the page offers a player now; see `looking.js`."""
        return await self._ask(lambda: {"do": "controls"})

    async def look(self) -> Screenshot:
        """Take a picture, once a mark in the corner shows that the screen has caught up."""
        mark = QColor(self._serial * 37 % 256, self._serial * 101 % 256, 77)
        canvas = await self._ask(lambda: {"do": "pose", "mark": mark.name()})
        give_up = time.monotonic() + PAINT_SECONDS
        while (
            self._view.grab(_CORNER).toImage().pixelColor(0, 0) != mark
            and time.monotonic() < give_up
        ):
            await asyncio.sleep(0.01)
        picture = self.grab()
        return Screenshot(picture, is_flat(picture, canvas))

    def grab(self) -> QImage:
        """Take a picture of the screen, whatever state the page is in."""
        picture = self._view.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        picture.setPixelColor(0, 0, picture.pixelColor(1, 0))
        return picture

    async def _ask(self, order: Callable[[], dict[str, object]]) -> Any:
        """Send the page a command and await its answer. A new page is asked for what is left."""
        self._serial += 1
        self._frames, self._answers = [], []
        self._watchdog.feed()
        first, asked = self._pages, 0
        while not self._answers:
            if self._ended is not None:
                raise Crashed(f"its process ended with status {self._ended}")
            if self._watchdog.is_too_big():
                raise Crashed(f"it used more than {PAGE_MEMORY_MIB} MiB of memory")
            if self._failure:
                raise RuntimeError(f"The page could not be driven: {self._failure}")
            if self._watchdog.is_frozen() or self._pages - first > MAX_PAGES:
                if not self._pages:
                    raise TimeoutError("The browser never opened the page.")
                raise Frozen
            if asked != self._pages:
                asked = self._pages
                self._page.command({**order(), "serial": self._serial})
            self._news.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), 0.1)
        return self._answers[0]

    def _hear(self, kind: str, value: Any) -> None:
        self._watchdog.feed()
        if kind == "frame":
            self._frames.append(value)
        elif kind == "pace":
            self._drawn += value[0]
            self._seconds_drawing += value[1] / 1000
        elif kind == "canceled":
            self.canceled.append(value)
        elif kind == "failed":
            self._failure = value
        elif kind == "opened":
            self._pages += 1
            self._news.set()
        elif kind == "done" and value[0] == self._serial:
            self._answers.append(value[1])
            self._news.set()

    def _on_process_ended(
        self, _: QWebEnginePage.RenderProcessTerminationStatus, code: int
    ) -> None:
        self._ended = code
        self._news.set()
