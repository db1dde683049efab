"""Shows each runtime's games in the window. No other part of `ui` imports a runtime's package.

To show a new runtime, write a `Preview` beside `web.py` and add it to PREVIEWS. Everything loads
late, as Home needs none of it.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

    from PySide6.QtCore import QObject

    from studio.sandbox import ProcessSandbox
    from studio.ui.views.interface import AssetPreviewer, Preview, PreviewOptions

SLOW_TO_LOAD = ("studio.runtimes.web.session", "studio.runtimes.web.preview.server")
"""What a first game needs, and another thread can load, as it uses no Qt."""

_is_warm = False


def _web_preview(options: PreviewOptions) -> Preview:
    from studio.ui.views.web import WebPreview

    return WebPreview(options)


def _godot_preview(options: PreviewOptions) -> Preview:
    from studio.ui.views.godot import GodotPreview

    return GodotPreview(options)


PREVIEWS: dict[str, Callable[[PreviewOptions], Preview]] = {
    "web": _web_preview,
    "godot": _godot_preview,
}
"""By the runtime's name."""


class Editor(NamedTuple):
    """A program of the creator's own that edits a runtime's games, outside the sandbox."""

    name: str
    warning: str
    open: Callable[[ProcessSandbox, Path], Awaitable[None]]


async def _open_godot(sandbox: ProcessSandbox, game: Path) -> None:
    from studio.runtimes.godot.editor import open_editor

    await open_editor(sandbox, game)


_GODOT_IS_OUTSIDE = (
    "Godot runs outside the sandbox, with all your rights on this computer. So does the game when "
    "you play it there, and so do its @tool scripts and add-ons, as soon as it opens. The agent "
    "can write those, also while Godot is open. Open only a game that you trust.\n\n"
    "What you save there counts as your own edit. You are asked only once for this game."
)
EDITORS = {"godot": Editor("Godot", _GODOT_IS_OUTSIDE, _open_godot)}
"""By the runtime's name."""
if sys.platform == "win32":  # The studio's Godot is the one for Linux, inside WSL.
    del EDITORS["godot"]


def prepare_application() -> None:
    """Settle what the views need before QApplication exists."""
    from studio.runtimes.web.preview.qt.environment import prepare

    prepare()


async def warm_up() -> None:
    """Load and start the browser, so that a first game need not wait for it. Once is enough."""
    global _is_warm
    if not _is_warm:
        from studio.runtimes.web.preview.server import load_sites

        _is_warm = True
        await load_sites()
        importlib.import_module("studio.runtimes.web.preview.qt.web_game_view")
        page = asset_previewer(None)
        try:
            await page.draw("picture", b"", "none.png", 1, 1)
        finally:
            page.release()


def asset_previewer(parent: QObject | None) -> AssetPreviewer:
    """Make the previewer for any game's assets: a browser that can load nothing."""
    from studio.runtimes.web.preview.qt.asset_renderer import AssetRenderer

    return AssetRenderer(parent)
