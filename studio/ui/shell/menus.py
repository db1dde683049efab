"""The menu bar. Qt makes it the system's own on macOS, where Ctrl stands for Command."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QMainWindow,
    QMenu,
    QPlainTextEdit,
    QTextEdit,
)

from studio.base.config.settings import change_settings
from studio.ui.shell.turn_notifier import notifications_are_on
from studio.ui.widgets.operations import Operations

if TYPE_CHECKING:
    from studio.ui.shell.workspace_page import WorkspacePage

_Key, _Role = QKeySequence.StandardKey, QAction.MenuRole
Keys = str | QKeySequence.StandardKey

# Each entry is its command, its words and its keys. None is a line.
_MENUS: dict[str, tuple[tuple[str, str, Keys] | None, ...]] = {
    "&File": (
        ("new", "New game", _Key.New),
        ("open", "Open a folder…", _Key.Open),
        ("close", "Back to your games", "Ctrl+W"),
        None,
        ("open_file", "Open a file of the game…", "Ctrl+P"),
        ("save", "Save", _Key.Save),
        ("share", "Share…", "Ctrl+E"),
        None,
        ("settings", "Settings…", "Ctrl+,"),
        ("quit", "Quit", "Ctrl+Q"),
    ),
    "&Edit": (
        ("undo", "Undo", _Key.Undo),
        ("redo", "Redo", _Key.Redo),
        None,
        ("cut", "Cut", _Key.Cut),
        ("copy", "Copy", _Key.Copy),
        ("paste", "Paste", _Key.Paste),
        ("selectAll", "Select all", _Key.SelectAll),
        None,
        ("find", "Find a game", _Key.Find),
    ),
    "&Game": (("stop", "Stop the agent", "Ctrl+."), ("rename", "Rename…", ""), None),
    "&View": (
        ("message", "Go to the message box", "Ctrl+L"),
        None,
        ("larger", "Larger text", _Key.ZoomIn),
        ("smaller", "Smaller text", _Key.ZoomOut),
        ("usual_size", "Usual text size", "Ctrl+0"),
        None,
        ("notify", "Notify me when the agent needs me", ""),
        ("reset", "Reset the layout", ""),
        None,
    ),
    "&Help": (
        ("guide", "Guide", "F1"),
        ("shortcuts", "Keyboard shortcuts", "Ctrl+/"),
        ("check", "Check the set-up", ""),
        ("self_test", "Run a self-test…", ""),
        ("report", "Report a problem…", ""),
        None,
        ("licences", "Licences", ""),
        ("about", "About Playpen Studio", ""),
    ),
}
# Left to itself, Qt would move any entry that sounds like one of these to the application's menu.
_ROLES = {"settings": _Role.PreferencesRole, "quit": _Role.QuitRole, "about": _Role.AboutRole}
_OF_A_GAME = ("close", "open_file", "save", "share", "stop", "rename")
_TEXT_SIZES = {"larger": 1, "smaller": -1, "usual_size": 0}
_MORE_KEYS: dict[str, Keys] = {"larger": "Ctrl+="}  # Many keyboards need Shift for a plus.
_OF_TEXT = ("undo", "redo", "cut", "copy", "paste", "selectAll")
_PLAY_KEYS: dict[str, list[Keys]] = {
    "reload": ["Ctrl+R", _Key.Refresh],
    "pause": ["F7"],
    "mute": ["Ctrl+Shift+M"],
    "full_screen": [_Key.FullScreen, "F11"],
    "point": ["Ctrl+Shift+P"],
    "bug": ["F8"],
    "tweaks": ["Ctrl+T"],
}


class Menus:
    def __init__(
        self,
        window: QMainWindow,
        operations: Operations,
        commands: Mapping[str, Callable[[], object]],
    ) -> None:
        self._window, self._operations = window, operations
        self._menus: dict[str, QMenu] = {}
        self._actions: dict[str, QAction] = {}
        self._game_entries: list[tuple[QMenu, QAction]] = []
        own = {name: partial(_edit, name) for name in _OF_TEXT} | {"notify": self._keep_notify}
        own |= {name: partial(_resize_text, way) for name, way in _TEXT_SIZES.items()}
        for title, entries in _MENUS.items():
            self._menus[title] = menu = window.menuBar().addMenu(title)
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                    continue
                name, words, keys = entry
                self._actions[name] = action = QAction(words, window)
                action.triggered.connect(partial(self._run, own.get(name) or commands[name]))
                action.setProperty("of_text_size", name in _TEXT_SIZES)
                role = _ROLES.get(name, _Role.NoRole)
                self._add(menu, action, [keys, _MORE_KEYS.get(name, "")], role)
        notify = self._actions["notify"]
        notify.setCheckable(True)
        self._menus["&View"].aboutToShow.connect(lambda: notify.setChecked(notifications_are_on()))

    def follow(self, workspace: "WorkspacePage | None") -> None:
        """Replace the entries that belong to a game with those of `workspace`. None is for Home."""
        while self._game_entries:
            menu, action = self._game_entries.pop()
            menu.removeAction(action)
            self._window.removeAction(action)
        for name in _OF_A_GAME:
            self._actions[name].setEnabled(workspace is not None)
        self._actions["find"].setText("Find in the chat" if workspace else "Find a game")
        if workspace is None:
            return
        for name, action in workspace.stage.play.commands.items():
            self._add_game_entry("&Game", action, _PLAY_KEYS.get(name, []))
        for number, name in enumerate(workspace.stage.names, 1):
            action = QAction(name, workspace)
            action.triggered.connect(partial(self._run, partial(workspace.stage.show_tab, name)))
            self._add_game_entry("&View", action, [f"Ctrl+{number}"])
        self._add_game_entry("&View", workspace.stage.levels, [f"Ctrl+{number + 1}"])

    def shortcuts(self) -> Iterator[tuple[str, str]]:
        """Yield each shortcut's action, and its keys as this system writes them."""
        for title, menu in self._menus.items():
            for action in menu.actions():
                is_plain = title == "&Edit" and action is not self._actions["find"]
                if not action.shortcut().isEmpty() and not is_plain:
                    native = QKeySequence.SequenceFormat.NativeText
                    yield action.text().rstrip("…"), action.shortcut().toString(native)

    def _add_game_entry(self, title: str, action: QAction, keys: list[Keys]) -> None:
        self._add(self._menus[title], action, keys, _Role.NoRole)
        self._game_entries.append((self._menus[title], action))

    def _add(self, menu: QMenu, action: QAction, keys: list[Keys], role: QAction.MenuRole) -> None:
        found: dict[str, QKeySequence] = {}  # The same keys twice would cancel each other.
        for each in filter(None, keys):
            meant = (
                [QKeySequence(each)] if isinstance(each, str) else QKeySequence.keyBindings(each)
            )
            found |= {sequence.toString(): sequence for sequence in meant}
        action.setShortcuts(list(found.values()))
        action.setMenuRole(role)
        action.setAutoRepeat(False)
        menu.addAction(action)
        self._window.addAction(action)  # Its keys then also work while the bar is hidden.

    def _run(self, command: Callable[[], object], _checked: bool = False) -> None:
        if QApplication.activeModalWidget() is None or getattr(command, "func", None) is _edit:
            self._operations.attempt(command)

    def _keep_notify(self) -> None:
        change_settings(notifications=self._actions["notify"].isChecked())


def _resize_text(way: int) -> None:
    from studio.ui.shell.text_size import change_text_size

    change_text_size(way)


def _edit(name: str) -> None:
    field = QApplication.focusWidget()
    if not isinstance(field, QLineEdit | QTextEdit | QPlainTextEdit):
        return
    if name in ("copy", "selectAll") or not field.property("readOnly"):
        getattr(field, name)()
