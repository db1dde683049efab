"""A save is recorded as soon as it is finished, and a command cannot make that fill the store."""

import os
import shutil
import sys

import pytest

from studio.games.checkpoints import allowance, follower, save_watch
from studio.games.checkpoints.allowance import Allowance
from studio.sandbox.protection import quarantine
from tests.games.checkpoints.games import agents_step, is_stored, stored_bytes
from tests.support.machine import put
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux is watched.")

LARGE = 2**20 + 100


@pytest.fixture
def start(game, checkpoints):
    for name in ("levels.txt", "noise.bin", "art/sky.psd"):
        put(game / name, "start")
    return checkpoints.save("Start", "turn").id


@pytest.fixture
def watched(monkeypatch):
    """The folders that are watched. No regular scan comes, so only a save wakes the recorder."""
    monkeypatch.setattr(follower, "_FIRST_PAUSE", 1000)
    cover, folders = save_watch.SaveWatch.cover, set()

    def noted(watch, prefixes):
        folders.update(added := cover(watch, prefixes))
        return added

    monkeypatch.setattr(save_watch.SaveWatch, "cover", noted)
    return folders


async def save(store, path, data):
    put(path, data)
    await until(lambda: is_stored(store, data))


async def test_what_is_on_its_way_to_the_quarantine_is_not_recorded(
    game, checkpoints, store, start, watched, monkeypatch
):
    def refuse(*_):
        raise OSError("It stays in the game, as it does for a moment in any move.")

    monkeypatch.setattr(quarantine, "_move", refuse)
    with agents_step(checkpoints):
        await until(lambda: watched)
        item = quarantine.take(str(put(game / ".mcp.json", "planted")))
        await save(store, game / "quarantined-zombies.txt", b"a level")
    assert (os.path.dirname(item.kept_at), is_stored(store, b"planted")) == (str(game), False)


@pytest.mark.parametrize(
    ("path", "size"), [("levels.txt", 9), ("art/sky.psd", LARGE), ("art/new/sea.psd", LARGE)]
)
async def test_a_save_that_the_command_then_replaces_can_be_kept(
    game, checkpoints, store, start, watched, path, size
):
    with agents_step(checkpoints):
        await until(lambda: watched)
        (game / path).parent.mkdir(exist_ok=True)
        await until(lambda: path.rpartition("/")[0] in watched)
        await save(store, game / path, mine := os.urandom(size))
        put(game / "draft", "agent").replace(game / path)
    versions = [each for each in checkpoints.forecast(start).unsure if each.path == path]
    checkpoints.rewind(start, keep=[path], versions=versions[:1])
    assert ((game / path).read_bytes() == mine, len(versions)) == (True, 2)


async def test_with_no_watch_a_large_file_is_recorded_once_it_stays_the_same(
    game, checkpoints, store, start, monkeypatch
):
    monkeypatch.setattr(follower, "watch_saves", lambda _: None)
    with agents_step(checkpoints):
        await save(store, game / "art/sky.psd", os.urandom(LARGE))


@pytest.mark.parametrize("limit", ["share", "disk"])
async def test_a_command_that_keeps_replacing_a_large_file_costs_little_and_hides_no_save(
    game, checkpoints, store, start, watched, monkeypatch, limit
):
    if limit == "share":
        monkeypatch.setattr(allowance, "_SHARE", (100, 1000, 2 * LARGE))
    else:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: (2**40, 0, 2**30))
    with agents_step(checkpoints):
        await until(lambda: watched)
        for number in range(5):
            put(game / "art/draft", os.urandom(LARGE)).replace(game / "noise.bin")
            await save(store, game / "levels.txt", b"mine %d." % number)
        assert stored_bytes(store) // LARGE <= (4 if limit == "share" else 0)


def test_a_file_that_is_saved_without_end_is_seldom_recorded_and_takes_no_others_share(
    game, checkpoints, start
):
    with checkpoints._store() as store, store.folder() as folder:
        allowed = Allowance(store.scan(folder).folders)
    minute = [number / 100 for number in range(6000)]
    assert sum(bool(allowed.take({"noise.bin": 9}, at)) for at in minute) == 13
    assert sum(bool(allowed.take({f"art/{at}.tmp": 9}, at)) for at in minute) == 13
    assert sum(bool(allowed.take({f"{at}/a.tmp": 9}, at)) for at in minute) == 13
    assert allowed.take({"art/sky.psd": 200 << 20, "noise.bin": 9}, 59) == {"art/sky.psd"}
    assert allowed.take({"art/sky.psd": 200 << 20, "levels.txt": 9}, 59) == {"levels.txt"}
