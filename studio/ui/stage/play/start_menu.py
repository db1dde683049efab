"""The menu "Start from…": the running game's scenes, and the one that each load returns to."""

import re
from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QPushButton

from studio.runtimes.view import GameView
from studio.ui.chat.cards.playtest_text import shortened
from studio.ui.stage.commands import command
from studio.ui.stage.play.screen import GameScreen
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import restyle
from studio.ui.widgets.theme import set_icon

ICON = "flag"

_NAME_CHARACTERS = 40
_ASK = (
    "Add scenes to the game, so that I can jump straight to each level or screen with "
    "“Start from…”."
)


class StartMenu(QObject):
    def __init__(self, context: StageContext, screen: GameScreen) -> None:
        super().__init__(screen)
        self._context, self._screen = context, screen
        self._scene: str | None = None
        self.action = command(screen, "Start from…", self._open)
        self.action.setToolTip("Start from…: jump to a level or a screen of the game")
        self._button: QPushButton
        screen.view_made.connect(self._connect_view)
        context.scene_wanted.connect(self._jump)

    def use_button(self, button: QPushButton) -> None:
        """Open the menu above this button, which is marked while a scene is chosen."""
        self._button = button
        self._screen.currentChanged.connect(self._update)
        self._update()

    @property
    def chosen(self) -> str:
        """The scene's name as it is shown, or empty for the beginning."""
        return "" if self._scene is None else self._shown(self._scene)

    def _shown(self, name: str) -> str:
        name = re.sub(r"^level-(\d+)$", r"Level \1", name)  # As the kit names its levels' scenes.
        return shortened(self._context.access.mask(name), _NAME_CHARACTERS) or "(no name)"

    def _connect_view(self, view: GameView) -> None:
        view.set_start_scene(self._scene)
        view.scene_missing.connect(self._on_missing)

    def _update(self) -> None:
        view = self._screen.view
        # A scene that crashes the game must not keep the creator from choosing the beginning.
        self.action.setEnabled(
            self._scene is not None
            or (view is not None and self._screen.is_playing and "scenes" in view.features)
        )
        restyle(self._button, tone="" if self._scene is None else "accent")
        set_icon(self._button, ICON, "muted" if self._scene is None else "accent")

    def _open(self) -> None:
        self._screen.wanted.emit()
        self._context.operations.start(self._list_scenes(), self)

    async def _list_scenes(self) -> None:
        view = self._screen.view
        names = await view.scenes() if view and self._screen.is_playing else None
        if not self._button.isVisible():
            return
        menu = QMenu(self._button)
        menu.aboutToHide.connect(menu.deleteLater)
        group = QActionGroup(menu)
        kept = [] if self._scene is None else [self._scene]
        for name in (None, *dict.fromkeys([*(names or ()), *kept])):
            words = "The beginning" if name is None else self._shown(name).replace("&", "&&")
            entry = QAction(words, group, checkable=True, checked=name == self._scene)
            entry.triggered.connect(partial(self._choose, name))
            menu.addAction(entry)
            if name is None:
                menu.addSeparator()
        if names is None:
            menu.addAction("The game does not answer").setEnabled(False)
        elif not names:
            menu.addAction("This game has no scenes to jump to yet").setEnabled(False)
            ask = partial(self._context.pane.chat_actions.ask, _ASK)
            menu.addAction("Ask the agent to add some").triggered.connect(lambda: ask())
        size = menu.sizeHint()
        corner = QPoint(self._button.width() - size.width(), -size.height() - 4)
        menu.popup(self._button.mapToGlobal(corner))

    def _jump(self, name: str) -> None:
        self._screen.wanted.emit()
        self._choose(name)

    def _choose(self, name: str | None, _checked: bool = False) -> None:
        """Load the game afresh, so that a scene starts alike each time."""
        self._scene = name
        if self._screen.view:
            self._screen.view.set_start_scene(name)
        self._update()
        self._screen.load()

    def _on_missing(self, name: str) -> None:
        words = f"The game has no scene “{self._shown(name)}” now, so it began as usual."
        self._screen.notice_given.emit(words)
