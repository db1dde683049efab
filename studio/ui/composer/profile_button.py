"""The chip that names a chat's profile, and its menu."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QPushButton

from studio.guard.profiles import DEFAULT, profile_names
from studio.ui.widgets.basic import restyle, set_caption, set_tip
from studio.ui.widgets.theme import set_icon

_MAX_WIDTH = 90
_BUILT_IN = {
    DEFAULT: ("Builds freely", "asks only to reach outside the game"),
    "careful": ("Asks first", "before every change"),
    "read-only": ("Only plans", "changes nothing"),
    "hermetic": ("No internet", "no sites, downloads or secrets"),
}


class ProfileButton(QPushButton):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._name = DEFAULT
        self.setProperty("kind", "chip")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._open_menu)
        set_icon(self, "sliders-horizontal")
        set_tip(self, "What the agent may do in this chat, and when it asks you")

    def show_profile(self, name: str) -> None:
        self._name = name
        words = self.fontMetrics().elidedText(_shown(name), Qt.TextElideMode.ElideRight, _MAX_WIDTH)
        set_caption(self, words)
        self.setAccessibleName(f"What the agent may do: {_shown(name)}")
        restyle(self, tone="" if name == DEFAULT else "accent")

    def _open_menu(self) -> None:
        menu = QMenu(self.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in profile_names():
            words = ": ".join(_BUILT_IN.get(name, [_shown(name)]))
            action = menu.addAction(words.replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(name == self._name)
            action.triggered.connect(partial(self._choose, name))
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _choose(self, name: str) -> None:
        self.chosen.emit(name)


def built_in_title(name: str) -> str:
    """Return what the window calls a built-in profile. It is empty for any other."""
    return _BUILT_IN[name][0] if name in _BUILT_IN else ""


def _shown(name: str) -> str:
    return built_in_title(name) or name[:1].upper() + name[1:]
