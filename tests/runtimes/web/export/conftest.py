import tempfile

import pytest

from studio.games.access.game_sandbox import GameSandbox
from studio.games.access.restrictions import Restrictions
from studio.games.access.sandbox_rules import rules_for_game
from studio.games.library import Library


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Where this test's copies are made, by this process and its children."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "fox").mkdir()
    return tmp_path / "fox"


@pytest.fixture
def game(folder):
    library = Library()
    yield library.open(folder)
    library.close()


@pytest.fixture
async def sandbox(game):
    async with await GameSandbox.open(
        Restrictions, None, **rules_for_game(game.folder, [])
    ) as made:
        yield made
