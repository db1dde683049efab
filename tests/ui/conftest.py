import asyncio

import pytest

from studio.base.config.settings import Settings, save_settings
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.servers.model_server import ModelServer
from tests.support.turns import choice_for
from tests.support.waiting import until


@pytest.fixture
def server():
    """A model that the creator has connected before."""
    with ModelServer() as started:
        save_settings(Settings(models=(choice_for(started),)))
        yield started


@pytest.fixture
def folder(home):
    return put(home / "game/index.html", '<body style="background:#12ab34">').parent


@pytest.fixture
async def creator(qtbot, server, folder):
    """With a game open."""
    async with open_window() as opened:
        opened.window.open_folder(folder)
        await opened.sees_in_game("#12ab34")
        yield opened


@pytest.fixture
async def talker(qtbot, server, home):
    """With a game open that has no page, so that no browser starts."""
    (folder := home / "plans").mkdir()
    async with open_window() as opened:
        opened.window.resize(1000, 640)
        opened.window.open_folder(folder)
        await opened.sees("Nothing to play yet")
        # No loop runs between a fixture and its test, so nothing may be left half done.
        await until(lambda: len(asyncio.all_tasks()) == 1)
        yield opened
