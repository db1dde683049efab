"""A checkpoint of 10,000 unchanged files, beside `git status` on the same files.

    .venv/bin/python -m tests.bench.checkpoints

Exits 1 if an aim is missed.
"""

import asyncio
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from tests.bench.measuring import Table, medians, timed
from tests.support.machine import SYSTEM_PATH, put

FILES, ROUNDS = 10_000, 40
LAYOUTS = {"in 100 folders": 100, "in 1,000 folders": 1000, "in one folder": 1}


def git(folder, *words):
    settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    return subprocess.run(["git", *settings, *words], cwd=folder, check=True, capture_output=True)


def make_game(folder, folders):
    """Make a game that is all committed, and old enough that git has to read no file again."""
    chance = random.Random(folders)
    for number in range(FILES):
        content = chance.randbytes(chance.randrange(100, 2000)).hex()
        put(folder / f"part-{number % folders}" / f"sprite-{number}.js", content)
    time.sleep(1.1)
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *words)
    assert not git(folder, "status", "--porcelain").stdout
    return Game(folder.name, folder, 0)


async def measure(table, game, layout):
    lasting = checkpoints_of(game)
    first = await timed(lambda: lasting.save("First", "manual"))()
    os.sync()
    took = await medians(
        ROUNDS,
        lasting=timed(lambda: lasting.save("Again", "turn")),
        fresh=timed(lambda: checkpoints_of(game).save("Again", "turn")),
        git=timed(lambda: subprocess.run(["git", "status"], cwd=game.folder, capture_output=True)),
    )
    assert len({checkpoint.content for checkpoint in lasting.history()}) == 1
    for name, work in (("lasting", f"{FILES:,} files {layout}"), ("fresh", "the same, new object")):
        table.row(work, took[name], "`git status`", took["git"], at_most=3)
    return first


async def main():
    with tempfile.TemporaryDirectory(prefix="bench", dir="/var/tmp") as home:
        os.environ.clear()
        os.environ.update(HOME=home, PATH=SYSTEM_PATH, LANG="C.UTF-8")
        table = Table()
        firsts = [
            await measure(table, make_game(Path(home, f"game-{folders}"), folders), layout)
            for layout, folders in LAYOUTS.items()
        ]
        print("\nThe first checkpoint of each:", ", ".join(f"{each:.1f} s" for each in firsts))
        return 0 if table.all_met else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
