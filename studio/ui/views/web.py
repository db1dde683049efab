"""Shows browser games: a server on loopback, and a web view behind the network fence."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from studio.runtimes.session import PreviewTarget
from studio.runtimes.view import CheckView, GameView
from studio.runtimes.web.preview.server import PreviewServer
from studio.runtimes.web.preview.source import WebTarget
from studio.ui.views.interface import PreviewOptions

if TYPE_CHECKING:
    from studio.runtimes.web.preview.external_browser import ExternalBrowserServer


class WebPreview:
    def __init__(self, options: PreviewOptions) -> None:
        self._options = options
        self.server: PreviewServer | None = None
        self._for_browser: ExternalBrowserServer | None = None
        self._live_updates = True

    async def serve(self, target: PreviewTarget) -> None:
        assert isinstance(target, WebTarget)
        options = self._options
        if self.server is None:
            self.server = await PreviewServer.start(target.folder, options.id, options.on_missing)
            self.server.on_error = lambda file, text: options.on_error(f"{text} ({file})")
            self.server.live_updates = self._live_updates
        self.server.show(target.source, target.folder, target.reach)

    def make_view(self, parent: QWidget, set_up: Callable[[GameView], object]) -> GameView:
        from studio.runtimes.web.preview.qt.web_game_view import WebGameView  # Loads WebEngine.

        assert self.server
        view = WebGameView(self._options.saves, parent)
        try:
            set_up(view)
            view.show_game(self.server)
        except BaseException:
            view.deleteLater()
            raise
        return view

    def make_check_view(self, parent: QWidget) -> CheckView:
        from studio.runtimes.web.driver.web_check_view import WebCheckView  # Loads WebEngine.

        assert self.server
        return WebCheckView(self.server, parent)

    def set_live_updates(self, allowed: bool) -> None:
        self._live_updates = allowed
        if self.server:
            self.server.live_updates = allowed

    async def address_for_browser(self) -> str:
        from studio.runtimes.web.preview.external_browser import ExternalBrowserServer

        assert self.server
        if self._for_browser is None:
            self._for_browser = ExternalBrowserServer(self.server, self._options.title)
        return await self._for_browser.open()

    async def close(self) -> None:
        for listener in (self._for_browser, self.server):
            if listener:
                await listener.close()
        self._for_browser = self.server = None
