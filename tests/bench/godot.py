"""A long check of a Godot game, and its play-test beside that of the browser's platformer.

    .venv/bin/python -m tests.bench.godot [GAME]

Without GAME it plays the Godot starter. Exits 1 if an aim is missed.
"""

import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from studio.games.library.create import create_named
from studio.games.library.starters import find_starter, starters
from tests.bench.measuring import Table, medians, timed
from tests.support.machine import put, studio_command
from tests.support.samples.godot import use_godot

ROUNDS, SECONDS = 3, 300
LONG_CHECK = f"""func run(play):
	await play.press("Enter")
	for second in {SECONDS}:
		await play.press("ArrowRight" if second % 2 else "ArrowLeft", 1)
	play.expect(true)
"""


def command(*words):
    done = studio_command(*words, "--json", seconds=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def check(game, name):
    [result] = command("check", game, name)["checks"]
    assert result["game_seconds"] >= SECONDS, result
    assert bool(result["pictures"]) == (name == "drawn"), result


def playtest(game):
    report = command("playtest", game)
    assert (report["reached_play"], report["responds_to_input"]) == (True, True), report


async def main(given=None):
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", home)
        patch.setenv("STUDIO_HOME", f"{home}/studio")
        use_godot(patch)
        games = Path(home, "Games")
        browser = create_named(games, "browser", find_starter("platformer"))
        if given:
            game = shutil.copytree(given, games / "godot")
        else:
            starter = next(each for each in starters() if Path("project.godot") in each.files())
            game = create_named(games, "godot", starter)
        put(game / "checks/long.check.gd", LONG_CHECK)
        put(game / "checks/drawn.check.gd", LONG_CHECK + "\tplay.picture()\n")
        took = await medians(  # The round that warms up also imports the game.
            ROUNDS,
            long=timed(lambda: check(game, "long")),
            drawn=timed(lambda: check(game, "drawn")),
            godot=timed(lambda: playtest(game)),
            browser=timed(lambda: playtest(browser)),
        )
        table = Table()
        for name, kind in (("long", "a check"), ("drawn", "a check with a picture")):
            work = f"Five minutes in {kind}, at {SECONDS / took[name]:.0f}× real time"
            table.row(work, took[name], "30× real time", SECONDS / 30, at_most=1, unit="s")
        table.row("A play-test", took["godot"], "the browser", took["browser"], at_most=2, unit="s")
        return 0 if table.all_met else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:2])))
