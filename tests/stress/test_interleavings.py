"""A seeded run of the creator's saves, the real command's turns, kills and rewinds.

STRESS_SEED repeats one. The creator saves between commands, and while the model thinks.
"""

import asyncio
import itertools
import os
import random
import re
import signal

import pytest

from studio.core import Studio
from studio.runtimes.detect import checkpoints_of
from tests.games.checkpoints.games import picture, versions_of
from tests.stress.test_kills import points
from tests.stress.victims import victims
from tests.support.machine import SYSTEM_PATH, put
from tests.support.servers.model_server import ModelServer
from tests.support.turns import read, run, write

NAMES = ("story.txt", "levels/one.txt", "levels/two.txt", "dist/by-hand.txt")


class Creator:
    def __init__(self, game, chance):
        self.game, self.chance, self._count = game, chance, itertools.count()
        self.owed, self._latest = set(), {}

    def saves(self):
        """Save one file, whole and at once, as an editor does."""
        name, text = self.chance.choice(NAMES), f"mine {next(self._count)}"
        (self.game / name).parent.mkdir(exist_ok=True)
        put(self.game.with_name("saving"), text).replace(self.game / name)
        self._latest[name] = text

    def a_step_has_run(self):
        """Count on the versions saved so far. One that they replaced before now need not last."""
        self.owed |= set(self._latest.items())


def careless_steps(chance):
    one, other = chance.sample(NAMES, 2)
    choices = [
        [read(one), write(one, "the agent's")],
        [run(f"echo spoilt > {other}")],
        [run(f"rm -rf {one.partition('/')[0]} engine")],
        [run(f"echo spoilt >> {one}; rm -f {other}; sleep 0.15")],
    ]
    return [step for steps in chance.sample(choices, 3) for step in steps]


def texts(game):
    return {path: what[2].decode() for path, what in picture(game).items() if what[0] == "file"}


@pytest.mark.timeout(3600)
async def test_every_version_that_the_creator_saved_before_a_step_is_found(
    home, tmp_path, monkeypatch, full, capsys
):
    seed = int(os.environ.get("STRESS_SEED", random.randrange(10**6) if full else 1))
    with capsys.disabled():
        print(f"STRESS_SEED={seed} ", end="")
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    chance, game = random.Random(seed), put(home / "game/engine/.git/HEAD", "history").parents[2]
    creator, kills = Creator(game, random.Random(seed)), 0
    async with Studio(services=()) as studio:
        checkpoints = checkpoints_of(studio.open_game(game))
    start = checkpoints.save("Start", "manual").id
    with ModelServer() as server, victims(tmp_path) as run_studio:
        model = ["--provider", "openai", "--base-url", f"{server.url}/v1", "--model", "m"]
        script = []

        def while_it_thinks(_request):
            taken = script[: len(script) - len(server.steps)]
            if taken and taken[-1].name != "read_file":
                creator.a_step_has_run()
            creator.saves()

        def turn(point=None):
            script[:] = server.steps[:] = careless_steps(chance)
            return run_studio(["make", game, "Go on", *model], point)

        def rewind(point=None):
            target, flags = chance.choice(checkpoints.history()).id, ["--keep-mine"]
            return run_studio(["rewind", game, target, *flags * chance.randrange(2)], point)

        server.intercept = while_it_thinks
        where = {command: points(command().steps, chance) for command in (turn, rewind)}
        for _ in range(150 if full else 8):
            creator.saves()
            command = chance.choice([turn, turn, rewind])
            outcome = command(point := next(where[command]) if chance.random() < 0.7 else None)
            assert outcome.status in (0, -signal.SIGKILL), outcome.errors
            assert outcome.survivors == [], (point, outcome.survivors)
            kills += outcome.killed
            if not outcome.killed:
                creator.a_step_has_run()
            await asyncio.sleep(0.6 * outcome.killed)  # Until then, a change may be a command's.
        assert run_studio(["rewind", game, start, "--keep-mine"]).status == 0
    creator.a_step_has_run()
    found = versions_of(checkpoints, tmp_path / "copy")
    assert [(name, text) for name, text in creator.owed if text not in found[name]] == []
    kept = texts(game)
    assert kept.pop("engine/.git/HEAD") == "history"
    assert {path: text for path, text in kept.items() if not re.fullmatch(r"mine \d+", text)} == {}
    assert (kills > 0, len(creator.owed) > 8) == (True, True)
    with capsys.disabled():
        print(f"({kills} kills, {len(creator.owed)} versions) ", end="")
