"""Fills a real, small disk under the window. `test_full_disks.py` runs it in a mount namespace.

The game and the studio's data share the disk, as on most computers.
"""

import asyncio
import os
from pathlib import Path

from studio.base.config.settings import Settings, save_settings
from studio.base.errors import StudioError
from tests.games.checkpoints.games import stored_bytes
from tests.stress.small_disks import Disk, files_in
from tests.support import qt
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.servers.model_server import ModelServer
from tests.support.turns import choice_for, run
from tests.support.waiting import until

DAMAGE = "rm -r art; echo spoilt > levels.txt"


async def a_command_runs_away(creator, server, game):
    before = files_in(game)
    # A disk this small can fill between two of the watchdog's looks, so the command lives on.
    server.steps[:] = [run(f"{DAMAGE}; cat /dev/urandom > noise.bin; sleep 60")]
    server.steps += [run("rm noise.bin"), "Sorry."]
    await creator.say("Make some noise")
    await creator.turn_ends()
    assert "filling the disk" in server.heard(), server.requests[-1]["messages"][-1]
    assert "noise.bin is read-only" in server.heard(), server.requests[-1]["messages"][-1]
    await creator.sees("offers to delete what is too large to save")
    await creator.click("Rewind to here")
    await creator.sees("Appeared or changed while a command ran, and too large to save: noise.bin.")
    assert not creator.visible("Your own changes")
    await creator.click(next(each for each in creator.words().split("\n") if "for good" in each))
    await creator.click("Rewind")
    await creator.sees("The game and the chat were rewound.")
    assert files_in(game) == before


async def another_program_fills_it(creator, server, game, disk):
    before = files_in(game)
    server.steps[:] = [run(f"{DAMAGE}; while [ -e levels.txt ]; do sleep 0.02; done")]
    await creator.click("Send")
    await until(lambda: not (game / "art").exists() and (game / "levels.txt").read_text() != "mine")
    disk.fill()
    # The sandbox frees what it had set aside when the command ends, and that is taken too.
    stop_filling = creator.window.workspace.chat.subscribe(lambda _: disk.fill())
    (game / "levels.txt").unlink()
    await creator.turn_ends()
    await creator.sees("The disk is")
    assert "chats.db" not in creator.words()
    stop_filling()
    disk.free()
    await creator.click("Rewind to here")
    await creator.sees("Rewind the game?")
    assert not creator.visible("Your own changes")
    await creator.click("Rewind")
    await until(lambda: creator.window.workspace.composer.text == "Make some noise")
    assert files_in(game) == before


async def a_checkpoint_does_not_fit(checkpoints, game, store):
    stored = stored_bytes(store)
    for number in range(7):
        put(game / f"{number}.wav", os.urandom(2 << 20))
    try:
        await asyncio.to_thread(checkpoints.save, "Too much", "manual")
    except StudioError as error:
        assert "disk is too full" in error.message, error  # noqa: PT017
    assert checkpoints.history()[-1].label != "Too much"
    assert stored_bytes(store) < stored + 4096


async def main(disk):
    game = put(disk.path / "game/levels.txt", "mine").parent
    put(game / "art/hero.png", os.urandom(200_000))
    with ModelServer() as server:
        save_settings(Settings(models=(choice_for(server),)))
        async with open_window() as creator:
            creator.window.open_folder(game)
            await creator.sees("Nothing to play yet")
            await a_command_runs_away(creator, server, game)
            await another_program_fills_it(creator, server, game, disk)
            store = next(disk.path.glob("studio/data/checkpoints/*"))
            assert stored_bytes(store) < 1 << 20
            await a_checkpoint_does_not_fit(creator.window.workspace.chat.checkpoints, game, store)
    print("The disk was filled under the window.")


if __name__ == "__main__":
    small = Disk(Path.home() / "disk")
    os.environ["STUDIO_HOME"] = str(small.path / "studio")
    with asyncio.Runner(loop_factory=qt.event_loop) as runner:
        runner.run(main(small))
