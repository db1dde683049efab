"""The window in which checks and steps of play run; `controller/link.js` says why it is one."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtWebEngineCore import (
    QWebEnginePage,
    QWebEngineProfile,
    QWebEngineScript,
    QWebEngineSettings,
)
from PySide6.QtWebEngineWidgets import QWebEngineView

from studio.runtimes.playing.keys import KEY_NAMES, KEYS, TYPED_BY
from studio.runtimes.web.driver.scripts import script_of
from studio.runtimes.web.preview.qt.page import GamePage
from studio.runtimes.web.preview.server import PreviewServer

_KEY_SETTINGS = {
    "keys": {code: dict(key.corrections) for code, key in KEYS.items()},
    "keyNames": f"{KEY_NAMES}; or MouseLeft, MouseMiddle, MouseRight",
    "typedBy": TYPED_BY,
}


class ControllerPage(GamePage):
    def __init__(
        self,
        profile: QWebEngineProfile,
        server: PreviewServer,
        view: QWebEngineView,
        token: str,
        on_message: Callable[[str, Any], None],
    ) -> None:
        super().__init__(profile, server, view)
        self._view, self._token, self._on_message = view, token, on_message
        self.setAudioMuted(True)

    def start(self, settings: Mapping[str, object]) -> None:
        # This setting holds for the whole process, which the game's page shares.
        touch = QWebEngineSettings.WebAttribute.TouchEventsApiEnabled
        self.settings().setAttribute(touch, self._view.settings().testAttribute(touch))
        self._run(script_of("controller", {**settings, **_KEY_SETTINGS, "token": self._token}))

    def call(self, name: str, *given: object) -> None:
        """Call one of the functions at the end of `controller/orders.js`."""
        self._run(f"globalThis.{self._token}?.{name}(...{json.dumps(given)})")

    def _run(self, source: str) -> None:
        self.runJavaScript(source, QWebEngineScript.ScriptWorldId.MainWorld)

    def acceptNavigationRequest(
        self, url: QUrl | str, kind: QWebEnginePage.NavigationType, is_main_frame: bool
    ) -> bool:
        return False

    def javaScriptConsoleMessage(
        self, level: QWebEnginePage.JavaScriptConsoleMessageLevel, text: str, line: int, source: str
    ) -> None:
        if text.startswith(f"{self._token}:"):
            self._on_message(*json.loads(text.partition(":")[2]))
