"""Makes previews of the assets that are in sight, one at a time, and plays a sound."""

import asyncio
from collections import OrderedDict
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtGui import QImage

from studio.base.errors import StudioError
from studio.ui.stage.stage_context import StageContext
from studio.ui.views import asset_previewer
from studio.workspace.assets.inventory import Asset, read_asset
from studio.workspace.assets.metadata import AssetMetadata
from studio.workspace.assets.names import printable

if TYPE_CHECKING:
    from studio.ui.views.interface import AssetPreviewer, Drawing

_MAX_CACHED = 600  # More than the largest screen shows.
_MAX_BYTES = 64 << 20
_MAX_PIXELS = 8192 * 8192
_WAVE_SECONDS = 60  # A whole sound is decoded to draw it.
_LEAST_BYTES_A_SECOND = 4000  # For one whose header does not say how long it is.
_DRAWINGS: "dict[str, Drawing]" = {"picture": "picture", "font": "font", "sound": "wave"}


class AssetPreview(NamedTuple):
    facts: AssetMetadata
    image: QImage | None = None
    is_damaged: bool = False


class AssetPreviews(QObject):
    changed = Signal()

    def __init__(self, context: StageContext, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context
        self._made: OrderedDict[Asset, AssetPreview] = OrderedDict()
        self._wanted: dict[Asset, tuple[QSize, float]] = {}
        self._previewer: AssetPreviewer | None = None
        self._drawing: asyncio.Task[object] | None = None
        self._sound: asyncio.Task[object] | None = None
        self.playing: Asset | None = None

    def known(self, asset: Asset) -> AssetPreview | None:
        return self._made.get(asset)

    def want(self, asset: Asset, size: QSize, ratio: float) -> AssetPreview | None:
        """Return an asset's preview, or ask for one and return None.

        `changed` tells when it is made.
        """
        if asset in self._made:
            self._made.move_to_end(asset)
            return self._made[asset]
        self._wanted[asset] = size, ratio
        if self._drawing is None or self._drawing.done():
            self._drawing = self._context.operations.start(self._draw_wanted())
        return None

    def forget_wanted(self) -> None:
        """Drop the pending requests. What is still in sight is asked for again when painted."""
        self._wanted.clear()

    def toggle_sound(self, asset: Asset) -> None:
        if self._sound:
            self._sound.cancel()
        self.playing = None if asset == self.playing else asset
        self._sound = self._context.operations.start(self._play(asset)) if self.playing else None
        self.changed.emit()

    def rest(self) -> None:
        """Stop drawing and playing, and end the browser's process. The previews are kept."""
        for task in (self._drawing, self._sound):
            if task:
                task.cancel()
        self._drawing = self._sound = self.playing = None
        self._wanted.clear()
        if self._previewer:
            self._previewer.release()

    async def _browser(self) -> "AssetPreviewer | None":
        if not self._previewer and await self._context.readiness.ensure("preview", unasked=True):
            self._previewer = self._previewer or asset_previewer(self)
        return self._previewer

    async def _read(self, asset: Asset) -> tuple[AssetMetadata, bytes]:
        limit = _MAX_BYTES if asset.kind in _DRAWINGS else 0
        return await asyncio.to_thread(read_asset, self._context.game.folder, asset.path, limit)

    async def _draw_wanted(self) -> None:
        while self._wanted:
            asset, (size, ratio) = next(iter(self._wanted.items()))
            self._made[asset] = await self._draw(asset, size, ratio)
            self._wanted.pop(asset, None)
            if len(self._made) > _MAX_CACHED:
                self._made.popitem(last=False)
            self.changed.emit()

    async def _draw(self, asset: Asset, size: QSize, ratio: float) -> AssetPreview:
        facts, data = await self._read(asset)
        seconds = facts.seconds or (asset.size / _LEAST_BYTES_A_SECOND) * (asset.kind == "sound")
        is_heavy = facts.width * facts.height > _MAX_PIXELS or seconds > _WAVE_SECONDS
        if facts.unusable or is_heavy or not data or not (browser := await self._browser()):
            return AssetPreview(facts, is_damaged=not asset.size)
        sides = round(size.width() * ratio), round(size.height() * ratio)
        image = await browser.draw(_DRAWINGS[asset.kind], data, asset.name, *sides)
        if image:
            image.setDevicePixelRatio(ratio)
        return AssetPreview(facts, image, is_damaged=image is None)

    async def _play(self, asset: Asset) -> None:
        try:
            facts, data = await self._read(asset)
            name = printable(asset.name)
            if facts.unusable:
                raise StudioError(f"{name}: {facts.advice}")
            if asset.size > _MAX_BYTES:
                raise StudioError(
                    f"{name} is over {_MAX_BYTES >> 20} MB, too large to play here.",
                    "Save it as an OGG or MP3 file, which also loads faster in the game.",
                )
            browser = await self._browser()
            if not browser or not await browser.play(data, asset.name):
                raise StudioError(
                    f"{name} could not be played, and may be damaged.",
                    "Save it again as a WAV, OGG or MP3 file.",
                )
        finally:
            if self._sound is asyncio.current_task():
                self.playing = None
                self.changed.emit()
