"""The art library in the Assets tab: to get, search, add a zip to, and take from."""

import asyncio
import io
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QStackedWidget, QWidget

from studio.art.install import (
    ABOUT_NODE,
    describe_library,
    install_library,
    library_registries,
    registries_by_node,
)
from studio.art.packs import BUILT_IN, Art, Pack, has_library, load_packs
from studio.art.search import search
from studio.base.records import events
from studio.ui.stage.assets.controller import AssetController
from studio.ui.stage.assets.edit_actions import EditActions
from studio.ui.stage.assets.grid import AssetGrid
from studio.ui.stage.assets.import_card import ImportCard
from studio.ui.stage.assets.previews import AssetPreviews
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    column,
    frame,
    icon_button,
    label,
    row,
)
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.file_dialogs import choose_files
from studio.workspace.assets.asset_manager import AssetChange
from studio.workspace.assets.inventory import Asset
from studio.workspace.assets.metadata import AssetMetadata, measure
from studio.workspace.assets.pack_import import add_pack, pack_name, remove_pack

_ICON_COLOUR = "#d98a1f"  # It shows on a light theme and on a dark one.
_MAX_MATCHES, _MAX_BROWSED = 500, 100_000


class _LibraryPreviews(AssetPreviews):
    def __init__(self, context: StageContext, parent: QObject) -> None:
        super().__init__(context, parent)
        self.arts: dict[Asset, Art] = {}

    async def _read(self, asset: Asset) -> tuple[AssetMetadata, bytes]:
        def read(art: Art) -> tuple[AssetMetadata, bytes]:
            data, formats = art.read(_ICON_COLOUR), self._context.workspace.runtime.asset_formats
            return measure(asset.path, io.BytesIO(data), formats), data

        art = self.arts.get(asset)
        return await asyncio.to_thread(read, art) if art else (AssetMetadata(), b"")


class LibraryView(QWidget):
    def __init__(
        self, context: StageContext, controller: AssetController, go_back: Callable[[], object]
    ) -> None:
        super().__init__()
        self._context, self._controller = context, controller
        self._packs: list[Pack] = []
        self._previews = previews = _LibraryPreviews(context, self)
        self._grid = grid = AssetGrid(previews, lambda a, _: (a.path.partition("/")[0], False))
        grid.setAccessibleName("The art library")

        self._search = QLineEdit(placeholderText="Search the library", clearButtonEnabled=True)
        self._search.setAccessibleName("Search the library")
        self._search.setAcceptDrops(False)
        self._pack = QComboBox(minimumContentsLength=12)
        self._pack.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._pack.setAccessibleName("Pack")
        back = icon_button("Back to the game’s assets", go_back, "arrow-left")
        top = row(back, self._search, self._pack, button("Add a zip", self._add_zip, icon="plus"))

        self._headline, self._advice = label(kind="title"), label(kind="muted", wrap=True)
        for words in (self._headline, self._advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._get = button("Get the library", self._install, "primary")
        parts = self._headline, self._advice, 6, row(STRETCH, self._get, STRETCH)
        self._pages = QStackedWidget()
        self._pages.addWidget(
            frame("card", column(STRETCH, *parts, STRETCH, margins=(40, 0, 40, 0)))
        )
        self._pages.addWidget(grid)

        self._name, self._detail = OneLine(), OneLine(kind="small")
        self._get_too = button("Get the library", self._install)
        self._remove = button("Remove this pack", self._remove_pack)
        self._add = button("Add to the game", self._add_chosen, "primary")
        about = column(self._name, self._detail, gap=2)
        self._actions = actions = EditActions(context, self)
        hero = actions.hero_button(
            lambda: actions.use_art(self._chosen[0], _ICON_COLOUR),
            lambda: [asset.kind for asset in grid.chosen] == ["picture"],
        )
        below = row(about, self._get_too, self._remove, hero, self._add)
        below.setStretch(0, 1)
        self._below = frame("", below)
        self._below.setMinimumHeight(40)
        whole = column(top, ImportCard(controller), self._pages, self._below, gap=10)
        whole.setStretchFactor(self._pages, 1)
        self.setLayout(whole)

        self._search.textChanged.connect(self._show_matches)
        self._pack.activated.connect(self._show_matches)
        controller.reported.connect(self._show_chosen)
        context.chat_event.connect(self._on_event)
        grid.selectionModel().selectionChanged.connect(self._show_chosen)
        grid.pressed_on.connect(self._listen)
        grid.use_wanted.connect(self._add_chosen)
        grid.doubleClicked.connect(self._add_chosen)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_packs()
        self._search.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self._previews.rest()

    def _on_event(self, event: object) -> None:
        if isinstance(event, events.Installed) and self.isVisible():
            self._show_packs()

    def _show_packs(self, chosen: str = "") -> None:
        chosen, self._packs = chosen or self._pack.currentData(), load_packs()
        self._pack.clear()
        self._pack.addItem("All packs", "")
        for pack in self._packs:
            self._pack.addItem(pack.header.title, pack.name)
        self._pack.setCurrentIndex(max(0, self._pack.findData(chosen)))
        self._pack.view().setMinimumWidth(self._pack.view().sizeHintForColumn(0) + 24)
        for part in (self._search, self._pack):
            part.setEnabled(bool(self._packs))
        self._show_matches()

    def _show_matches(self) -> None:
        packs = [pack for pack in self._packs if self._pack.currentData() in ("", pack.name)]
        query = self._search.text()
        found = search(packs, query, _MAX_MATCHES if query.strip() else _MAX_BROWSED)
        self._previews.arts = {_as_asset(art): art for art in found}
        self._grid.show_assets(list(self._previews.arts))
        self._grid.scrollToTop()
        if has_library(self._packs):
            words = "Nothing matches", "Try another word, or add a zip of your own art."
        else:
            words = "Ready-made art for your games", f"{describe_library()} It needs no account."
        self._headline.setText(words[0])
        self._advice.setText(words[1])
        self._pages.setCurrentIndex(bool(found))
        self._below.setVisible(bool(found))
        self._show_chosen()

    @property
    def _chosen(self) -> list[Art]:
        return list(filter(None, map(self._previews.arts.get, self._grid.chosen)))

    def _show_chosen(self) -> None:
        chosen, count = self._chosen, len(self._grid.assets)
        if len(chosen) == 1:
            credit = chosen[0].credit
            facts = credit.title, credit.licence.partition(" (")[0], credit.author
            name, detail = chosen[0].item.name, " · ".join(filter(None, facts))
        elif chosen:
            name, detail = f"{len(chosen):,} chosen", "Each is credited in the game."
        else:
            name, detail = f"{count:,} item{'s' * (count != 1)}", "Click one to add it to the game."
        self._name.setText(name)
        self._detail.setText(detail)
        self._add.setVisible(bool(chosen))
        self._actions.show_hero_button()
        self._remove.setVisible(not chosen and self._pack.currentData() not in ("", *BUILT_IN))
        may_get = not has_library(self._packs) and not self._controller.progress
        self._get.setVisible(may_get)
        self._get_too.setVisible(may_get and not chosen)

    def _listen(self, asset: Asset) -> None:
        if asset.kind == "sound" and self._grid.chosen == [asset]:
            self._previews.toggle_sound(asset)

    def _add_chosen(self) -> None:
        if chosen := self._chosen:
            self._controller.add_art(chosen, _ICON_COLOUR)

    def _install(self) -> None:
        async def install() -> AssetChange | None:
            show("Looking for the art library…")
            if not (registries := await library_registries()):
                if not await confirm(self.window(), "Get the art library?", ABOUT_NODE, "Get both"):
                    return None
                registries = await registries_by_node(lambda text, _: show(text))
            text = await install_library(lambda text, _: show(text), registries)
            self._show_packs()
            return AssetChange(text)

        show = self._controller.show_progress
        self._controller.change(install())

    def _add_zip(self) -> None:
        async def add(source: Path) -> AssetChange | None:
            if old := next((each for each in load_packs() if each.name == pack_name(source)), None):
                about = f"{old.header.title} has the same name, and leaves the library."
                if not await confirm(self.window(), "Replace this pack?", about, "Replace it"):
                    return None
            added = await add_pack(source, self._controller.show_progress)
            self._search.clear()
            self._show_packs(added.name)
            return AssetChange(added.text, added.warnings)

        async def choose() -> None:
            for source in await choose_files(self, "Add a zip of art to the library"):
                self._controller.change(add(source))

        self._context.operations.start(choose(), self)

    def _remove_pack(self) -> None:
        async def remove(name: str, title: str) -> None:
            about = f"{title} leaves the library. What your games took from it stays in them."
            if await confirm(self.window(), "Remove this pack?", about, "Remove"):
                remove_pack(name)
                self._show_packs()

        work = remove(self._pack.currentData(), self._pack.currentText())
        self._context.operations.start(work, self)


def _as_asset(art: Art) -> Asset:
    item = art.item
    kind = "picture" if item.kind == "icon" else item.kind
    return Asset(
        f"{art.id}.{item.ending}", kind, item.size, (item.size, item.start, art.pack.data_start)
    )
