"""Actions that a menu and a button share."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from studio.ui.widgets.basic import button, icon_button, set_tip
from studio.ui.widgets.theme import set_icon


def command(owner: QWidget, name: str, act: Callable[[], object], checks: bool = False) -> QAction:
    """Make an action that calls `act`. One that `checks` is a toggle."""
    action = QAction(name, owner, checkable=checks)
    (action.toggled if checks else action.triggered).connect(lambda: act())
    return action


def menu_button(
    name: str, icon: str, entries: Sequence[QAction | None], *, below: bool = False
) -> QPushButton:
    """Make a round button whose menu opens above it, or `below`. An entry None is a line."""

    def pop_up() -> None:
        size = menu.sizeHint()
        top = made.height() + 4 if below else -size.height() - 4
        menu.popup(made.mapToGlobal(QPoint(made.width() - size.width(), top)))

    made = icon_button(name, pop_up, icon, "chip")
    made.setProperty("round", True)
    menu = QMenu(made)
    menu.setProperty("switches", True)
    menu.setToolTipsVisible(True)
    for entry in entries:
        menu.addAction(entry or menu.addSeparator())
    return made


def button_for(action: QAction, icon: str, checked_icon: str = "") -> QPushButton:
    """Make an icon button that is named after an action and follows its state."""
    made = button("", action.trigger, "chip")
    made.setProperty("round", True)
    made.setCheckable(action.isCheckable())

    def follow() -> None:
        is_on, keys = action.isChecked(), action.shortcut()
        made.setEnabled(action.isEnabled())
        made.setChecked(is_on)
        made.setAccessibleName(action.text())
        shortcut = keys.toString(keys.SequenceFormat.NativeText)
        set_tip(made, f"{action.toolTip()} ({shortcut})" if shortcut else action.toolTip())
        set_icon(made, (is_on and checked_icon) or icon, "accent" if is_on else "muted")

    action.changed.connect(follow)
    follow()
    return made
