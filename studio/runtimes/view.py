"""The widgets in which a game is played or watched. `ui.views` makes each runtime's subclasses."""

from collections.abc import Callable, Mapping
from typing import Literal

from PySide6.QtCore import QPointF, QRect, QSize, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from studio.base.records.checks import CheckResult, CheckRun
from studio.base.records.recording import Recording

Feature = Literal["pause", "mute", "devices", "picture", "tweaks", "browser", "scenes", "recording"]
"""With "browser", its `Preview` has an address for the creator's own browser."""

LEFT_OUT = "Left out, because the game prints too much"
_RING = 22


class GameView(QWidget):
    """Shows one running game. All text in its signals is the game's, and untrusted.

    The game is paused while it is hidden. With the focus it keeps every key but F8 and
    Shift+Escape.
    A subclass overrides the methods of the `features` that it names; the others do nothing.
    """

    features: frozenset[Feature] = frozenset()
    ending = (
        "The game crashed",
        "It may have run out of memory. Your files and your chat are safe.",
    )
    """The headline and the advice to show after `crashed`."""

    loaded = Signal(bool)
    blocked = Signal(str)
    """An address that the game tried to load. Each is told once a reload."""
    link_refused = Signal(str)
    """An address that it tried to go to or to open, as with a link."""
    problem = Signal(str, str, int)
    """An error: its message, game-relative file and line. Each is told once a reload."""
    logged = Signal(bool, str, str, int, int)
    """What the game printed: whether it is a warning, the text, file, line, and how many times."""
    crashed = Signal()
    """The game's process ended. `reload` starts a new one."""
    message = Signal(str)
    """The text of a dialog that the game tried to open."""
    frozen = Signal(bool)
    """The game has not answered for some seconds, or does so again. `reload` replaces it."""
    measured = Signal(int)
    """Frames a second."""
    focused = Signal(bool)
    left = Signal()
    """Shift+Escape has moved the focus on."""
    resume_requested = Signal()
    """The player wants a paused game to go on."""
    pointer_locked = Signal()
    bug_reported = Signal()
    """The player has pressed F8."""
    full_screen_wanted = Signal(bool)
    """By the game, or by Escape. Unless the owner does more, the game fills only this widget."""
    scene_missing = Signal(str)
    """The game has started without offering the scene that it was to start from."""

    @property
    def area(self) -> QRect:
        """The part of this widget that the game takes."""
        return self.rect()

    @property
    def page_size(self) -> QSize:
        """The size that the game takes its screen to be."""
        return self.size()

    @property
    def caveat(self) -> str:
        """What the player should know about how the game runs here, in a few words."""
        return ""

    def reload(self) -> None:
        """Start the game again from its newest files, even if it has crashed or is stuck."""

    def set_paused(self, paused: bool) -> None:
        """Stop the game's frames, timers, sound and clock, and keep input from it."""

    def set_muted(self, muted: bool) -> None:
        """Silence the game."""

    def set_device(self, size: QSize | None) -> None:
        """Act as a touch screen of that size, scaled to fit. None fills this widget."""

    def set_full_screen(self, is_on: bool) -> None:
        """While it is on, have Escape ask to leave it and not reach the game."""

    def picture(self) -> QImage:
        """Return what the game shows now, or a null image."""
        return QImage()

    def title(self) -> str:
        """Return what the running game calls itself, if anything. It is untrusted."""
        return ""

    def apply_tweaks(self, values: Mapping[str, object], answer: Callable[[bool], object]) -> None:
        """Hand values to the running game. `answer` may hear whether it took them."""
        answer(False)

    async def scenes(self) -> list[str] | None:
        """List the names of the running game's scenes. Return None if it does not answer."""
        return []

    def set_start_scene(self, name: str | None) -> None:
        """Jump to this scene after each load from now on. None is the game's own beginning."""

    async def last_moments(self) -> tuple[Recording, QImage]:
        """Return the play since the game loaded, and its last picture or a null image.

        It also answers for a game that has frozen or crashed. Pause the game first.
        """
        raise NotImplementedError

    async def let_game_save(self) -> None:
        """Before `release`, wait briefly for a game that saves as it closes."""

    def release(self) -> None:
        """End the game, and free what showed it."""


class CheckView(QWidget):
    """Plays one check for the creator to watch. All text in its signals is untrusted.

    It takes no focus, and the creator's mouse and keys do not reach the game.
    """

    titled = Signal(str)
    timed = Signal(float)
    """The seconds of play so far."""
    keys_changed = Signal(list)
    """The keys that the check holds, as `KeyboardEvent.code` names them."""

    async def play(self, check: CheckRun) -> CheckResult:
        """Play the check while this widget is on show, and then keep its last picture.

        Nothing of the game runs on once this has ended or is canceled.
        """
        raise NotImplementedError

    def set_speed(self, speed: int) -> None:
        """Play so many times as fast as real time, as far as the computer can."""


class PointerRing(QWidget):
    """Marks where a check's mouse or finger is. It is white on black, to show on any game."""

    def __init__(self, parent: CheckView) -> None:
        super().__init__(parent)
        self.setFixedSize(_RING, _RING)
        self.hide()

    def show_at(self, pointer: QPointF) -> None:
        self.move((pointer - QPointF(_RING, _RING) / 2).toPoint())
        self.raise_()
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, width in (("black", 4), ("white", 2)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawEllipse(self.rect().adjusted(3, 3, -3, -3))
