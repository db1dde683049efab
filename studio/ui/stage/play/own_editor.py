"""The command that opens a game in its runtime's own editor, such as “Open in Godot”."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from studio.base.config.config_files import write_whole
from studio.base.paths import data_folder
from studio.ui.stage.commands import command
from studio.ui.stage.play.screen import GameScreen
from studio.ui.stage.stage_context import StageContext
from studio.ui.views import EDITORS
from studio.ui.widgets.confirm import confirm


class OwnEditor(QObject):
    """Warns once for each game, as it is that game's code which the editor will run."""

    def __init__(self, context: StageContext, screen: GameScreen, pause: QAction) -> None:
        super().__init__(screen)
        self._context, self._screen, self._pause = context, screen, pause
        self.action = command(screen, "Open in its editor", self._begin)
        self.action.setVisible(False)
        screen.restarted.connect(self._update)

    def _update(self) -> None:
        if editor := EDITORS.get(self._context.workspace.runtime.name):
            self.action.setText(f"Open in {editor.name}")
        self.action.setVisible(editor is not None)

    def _begin(self) -> None:
        self._context.operations.start(self._open(), self)

    async def _open(self) -> None:
        workspace, window = self._context.workspace, self._screen.window()
        if (editor := EDITORS.get(workspace.runtime.name)) is None:
            return
        warned = data_folder("editor-warnings") / workspace.game.id
        if not warned.exists():
            question = f"Open the game in {editor.name}?"
            if not await confirm(window, question, editor.warning, "Open it"):
                return
            write_whole(warned, b"")
        workspace.game.check_there()
        self.action.setEnabled(False)
        try:
            self._screen.notice_given.emit(f"Opening {editor.name}…")
            self._pause.setChecked(self._screen.is_playing)
            await editor.open(await workspace.sandboxes.main(), workspace.game.folder)
        finally:
            self.action.setEnabled(True)
