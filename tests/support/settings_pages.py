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
    """Gives the creator. `page` is the class; `folder` is the game that counts as open."""
    async with open_window() as creator:
        operations = Operations(print)
        game = folder and creator.studio.open_game(folder)
        around = SettingsContext(creator.studio, operations, game)
        dialog = SettingsDialog(creator.window, around, {"Page": page}, {})
        shown = asyncio.create_task(dialog.ask())
        await until(lambda: creator.front is dialog)
        try:
            yield creator
        finally:
            shown.cancel()
            await asyncio.wait([shown])
            await operations.close()
