"""What the creator can do to one asset, wherever it is offered: the questions, then the change."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QPushButton, QWidget

from studio.art.packs import Art
from studio.base.errors import StudioError
from studio.pictures.sheets import Sheet, Size
from studio.ui.stage.assets.controller import AssetController
from studio.ui.stage.assets.size_dialog import SizeDialog
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import button, set_tip
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.file_dialogs import choose_file
from studio.ui.widgets.text_dialog import TextDialog
from studio.workspace.assets.asset_manager import AssetChange
from studio.workspace.assets.editing.editor import AssetEditor
from studio.workspace.assets.editing.picture_tweaks import HERO, hero_value
from studio.workspace.assets.editing.replacement import frames_with
from studio.workspace.assets.formats import kind_of
from studio.workspace.assets.import_summary import listed

_PLACES_SHOWN = 3
_Change = Callable[[], Awaitable[AssetChange | None]]


class EditActions(QObject):
    def __init__(self, context: StageContext, owner: QWidget) -> None:
        super().__init__(owner)
        controller = context.findChild(AssetController)
        assert controller is not None
        self._context, self._controller, self._owner = context, controller, owner
        self._editor = AssetEditor(context.workspace, controller.manager)
        self._has_hero = False

    def hero_button(
        self, use: Callable[[], object], applies: Callable[[], bool] = lambda: True
    ) -> QPushButton:
        """Make a button that shows only if it `applies` and the game's hero can be swapped."""
        made = button("Use as the hero", use)
        set_tip(made, "Put this picture in the place of the game’s hero")
        made.hide()
        self._hero_button, self._applies = made, applies
        self._owner.installEventFilter(self)
        self._context.working.connect(self._check_for_hero)
        return made

    def show_hero_button(self) -> None:
        self._hero_button.setVisible(self._has_hero and self._applies())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._check_for_hero()
        return False

    def rename(self, path: str) -> None:
        async def despite(places: Sequence[str]) -> bool:
            self._controller.show_progress("Waiting for your answer…")
            where = "; ".join(places[:_PLACES_SHOWN]) + "; and more" * (len(places) > _PLACES_SHOWN)
            about = (
                f"The game may still look for {listed([path])} by its old name, in a way that the "
                f"studio cannot update ({where}). "
                "You can undo the rename, or ask the agent to do it."
            )
            return await confirm(window, "This may break the game", about, "Rename anyway")

        async def ask() -> None:
            def keep(typed: str) -> None:
                chosen.append(self._editor.path_for(path, typed))

            stem = path.rpartition("/")[2].rpartition(".")[0]
            if await TextDialog(window, "New name", stem, keep, one_line=True).ask():
                self._controller.change(self._editor.rename(path, chosen[-1], despite))

        chosen, window = list[str](), self._owner.window()
        self._context.operations.start(ask(), self)

    def replace(self, path: str) -> None:
        async def which_size(old: Size, new: Size) -> bool | None:
            self._controller.show_progress("Waiting for your answer…")
            return await SizeDialog(window, old, new).choose()

        async def ask() -> None:
            if source := await choose_file(window, f"Replace {listed([path])} with"):
                self._controller.change(self._editor.replace(path, source, which_size))

        window = self._owner.window()
        self._context.operations.start(ask(), self)

    def save_frames(self, path: str, sheet: Sheet) -> None:
        self._controller.change(self._editor.save_frames(path, sheet), reloads=True)

    def use_picture(self, path: str, tweak: str = HERO, frames: Sheet | None = None) -> None:
        """Set a tweak to one of the game's pictures, after saving `frames` for it."""

        async def use() -> AssetChange:
            saved = await self._editor.save_frames(path, frames) if frames else None
            return await self._editor.use_picture(path, tweak, saved)

        self._play_after(use)

    def use_art(self, art: Art, colour: str) -> None:
        async def use() -> AssetChange:
            added = await self._controller.manager.add_art([art], colour)
            return await self._editor.use_picture(added.arrived[0], HERO, added)

        self._play_after(use)

    def use_file(self, tweak: str) -> None:
        """Ask for a picture on the computer, add it to the game and set a tweak to it."""

        async def keep_both(taken: list[str]) -> list[str]:
            return []

        async def ask() -> None:
            async def use() -> AssetChange | None:
                added = await self._controller.manager.add([source], keep_both)
                if not added or not added.arrived:
                    raise StudioError(" ".join([added.text, *added.warnings]) if added else "")
                frames = await asyncio.to_thread(frames_with, source)
                return await self._editor.use_picture(added.arrived[0], tweak, added, frames)

            if not (chosen := await choose_file(self._owner.window(), "Choose a picture")):
                return
            if kind_of((source := chosen).name) != "picture":
                raise StudioError(f"{listed([source.name])} is not a picture.", "Choose another.")
            self._play_after(use)

        self._context.operations.start(ask(), self)

    def _play_after(self, change: _Change) -> None:
        """Make a change, and then show the game; or the Assets tab, whose card says what failed."""

        async def work() -> AssetChange | None:
            if not self._controller.manager.is_game_idle():
                tab_wanted.emit("Assets")
            try:
                outcome = await change()
            except StudioError:
                tab_wanted.emit("Assets")
                raise
            tab_wanted.emit("Play")
            return outcome

        tab_wanted = self._context.tab_wanted
        self._controller.change(work(), reloads=True)

    def _check_for_hero(self) -> None:
        async def check() -> None:
            game, rules = self._context.game.folder, self._context.access.restrictions()
            self._has_hero = await asyncio.to_thread(hero_value, game, rules) is not None
            self.show_hero_button()

        if self._owner.isVisible():
            self._context.operations.start_reporting(check(), self, lambda _: None)
