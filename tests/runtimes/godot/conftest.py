import pytest

from tests.support.samples.godot import use_godot


@pytest.fixture(autouse=True)
def godot(monkeypatch):
    use_godot(monkeypatch)


@pytest.fixture
def workspace(bench):
    return bench.chat.workspace


@pytest.fixture
def headless(monkeypatch):
    """Run as where there is no Xvfb, which also takes a third of the time."""
    monkeypatch.setattr("studio.runtimes.godot.probed_game.Display", lambda *_: None)
