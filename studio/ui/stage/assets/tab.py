"""The game's pictures, sounds and fonts: to look through, add to, remove from and ask for."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QStackedLayout, QStackedWidget, QWidget

from studio.base.records import events
from studio.base.records.conversation import File, Picture
from studio.base.sizes import size_words
from studio.ui.stage.assets.controller import AssetController
from studio.ui.stage.assets.edit_actions import EditActions
from studio.ui.stage.assets.grid import AssetGrid, caption
from studio.ui.stage.assets.import_card import ImportCard
from studio.ui.stage.assets.library_view import LibraryView
from studio.ui.stage.assets.previews import AssetPreviews
from studio.ui.stage.commands import command, menu_button
from studio.ui.stage.making.menu import make_button
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, OneLine, button, column, frame, label, row, set_caption
from studio.ui.widgets.desktop import show_folder
from studio.ui.widgets.file_dialogs import choose_files, choose_folder
from studio.workspace.assets.inventory import Asset, matching, own_folder
from studio.workspace.assets.names import printable
from studio.workspace.assets.notes import MAX_LINES

if TYPE_CHECKING:
    from studio.ui.stage.assets.picture_view import PictureView

_TURNS_SEARCHED = 20  # For a picture that was sent.
_INVITATION = (
    "Drop pictures, sounds or fonts here, or a folder or a zip of them. "
    "Then tell the agent what they are for. Library has ready-made art."
)


class AssetsTab(QWidget):
    def __init__(self, context: StageContext) -> None:
        super().__init__()
        controller = context.findChild(AssetController)
        assert controller is not None
        self._context, self._controller = context, controller
        self._previews = previews = AssetPreviews(context, self)
        self._grid = grid = AssetGrid(previews)
        self._actions = actions = EditActions(context, self)
        self._library: LibraryView | None = None
        self._picture: PictureView | None = None

        self._search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self._search.setAccessibleName("Search assets")
        self._search.setAcceptDrops(False)
        self._add = button("Add", self._offer_sources, icon="plus")
        top = row(self._search, button("Show folder", self._show_folder), self._add)
        top.insertWidget(top.count() - 1, make_button(context, controller))

        self._headline, self._advice = label(kind="title"), label(kind="muted", wrap=True)
        for words in (self._headline, self._advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        notice = column(STRETCH, self._headline, self._advice, STRETCH, margins=(40, 0, 40, 0))
        self._pages = QStackedWidget()
        self._pages.addWidget(frame("card", notice))
        self._pages.addWidget(grid)

        self._name, self._detail = OneLine(), OneLine(kind="small")
        self._play = button("Listen", lambda: self._listen(grid.chosen[0]))
        self._remove = button("Remove", self._remove_chosen)
        self._use = button("Use in the game", self._use_chosen, "primary")
        self._open = button("Open", self._open_chosen)
        hero = actions.hero_button(
            lambda: actions.use_picture(grid.chosen[0].path), lambda: self._kind == "picture"
        )
        rename = command(self, "Rename…", self._rename_chosen)
        replace = command(self, "Replace…", lambda: actions.replace(grid.chosen[0].path))
        self._more = menu_button("Rename or replace", "dots-three-bold", [rename, replace])
        for each in (self._open, hero, self._play, self._remove, self._use):
            each.setProperty("compact", True)
        buttons = (self._open, self._play, hero, self._more, STRETCH, self._remove, self._use)
        self._buttons = frame("", row(*buttons, gap=6))
        self._below = frame("", column(self._name, self._detail, 4, self._buttons, gap=2))
        whole = column(top, ImportCard(controller), self._pages, self._below, gap=10)
        whole.setStretchFactor(self._pages, 1)
        top.insertWidget(1, button("Library", self._show_library, icon="books"))
        self._sides = QStackedLayout(self)
        self._sides.addWidget(frame("", whole))

        self._search.textChanged.connect(self._show_inventory)
        controller.inventory_changed.connect(self._show_inventory)
        previews.changed.connect(self._show_chosen)
        grid.selectionModel().selectionChanged.connect(self._show_chosen)
        grid.pressed_on.connect(self._listen)
        grid.use_wanted.connect(self._use_chosen)
        grid.remove_wanted.connect(self._remove_chosen)
        grid.rename_wanted.connect(self._rename_chosen)
        grid.doubleClicked.connect(self._open_chosen)
        controller.library_wanted.connect(self._show_library)

    async def release(self) -> None:
        self.hide()
        self._previews.rest()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_inventory()

    def hideEvent(self, event: QHideEvent) -> None:
        self._previews.rest()

    @property
    def _kind(self) -> str:
        """The kind of the chosen asset, if exactly one is chosen."""
        chosen = self._grid.chosen
        return chosen[0].kind if len(chosen) == 1 else ""

    def _show_library(self) -> None:
        if self._library is None:
            self._library = LibraryView(self._context, self._controller, self._show_grid)
            self._sides.addWidget(self._library)
        self._previews.rest()
        self._sides.setCurrentWidget(self._library)

    def _open_chosen(self) -> None:
        from studio.ui.stage.assets.picture_view import PictureView

        if self._kind != "picture":
            return
        if self._picture is None:
            self._picture = PictureView(self._context, self._controller, self._show_grid)
            self._sides.addWidget(self._picture)
        self._previews.rest()
        self._sides.setCurrentWidget(self._picture)
        self._picture.open(self._grid.chosen[0].path)
        self._picture.setFocus()

    def _show_grid(self) -> None:
        self._sides.setCurrentIndex(0)
        self._grid.setFocus()

    def _rename_chosen(self) -> None:
        if self._kind:
            self._actions.rename(self._grid.chosen[0].path)

    def _show_inventory(self) -> None:
        if not self.isVisible():
            return
        inventory = self._controller.inventory
        self._grid.show_assets(
            found := matching(inventory, self._search.text()) if inventory else []
        )
        if inventory is None:
            words = "Looking for assets…", ""
        elif inventory.assets:
            words = "Nothing matches", "Try part of a name, or “picture”, “sound” or “font”."
        else:
            words = "No pictures, sounds or fonts yet", _INVITATION
        self._headline.setText(words[0])
        self._advice.setText(words[1])
        self._pages.setCurrentIndex(bool(found))
        self._below.setVisible(bool(found))
        self._show_chosen()

    def _show_chosen(self) -> None:
        chosen, inventory = self._grid.chosen, self._controller.inventory
        if len(chosen) == 1:
            asset, preview = chosen[0], self._previews.known(chosen[0])
            name, (detail, _) = printable(asset.path), caption(asset, preview)
            if preview and preview.facts.unusable:
                detail = preview.facts.advice.partition(". ")[2]
            elif preview and preview.facts.extent:
                detail += f" · {size_words(asset.size)}"
        elif chosen:
            name, detail = f"{len(chosen):,} chosen", size_words(sum(each.size for each in chosen))
        else:
            count = len(self._grid.assets)
            name = f"{count:,} file{'s' * (count != 1)}"
            detail = "Click one to use it, or drop more here."
            if inventory and inventory.is_cut_short:
                detail = "The game has more than can be listed. Show folder has them all."
        self._name.setText(name)
        self._detail.setText(detail)
        self._play.setVisible(self._kind == "sound")
        self._open.setVisible(self._kind == "picture")
        self._more.setVisible(bool(self._kind))
        self._actions.show_hero_button()
        set_caption(self._play, "Silence" if chosen[:1] == [self._previews.playing] else "Listen")
        self._buttons.setVisible(bool(chosen))

    def _listen(self, asset: Asset) -> None:
        if asset.kind == "sound" and self._grid.chosen == [asset]:
            self._previews.toggle_sound(asset)

    def _remove_chosen(self) -> None:
        if chosen := self._grid.chosen:
            self._controller.remove(chosen)

    def _use_chosen(self) -> None:
        async def use() -> None:
            await self._controller.manager.mention(paths)
            names = ", ".join(map(printable, paths[:MAX_LINES]))
            rest = f" and {len(paths) - MAX_LINES:,} more" if paths[MAX_LINES:] else ""
            composer.set_text(f"{composer.text or 'Use'} {names}{rest} ")
            composer.setFocus()

        composer = self._context.pane.composer
        if paths := [asset.path for asset in self._grid.chosen]:
            self._context.operations.start(use(), self)

    def _show_folder(self) -> None:
        near = (self._grid.chosen or self._grid.assets)[:1]
        folder = own_folder(self._context.game.folder, near[0].path if near else "")
        self._context.operations.attempt(lambda: show_folder(folder))

    def _offer_sources(self) -> None:
        async def files() -> None:
            self._controller.add(await choose_files(self, "Add files or zips to the game"))

        async def folder() -> None:
            if chosen := await choose_folder(self, "Add a folder to the game"):
                self._controller.add([chosen])

        start, menu = self._context.operations.start, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Files or zips…", lambda: start(files(), self))
        menu.addAction("A folder…", lambda: start(folder(), self))
        pictures = [
            File(f"chat-picture.{each.media_type.partition('/')[2]}", each.data)
            for each in self._pictures_in_chat()
        ]
        if pictures:
            text = (
                "The last pictures in the chat" if pictures[1:] else "The last picture in the chat"
            )
            menu.addAction(text, lambda: self._controller.add(pictures))
        corner = self._add.mapToGlobal(self._add.rect().bottomRight())
        corner.setX(corner.x() - menu.sizeHint().width())
        menu.popup(corner)

    def _pictures_in_chat(self) -> list[Picture]:
        if attached := self._context.pane.composer.pictures:
            return attached
        history = reversed(self._context.chat.history(turns=_TURNS_SEARCHED))
        sent = (each.pictures for each in history if isinstance(each, events.UserMessage))
        return list(next(filter(None, sent), ()))
