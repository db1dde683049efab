"""How fast and how repeatably the driver plays a game.

    .venv/bin/python -m tests.bench.play [snail] [starters] [step] [repeat]

Exits 1 if an aim is missed. Two of the starters install their packages first.
"""

import asyncio
import collections
import contextlib
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from studio.base.records.play import Step
from studio.cli.commands.playtest import game_to_play
from studio.games.library.create import create_named
from studio.games.library.starters import find_starter, starters
from tests.bench.measuring import Table, timed
from tests.support.machine import studio_command
from tests.support.servers.registry import use_real_registry

ROUNDS, STEPS, REPEATS = 3, 30, 100

# It fails on purpose: a failure's message is how a check tells anything. The next random number
# shows whether the sparks, which the state leaves out, came out the same.
TELLING_CHECK = """
import { bot } from "./bot.js";
import { steer } from "./steering.js";
export default async function (play) {
  await play.click("Play");
  await steer(play, bot, (now) => now.gems.length < 10);
  const { rows, ...state } = await play.state();
  const hidden = await play.evaluate("[Math.random(), performance.now()]");
  play.expect(false, JSON.stringify([hidden, state]));
}
"""


def new_game(home, name):
    return create_named(home / "Games", name, find_starter(name))


def run_checks(game, *names):
    done = studio_command("check", game, *names, "--json", seconds=3600)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["checks"]


def time_checks(game):
    """Return the median seconds of the whole command."""
    samples = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        results = run_checks(game)
        samples.append(time.perf_counter() - began)
        assert {each["ok"] for each in results} == {True}, results
    return statistics.median(samples)


async def snail(table, home):
    game = shutil.copytree(Path(__file__).with_name("snail"), home / "Games" / "snail")
    seconds = time_checks(game)
    work = "Ten minutes of the snail game"
    table.row(work, 600, "the whole command", seconds, at_least=50, unit="s")


async def all_checks(table, home):
    for starter in (each for each in starters() if each.runtime == "web"):
        game = new_game(home, starter.name)
        if starter.needs_packages:
            studio_command("install", game, seconds=600, check=True)
        seconds = time_checks(game)
        work = f"All checks of {starter.name}"
        table.row(work, seconds, "the limit", 10, at_most=1, unit="s")


async def step(table, home):
    async with game_to_play(new_game(home, "platformer")) as workspace:
        session, target = await workspace.live.ready_to_play()
        async with session.player(target) as player:
            await player.start("desktop", home / "pictures")
            await player.step(Step("scene", text="level-1"), home / "pictures")

            async def jump_and_look():
                await player.step(Step("press", keys="Space", seconds=0.5), home / "pictures")
                result = await player.step(Step("picture"), home / "pictures")
                assert result.pictures, result

            seconds = statistics.median([await timed(jump_and_look)() for _ in range(STEPS)])
    table.row("A step of play, with a picture", seconds, "the limit", 0.3, at_most=1)


@contextlib.contextmanager
def busy_loop():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
        try:
            yield
        finally:
            loop.kill()


async def repeat(table, home):
    game = new_game(home, "top-down")
    names = [f"run-{number}" for number in range(REPEATS // 2)]
    for name in names:
        (game / "checks" / f"{name}.check.js").write_text(TELLING_CHECK, "utf-8")
    results = run_checks(game, *names)
    with busy_loop():
        results += run_checks(game, *names)
    endings = collections.Counter((each["game_seconds"], each["message"]) for each in results)
    [((_, usual), count)] = endings.most_common(1)
    assert '"bunny"' in usual, usual
    table.row("Runs that end in the same state", count, "of", REPEATS, at_least=1, unit="runs")
    if len(endings) > 1:
        print(*endings.items(), sep="\n", file=sys.stderr)


async def main():
    parts = {"snail": snail, "starters": all_checks, "step": step, "repeat": repeat}
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        use_real_registry(patch)
        patch.setenv("HOME", home)
        patch.setenv("STUDIO_HOME", f"{home}/studio")
        table = Table()
        for name in sys.argv[1:] or parts:
            await parts[name](table, Path(home))
        return 0 if table.all_met else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
