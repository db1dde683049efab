"""What every page of Settings has: a heading, its parts, and a line for how the last step went."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtWidgets import QPushButton, QScrollArea, QWidget

from studio.base.errors import StudioError
from studio.core import Studio
from studio.games.library import Game
from studio.ui.widgets.basic import Part, button, column, label
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.desktop import show_folder
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.status_line import StatusLine, Undo


class SettingsContext(NamedTuple):
    """What every page of Settings is given."""

    studio: Studio
    operations: Operations
    game: Game | None
    """The game that is open, if any."""


class SettingsPage(QWidget):
    """The base of a page of Settings.

    A page is about 600 by 480 pixels, and scrolls if it is taller. It is made anew each time that
    it is shown.
    """

    def __init__(self, context: SettingsContext) -> None:
        super().__init__()
        self.studio, self.operations, self.game = context
        self._status = StatusLine("small")

    def fill(self, title: str, about: str, *parts: Part) -> None:
        """Lay out the page: its title, a line about it, the status line, and then `parts`."""
        heading = (label(title, "heading"), label(about, "muted", wrap=True), self._status)
        self.setLayout(column(*heading, 2, *parts, gap=10))

    def leave(self) -> bool:
        """Save what is typed, before another page is shown or the dialog closes.

        Return False if it cannot be saved, after saying why. The page then stays, once.
        """
        return True

    @property
    def undo(self) -> Undo | None:
        """What takes back the last step, if the status line offers that."""
        return self._status.undo

    def say(self, text: str, tone: str = "", undo: Undo | None = None) -> None:
        """Set the status line. Empty text hides it. With `undo` it offers to take the step back."""
        self._status.say(text, tone, undo)
        above = self.parentWidget()
        while above and not isinstance(above, QScrollArea):
            above = above.parentWidget()
        if undo and isinstance(above, QScrollArea):
            above.verticalScrollBar().setValue(0)

    def discard(self, is_changed: bool, then: Callable[[], object]) -> None:
        """Call `then`, which drops what is typed. If that `is_changed`, ask first."""

        async def ask() -> None:
            about = "What you have changed here is not saved."
            if await confirm(self.window(), "Discard your changes?", about, "Discard them"):
                then()

        if is_changed:
            self.begin(ask())
        else:
            then()

    def attempt(self, action: Callable[[], object], done: str = "") -> bool:
        """Call `action`, put `done` or its error on the status line, and say whether it worked."""
        try:
            action()
        except StudioError as error:
            self.say(str(error), "bad")
            return False
        self.say(done)
        return True

    def open_folder(self, folder: Path) -> None:
        try:
            show_folder(folder)
        except StudioError as error:
            self.say(str(error), "bad")

    def begin(self, work: Coroutine[Any, Any, object]) -> None:
        """Start `work`, which ends with the page. Its StudioError goes to the status line."""
        self.operations.start_reporting(work, self, lambda error: self.say(str(error), "bad"))


def row_button(words: str, name: str, on_click: Callable[[], object]) -> QPushButton:
    """Make a compact button for a list's row. `name` tells a screen reader what it acts on."""
    made = button(words, on_click)
    made.setProperty("compact", True)
    made.setAccessibleName(name)
    return made
