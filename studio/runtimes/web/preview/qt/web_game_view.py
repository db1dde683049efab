"""The widget in which a game is played. Importing it loads WebEngine, so import it late."""

import asyncio
import contextlib
import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import shiboken6
from PySide6.QtCore import QEvent, QRect, QSize, Qt, QTimer, QUrl, Signal, SignalInstance
from PySide6.QtGui import QImage
from PySide6.QtWebEngineCore import (
    QWebEngineFullScreenRequest,
    QWebEngineLoadingInfo,
    QWebEnginePage,
    QWebEngineProfile,
    QWebEngineScript,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from studio.base.rate_limit import FirstFew, RateLimit
from studio.base.records.recording import Ending, Recording
from studio.base.text import clip
from studio.runtimes.view import GameView
from studio.runtimes.web.preview.qt.console_log import ConsoleLog
from studio.runtimes.web.preview.qt.environment import fence_proxy
from studio.runtimes.web.preview.qt.live import scripts
from studio.runtimes.web.preview.qt.live.errors import ErrorReporter
from studio.runtimes.web.preview.qt.live.heartbeat import Heartbeat
from studio.runtimes.web.preview.qt.live.placement import Placement
from studio.runtimes.web.preview.qt.live.recorder import Recorder
from studio.runtimes.web.preview.qt.live.scenes import Scenes
from studio.runtimes.web.preview.qt.live.web_view import WebView
from studio.runtimes.web.preview.qt.page import GamePage
from studio.runtimes.web.preview.qt.profile import Interceptor, make_profile
from studio.runtimes.web.preview.server import PreviewServer

STUCK_MS = 1500  # How long a reload waits for the old page before it replaces it.

_OUR_WORLD = QWebEngineScript.ScriptWorldId.ApplicationWorld  # Out of the game's reach.
_Status = QWebEngineLoadingInfo.LoadStatus
_KEYS = (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress, QEvent.Type.KeyRelease)


class WebGameView(GameView):
    """Shows one game behind the network fence."""

    features = frozenset(
        {"pause", "mute", "devices", "picture", "tweaks", "browser", "scenes", "recording"}
    )
    _soon = Signal(object)

    def __init__(self, storage: Path | None, parent: QWidget | None = None) -> None:
        """`storage` is a folder for this game's saves alone; None keeps them in memory."""
        super().__init__(parent)
        self._proxy = fence_proxy()
        self._storage = storage
        self._server: PreviewServer | None = None
        self._profile: QWebEngineProfile | None = None
        self._view: WebView | None = None
        self._placement = Placement(self)
        self._placement.clicked.connect(self.resume_requested)
        self._muted = self._paused = self._full_screen = self._crashed = False
        self._hidden = True
        self._may_be_stale = False
        self._errors, self._addresses = ErrorReporter(self._tell_problem), FirstFew()
        self._alerts = RateLimit(count=5, seconds=5)
        self._recorder = Recorder()
        self.console = ConsoleLog(self)
        self.console.said.connect(self.logged)

        self._soon.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._interceptor = Interceptor(self)
        self._interceptor.blocked.connect(self._on_blocked)
        self._stuck = QTimer(self, singleShot=True, interval=STUCK_MS)
        self._stuck.timeout.connect(self._start_afresh)
        self._heartbeat = Heartbeat(self.run_script, self)
        self._heartbeat.measured.connect(partial(self._tell, self.measured))
        self._heartbeat.frozen.connect(partial(self._tell, self.frozen))
        self._scenes = Scenes(self.run_script, self)
        self._scenes.missing.connect(partial(self._tell, self.scene_missing))
        self.setAccessibleDescription("Shift+Escape leaves the game.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def area(self) -> QRect:
        return self._placement.area

    @property
    def page_size(self) -> QSize:
        return self._view.size() / self._view.zoomFactor() if self._view else self.area.size()

    def show_game(self, server: PreviewServer) -> None:
        """Load the game's entry page. The caller still owns `server`."""
        if self._profile is None:
            self._profile = make_profile(self._storage, self._interceptor)
        self._set_server(server)
        self._start_afresh()

    def reload(self) -> None:
        if self._view is not None and (self._crashed or self._heartbeat.is_frozen):
            self._start_afresh()
        elif self._view is not None and not self._stuck.isActive():
            # A page that answers is left in the ordinary way, so that it can save as it goes.
            self._stuck.start()
            self._view.page().runJavaScript("true", _OUR_WORLD, self._on_answer)

    def set_muted(self, muted: bool) -> None:
        self._muted = muted
        self._apply_pause()

    def set_paused(self, paused: bool) -> None:
        if paused != self._paused:
            self._paused, self._placement.still = paused, self.picture() if paused else QImage()
            self._fit()
        self._apply_pause()

    def set_device(self, size: QSize | None) -> None:
        """Set the device. A change of touch reloads the game, which looks for it as it starts."""
        self._placement.device = size
        self._fit()
        if self._view is not None and self._view.touch != (size is not None):
            self._install_scripts(self._view)
            self.reload()

    def set_full_screen(self, is_on: bool) -> None:
        was_on, self._full_screen = self._full_screen, is_on
        if self._view is not None:
            self._view.takes_escape = is_on
            if was_on and not is_on:
                self._view.triggerPageAction(QWebEnginePage.WebAction.ExitFullScreen)

    def run_script(self, script: str, answer: Callable[[object], object] | None = None) -> None:
        """Run a script among the game's own. The answer is untrusted, and may never come."""
        if self._view is not None:
            self._view.page().runJavaScript(script, scripts.GAME_WORLD, answer or (lambda _: None))

    def apply_tweaks(self, values: Mapping[str, object], answer: Callable[[bool], object]) -> None:
        detail = f"JSON.parse({json.dumps(json.dumps(values))})"
        event = f"new CustomEvent('tweaks', {{detail: {detail}, cancelable: true}})"
        self.run_script(f"!dispatchEvent({event})", lambda taken: answer(taken is True))

    async def scenes(self) -> list[str] | None:
        return await self._scenes.names()

    def set_start_scene(self, name: str | None) -> None:
        self._scenes.start = name

    def picture(self) -> QImage:
        return QImage() if self._view is None else self._view.grab().toImage()

    def title(self) -> str:
        if self._view is None:
            return ""
        title = self._view.title()
        return "" if self._view.url().host() in title else title  # With none, Qt gives the address.

    async def last_moments(self) -> tuple[Recording, QImage]:
        is_lost = self._crashed or self._heartbeat.is_frozen
        is_running = not is_lost and await self._recorder.has_answered(self.run_script)
        ending: Ending = "crashed" if self._crashed else "running" if is_running else "frozen"
        picture = QImage() if self._crashed else self.picture()
        return await self._recorder.recording(ending, picture), picture

    def input_target(self) -> QWidget:
        """Return the widget that takes the game's input. It changes when a page loads."""
        return self if self._view is None else self._view.focusProxy() or self._view

    async def let_game_save(self) -> None:
        if self._view is not None:
            left = asyncio.Event()
            self._view.page().windowCloseRequested.connect(lambda: left.set())
            self._view.triggerPageAction(QWebEnginePage.WebAction.RequestClose)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(left.wait(), STUCK_MS / 1000)

    def release(self) -> None:
        """Free the page and the profile. `show_game` works again afterwards."""
        self._drop_view()
        self._errors.forget()
        self._set_server(None)
        self.console.follow(None)
        profile, self._profile = self._profile, None
        if profile is not None:
            shiboken6.delete(profile)

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if kind in _KEYS:  # Qt hands up each key that the page did not use.
            event.accept()
            return True
        if kind in (QEvent.Type.Show, QEvent.Type.Hide):  # Also as the window is minimised.
            self._hidden = kind == QEvent.Type.Hide
            self._apply_pause()
        elif kind == QEvent.Type.Resize:
            self._fit()
        return super().event(event)

    def _apply_pause(self) -> None:
        held = self._paused or self._hidden
        self._heartbeat.set_running(self._view is not None and not held and not self._crashed)
        if self._view is not None:
            self._view.paused = held
            self._view.page().setAudioMuted(self._muted or held)
            if not self._crashed:
                scripts.pause(self._view.page(), held)

    def _fit(self) -> None:
        if self._view is not None:
            self._placement.place(self._view)

    def _install_scripts(self, view: WebView) -> None:
        view.touch = self._placement.device is not None
        scripts.install_scripts(view.page(), self._recorder.settings, touch=view.touch)

    def _set_server(self, server: PreviewServer | None) -> None:
        if self._server is not None:
            self._proxy.dismiss(self._server)
        self._server = self._interceptor.site = server
        if server is not None:
            self._proxy.admit(server)

    def _start_afresh(self) -> None:
        assert self._profile is not None
        assert self._server is not None
        had_focus = self.hasFocus()
        self._drop_view()
        self._view = view = WebView(self)
        view.takes_escape = self._full_screen
        view.focused.connect(partial(self._tell, self.focused))
        view.resume_requested.connect(partial(self._tell, self.resume_requested))
        view.escaped.connect(partial(self._soon.emit, self._leave_full_screen))
        view.left.connect(partial(self._soon.emit, self._leave))
        view.bug_reported.connect(partial(self._tell, self.bug_reported))
        page = GamePage(self._profile, self._server, view)
        page.pointer_locked.connect(partial(self._tell, self.pointer_locked))
        page.blocked.connect(self._on_blocked)
        page.link_refused.connect(partial(self._on_refused, self.link_refused))
        page.errored.connect(self._on_error)
        page.logged.connect(self._on_logged)
        page.alerted.connect(self._on_alert)
        page.loadingChanged.connect(self._on_loading)
        page.renderProcessTerminated.connect(self._on_process_ended)
        page.fullScreenRequested.connect(self._on_full_screen)
        view.setPage(page)
        # Children die in order of adoption, so even with no `release` the page goes first.
        self._profile.setParent(None)
        self._profile.setParent(self)
        self.setFocusProxy(view)
        self._install_scripts(view)
        self._fit()
        view.show()
        self._load()
        self._apply_pause()
        if had_focus:
            view.setFocus()

    def _drop_view(self) -> None:
        self._stuck.stop()
        self._heartbeat.set_running(False)
        self._heartbeat.reset()
        self._crashed = False
        view, self._view = self._view, None
        if view is not None:
            view.page().blockSignals(True)
            shiboken6.delete(view)  # Now, not later: the page must go before its profile.

    def _load(self) -> None:
        assert self._view is not None
        assert self._server is not None
        self._placement.still = QImage()
        self._fit()
        self._errors.forget()
        self._recorder.forget()
        self._addresses.clear()
        self.console.follow(self._server)
        self._may_be_stale = True
        self._scenes.expect_load()
        self._view.load(QUrl(self._server.start_url))

    def _tell(self, signal: SignalInstance, *arguments: object) -> None:
        """Emit once Chromium's call has returned, so that a listener may release this view."""
        self._soon.emit(partial(signal.emit, *arguments))

    def _call(self, function: Callable[[], None]) -> None:
        function()

    def _on_answer(self, answered: object) -> None:
        if answered and self._stuck.isActive():
            self._stuck.stop()
            self._load()

    def _on_loading(self, info: QWebEngineLoadingInfo) -> None:
        if info.status() == _Status.LoadFailedStatus:
            self._tell(self.loaded, False)
        elif info.status() == _Status.LoadSucceededStatus:
            if self._may_be_stale and self._view is not None:
                self._may_be_stale = False
                self._view.page().runJavaScript(
                    "!!navigator.serviceWorker?.controller", _OUR_WORLD, self._bypass_worker
                )
            elif self._server is not None:
                self._scenes.page_loaded(self._server.reloads)
            self._soon.emit(self._apply_pause)
            self._tell(self.loaded, True)

    def _bypass_worker(self, is_controlled: object) -> None:
        """Reload past a service worker, which may have answered with old files from its cache."""
        if self._may_be_stale:
            return  # This answer is from the page before a newer load.
        if is_controlled and self._view is not None:
            self._view.triggerPageAction(QWebEnginePage.WebAction.ReloadAndBypassCache)
        elif self._server is not None:
            self._scenes.page_loaded(self._server.reloads)

    def _on_blocked(self, url: str) -> None:
        self._on_refused(self.blocked, url)

    def _on_refused(self, signal: SignalInstance, url: str) -> None:
        if self._addresses.passes(clip(url)):
            self._tell(signal, clip(url))

    def _on_logged(self, is_warning: bool, text: str, source: str, line: int) -> None:
        if not self._recorder.hears(text):
            self.console.hear(is_warning, text, source, line)

    def _on_error(self, text: str, source: str, line: int) -> None:
        if self._server is not None:
            self._errors.hear(self._server, text, *self._recorder.place_of(text, source, line))

    def _tell_problem(self, text: str, file: str, line: int) -> None:
        if shiboken6.isValid(self):  # Finding the place may have outlasted this view.
            self._tell(self.problem, text, file, line)

    def _on_alert(self, text: str) -> None:
        if self._alerts.passes():
            self._tell(self.message, clip(text))

    def _on_process_ended(self) -> None:
        self._crashed = True
        self._heartbeat.set_running(False)
        self._tell(self.crashed)

    def _on_full_screen(self, request: QWebEngineFullScreenRequest) -> None:
        """Accept, as refusing would throw in the game. Chromium asks only after real input."""
        request.accept()
        self._soon.emit(partial(self.set_full_screen, request.toggleOn()))
        self._tell(self.full_screen_wanted, request.toggleOn())

    def _leave_full_screen(self) -> None:
        self.set_full_screen(False)
        self.full_screen_wanted.emit(False)

    def _leave(self) -> None:
        self._leave_full_screen()
        self.focusNextChild()
        self.left.emit()
