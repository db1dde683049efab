"""The scans after a step, which look at less than the whole game, miss nothing."""

import errno
import mmap
import operator
import os
import random
import sys
import threading
import time
from pathlib import Path

import pytest

from studio.files.folder import Folder
from studio.games.checkpoints import Scope, agent_step, change_watch, recording, timeline
from studio.games.checkpoints.storage import stat_cache
from tests.games.checkpoints.games import agents_step, picture, versions_of
from tests.games.checkpoints.rewind.test_random_histories import mutate
from tests.support.machine import put

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux is watched.")


@pytest.fixture(autouse=True)
def every_game_is_large(monkeypatch):
    monkeypatch.setattr(change_watch, "MIN_FILES", 1)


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


def test_a_rewind_that_gets_in_before_a_commands_end_is_nobodys_change(
    game, checkpoints, start, monkeypatch
):
    def after_a_rewind():
        monkeypatch.setattr(checkpoints, "_store", lock)
        checkpoints.rewind(start)
        return lock()

    with agents_step(checkpoints):
        append(game / "game.js"), (game / "art/tiles/a.txt").unlink()
    time.sleep(0.06)
    monkeypatch.setattr(agent_step, "_FOLLOW_AFTER", 60)  # No midway record takes the lock.
    with agents_step(checkpoints):
        lock = checkpoints._store
        monkeypatch.setattr(checkpoints, "_store", after_a_rewind)
    checkpoints.save_creators_changes()
    assert [each.reason for each in checkpoints.history()] == ["turn", "before_rewind"]


def test_a_folder_that_one_command_makes_as_another_begins_is_not_overlooked(
    game, checkpoints, start, monkeypatch
):
    first, mark = checkpoints.begin_step(), timeline.StepMark
    monkeypatch.setattr(
        timeline, "StepMark", lambda *given: ((game / "new").mkdir(), mark(*given))[1]
    )
    with agents_step(checkpoints):
        first.end(), checkpoints.save_creators_changes()
        put(game / "new/a.txt")
    assert checkpoints.changed_by_hand(start) == []


@pytest.mark.parametrize("folder", ["", "art/"])
def test_a_tool_that_names_an_impossible_file_changes_nothing(checkpoints, start, store, folder):
    checkpoints.begin_step(Scope(folder + "x" * 300)).end()
    assert os.listdir(store / "running") == []
    checkpoints.save_creators_changes()
    assert len(checkpoints.history()) == 1


def test_a_tools_deletion_is_the_agents_in_any_letter_case(game, checkpoints, start):
    with agents_step(checkpoints, "art/HERO.txt"):
        (game / "art/hero.txt").unlink()
    assert checkpoints.changed_by_hand(start) == []


def test_a_kill_in_an_editors_save_leaves_no_dropped_object_in_the_cache(
    game, checkpoints, start, tmp_path, monkeypatch
):
    def write():
        put(game / "game.js", "mine"), put(game / "art/hero.txt", "saved elsewhere")
        time.sleep(0.06)
        return True

    def record_and_die(*given):
        record(*given)
        raise KeyboardInterrupt

    record = recording.record
    with agents_step(checkpoints, "other.js"), monkeypatch.context() as patch:
        patch.setattr(recording, "record", record_and_die)
        with pytest.raises(KeyboardInterrupt):
            checkpoints.save_edit("Edit", "game.js", write)
        put(game / "art/more.txt"), put(game / "more.txt")
        patch.undo(), checkpoints.save("After", "manual")
    assert "saved elsewhere" in versions_of(checkpoints, tmp_path / "copy")["art/hero.txt"]


def test_no_watch_thread_or_note_outlasts_the_steps(game, checkpoints, start, store):
    def in_use():
        return len(os.listdir("/proc/self/fd")), threading.active_count()

    before, ended = in_use(), []  # So that nothing is closed merely by being collected.
    for has_run, can_lock in [(True, True), (False, True), (True, False)]:
        ended.append(checkpoints.begin_step())
        (store / "lock").chmod(0o600 * can_lock)
        ended[-1].end(has_run=has_run)
        (store / "lock").chmod(0o600)
    checkpoints.save("After", "turn")
    deadline = time.monotonic() + 20
    while any(map(operator.gt, in_use(), before)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert os.listdir(store / "running") == []


@pytest.mark.parametrize("change", [append, os.unlink, lambda path: put(path.with_suffix(".new"))])
def test_a_large_folder_is_read_in_batches_that_miss_nothing(game, checkpoints, store, change):
    files = [put(game / f"{number:03}.txt") for number in range(450)]
    time.sleep(0.06)  # Until the cache trusts them.
    contents = [checkpoints.save("Start", "turn").content]
    assert checkpoints.present_content() == contents[0]
    for at in (0, 200, 449):
        change(files[at])
        contents.append(checkpoints.present_content())
    stat_cache.forget(store)
    assert (len(set(contents)), checkpoints.present_content()) == (4, contents[-1])
