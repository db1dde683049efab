"""A drop that is cut short is told of when its game is next opened."""

import signal
import subprocess
import sys

import pytest

from studio.workspace.turn_lock import TurnLock
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.paths import CHECKOUT
from tests.support.samples.assets import png
from tests.support.waiting import until

KILLED_AT_THE_THIRD_FILE = """
import asyncio, os, sys
from pathlib import Path
from studio.core import Studio
from studio.workspace.assets.asset_manager import AssetManager
from studio.workspace.assets.source_tracker import SourceTracker
from studio.workspace.assets.unfinished import ChangeNote

renamed = []
def count(event, arguments):
    if event == "os.rename" and os.fsdecode(arguments[1]).endswith(".png"):
        renamed.append(1)
        if len(renamed) == 3:
            os.kill(os.getpid(), 9)

async def replace(taken):
    return taken

async def main(folder, art):
    async with Studio() as studio:
        game = studio.open_game(folder)
        manager = AssetManager(studio.workspace(game), SourceTracker(folder, lambda _: None))
        sys.addaudithook(count)
        await manager.add([art], replace, ChangeNote(game, "adding", [art]))

asyncio.run(main(*map(Path, sys.argv[1:])))
"""


def pictures(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.png")}


@pytest.mark.parametrize("choice", ["Finish adding", "Undo"])
async def test_after_a_kill_the_drop_is_finished_or_undone(qtbot, server, home, tmp_path, choice):
    folder, art = home / "plans", tmp_path / "art"
    for name in "abcde":
        put(art / f"{name}.png", png())
    put(folder / "assets/art/e.png", png(9, 9))
    before = pictures(folder)
    command = [sys.executable, "-c", KILLED_AT_THE_THIRD_FILE, folder, art]
    assert subprocess.run(command, cwd=CHECKOUT).returncode == -signal.SIGKILL

    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.sees("The game closed with 2 of 5 files added.")
        await creator.click(choice)
        await creator.sees("Undid" if choice == "Undo" else "Added 3 files")
    assert pictures(folder) == (before if choice == "Undo" else pictures(art))


async def test_a_drop_that_waited_for_the_agent_is_offered_again_once(talker, home, tmp_path):
    async def reopen():
        await talker.click("Games")
        await until(lambda: not talker.window.workspace)
        talker.window.open_folder(home / "plans")
        await talker.find("Stage")

    turn = TurnLock.take(talker.window.workspace.game.id)
    await talker.drop("Stage", put(tmp_path / "hero.png", png()))
    await talker.sees("Waiting until the agent has finished")
    await reopen()
    turn.release()
    await talker.sees("The game closed before hero.png could be added.")
    await talker.click("Finish adding")
    await talker.sees("Added hero.png")
    await reopen()
    await talker.open_tab("Assets")
    assert "The game closed" not in talker.words()
