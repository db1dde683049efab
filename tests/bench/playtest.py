"""How long `studio playtest` takes on each starter, and on a game that draws 2 frames a second.

    .venv/bin/python -m tests.bench.playtest [ROUNDS]

Exits 1 if an aim is missed. Starters that need packages are left out.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pytest

from studio.games.library.create import create_named
from studio.games.library.starters import starters
from tests.bench.measuring import Table
from tests.runtimes.web.playtest.games import WEBGL, Game
from tests.support.machine import studio_command

STARTER_SECONDS = 5.4
SLOW_FPS = 2


def play(game):
    """Return the seconds of the whole command, and its report."""
    began = time.perf_counter()
    done = studio_command("playtest", game, "--json", seconds=300)
    seconds = time.perf_counter() - began
    assert done.returncode == 0, done.stdout + done.stderr
    return seconds, json.loads(done.stdout)


def time_playtest(game, rounds):
    """Return the median seconds and the last report. A run that never got into play is no run."""
    times, reports = zip(*(play(game) for _ in range(rounds)), strict=True)
    assert all(each["reached_play"] and each["responds_to_input"] for each in reports), reports
    return statistics.median(times), reports[-1]


def slow_game(folder):
    """Write a WebGL game, and lengthen its shader until this machine draws it at `SLOW_FPS`."""
    work = 200
    for _ in range(6):
        script = WEBGL.replace("WORK", str(work)) + "onkeydown = () => { turn += 0.13; };"
        fps = play(Game(script).write(folder))[1]["fps"]
        if abs(fps - SLOW_FPS) <= 0.3:
            return folder
        work = max(1, round(work * fps / SLOW_FPS))
    raise SystemExit("The frame rate does not settle. Is the machine busy?")


def main(rounds=5):
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", home)
        patch.setenv("STUDIO_HOME", f"{home}/studio")
        table, games, times = Table(), Path(home, "Games"), []
        for starter in (s for s in starters() if s.runtime == "web" and not s.needs_packages):
            seconds, report = time_playtest(create_named(games, starter.name, starter), rounds)
            assert report["scenes"], report
            assert report["phone_picture"], report
            work = f"{starter.name}, {len(report['scenes'])} scenes and a phone"
            table.row(work, seconds, "the limit", STARTER_SECONDS, at_most=1, unit="s")
            times.append(seconds)
        seconds, report = time_playtest(slow_game(games / "slow"), rounds)
        work, usual = f"WebGL at {report['fps']} frames a second", statistics.median(times)
        table.row(work, seconds, "a starter", usual, at_most=5, unit="s")
        return 0 if table.all_met else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:2])))
