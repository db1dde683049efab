"""What every tab of the stage is given."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction

from studio.chat.chat import Chat
from studio.core import Studio
from studio.games.access.game_access import GameAccess
from studio.ui.chat.chat_pane import ChatPane
from studio.ui.setup.readiness import Readiness
from studio.ui.share.phone_model import PhoneModel
from studio.ui.widgets.operations import Operations
from studio.workspace.workspace import Workspace


class StageContext(QObject):
    chat_event = Signal(object)
    """An event or an activity of any chat of the game."""
    working = Signal(bool)
    """Whether the agent is at work on the game."""
    tab_wanted = Signal(str)
    file_wanted = Signal(str, int)
    """Gives a file as an error names it, and a line."""
    file_saved = Signal()
    """The creator has saved a file of the game."""
    tweaks_saved = Signal()
    notice_given = Signal(str)
    """Words for the line under the game."""
    new_version_wanted = Signal()
    scene_wanted = Signal(str)
    """The game is to be shown, and to start from this scene."""

    def __init__(
        self, studio: Studio, pane: ChatPane, operations: Operations, readiness: Readiness
    ) -> None:
        super().__init__(pane)
        self.studio, self.pane = studio, pane
        self.operations, self.readiness = operations, readiness
        self.workspace: Workspace = pane.chat.workspace
        self.access: GameAccess = self.workspace.access
        self.game = self.workspace.game
        self.phone = PhoneModel(self)
        self.levels_path = ""
        """Where the game's levels.json was last seen. Empty if it has none."""
        self.mute = QAction("Mute", self, checkable=True)
        """The one mute switch, for the game and for its earlier versions."""

    @property
    def chat(self) -> Chat:
        """The chat that is shown."""
        return self.pane.chat
