"""The scans after a step, which look at less than the whole game, miss nothing."""

import errno
import mmap
import os
import random
import sys
import time
from pathlib import Path

import pytest

from studio.files.folder import Folder
from studio.games.checkpoints import change_watch
from studio.games.checkpoints.storage import stat_cache
from tests.games.checkpoints.games import agents_step, picture, versions_of
from tests.games.checkpoints.rewind.test_random_histories import mutate
from tests.support.machine import put

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux is watched.")


@pytest.fixture(autouse=True)
def every_game_is_large(monkeypatch):
    monkeypatch.setattr(change_watch, "MIN_FILES", 0)


@pytest.fixture
def start(game, checkpoints):
    for name in ("game.js", "art/hero.txt", "art/tiles/a.txt", "node_modules/x/index.js"):
        put(game / name, "start")
    time.sleep(0.06)  # Until the cache trusts them.
    return checkpoints.save("Start", "turn").id


def append(path):
    with path.open("a") as file:
        file.write(" and more")


def through_memory(game):
    with (game / "art/hero.txt").open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[:1] = b"S"


def through_a_hard_link(game):
    os.link(game / "art/hero.txt", link := game / "node_modules/x/link")
    append(link)
    link.unlink()


def while_moved_away(game):
    append((game / "art").rename(game / "node_modules/art") / "tiles/a.txt")
    (game / "node_modules/art").rename(game / "art")


def after_too_many_events(game):
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
        os.utime(game / ("game.js", "art/hero.txt")[number % 2])
    (game / "art/tiles/a.txt").unlink()


CHANGES = {
    "in place": lambda game: append(game / "art/tiles/a.txt"),
    "mode": lambda game: (game / "art/hero.txt").chmod(0o700),
    "new folders": lambda game: put(game / "art/new/deep/b.txt"),
    "memory": through_memory,
    "hard link": through_a_hard_link,
    "moved away": while_moved_away,
    "too many": after_too_many_events,
}


@pytest.mark.parametrize("how", CHANGES)
def test_a_commands_change_is_the_agents_and_a_save_just_after_is_not(
    game, checkpoints, start, how
):
    before = picture(game)
    with agents_step(checkpoints):
        CHANGES[how](game)
    assert picture(game) != before
    append(game / "game.js")
    assert checkpoints.changed_by_hand(start) == ["game.js"]
    checkpoints.rewind(start, keep=["game.js"])
    assert picture(game) | {"game.js": before["game.js"]} == before


def test_an_older_folder_moved_in_just_after_is_the_creators(game, checkpoints, start, tmp_path):
    put(tmp_path / "tiles/a.txt", "mine"), time.sleep(0.03)
    with agents_step(checkpoints):
        pass
    (game / "art/tiles").rename(tmp_path / "old"), (tmp_path / "tiles").rename(game / "art/tiles")
    assert checkpoints.changed_by_hand(start) == ["art/tiles/a.txt"]


@pytest.mark.parametrize("can_watch", [True, False])
def test_other_files_are_looked_at_only_if_linux_has_no_watches_left(
    game, checkpoints, start, monkeypatch, can_watch
):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    if not can_watch:
        monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)
    whole, looked = Folder.names_and_statuses, []
    with agents_step(checkpoints):
        append(game / "art/hero.txt")
        monkeypatch.setattr(
            Folder, "names_and_statuses", lambda *given: looked.append(given[1]) or whole(*given)
        )
    assert (["a.txt"] in looked) != can_watch
    assert checkpoints.changed_by_hand(start) == []


def test_a_save_that_a_tools_scan_skipped_is_kept_before_the_next_step(
    game, checkpoints, start, tmp_path
):
    with agents_step(checkpoints, "art/hero.txt"):
        append(game / "art/hero.txt"), put(game / "art/mine.txt", "new"), append(game / "game.js")
    time.sleep(0.06)
    with agents_step(checkpoints):
        (game / "art/mine.txt").unlink(), (game / "game.js").unlink()
    found = versions_of(checkpoints, tmp_path / "copy")
    assert (found["art/mine.txt"], found["game.js"]) == ({"new"}, {"start", "start and more"})


@pytest.mark.parametrize("seed", range(6))
def test_whatever_commands_do_none_of_it_is_the_creators(game, checkpoints, seed, monkeypatch):
    monkeypatch.setattr(stat_cache, "_TICK_NS", 0)
    chance, start = random.Random(seed), checkpoints.save("Empty", "turn").id
    for _ in range(20):
        with agents_step(checkpoints):
            for _ in range(chance.randrange(4)):
                mutate(game, chance)
        time.sleep(0.005)  # In place of the tick.
    assert checkpoints.changed_by_hand(start) == []
    assert len(checkpoints.history()) == 1
