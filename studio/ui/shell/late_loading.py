"""Imports what a first game needs, which Home does without, while the window goes on answering."""

import asyncio
import importlib
import sys

from studio.ui.views import SLOW_TO_LOAD

# None of these uses Qt, so another thread can import them.
_IN_A_THREAD = (
    *("studio.chat.chat", "markdown_it", "studio.workspace.assets.asset_manager"),
    *("studio.workspace.tweaks.file", *SLOW_TO_LOAD),
)
# The page's modules, from the leaves up, so that each import is a small one.
_IN_SLICES = (
    *("chat.chat_actions", "chat.cards.playtest", "chat.chat_view", "stage.stage_context"),
    *("stage.play.screen", "stage.play.tab", "stage.assets.controller", "stage.console.tab"),
    "shell.workspace_page",
)


async def load_for_a_game() -> None:
    for name in _IN_A_THREAD:
        if name not in sys.modules:
            await asyncio.to_thread(importlib.import_module, name)
    for name in (f"studio.ui.{each}" for each in _IN_SLICES):
        if name not in sys.modules:
            importlib.import_module(name)
            await let_window_answer()


async def let_window_answer() -> None:
    """Let Qt handle input and lay out. With no delay, it could run our next step first."""
    await asyncio.sleep(0.002)
