"""The dialogs of the Help menu."""

import asyncio
import platform
from collections.abc import Iterable

from PySide6 import __version__ as qt_version
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from studio import __version__
from studio.ui.widgets.basic import STRETCH, Part, busy_bar, button, code_box, label, row
from studio.ui.widgets.sheet import Sheet

_OTHER_KEYS = (
    ("Send", "Return"),
    ("New line", "Shift+Return"),
    ("Queue a message", "Alt+Return"),
    ("Leave the game’s keys", "Shift+Esc"),
)
_HOME_KEYS = (("Rename a game", "F2"), ("Duplicate a game", "Ctrl+D"), ("Remove a game", "Del"))


async def show_shortcuts(
    window: QWidget, of_menus: Iterable[tuple[str, str]], at_home: bool
) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    others = (*_OTHER_KEYS, *(_HOME_KEYS if at_home else ()))
    pairs = [*of_menus, *((words, QKeySequence(keys).toString(native)) for words, keys in others)]
    grid, half = QGridLayout(), (len(pairs) + 1) // 2
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(3)
    grid.setColumnMinimumWidth(2, 10)
    for index, (words, keys) in enumerate(pairs):
        side, line = divmod(index, half)
        grid.addWidget(label(words), line, side * 3)
        grid.addWidget(label(keys, "muted"), line, side * 3 + 1)
    note = "While you play, every key goes to the game."
    if at_home:
        note = "An open game has more, for playing and for its tabs."
    await _sheet(window, "Keyboard shortcuts", grid, 4, label(note, "muted", wrap=True)).ask()


async def run_self_test(window: QWidget) -> None:
    from studio.ui.setup.self_test_dialog import show_self_test

    await show_self_test(window)


async def show_about(window: QWidget) -> None:
    about = "Describe a game, let an AI agent build it safely, and play it beside the chat."
    versions = f"Version {__version__} · Python {platform.python_version()} · Qt {qt_version}"
    parts = (label(about, wrap=True), label(versions, "muted"))
    await _sheet(window, "Playpen Studio", *parts).ask()


async def show_licences(window: QWidget) -> None:
    from studio.base.licences import libraries

    choice, text, reading = QComboBox(), code_box("Licence"), busy_bar()
    choice.setAccessibleName("Library")
    text.setFixedSize(640, 280)

    async def read() -> None:
        found = await asyncio.to_thread(libraries)
        choice.currentIndexChanged.connect(lambda index: text.setPlainText(found[index].terms))
        choice.addItems([f"{each.name} {each.version}" for each in found])
        reading.hide()

    about = label("The studio is built on these. Your games are your own.", "muted", wrap=True)
    sheet, task = (
        _sheet(window, "Licences", about, choice, reading, text),
        asyncio.create_task(read()),
    )
    try:
        await sheet.ask()
    finally:
        task.cancel()


def _sheet(window: QWidget, title: str, *parts: Part) -> Sheet:
    sheet = Sheet(window, title)
    done = button("Done", sheet.accept, "primary")
    done.setDefault(True)
    sheet.fill(label(title, "heading"), *parts, 8, row(STRETCH, done))
    return sheet
