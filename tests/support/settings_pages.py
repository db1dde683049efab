"""One page of Settings by itself, in the real dialog."""

import asyncio
import contextlib

from studio.ui.settings.dialog import SettingsDialog
from studio.ui.settings.page import SettingsContext
from studio.ui.widgets.operations import Operations
from tests.support.creator import open_window
from tests.support.waiting import until


@contextlib.asynccontextmanager
async def open_page(page, folder=None):
    """Show the page of class `page`, with the game in `folder` open, and yield the creator."""
    async with open_window() as creator:
        operations = Operations(print)
        game = folder and creator.studio.open_game(folder)
        context = SettingsContext(creator.studio, operations, game)
        dialog = SettingsDialog(creator.window, context, {"Page": page}, {})
        shown = asyncio.create_task(dialog.ask())
        await until(lambda: creator.front is dialog)
        try:
            yield creator
        finally:
            shown.cancel()
            await asyncio.wait([shown])
            await operations.close()
