import pytest

from tests.support.creator import open_window
from tests.support.inspection import SMALLEST, flaws
from tests.support.waiting import until


@pytest.fixture
async def creator(qtbot, server, folder):
    """With a game open, in the smallest window."""
    async with open_window() as opened:
        opened.window.resize(*SMALLEST)
        opened.window.open_folder(folder)
        await opened.sees_in_game("#12ab34")
        yield opened


@pytest.fixture
def page(creator):
    """Waits for a page of a sheet, which must be whole, reachable and inside the window."""

    async def sees(words):
        await until(lambda: words in creator.words(), 60)
        sheet = creator.front
        await until(lambda: not flaws(sheet))
        await until(lambda: creator.window.geometry().contains(sheet.frameGeometry()))

    return sees
