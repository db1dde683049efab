"""The controls of a running game: pause, sound, size, full screen and pointing."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize, Signal
from PySide6.QtGui import QAction, QActionGroup, QImage

from studio.runtimes.view import GameView
from studio.ui.stage.commands import command
from studio.ui.stage.play.full_screen import FullScreen
from studio.ui.stage.play.region_picker import HOW_TO_POINT, HOW_TO_SIZE, RegionPicker
from studio.ui.stage.play.screen import GameScreen
from studio.ui.stage.toast import HOW_TO_LEAVE, Toast, pointer_lock_hint

_SIZES = {"Fit": None, "Phone": QSize(390, 844), "Tablet": QSize(820, 1180)}


class PlayControls(QObject):
    changed = Signal()
    """`status` may read differently."""
    pointed = Signal(QImage, object)
    left = Signal()
    """The game has given the keyboard back."""

    def __init__(self, screen: GameScreen, mute: QAction) -> None:
        super().__init__(screen)
        self._screen = screen
        self._toast, self._full = Toast(screen), FullScreen(screen)
        self._picker: RegionPicker | None = None
        self._frames, self._frozen, self._has_keys = 0, False, False
        self._knows_how_to_leave = False

        self.pause = command(screen, "Pause", self._update, checks=True)
        self.mute = mute
        self.full_screen = command(screen, "Full screen", self._on_full_screen, checks=True)
        self.point = command(screen, "Point and say", self._on_point, checks=True)
        self.point.setToolTip("Point and say: drag a box on the game to show the agent")
        self.turn = command(screen, "Turn sideways", self._update, checks=True)
        self.sizes = QActionGroup(screen)
        for name in _SIZES:
            self.sizes.addAction(name).setCheckable(True)
        self.sizes.actions()[0].setChecked(True)

        mute.toggled.connect(self._update)
        self.sizes.triggered.connect(self._update)
        self._full.ended.connect(self._leave_full_screen)
        screen.view_made.connect(self._connect_view)
        screen.restarted.connect(self._start_afresh)
        screen.currentChanged.connect(self._on_page)
        screen.installEventFilter(self)
        self._on_page()

    def status(self, message: str, scene: str) -> str:
        """Return the line below the game.

        `message` is a message to show in place of the usual hint. `scene` is the one that the
        game starts from, if any.
        """
        if not self._screen.is_playing:
            return message
        if self._picker:
            return HOW_TO_SIZE
        if message or self._frozen:
            return message
        start = f"Starts from “{scene}”" if scene else ""
        speed = f"{self._frames} fps" if self._frames and not self.pause.isChecked() else ""
        caveat = self._screen.view.caveat if self._screen.view else ""
        if self._has_keys:  # A narrow window drops the last parts.
            parts = ("Shift+Esc to leave", start, speed, caveat)
        else:
            parts = (start, caveat, "Click the game to play", speed)
        return " · ".join(filter(None, parts))

    def show_how_to_leave(self) -> None:
        """Show the key that leaves the game in a toast, once a load.

        It is for when the line below the game is taken by an error.
        """
        if self._has_keys and not (self._knows_how_to_leave or self._frozen):
            self._knows_how_to_leave = True
            self._toast.show_briefly(HOW_TO_LEAVE)

    def release(self) -> None:
        self.point.setChecked(False)
        self._leave_full_screen()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide and not event.spontaneous():
            self.release()
        elif event.type() == QEvent.Type.Resize:
            self.point.setChecked(False)  # The still would no longer lie on the game.
        return False

    def _connect_view(self, view: GameView) -> None:
        view.measured.connect(self._on_frames)
        view.frozen.connect(self._on_frozen)
        view.focused.connect(self._on_focus)
        view.left.connect(self.left)
        view.resume_requested.connect(lambda: self.pause.setChecked(False))
        view.pointer_locked.connect(partial(self._toast.show_briefly, pointer_lock_hint()))
        view.full_screen_wanted.connect(self.full_screen.setChecked)
        self._has_keys = False
        self._apply_controls(view)

    def _size(self) -> QSize | None:
        return _SIZES[self.sizes.checkedAction().text()]

    def _apply_controls(self, view: GameView) -> None:
        size = self._size()
        view.set_muted(self.mute.isChecked())
        view.set_paused(self.pause.isChecked() or self._picker is not None)
        view.set_device(size.transposed() if size and self.turn.isChecked() else size)

    def _update(self) -> None:
        self.turn.setEnabled(self._size() is not None)
        if self._screen.view:
            self._apply_controls(self._screen.view)
        if not self._screen.is_playing or self._picker:
            self._toast.show_lasting("")
        elif self._frozen:
            self._toast.show_lasting("The game has frozen", "Restart the game", self._screen.load)
        else:
            self._toast.show_lasting("Paused. Click to go on" if self.pause.isChecked() else "")
        self.changed.emit()

    def _start_afresh(self) -> None:
        self._frames, self._frozen, self._knows_how_to_leave = 0, False, False
        self.point.setChecked(False)
        self.pause.setChecked(False)
        self._update()

    def _on_page(self) -> None:
        view, is_playing = self._screen.view, self._screen.is_playing
        for action, is_possible in (
            (self.pause, view is None or "pause" in view.features),
            (self.point, view is None or "picture" in view.features),
            (self.full_screen, True),
        ):
            action.setChecked(action.isChecked() and is_playing and is_possible)
            action.setEnabled(is_playing and is_possible)
        self.mute.setEnabled(view is None or "mute" in view.features)
        self.sizes.setEnabled(view is None or "devices" in view.features)
        self._update()

    def _on_frames(self, frames: int) -> None:
        self._frames = frames
        self.changed.emit()

    def _on_focus(self, has_keys: bool) -> None:
        self._has_keys = has_keys
        self.changed.emit()

    def _on_frozen(self, frozen: bool) -> None:
        self._frozen = frozen
        if frozen:
            self._leave_full_screen()
        self._update()

    def _leave_full_screen(self) -> None:
        self.full_screen.setChecked(False)

    def _on_full_screen(self) -> None:
        view, wanted = self._screen.view, self.full_screen.isChecked()
        if view:
            view.set_full_screen(wanted)
        if view and wanted:
            self._screen.wanted.emit()
            view.setFocus()
            self._full.enter()
            self._toast.show_briefly("Press Esc to leave full screen")
        else:
            self._full.leave()
            self._toast.clear_brief()

    def _on_point(self) -> None:
        view = self._screen.view
        if picker := self._picker:
            self._picker = None
            if view and picker.hasFocus():
                view.setFocus()
            picker.hide()
            picker.deleteLater()
        elif view:
            self._screen.wanted.emit()
            # The picture comes first: many games show a pause screen once they lose the keyboard.
            self._picker = picker = RegionPicker(view, view.area, view.picture(), view.page_size)
            picker.canceled.connect(lambda: self.point.setChecked(False))
            picker.chosen.connect(self._on_chosen)
            picker.show()
            picker.setFocus()
        self._update()
        if self._picker:
            self._toast.show_briefly(HOW_TO_POINT)
        else:
            self._toast.clear_brief()

    def _on_chosen(self, picture: QImage, place: object) -> None:
        self._leave_full_screen()
        self.pause.setChecked(True)  # Or the game would be lost while the creator types.
        self.point.setChecked(False)
        self.pointed.emit(picture, place)
