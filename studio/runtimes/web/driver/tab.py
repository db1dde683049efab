"""One run of a game, in a browser profile of its own. Its clock moves only when told to."""

import asyncio
import contextlib
import os
import secrets
import signal
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import shiboken6
from PySide6.QtCore import QObject, QRect, Qt, QUrl
from PySide6.QtGui import QColor, QImage
from PySide6.QtWebEngineCore import QWebEngineNewWindowRequest, QWebEnginePage, QWebEngineSettings
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QWidget

from studio.base.records.checks import CHECKS_FOLDER, FILM_PICTURES, FILM_RATE
from studio.base.records.play import Screen
from studio.base.records.playtest import GameError
from studio.runtimes.web.driver.controller_page import ControllerPage
from studio.runtimes.web.driver.findings import RunFindings
from studio.runtimes.web.driver.input import InputSender
from studio.runtimes.web.driver.pictures import is_flat, no_larger_than
from studio.runtimes.web.driver.probed_page import EMPTY_PAGE, ProbedPage
from studio.runtimes.web.driver.replays import bounded, prepare_replay, recordings_among
from studio.runtimes.web.driver.watchdog import PAGE_MEMORY_MIB, Watchdog
from studio.runtimes.web.preview.qt.profile import Interceptor, make_profile
from studio.runtimes.web.preview.server import PreviewServer

FRAMES_A_SECOND = 60
PAINT_SECONDS = 5.0  # How long a picture waits for the frame that the page last drew.
MAX_PICTURE_SIDE = 1920  # Only a replay can have a larger screen.
CODE_SECONDS = 15.0  # How long the clock waits for scripts that are on their way.
QUIET_SECONDS = 0.02  # One script may ask for another, so the server must rest this long.

_CORNER = QRect(0, 0, 1, 1)
_Setting = QWebEngineSettings.WebAttribute


class Frozen(Exception):
    """The page stopped answering."""


class Crashed(Exception):
    """The page's process ended, or has to. The text says which."""


class StepFailed(Exception):
    """An order could not be carried out. The tab can go on."""

    def __init__(self, error: GameError) -> None:
        super().__init__(error.message)
        self.error = error


class Screenshot(NamedTuple):
    picture: QImage
    flat: bool
    label: str = ""


class TabSettings(NamedTuple):
    seed: int = 0x2F6E2B1
    epoch: int = 1_767_268_800_000
    """What `Date.now()` starts from. It is fixed, as games use it for a seed: 1 January 2026."""
    paced: bool = False
    """Whether it runs in real time and paints every frame, for someone to watch."""
    without_input: bool = False
    blind: bool = False
    """Whether a check is told nothing of the game."""
    film_from: float | None = None
    """The second from which it takes pictures at a steady rate, and no others."""
    canceled: Sequence[str] | None = None
    """Input events that are canceled once it is deaf. Without None, it notes such events too."""


class Tab:
    """One run of the game. Each coroutine raises Frozen or Crashed if the page does that.

    It is a window of its own unless it is given a `parent`. One server has one tab at a time.
    """

    def __init__(
        self, server: PreviewServer, settings: TabSettings, parent: QWidget | None = None
    ) -> None:
        self.findings = RunFindings(server)
        self.canceled: list[str] = []
        """The input events on which the game called `preventDefault`."""
        self.screenshots: list[Screenshot] = []
        """Those that the verb `picture` has taken."""
        self.check_place: tuple[str, int] | None = None
        """The address and line at which a check was last heard of."""
        self.find_recording = recordings_among({})
        """Gives the verb `replay` the recording that it names."""
        self._server, self._settings = server, settings
        self._frames = self._code_seen = 0
        self._answers: list[Any] = []
        self._requests: list[tuple[str, Any]] = []
        self._ended: int | None = None
        self._is_ready = self._has_game = self._is_stuck = False
        self._news = asyncio.Event()

        self.view = view = QWebEngineView(parent)
        self._owner = QObject()
        self._interceptor = Interceptor(self._owner)
        self._interceptor.site = server
        self._interceptor.blocked.connect(self.findings.note_blocked)
        server.on_missing = self.findings.note_missing
        server.on_fault = self.findings.note_fault
        server.own_files[EMPTY_PAGE] = "<!doctype html><title></title>"
        self._profile = make_profile(None, self._interceptor)
        if server.source.on_disk:
            # Or the controller could reach neither the game nor the checks. The interceptor and
            # `fence.DISK_POLICY` let no other file be read.
            self._profile.settings().setAttribute(_Setting.LocalContentCanAccessFileUrls, True)
            self._profile.settings().setAttribute(_Setting.LocalContentCanAccessRemoteUrls, True)
        token = f"probe{secrets.token_hex(8)}"
        self._controller = ControllerPage(self._profile, server, view, token, self._hear)
        self._page = ProbedPage(
            self._profile,
            server,
            view,
            findings=self.findings,
            token=token,
            on_controller=self._open_controller,
            on_message=self._hear,
        )
        self._page.settings().setAttribute(_Setting.AutoLoadIconsForPage, False)
        self._page.settings().setAttribute(_Setting.ShowScrollBars, False)
        self._page.settings().setAttribute(_Setting.FocusOnNavigationEnabled, parent is None)
        self._page.renderProcessTerminated.connect(self._on_process_ended)
        self._watchdog = Watchdog(self._page.renderProcessPid)
        self._input = InputSender(view)
        view.setPage(self._page)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        view.setFixedSize(800, 600)
        view.show()
        if parent is None:
            view.activateWindow()
            view.setFocus()
        view.load(QUrl(self._page.empty_page))

    @property
    def game_seconds(self) -> float:
        return round(self._frames / FRAMES_A_SECOND, 2)

    @property
    def can_show_game(self) -> bool:
        """Whether the game has loaded, and no order has been left unanswered."""
        return self._has_game and not self._is_stuck

    def close(self) -> None:
        self._page.blockSignals(True)
        if self._is_stuck and (pid := self._page.renderProcessPid()) > 0:
            with contextlib.suppress(OSError):  # Or it would go on using a processor.
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        for part in (self.view, self._profile, self._owner):  # Pages go before their profile.
            shiboken6.delete(part)

    async def load(self, screen: Screen) -> None:
        """Load the game on this screen, and run its first frame."""
        settings, size = self._settings, [screen.width, screen.height]
        self._page.settings().setAttribute(_Setting.TouchEventsApiEnabled, screen.touch)
        self._page.configure(
            seed=settings.seed,
            epoch=settings.epoch,
            touch=screen.touch,
            canceled=settings.canceled or [],
            notesCanceled=settings.canceled is not None,
        )
        self._resize(screen)
        await self.order("load", self._server.start_url, size, screen.touch)
        self._has_game = True

    async def order(self, name: str, *given: object) -> Any:
        """Have the controller do a verb or another of `controller/orders.js`, and give its value.

        Raises StepFailed. A tab whose order was canceled can only be closed.
        """
        self._is_stuck = True
        self._answers.clear()
        self._watchdog.feed()
        is_sent = False
        while not self._answers:
            self._check_page()
            if self._is_ready and not is_sent:
                is_sent = True
                self._controller.call("obey", name, given)
            if self._requests:
                self._controller.call("answer", await self._answer(*self._requests.pop(0)))
                continue
            self._news.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.1):
                    await self._news.wait()
        self._is_stuck = False
        answer = self._answers[0]
        self._frames = answer["frames"]
        if "failure" in answer:
            raise StepFailed(await self._error_of(answer["failure"]))
        return answer["value"]

    async def ignore_input(self) -> None:
        """Keep input from the game's listeners, on this page and on those that follow it."""
        self._page.configure(deaf=True)
        await self.order("deafen")

    async def look(self) -> Screenshot:
        """Take a picture. No time passes in the game."""
        await self.order("picture")
        return self.screenshots.pop()

    def grab(self) -> QImage:
        """Take a picture of the screen, whatever state the page is in."""
        picture = self.view.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
        picture.setPixelColor(0, 0, picture.pixelColor(1, 0))
        return picture

    def _resize(self, screen: Screen) -> None:
        self.view.setFixedSize(screen.width, screen.height)

    def _check_page(self) -> None:
        if self._ended is not None:
            raise Crashed(f"its process ended with status {self._ended}")
        if self._watchdog.is_too_big():
            raise Crashed(f"it used more than {PAGE_MEMORY_MIB} MiB of memory")
        if self._watchdog.is_frozen():
            if not self._is_ready:
                raise TimeoutError("The browser never opened the page.")
            raise Frozen

    async def _error_of(self, failure: Any) -> GameError:
        if failure["gameThrew"] and (errors := await self.findings.errors()):
            return errors[0]
        message = "The game threw an error." if failure["gameThrew"] else failure["message"]
        return await self.findings.place(message, *(failure["place"] or ("", 0)))

    async def _answer(self, kind: str, value: Any) -> object:
        if kind == "restless":
            raise Frozen
        if kind == "replay":
            find, deaf = self.find_recording, self._settings.without_input
            return prepare_replay(self._page, self._server.url, find, value, without_input=deaf)
        if kind == "resize":
            width, height = bounded(value)
            self._resize(Screen(width, height))
            return width, height
        return await (self._take_picture(**value) if kind == "picture" else self._wait_for_code())

    async def _take_picture(self, label: str, mark: list[int], canvas: list[int]) -> None:
        """Take a picture, once a mark in the corner shows that the screen has caught up."""
        if self._settings.paced:
            return  # It is being watched.
        give_up = time.monotonic() + PAINT_SECONDS
        while (
            self.view.grab(_CORNER).toImage().pixelColor(0, 0) != QColor(*mark)
            and time.monotonic() < give_up
        ):
            await asyncio.sleep(0.005)
        picture = self.grab()
        self.screenshots.append(
            Screenshot(no_larger_than(picture, MAX_PICTURE_SIDE), is_flat(picture, canvas), label)
        )

    async def _wait_for_code(self) -> bool:
        """Wait for scripts that the page cannot see coming, as of `import()`. True if any came."""
        server, give_up = self._server, time.monotonic() + CODE_SECONDS
        has_come = server.code_requests != self._code_seen
        while server.code_requests != self._code_seen and time.monotonic() < give_up:
            self._code_seen = server.code_answers
            await asyncio.sleep(QUIET_SECONDS)
        self._code_seen = server.code_requests
        return has_come

    def _open_controller(self, request: QWebEngineNewWindowRequest) -> None:
        request.openIn(self._controller)
        settings = {
            "hosted": self._server.source.hosted,
            "paced": self._settings.paced,
            "withoutInput": self._settings.without_input,
            "blind": self._settings.blind,
            "film": {"from": self._settings.film_from, "rate": FILM_RATE, "count": FILM_PICTURES},
            "checksPath": f"/{CHECKS_FOLDER}/",
        }
        self._controller.start(settings)

    def _hear(self, kind: str, value: Any) -> None:
        self._watchdog.feed()
        if kind == "input":
            self._input.send(value["events"], value["ms"])
        elif kind == "at":
            self.check_place = (value[0], value[1]) if value else self.check_place
        elif kind == "canceled":
            self.canceled.append(value)
        elif kind == "opened":
            self._page.end_replay()
            self._controller.call("pageOpened")
        elif kind == "ready":
            self._is_ready = True
        elif kind == "done":
            self._answers.append(value)
        elif kind == "settle" and self._server.code_requests == self._code_seen:
            self._frames = value or self._frames
            self._controller.call("answer", False)
        elif kind in ("settle", "picture", "restless", "replay", "resize"):
            self._requests.append((kind, value))
        if self._answers or self._requests or kind == "ready":
            self._news.set()

    def _on_process_ended(
        self, _: QWebEnginePage.RenderProcessTerminationStatus, code: int
    ) -> None:
        self._ended = code
        self._news.set()
