"""The row of tabs. Play and Console are always there; the others are made when first shown."""

import asyncio
import pkgutil
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from studio.base.records import events
from studio.ui.stage.assets.controller import AssetController
from studio.ui.stage.commands import command
from studio.ui.stage.console.tab import ConsoleTab
from studio.ui.stage.play.outside_edits import OutsideEdits
from studio.ui.stage.play.tab import PlayTab
from studio.ui.stage.play.turn_versions import TurnVersions
from studio.ui.stage.safety.safety_model import SafetyModel
from studio.ui.stage.stage_context import StageContext
from studio.ui.stage.tab_row import TabRow
from studio.ui.widgets.basic import column, row
from studio.workspace.data_files import find_levels
from studio.workspace.tweaks.originals import load_moves

if TYPE_CHECKING:
    from studio.ui.stage.play.check_player import CheckPlayer

# Each tab's title and class, in their order. A tab is a widget that takes a StageContext and has an
# async `release`. Its module is imported when it is first shown, unless it is imported above.
_TABS = {
    "Play": "studio.ui.stage.play.tab:PlayTab",
    "Plan": "studio.ui.stage.plan.tab:PlanTab",
    "Assets": "studio.ui.stage.assets.tab:AssetsTab",
    "Levels": "studio.ui.stage.levels.tab:LevelsTab",
    "Files": "studio.ui.stage.files.tab:FilesTab",
    "Changes": "studio.ui.stage.changes.tab:ChangesTab",
    "Console": "studio.ui.stage.console.tab:ConsoleTab",
    "Safety": "studio.ui.stage.safety.tab:SafetyTab",
}


class Stage(QWidget):
    names = tuple(name for name in _TABS if name != "Levels")
    """The tabs that every game has."""

    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context = context
        self.console = ConsoleTab(context)
        self.play = PlayTab(context)
        self.console.follow(self.play.game_screen)
        self.play.bug_reporter.console_lines = self.console.game_lines
        self._built: dict[str, Any] = {"Play": self.play, "Console": self.console}
        self._assets = AssetController(context, self, self.play)
        self._edits = OutsideEdits(context, self.play, self._assets.manager.is_game_idle)
        self._assets.files_touched.connect(self._edits.look)
        self._check_player: CheckPlayer | None = None
        self._versions = TurnVersions(context, self.play)
        self._pages = QStackedWidget()
        self._tabs = TabRow(tuple(_TABS), in_menu=("Console", "Safety"))
        self.levels = command(self, "Levels", partial(self.show_tab, "Levels"))
        """Shows the Levels tab. It is hidden while the game has no levels.json."""
        self._offer_levels("")
        for page in self._built.values():
            self._pages.addWidget(page)
        top = row(self._tabs, self.play.toolbar, gap=6)
        top.setStretch(0, 1)
        self.setLayout(column(top, self._pages, gap=10, margins=(18, 8, 18, 12)))

        self._tabs.chosen.connect(self.show_tab)
        self.play.error_count_changed.connect(partial(self._tabs.show_errors, "Console"))
        self.console.files_changed.connect(self.play.offer_new_version)
        context.phone.reported.connect(self.play.game_screen.error_reported)
        context.notice_given.connect(self.play.game_screen.notice_given)
        context.file_saved.connect(self.play.offer_new_version)
        context.new_version_wanted.connect(self.play.commands["reload"].trigger)
        context.file_wanted.connect(self._open_reported)
        context.pane.file_wanted.connect(self._open_reported)
        self.play.game_screen.restarted.connect(self._look_for_levels)
        context.tab_wanted.connect(self.show_tab)
        context.pane.check_wanted.connect(self.watch_check)
        context.chat_event.connect(self._on_event)
        self._assets.report_unfinished()
        if load_moves(context.game.id, unsaved=True):  # The panel saves what a kill left.
            self.play.commands["tweaks"].trigger()

    def show_tab(self, name: str) -> None:
        if name not in self._built:
            self._built[name] = pkgutil.resolve_name(_TABS[name])(self._context)
            self._pages.addWidget(self._built[name])
        self._pages.setCurrentWidget(self._built[name])
        self.play.toolbar.setVisible(name == "Play")
        self._tabs.select(name)

    def find_file(self) -> None:
        self.show_tab("Files")
        self._built["Files"].find_file()

    def save(self) -> None:
        """Save what is being edited, if the tab on show is an editor."""
        if save := getattr(self._pages.currentWidget(), "save", None):
            save()

    def watch_check(self, name: str, title: str) -> None:
        """Play a check in the Play tab's place. The game waits behind it."""
        from studio.ui.stage.play.check_player import CheckPlayer

        if self._check_player is None:
            self._check_player = CheckPlayer(self._context)
            self._check_player.left.connect(lambda: self.show_tab("Play"))
            self._pages.addWidget(self._check_player)
        self._tabs.select("Play")
        self._pages.setCurrentWidget(self._check_player)
        self.play.toolbar.hide()
        self._check_player.play(name, title)

    async def release(self) -> None:
        SafetyModel.of(self._context).release()
        await self._context.phone.stop()
        self._edits.release()
        await self._assets.release()
        await self._versions.release()
        if self._check_player:
            await self._check_player.release()
        for page in self._built.values():
            await page.release()

    def _open_reported(self, file: str, line: int) -> None:
        self.show_tab("Files")
        self._built["Files"].open_reported(file, line)

    def _look_for_levels(self) -> None:
        async def look() -> None:
            self._offer_levels(await asyncio.to_thread(find_levels, self._context.game.folder))

        self._context.operations.start(look(), self)

    def _offer_levels(self, path: str) -> None:
        self._context.levels_path = path
        self._tabs.set_present("Levels", bool(path))
        self.levels.setVisible(bool(path))

    def _on_event(self, event: object) -> None:
        if isinstance(event, events.Checkpointed):
            self._look_for_levels()
        if isinstance(event, events.Rewound):  # Whoever goes back wants to see where to.
            self.show_tab("Play")
