"""Real kills, and a disk that fills, at every step that changes something."""

import itertools
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from studio.base.errors import StudioError
from tests.games.checkpoints.games import new_game, picture, remove, save_as_agents
from tests.support.machine import put


@pytest.fixture
def cut_off():
    command = [sys.executable, "-m", "tests.games.checkpoints.rewind.victim"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[4], **pipes) as victim:

        def run(game, how, step, method, *arguments):
            print(json.dumps([str(game), how, step, method, arguments]), file=victim.stdin)
            victim.stdin.flush()
            ending = victim.stdout.readline().strip()
            assert ending in ("finished", "killed", "refused", "survived")
            return ending

        yield run


def two_versions(folder):
    """Gives the game in its second version, the id of the first, and a picture of each."""
    game, checkpoints = new_game(folder)
    for name in ("game.js", "was-file", "was-folder/a", "locked/a", "dist/deep/a", "package.json"):
        put(game / name, f"first {name}")
    (game / "link").symlink_to("game.js")
    (game / "locked").chmod(0o555)
    first, old = checkpoints.save("First", "manual"), picture(game)
    for name in ("was-file", "was-folder", "locked", "dist", "link"):
        remove(game / name)
    for name in ("game.js", "was-file/a", "was-folder", "locked/a", "new/a", "link"):
        put(game / name, f"second {name}", 0o600)
    # So that halfway through, the folder being written counts as build output.
    put(game / "package.json", '{"scripts": {"build": "vite build"}}')
    for locked in (game / "locked", game / "new", game):
        locked.chmod(0o555)
    return game, checkpoints, first.id, old, picture(game)


@pytest.mark.parametrize("how", ["kill", "full"])
def test_a_rewind_cut_off_anywhere_is_finished_or_never_began(tmp_path, cut_off, how):
    halfway = 0
    for step in itertools.count():
        game, checkpoints, first, old, new = two_versions(tmp_path / f"game-{step}")
        if cut_off(game, how, step, "rewind", first) == "finished":
            break
        halfway += picture(game) not in (old, new)
        if how == "kill":
            cut_off(game, how, step % 11, "recover")
        checkpoints.recover()
        assert not checkpoints.recover()
        assert game.stat().st_mode & 0o777 == 0o555
        if picture(game) != new:
            assert picture(game) == old, step
            undo = checkpoints.history()[-1]
            assert checkpoints.changed_by_hand(undo.id) == []
            checkpoints.rewind(undo.id)
            assert picture(game) == new, step
    assert picture(game) == old
    assert halfway > 10


@pytest.mark.parametrize("how", ["kill", "full"])
def test_a_save_cut_off_anywhere_spoils_nothing(tmp_path, cut_off, how):
    for step in itertools.count():
        game, checkpoints, first, old, new = two_versions(tmp_path / f"game-{step}")
        if cut_off(game, how, step, "save", "Second", "manual") == "finished":
            break
        assert picture(game) == new
        second = checkpoints.save("Again", "manual")
        checkpoints.rewind(first)
        assert picture(game) == old
        checkpoints.rewind(second.id)
        assert picture(game) == new
    assert step > 10


def test_what_the_creator_does_after_a_kill_outlives_the_recovery(tmp_path, cut_off):
    recovered = 0
    for step in itertools.count():
        game, checkpoints = new_game(tmp_path / f"game-{step}")
        for name in ("edited", "deleted", "art/old", "plain"):
            put(game / name, "first")
        first = checkpoints.save("First", "manual")
        for name in ("edited", "deleted", "art/old", "plain", "doomed/a"):
            put(game / name, "second")
        save_as_agents(checkpoints)
        if cut_off(game, "kill", step, "rewind", first.id) == "finished":
            break
        put(game / "edited", "mine")
        put(game / "doomed/mine", "mine")
        (game / "deleted").unlink()
        (game / "art").rename(game / "moved")
        if checkpoints.recover():
            recovered += 1
            after = picture(game)
            assert set(after) == {"edited", "plain", "doomed", "doomed/mine", "moved", "moved/old"}
            assert [after[name][2] for name in ("edited", "plain")] == [b"mine", b"first"]
            mine = ["art/old", "deleted", "doomed/mine", "edited", "moved/old"]
            assert checkpoints.changed_by_hand(first.id) == mine
    assert recovered > 10


@pytest.mark.parametrize("next_call", ["history", "save"])
def test_a_file_that_does_not_fit_is_restored_by_a_later_call(game, checkpoints, next_call):
    put(game / "level.bin", bytes(300_000))
    first = checkpoints.save("First", "manual")
    put(game / "level.bin", "small")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(StudioError) as stopped:
            checkpoints.rewind(first.id)
        meanwhile = picture(game)
        put(game / "noise.bin", os.urandom(99_999))  # Compressing makes it larger.
        with pytest.raises(StudioError, match="has room"):
            checkpoints.save("No room", "manual")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert stopped.value.code == "rewind_unfinished"
    assert {name: what[2] for name, what in meanwhile.items()} == {"level.bin": b"small"}
    checkpoints.history() if next_call == "history" else checkpoints.save("Later", "manual")
    assert (game / "level.bin").read_bytes() == bytes(300_000)
    assert set(picture(game)) == {"level.bin", "noise.bin"}
