"""A checkpoint, and what recording adds to a writing step. For 10,000 files, beside `git status`.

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
from types import SimpleNamespace

from studio.engines.tools.command_writes import CommandWrites
from studio.games.access.restrictions import Restrictions
from studio.games.access.step_recorder import StepRecorder
from studio.games.checkpoints import Scope
from studio.games.library import Game
from studio.games.library.create import create_named
from studio.games.library.starters import starters
from studio.runtimes.detect import checkpoints_of
from tests.bench.measuring import Table, medians, timed
from tests.support.machine import SYSTEM_PATH, put

FILES, ROUNDS = 10_000, 40
LAYOUTS = {"in 100 folders": 100, "in 1,000 folders": 1000, "in one folder": 1}
LINE = "// One more line."
STEPS = {"tool": "A file tool's step", "command": "A command's step"}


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


def steps_in(game, path):
    """Return timers of a file tool's step and of a command's. Each changes the file at `path`."""
    recorder = StepRecorder(checkpoints_of(game))
    access, sandboxes = SimpleNamespace(restrictions=Restrictions), SimpleNamespace(steps=recorder)
    workspace = SimpleNamespace(game=game, access=access, sandboxes=sandboxes)
    unseen = {"cut_advice": lambda *_: None, "typed_earlier": str}

    async def step(only):
        writes = None if only else CommandWrites(workspace, f"sed -i '$a {LINE}' {path}", **unseen)
        if writes:
            await writes.check([])
        async with recorder.agents(only) as recorded:
            file, draft = game.folder / path, game.folder / f"{path}.new"
            draft.write_text(file.read_text() + f"{LINE}\n")
            draft.replace(file)  # As the file tools and `sed -i` do it.
        if writes:
            assert not await writes.undo(recorded)

    def after_a_pause(scope):
        """A model's answer comes between two steps. By then the last one's file has settled."""

        async def timer():
            await asyncio.sleep(0.06)
            return await timed(lambda: step(scope))()

        return timer

    return {"tool": after_a_pause(Scope(path)), "command": after_a_pause(None)}


async def measure_starter(table, home):
    starter = max(starters(), key=lambda each: len(each.files()))
    game = Game("starter", create_named(Path(home), starter.game_name, starter), 0)
    checkpoints_of(game).save("First", "manual")
    os.sync()
    time.sleep(0.1)
    took = await medians(ROUNDS, **steps_in(game, "NOTES.md"))
    for name, whose in STEPS.items():
        work = f"{whose} in the largest starter, of {len(starter.files())} files"
        table.row(work, took[name], "the aim,", 0.010, at_most=1)


async def measure(table, game, layout):
    first = await timed(lambda: checkpoints_of(game).save("First", "manual"))()
    os.sync()
    status = timed(lambda: subprocess.run(["git", "status"], cwd=game.folder, capture_output=True))
    save = timed(lambda: checkpoints_of(game).save("Again", "turn"))
    took = await medians(ROUNDS, save=save, git=status)
    assert len({checkpoint.content for checkpoint in checkpoints_of(game).history()}) == 1
    work = f"A checkpoint of {FILES:,} files {layout}"
    table.row(work, took["save"], "`git status`", took["git"], at_most=3)
    took = await medians(ROUNDS, git=status, **steps_in(game, "part-0/sprite-0.js"))
    assert len(checkpoints_of(game).history()) == ROUNDS + 2  # No change passed for the creator's.
    for name, whose in STEPS.items():
        table.row(f"{whose} there", took[name], "`git status`", took["git"], at_most=3)
    return first


async def main():
    with tempfile.TemporaryDirectory(prefix="bench", dir="/var/tmp") as home:
        os.environ.clear()
        os.environ.update(HOME=home, PATH=SYSTEM_PATH, LANG="C.UTF-8")
        table = Table()
        await measure_starter(table, home)
        firsts = [
            await measure(table, make_game(Path(home, f"game-{folders}"), folders), layout)
            for layout, folders in LAYOUTS.items()
        ]
        print("\nThe first checkpoint of each:", ", ".join(f"{each:.1f} s" for each in firsts))
        return 0 if table.all_met else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
