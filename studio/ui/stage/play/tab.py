"""The Play tab: the running game, its controls, and its errors."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QPushButton, QWidget

from studio.runtimes.view import GameView
from studio.ui.stage.commands import button_for, command, menu_button
from studio.ui.stage.play import start_menu
from studio.ui.stage.play.bug_reporter import BugReporter
from studio.ui.stage.play.controls import PlayControls
from studio.ui.stage.play.own_editor import OwnEditor
from studio.ui.stage.play.screen import GameScreen
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets import desktop
from studio.ui.widgets.basic import STRETCH, button, column, frame, restyle, row, set_tip
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.fitted_lines import FoldingLine
from studio.ui.widgets.theme import set_icon

if TYPE_CHECKING:
    from studio.ui.stage.tweaks.panel import TweaksPanel

_MAX_ERRORS = 1000
_SIDE_WIDTH = 260
_BY_TAB = Qt.FocusPolicy.TabFocus
_NOTICE_MS = 8000
_STATUS_WIDTH, _ICON_WIDTH = 190, 32
_SIZE_ICONS = {"Fit": "monitor", "Phone": "device-mobile", "Tablet": "device-tablet"}
_CLEARING = (
    "The game forgets your progress, scores and options, and starts as it does for a new "
    "player. Its files stay as they are. You cannot undo this."
)
_OUTSIDE = (
    "Your browser is told to block every site that you have not allowed, but it cannot block "
    "as much as the studio does. A malicious game could send out its own files and "
    "what you type into it, or contact devices on your network. Open only a game that you "
    "trust.\n\nIt plays there until you leave this game, and keeps no progress after that."
)


class PlayTab(QWidget):
    error_count_changed = Signal(int)
    """Gives how many things have gone wrong while the creator played."""

    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context = context
        self._errors: list[str] = []
        self.game_screen = screen = GameScreen(
            context.workspace, context.operations, context.readiness
        )

        self._controls = controls = PlayControls(screen, context.mute)
        self._start = start_menu.StartMenu(context, screen)
        self.bug_reporter = BugReporter(context, screen, controls.pause, controls.full_screen)
        self._notice = ""
        self._toggle_buttons: list[QPushButton] = []

        self.commands: dict[str, QAction] = {
            "reload": command(self, "Reload", self._reload),
            "start_from": self._start.action,
            "pause": controls.pause,
            "mute": controls.mute,
            "full_screen": controls.full_screen,
            "point": controls.point,
            "bug": self.bug_reporter.action,
        }
        others = {
            "open_in_browser": command(self, "Open in my browser…", self._open_in_browser),
            "show_folder": command(self, "Show folder", self._show_folder),
            "clear_saves": command(self, "Clear saved game…", self._clear_saves),
        }
        self._auto_reload = QAction("Auto-reload", self, checkable=True)
        self._auto_reload.setChecked(context.studio.auto_reload)
        self._auto_reload.setToolTip("Load each new version at once, even while you play")
        self._auto_reload.toggled.connect(self._keep_auto_reload)
        above = (
            button_for(self.commands["reload"], "arrow-clockwise"),
            button_for(controls.pause, "pause", "play"),
            button_for(controls.mute, "speaker-high", "speaker-slash"),
            button_for(controls.full_screen, "corners-out"),
        )
        self.toolbar = frame("", row(*above, gap=4))
        self._size = menu_button(
            "Screen size", "monitor", [*controls.sizes.actions(), None, controls.turn]
        )
        entries = [self._auto_reload, None, *others.values()]
        more = menu_button("More for this game", "dots-three-bold", entries)
        self._fix = button("Fix this", lambda: context.pane.chat_actions.fix(self._errors))

        self._status = FoldingLine(kind="small")
        self._status.setMinimumHeight(36)
        self._new_version = button("New version ready", screen.load)
        self._new_version.setProperty("tone", "accent")
        set_icon(self._new_version, "arrow-clockwise", "accent")
        self._toggles, self._beside = row(gap=4), row(screen, gap=10)
        self._beside.setStretch(0, 1)
        tools = row(self._toggles, self._size, more, gap=4)
        below = frame("", row(self._status, STRETCH, self._fix, self._new_version, tools))
        self.setLayout(column(self._beside, below, gap=10))
        self._new_version.hide()
        self._fix.hide()
        self._start.use_button(self._add_toggle(self._start.action, start_menu.ICON))
        self._add_toggle(controls.point, "selection")
        self._add_toggle(self.bug_reporter.action, "bug")
        self._tweaks: TweaksPanel | None = None
        self.commands["tweaks"] = self.add_side("Tweaks", "sliders-horizontal", self._make_tweaks)
        self._editor = OwnEditor(context, screen, controls.pause)
        self._add_toggle(self._editor.action, "arrow-square-out")
        self.commands |= others | {"open_in_editor": self._editor.action}
        self._notice_timer = QTimer(self, singleShot=True, interval=_NOTICE_MS)
        self._notice_timer.timeout.connect(lambda: self._set_notice(""))
        self._show_status()

        controls.changed.connect(self._show_status)
        controls.sizes.triggered.connect(self._show_size)
        controls.left.connect(lambda: context.pane.composer.setFocus())
        controls.pointed.connect(context.pane.composer.point_at)
        screen.wanted.connect(lambda: context.tab_wanted.emit("Play"))
        context.working.connect(self._set_working)
        screen.restarted.connect(self._start_afresh)
        screen.view_made.connect(self._offer_features)
        screen.error_reported.connect(self._add_error)
        screen.blocked.connect(lambda url: self._add_error(f"Blocked: {url}"))
        screen.notice_given.connect(self._set_notice)

    def add_side(self, name: str, icon: str, make: Callable[[], QWidget]) -> QAction:
        """Add a toggle for a panel beside the game. The panel is made when it is first opened."""
        panel: QWidget | None = None

        def toggle() -> None:
            nonlocal panel
            if panel is None:
                panel = make()
                panel.setFixedWidth(_SIDE_WIDTH)
                self._beside.addWidget(panel)
            panel.setVisible(action.isChecked())
            # Tab would have to cross the game to get there, and the game keeps Tab.
            if action.isChecked() and any(each.hasFocus() for each in self._toggle_buttons):
                parts = panel.findChildren(QWidget)
                focusable = (p for p in parts if p.isVisible() and p.focusPolicy() & _BY_TAB)
                next(focusable, panel).setFocus()

        action = command(self, name, toggle, checks=True)
        self._add_toggle(action, icon)
        return action

    @property
    def follows_tweaks(self) -> bool:
        """Whether changes to the tweaks' file reach the running game with no reload."""
        return self._tweaks is not None

    def offer_new_version(self, *, may_load: bool = True) -> None:
        """Load the new version, or show a button for it if that would interrupt play.

        With auto-reload on it loads at once.
        """
        if may_load and (self._auto_reload.isChecked() or not self.game_screen.is_playing):
            self.game_screen.load()
        elif self.game_screen.is_playing:
            self._new_version.show()
            self._set_errors(self._errors)

    def withdraw_new_version(self) -> None:
        self._new_version.hide()
        self._set_errors(self._errors)

    async def release(self) -> None:
        self._controls.release()
        await self.bug_reporter.release()
        if self._tweaks:
            await self._tweaks.release()
        await self.game_screen.release()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_captions()

    def _reload(self) -> None:
        self.game_screen.wanted.emit()
        self.game_screen.load()

    def _make_tweaks(self) -> QWidget:
        from studio.ui.stage.tweaks.panel import TweaksPanel

        self._tweaks = TweaksPanel(self._context, self.game_screen)
        return self._tweaks

    def _set_working(self, working: bool) -> None:
        self._fix.setEnabled(not working)
        self.game_screen.set_working(working)

    def _keep_auto_reload(self) -> None:
        wanted, context = self._auto_reload.isChecked(), self._context
        context.operations.attempt(lambda: context.studio.set_auto_reload(wanted))

    def _start_afresh(self) -> None:
        self._new_version.hide()
        self._set_errors([])

    def _add_error(self, text: str) -> None:
        text = self._context.access.mask(text)
        if text not in self._errors and len(self._errors) < _MAX_ERRORS:
            self._set_errors([*self._errors, text])

    @property
    def _current_errors(self) -> list[str]:
        """The errors to show. Those of a version that has been replaced may well be fixed."""
        return self._errors if self._new_version.isHidden() else []

    def _set_errors(self, errors: list[str]) -> None:
        self._errors = errors
        self._fix.setVisible(bool(self._current_errors))
        self.error_count_changed.emit(len(self._current_errors))
        self._fit_captions()
        self._set_notice("")

    def _set_notice(self, notice: str) -> None:
        self._notice = notice
        if notice:
            self._notice_timer.start()
        self._show_status()

    def _show_status(self) -> None:
        controls = self._controls
        start = self._start.chosen
        is_bad = bool(self._current_errors) and not self._notice and not controls.point.isChecked()
        self._status.setText(controls.status(self._errors[-1] if is_bad else self._notice, start))
        set_tip(self._status, self._status.text())  # A narrow window cuts it short.
        if self._status.property("tone") != (tone := "bad" if is_bad else ""):
            restyle(self._status, tone=tone)
        if is_bad:
            controls.show_how_to_leave()
        view = self.game_screen.view if self.game_screen.is_playing else None
        self.commands["open_in_browser"].setEnabled(view is not None and "browser" in view.features)

    def _offer_features(self, view: GameView) -> None:
        self.bug_reporter.action.setVisible("recording" in view.features)
        self._size.setVisible("devices" in view.features)
        self.commands["open_in_browser"].setVisible("browser" in view.features)

    def _show_size(self, size: QAction) -> None:
        set_icon(self._size, _SIZE_ICONS[size.text()])

    def _add_toggle(self, action: QAction, icon: str) -> QPushButton:
        def follow() -> None:
            toggle.setVisible(action.isVisible())
            self._fit_captions()

        self._toggle_buttons.append(toggle := button_for(action, icon))
        self._toggles.addWidget(toggle)
        self.setTabOrder((self._new_version, *self._toggle_buttons)[-2], toggle)
        action.changed.connect(follow)
        follow()
        return toggle

    def _fit_captions(self) -> None:
        """Name as many of the toggles as leave room for the status line.

        “That was a bug” comes first, as it must be found in a hurry. Then come the shortest.
        """
        first = self.bug_reporter.action.text()
        offers = (each for each in (self._fix, self._new_version) if not each.isHidden())
        toggles = [each for each in self._toggle_buttons if not each.isHidden()]
        room = self.width() - _STATUS_WIDTH - _ICON_WIDTH * (len(toggles) + 2)
        room -= sum(each.sizeHint().width() for each in offers)
        shortest = sorted(toggles, key=lambda each: len(each.accessibleName()))
        for toggle in sorted(shortest, key=lambda each: each.accessibleName() != first):
            name = f" {toggle.accessibleName()} "
            room -= toggle.fontMetrics().horizontalAdvance(name)
            toggle.setText(name if room >= 0 else "")

    def _clear_saves(self) -> None:
        async def clear() -> None:
            if await confirm(self.window(), "Clear the saved game?", _CLEARING, "Clear it"):
                self.game_screen.wanted.emit()
                await self.game_screen.clear_saves()

        self._context.operations.start(clear(), self)

    def _open_in_browser(self) -> None:
        async def hand_over() -> None:
            if await confirm(self.window(), "Open the game in your browser?", _OUTSIDE, "Open it"):
                desktop.open_in_browser(await self.game_screen.address_for_browser())
                self._controls.pause.setChecked(self.game_screen.is_playing)

        self._context.operations.start(hand_over(), self)

    def _show_folder(self) -> None:
        self._context.operations.attempt(lambda: desktop.show_folder(self._context.game.folder))
