"""A game's page with the probe in it: the scripts of `page/`, which run before the game's own.

They are a script apart, so the game's files are served unchanged and its line numbers hold.
"""

import json
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QUrl
from PySide6.QtWebEngineCore import (
    QWebEngineNewWindowRequest,
    QWebEnginePage,
    QWebEnginePermission,
    QWebEngineProfile,
    QWebEngineScript,
    QWebEngineSettings,
)

from studio.runtimes.web.driver.findings import RunFindings
from studio.runtimes.web.driver.scripts import script_of
from studio.runtimes.web.preview import fence
from studio.runtimes.web.preview.browser_noise import NOISE, is_noise
from studio.runtimes.web.preview.qt.page import GamePage
from studio.runtimes.web.preview.qt.profile import address_of
from studio.runtimes.web.preview.server import PreviewServer

EMPTY_PAGE = "/__playpen__/"
"""Loaded before the game, to open the controller's window at the game's origin."""

_OPENS_WINDOWS = QWebEngineSettings.WebAttribute.JavascriptCanOpenWindows
_GAME_WORLD = QWebEngineScript.ScriptWorldId.MainWorld


class ProbedPage(GamePage):
    def __init__(
        self,
        profile: QWebEngineProfile,
        server: PreviewServer,
        parent: QObject,
        *,
        findings: RunFindings,
        token: str,
        on_controller: Callable[[QWebEngineNewWindowRequest], None],
        on_message: Callable[[str, Any], None],
    ) -> None:
        super().__init__(profile, server, parent)
        self._findings, self._on_message = findings, on_message
        self._token = token
        self._on_controller: Callable[[QWebEngineNewWindowRequest], None] | None = on_controller
        self.empty_page = server.url + EMPTY_PAGE.lstrip("/")
        if server.source.on_disk:
            self.empty_page = address_of(QUrl(fence.empty_page_on_disk(server.source)))
        self.settings().setAttribute(_OPENS_WINDOWS, True)
        self._scripts = profile.scripts()
        self._clicked_link = self._leaving_for = ""
        self._origins: dict[str, tuple[str, int]] = {}
        self.setAudioMuted(True)
        self.fullScreenRequested.connect(lambda request: request.accept())
        self._settings: dict[str, object] = {
            "token": token,
            "hosted": server.source.hosted,
            "noise": NOISE,
            "emptyPage": self.empty_page,
        }
        self.configure()

    def configure(self, **settings: object) -> None:
        """Change the probe's settings, from the next page that is loaded."""
        self._settings.update(settings)
        script = QWebEngineScript()
        script.setSourceCode(script_of("page", self._settings))
        script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
        script.setWorldId(_GAME_WORLD)
        script.setRunsOnSubFrames(True)
        # The profile's, because Qt loses a page's own scripts after a refused navigation.
        self._scripts.clear()
        self._scripts.insert(script)

    def end_replay(self) -> None:
        """Keep the recording that this page has been given from the pages after it."""
        if self._settings.get("replay"):
            self.configure(replay=None)

    def _call(self, call: str) -> None:
        top = self.mainFrame()
        for frame in top.children()[:1] if self._server.source.hosted else [top]:
            frame.runJavaScript(f"globalThis.{self._token}?.{call}", _GAME_WORLD)

    def javaScriptConsoleMessage(
        self, level: QWebEnginePage.JavaScriptConsoleMessageLevel, text: str, line: int, source: str
    ) -> None:
        if text.startswith(f"{self._token}:"):
            self._hear(*json.loads(text.partition(":")[2]))
        elif level != QWebEnginePage.JavaScriptConsoleMessageLevel.ErrorMessageLevel or is_noise(
            text
        ):
            pass
        elif text.startswith("Uncaught"):
            reason = text.removeprefix("Uncaught ").removeprefix("(in promise) ")
            self._findings.note_error(text, *self._origins.get(reason, (source, line)))
        else:
            self._findings.note_logged(text.removeprefix(self._token).strip(), source, line)

    def acceptNavigationRequest(
        self, url: QUrl | str, kind: QWebEnginePage.NavigationType, is_main_frame: bool
    ) -> bool:
        address = address_of(QUrl(url))
        if address == self.empty_page:
            return self._on_controller is not None
        # Qt does not say which frame it is, so a hosted game's probe announces its own moves.
        is_game = address == self._leaving_for if self._server.source.hosted else is_main_frame
        is_own = fence.is_page_on_disk(address, self._server.source)
        leaves = is_game and not (is_own or fence.is_own(address, self._server.host))
        if (
            leaves
            or self._would_leak_key(address, kind)
            or not self._may_go(address, is_main_frame)
        ):
            if address != self._clicked_link:  # Qt calls a script's navigation a click too.
                self._findings.note_blocked(address)
            return False
        if is_game and not self._server.has(address):  # A 404 would replace the game.
            if address != self._clicked_link:
                self._findings.note_missing(self._server.file_of(address))
            self._call("stay()")
            return False
        return True

    def _answer_permission(self, permission: QWebEnginePermission) -> None:
        permission.deny()  # The probe stands in for pointer lock. The real mouse is the creator's.

    def _refuse_window(self, request: QWebEngineNewWindowRequest) -> None:
        if on_controller := self._on_controller:  # Only the empty page has run so far.
            self._on_controller = None
            self.settings().resetAttribute(_OPENS_WINDOWS)
            on_controller(request)
            return
        address = address_of(request.requestedUrl())
        if not request.isUserInitiated() and not self._may_go(address, False):
            self._findings.note_blocked(address)

    def _hear(self, kind: str, value: Any) -> None:
        if kind == "error":
            self._findings.note_error(*value)
        elif kind == "origin":
            self._origins[value[0]] = (value[1], value[2])
        elif kind == "link":
            self._clicked_link = address_of(QUrl(value))
        elif kind == "leaving":
            self._leaving_for = address_of(QUrl(value[0]))
            # The next page goes on in time, and does not meet the same luck again.
            self.configure(epoch=value[1], seed=hash((self._settings["seed"], 1)) % 2**31)
        else:
            self._on_message(kind, value)
