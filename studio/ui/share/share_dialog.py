"""Share: lists the ways to get a game to someone, and opens the chosen one."""

import asyncio
import contextlib
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from studio.base.errors import StudioError
from studio.runtimes.detect import checkpoints_of
from studio.runtimes.view import GameView
from studio.ui.share.export_sheet import ExportSheet
from studio.ui.share.kit_sheet import KitSheet
from studio.ui.share.link_sheet import LinkSheet
from studio.ui.share.phone_sheet import PhoneSheet
from studio.ui.share.steps import StepSheet
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, button, column, label, row
from studio.ui.widgets.glyph_widget import Glyph
from studio.ui.widgets.sheet import Sheet

Way = Literal["phone", "file", "link", "zip", "program", "kit"]

_WAYS: dict[Way, tuple[str, str, str]] = {
    "phone": ("device-mobile", "On my phone", "Scan a code, and play it on the same Wi-Fi."),
    "file": ("paper-plane-tilt", "One file", "Send it to a friend. It plays by double click."),
    "link": ("link", "A link", "Publish it to your own Netlify account, or your itch.io page."),
    "zip": ("archive", "A zip for itch.io", "To upload yourself, there or on any games site."),
    "program": ("desktop", "A program", "For Windows, macOS or Linux. It needs no browser."),
    "kit": ("image-square", "The page kit", "A cover, screenshots, a GIF and words for its page."),
}
_OF_THE_PRESENT_GAME = ("phone", "kit")
_TILE_HEIGHT, _ICON_SIDE = 62, 26


async def share(
    window: QWidget,
    context: StageContext,
    checkpoint_id: str | None = None,
    view: GameView | None = None,
) -> None:
    """Offer the ways to share the game, or one of its checkpoints, until one is carried out.

    `view` is the game on the stage, paused.
    """
    while way := await ShareDialog(window, context, checkpoint_id).choice():
        has_packages = await asyncio.to_thread(_needs_packages, context)
        needs_sandbox = checkpoint_id or has_packages or way == "kit"
        if needs_sandbox and not await context.readiness.ensure("sandbox"):
            return
        need = context.workspace.runtime.needs.to_export
        if need and way not in ("program", "kit") and not await context.readiness.ensure(need):
            return
        if await (await _sheet(way, window, context, checkpoint_id, view)).run():
            return


async def _sheet(
    way: Way,
    window: QWidget,
    context: StageContext,
    checkpoint_id: str | None,
    view: GameView | None,
) -> StepSheet:
    match way:
        case "phone":
            return PhoneSheet(window, context)
        case "link":
            return LinkSheet(window, context, checkpoint_id)
        case "kit":
            return KitSheet(window, context, view)
    try:
        history = await asyncio.to_thread(checkpoints_of(context.game).history)
    except StudioError as error:  # The present game can be exported all the same.
        context.operations.present(str(error))
        history = []
    return ExportSheet(window, context, history, checkpoint_id, way)


class ShareDialog(Sheet):
    def __init__(self, window: QWidget, context: StageContext, checkpoint_id: str | None) -> None:
        super().__init__(window, "Share")
        self._chosen: Way | None = None
        tiles = []
        for way, (glyph, title, about) in _WAYS.items():
            if way == "phone" and context.phone.is_on:
                about = "It is on. Show the code again, or stop it."
            is_offered = way != "program" or context.workspace.runtime.needs.to_export
            if is_offered and not (checkpoint_id and way in _OF_THE_PRESENT_GAME):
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
