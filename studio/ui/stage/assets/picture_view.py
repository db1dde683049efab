"""One picture of the game, opened from the Assets tab: to zoom, slice, rename and replace."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from studio.base.errors import StudioError
from studio.pictures.pixels import Pixels, ReadPixels
from studio.pictures.worker import run_job
from studio.ui.stage.assets.controller import AssetController
from studio.ui.stage.assets.edit_actions import EditActions
from studio.ui.stage.assets.frames_card import FramesCard
from studio.ui.stage.assets.import_card import ImportCard
from studio.ui.stage.assets.picture_canvas import PictureCanvas
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    busy_bar,
    button,
    column,
    frame,
    icon_button,
    label,
    row,
    set_tip,
)
from studio.workspace.assets.editing.sheet_files import SheetFile, sheet_beside
from studio.workspace.assets.inventory import Asset, read_asset
from studio.workspace.assets.names import printable

_MAX_BYTES = 64 << 20
_MAX_SLICED = 1 << 16  # The longest side that a JSON of frames is read with.


class PictureView(QWidget):
    def __init__(
        self, context: StageContext, controller: AssetController, go_back: Callable[[], object]
    ) -> None:
        super().__init__()
        self._context, self._controller, self._go_back = context, controller, go_back
        self._actions = actions = EditActions(context, self)
        self._paths: list[str] = []
        """Its path, and then those that it had before, to one of which Undo may take it."""
        self._decoded: tuple[Asset, Pixels, QImage] | None = None
        self._shown: tuple[Asset, SheetFile] | None = None
        self._reading: asyncio.Task[object] | None = None

        self._canvas = canvas = PictureCanvas()
        self._name, self._detail, self._zoom = OneLine(), OneLine(kind="small"), label(kind="small")
        top = row(
            icon_button("Back to the game’s assets", go_back, "arrow-left"),
            column(self._name, self._detail, gap=0),
            icon_button("Zoom out", lambda: canvas.zoom_by(-1), "magnifying-glass-minus"),
            self._zoom,
            icon_button("Zoom in", lambda: canvas.zoom_by(1), "magnifying-glass-plus"),
            button("Fit", canvas.fit, "chip"),
        )
        top.setStretch(1, 1)
        self._notice, self._bar = label(kind="muted", wrap=True), busy_bar()
        self._notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        notice = column(STRETCH, self._notice, self._bar, STRETCH, margins=(40, 0, 40, 0))
        self._pages = QStackedWidget()
        self._pages.addWidget(frame("card", notice))
        self._pages.addWidget(canvas)
        self._frames = FramesCard(self._save_frames)
        hero = actions.hero_button(self._use_as_hero)
        rename = button("Rename…", lambda: actions.rename(self._paths[0]))
        replace = button("Replace…", lambda: actions.replace(self._paths[0]))
        for each in (rename, replace, hero):
            each.setProperty("compact", True)
        below = row(rename, replace, STRETCH, hero)
        whole = column(top, ImportCard(controller), self._pages, self._frames, below)
        whole.setStretchFactor(self._pages, 1)
        self.setLayout(whole)
        self._frames.hide()

        canvas.zoomed.connect(lambda: self._zoom.setText(f"{canvas.zoom:.0%}"))
        self._frames.changed.connect(self._show_frames)
        controller.inventory_changed.connect(self._refresh)
        controller.reported.connect(self._refresh)
        context.working.connect(self._refresh)

    def open(self, path: str) -> None:
        self._paths, self._shown = [path], None
        self._name.setText(printable(path))
        self._say("Opening…", is_busy=True)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._go_back()
        elif event.key() == Qt.Key.Key_F2:
            self._actions.rename(self._paths[0])
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        if self._paths and self.isVisible() and not self._controller.progress:
            if self._reading:
                self._reading.cancel()
            self._reading = self._context.operations.start(self._read(), self)

    def _asset(self) -> Asset | None:
        """Find the picture in the game, under whatever name a change or its Undo has given it."""
        inventory, outcome = self._controller.inventory, self._controller.outcome
        assets = inventory.assets if inventory else {}
        later = outcome.arrived if outcome and self._paths[0] in outcome.paths else ()
        if found := next(filter(None, map(assets.get, [*self._paths, *later])), None):
            self._paths = list(dict.fromkeys([found.path, *self._paths]))
        return found

    async def _read(self) -> None:
        if not (asset := self._asset()):
            self._say("This picture is no longer in the game.")
            return
        self._name.setText(printable(asset.path))
        set_tip(self._name, printable(asset.path))
        try:
            if not self._decoded or self._decoded[0].stamp != asset.stamp:
                self._decoded = asset, *await self._decode(asset)
        except StudioError as error:
            self._say(str(error))
            return
        file = await asyncio.to_thread(sheet_beside, self._context.game.folder, asset.path)
        if self._shown == (asset, file):  # What the creator has typed stays.
            return
        is_first, self._shown = self._shown is None, (asset, file)
        _, picture, image = self._decoded
        size = QSize(picture.width, picture.height)
        can_slice = not picture.is_vector and max(size.width(), size.height()) <= _MAX_SLICED
        self._detail.setText(f"{picture.width}×{picture.height} px")
        self._canvas.show_picture(image, size, is_vector=picture.is_vector)
        self._canvas.show_frames(())
        self._frames.setVisible(can_slice)
        if can_slice:
            self._frames.show_picture(image, picture, asset.name, file)
        self._pages.setCurrentWidget(self._canvas)
        if is_first:
            self._canvas.fit()
            if self.hasFocus():
                self._canvas.setFocus()

    async def _decode(self, asset: Asset) -> tuple[Pixels, QImage]:
        def unpack() -> QImage:
            sides = picture.shown_width, picture.shown_height
            pixels = picture.unpack()
            image = QImage(pixels, *sides, QImage.Format.Format_ARGB32)
            return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)

        folder = self._context.game.folder
        facts, data = await asyncio.to_thread(read_asset, folder, asset.path, _MAX_BYTES)
        if facts.unusable:
            raise StudioError(facts.advice)
        if asset.size > _MAX_BYTES:
            raise StudioError(
                f"It is over {_MAX_BYTES >> 20} MB, too large to show here.",
                "Save a smaller copy, which also loads faster in the game.",
            )
        picture = await run_job(ReadPixels(data))
        return picture, await asyncio.to_thread(unpack)

    def _say(self, text: str, *, is_busy: bool = False) -> None:
        self._shown = None
        self._notice.setText(text)
        self._detail.clear()
        self._bar.setVisible(is_busy)
        self._frames.hide()
        self._pages.setCurrentIndex(0)

    def _show_frames(self) -> None:
        frames = self._frames.sheet.frames if self._frames.sheet else []
        self._canvas.show_frames(frames if frames[1:] else ())

    def _save_frames(self) -> None:
        if sheet := self._frames.sheet:
            self._actions.save_frames(self._paths[0], sheet)

    def _use_as_hero(self) -> None:
        is_unsaved = self._frames.isVisible() and self._frames.is_unsaved
        self._actions.use_picture(self._paths[0], frames=self._frames.sheet if is_unsaved else None)
