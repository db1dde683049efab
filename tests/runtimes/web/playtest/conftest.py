import itertools

import pytest

from studio.runtimes.web.playtest.runner import playtest
from studio.sandbox import ProcessSandbox
from tests.runtimes.web.playtest.games import Game
from tests.support.machine import SYSTEM_PATH


@pytest.fixture(autouse=True)
def system_programs(monkeypatch):
    monkeypatch.setenv("PATH", SYSTEM_PATH)


@pytest.fixture
def folder(home):
    made = home / "Games" / "game"
    made.mkdir(parents=True)
    return made


@pytest.fixture
async def sandbox(folder):
    async with await ProcessSandbox.create(writable_roots=[folder], memory_mib=4096) as made:
        yield made


@pytest.fixture
def play(home):
    """Plays a `Game`, or a folder, in a sandbox of its own."""
    numbers = itertools.count()

    async def play(game, moves=(), **options):
        number = str(next(numbers))
        if isinstance(game, Game):
            game = game.write(home / "Games" / number)
        async with await ProcessSandbox.create(writable_roots=[game], memory_mib=4096) as sandbox:
            return await playtest(sandbox, game, home / "pictures" / number, moves, **options)

    return play
