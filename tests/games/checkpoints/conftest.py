import os

import pytest

from studio.base.paths import data_folder
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from tests.games.checkpoints.games import bound_by_permissions


@pytest.fixture(autouse=True)
def ordinary_user(home, tmp_path):
    with bound_by_permissions():
        yield


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Flushing matters only to a power cut, and takes very long on a busy disk."""
    monkeypatch.setattr(os, "fsync", os.fstat)


@pytest.fixture
def game(tmp_path):
    (tmp_path / "game").mkdir()
    return tmp_path / "game"


@pytest.fixture
def checkpoints(game):
    return checkpoints_of(Game(game.name, game, 0))


@pytest.fixture
def store(game):
    return data_folder("checkpoints", game.name)
