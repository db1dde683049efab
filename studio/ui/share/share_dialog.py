"""Share: lists the ways to get a game to someone, and opens the chosen one."""

import asyncio
import contextlib
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from studio.base.errors import StudioError
from studio.ui.export.export_dialog import export_from_window
from studio.ui.share.phone_sheet import PhoneSheet
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, button, column, label, row
from studio.ui.widgets.glyph_widget import Glyph
from studio.ui.widgets.sheet import Sheet

Way = Literal["phone", "zip"]

_WAYS: dict[Way, tuple[str, str, str]] = {
    "phone": ("device-mobile", "On my phone", "Scan a code, and play it on the same Wi-Fi."),
    "zip": ("archive", "A zip for itch.io", "To upload yourself, there or on any games site."),
}
_OF_THE_PRESENT_GAME = ("phone",)
_TILE_HEIGHT, _ICON_SIDE = 62, 26


async def share(window: QWidget, context: StageContext, checkpoint_id: str | None = None) -> None:
    """Offer the ways to share the game, or one of its checkpoints, until one is carried out."""
    while way := await ShareDialog(window, context, checkpoint_id).choice():
        has_packages = await asyncio.to_thread(_needs_packages, context)
        if (checkpoint_id or has_packages) and not await context.readiness.ensure("sandbox"):
            return
        if way == "zip":
            await export_from_window(window, context.operations, context.workspace, checkpoint_id)
            return
        if await PhoneSheet(window, context).run():
            return


class ShareDialog(Sheet):
    def __init__(self, window: QWidget, context: StageContext, checkpoint_id: str | None) -> None:
        super().__init__(window, "Share")
        self._chosen: Way | None = None
        tiles = []
        for way, (glyph, title, about) in _WAYS.items():
            if way == "phone" and context.phone.is_on:
                about = "It is on. Show the code again, or stop it."
            if not (checkpoint_id and way in _OF_THE_PRESENT_GAME):
                tiles.append(self._tile(way, glyph, title, about))
        heading = label("Share this version" if checkpoint_id else "Share your game", "heading")
        self.fill(heading, 2, column(*tiles), 4, row(STRETCH, button("Close", self.reject)))

    async def choice(self) -> Way | None:
        await self.ask()
        return self._chosen

    def _tile(self, way: Way, glyph: str, title: str, about: str) -> QPushButton:
        tile, icon = (
            button("", partial(self._choose, way), "tile"),
            Glyph(glyph, "accent", _ICON_SIDE),
        )
        words = column(STRETCH, label(title, "strong"), label(about, "muted"), STRETCH, gap=2)
        tile.setLayout(row(icon, words, STRETCH, gap=14, margins=(16, 0, 16, 0)))
        for part in tile.findChildren(QWidget):
            part.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        tile.setAccessibleName(title)
        tile.setAccessibleDescription(about)
        tile.setStyleSheet(f"QPushButton {{ min-height: {_TILE_HEIGHT}px; }}")
        return tile

    def _choose(self, way: Way) -> None:
        self._chosen = way
        self.accept()


def _needs_packages(context: StageContext) -> bool:
    with contextlib.suppress(StudioError):  # The export says what is wrong with the game.
        return context.workspace.packages.are_needed(context.game.folder)
    return False
