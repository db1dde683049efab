"""A page that stays on its game, never waits for an answer, and is given nothing of the machine."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtWebEngineCore import (
    QWebEngineNewWindowRequest,
    QWebEnginePage,
    QWebEnginePermission,
    QWebEngineProfile,
)

from studio.games.access.sites import target_of
from studio.runtimes.web.preview import fence
from studio.runtimes.web.preview.browser_noise import is_noise
from studio.runtimes.web.preview.qt.profile import address_of
from studio.runtimes.web.preview.server import PreviewServer


class GamePage(QWebEnginePage):
    blocked = Signal(str)
    link_refused = Signal(str)
    """An address that was to replace the game, or to open in a new window."""
    errored = Signal(str, str, int)
    """The message, the script's URL and the line."""
    logged = Signal(bool, str, str, int)
    """Whether it is a warning, and then as `errored`."""
    alerted = Signal(str)
    pointer_locked = Signal()

    def __init__(self, profile: QWebEngineProfile, server: PreviewServer, parent: QObject) -> None:
        super().__init__(profile, parent)
        self._server = server
        self.permissionRequested.connect(self._answer_permission)
        self.newWindowRequested.connect(self._refuse_window)
        self.fileSystemAccessRequested.connect(lambda request: request.reject())
        self.registerProtocolHandlerRequested.connect(lambda request: request.reject())
        self.desktopMediaRequested.connect(lambda request: request.cancel())
        self.webAuthUxRequested.connect(lambda request: request.cancel())

    def acceptNavigationRequest(
        self, url: QUrl | str, kind: QWebEnginePage.NavigationType, is_main_frame: bool
    ) -> bool:
        address = address_of(QUrl(url))
        if self._may_go(address, is_main_frame) and not self._would_leak_key(address, kind):
            return True
        (self.link_refused if is_main_frame else self.blocked).emit(address)
        return False

    def _may_go(self, address: str, is_main_frame: bool) -> bool:
        server = self._server
        if not is_main_frame:
            return fence.may_request(address, server.host, server.source)
        if server.source.on_disk:
            return fence.is_page_on_disk(address, server.source)
        if server.source.hosted:
            return address == server.start_url
        return fence.is_own(address, server.host)

    def _would_leak_key(self, address: str, kind: QWebEnginePage.NavigationType) -> bool:
        """Whether this is a redirect to an outside site, which would carry the key there.

        A frame's redirect keeps its headers, and the interceptor is not shown them.
        """
        is_redirect = kind == QWebEnginePage.NavigationType.NavigationTypeRedirect
        return is_redirect and target_of(address) is not None

    def javaScriptConsoleMessage(
        self, level: QWebEnginePage.JavaScriptConsoleMessageLevel, text: str, line: int, source: str
    ) -> None:
        if is_noise(text):
            self.logged.emit(True, text, source, line)
        elif level == QWebEnginePage.JavaScriptConsoleMessageLevel.ErrorMessageLevel:
            self.errored.emit(text, source, line)
        else:
            is_warning = level == QWebEnginePage.JavaScriptConsoleMessageLevel.WarningMessageLevel
            self.logged.emit(is_warning, text, source, line)

    def javaScriptAlert(self, origin: QUrl | str, text: str) -> None:
        self.alerted.emit(text)

    def javaScriptConfirm(self, origin: QUrl | str, text: str) -> bool:
        """Answer yes, so that "Play again?" goes on. This also answers "Leave this page?"."""
        return True

    def javaScriptPrompt(self, origin: QUrl | str, text: str, default: str) -> tuple[bool, str]:
        """Answer with a name, because games ask again and again until they get one."""
        return True, default or "Player"

    def chooseFiles(
        self, mode: QWebEnginePage.FileSelectionMode, old: Sequence[str], kinds: Sequence[str]
    ) -> list[str]:
        return []

    def _answer_permission(self, permission: QWebEnginePermission) -> None:
        if permission.permissionType() == QWebEnginePermission.PermissionType.MouseLock:
            permission.grant()
            self.pointer_locked.emit()
        else:
            permission.deny()

    def _refuse_window(self, request: QWebEngineNewWindowRequest) -> None:
        """Report a pop-up. It would open only if `request.openIn` were called."""
        self.link_refused.emit(address_of(request.requestedUrl()))
