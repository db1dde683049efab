"""A command's output counts by its bytes. `tests/stress/small_disks.py` uses real, small disks."""

import os
import shutil

import pytest

from studio.base.errors import StudioError
from studio.files.folder import Folder
from studio.games.checkpoints import agent_step, follower
from studio.games.checkpoints.allowance import Allowance
from studio.games.checkpoints.storage import room, stat_cache
from studio.games.checkpoints.storage.room import Disk, Room
from studio.games.checkpoints.wording import among_shown, by_folder
from tests.games.checkpoints.games import agents_step, is_stored, picture, stored_bytes
from tests.support.machine import put
from tests.support.waiting import until

KIB, MIB = 2**10, 2**20
FRAMES = "frames/ (30 files)"
ROOMY = Disk(Room(2**40, 2**30), Room(2**30, 2**14))


@pytest.fixture
def set_free(monkeypatch):
    """Give the disk a reserve of 16 MiB, and so many MiB free."""
    return lambda mib: monkeypatch.setattr(shutil, "disk_usage", lambda _: (64 * MIB, 0, mib * MIB))


@pytest.fixture
def start(game, checkpoints, set_free, monkeypatch):
    """A checkpoint, after which the disk is at its reserve. Only the end of a step is recorded."""
    monkeypatch.setattr(agent_step, "_FOLLOW_AFTER", 1000)
    put(game / "levels.txt", "start")
    for number in range(30):
        put(game / f"art/{number}.png", str(number))
    saved = checkpoints.save("Start", "turn")
    set_free(16)
    return saved.id


def run_away(folder, size=30 * KIB, count=30):
    for number in range(count):
        put(folder / f"{number}.png", os.urandom(size))


@pytest.mark.parametrize(("size", "count"), [(30 * KIB, 30), (8, 200)])
def test_small_files_that_fill_the_disk_are_not_copied_but_saves_among_them_are(
    game, checkpoints, store, start, size, count
):
    with agents_step(checkpoints):
        run_away(game / "frames", size, count)
        for path in ("levels.txt", "frames/cover.png", "art/3.png"):
            put(game / path, f"my {path}")
    put(game / "frames/0.png", "mine, afterwards")
    for _ in range(2):  # No later scan takes some more, even if the cache is lost.
        assert checkpoints.save("After", "turn").left_out == (f"frames/ ({count - 1} files)",)
        stat_cache.forget(store)
    assert stored_bytes(store) < 40 * KIB


def test_ordinary_work_is_saved_on_a_low_disk(game, checkpoints, start):
    with agents_step(checkpoints):
        run_away(game / "dist", 10 * KIB)
    assert checkpoints.save("After", "turn").left_out == ()


def test_output_is_not_read_again_until_there_is_room_for_all_of_it(
    game, checkpoints, start, set_free, monkeypatch
):
    with agents_step(checkpoints):
        run_away(game / "frames", 60 * KIB)
    set_free(17)
    with monkeypatch.context() as patch:
        open_file, read = Folder.open_file, []

        def noted(folder, name):
            (file := open_file(folder, name)).read = lambda size: read.append(size) or b""
            return file if os.fstat(file.fileno()).st_size == 60 * KIB else open_file(folder, name)

        patch.setattr(Folder, "open_file", noted)
        assert (checkpoints.save("Low", "turn").left_out, read) == ((FRAMES,), [])
    set_free(18)
    assert checkpoints.save("Roomy", "turn").left_out == ()


def test_vast_output_is_copied_to_a_roomy_disk_only_if_the_creator_asks(
    game, checkpoints, start, set_free, monkeypatch
):
    set_free(60)
    monkeypatch.setattr(room, "MAX_OUTPUT_BYTES", MIB)
    monkeypatch.setattr("studio.games.checkpoints.storage.intake._AT_ONCE_BYTES", 0)
    with agents_step(checkpoints):
        run_away(game / "frames", 100 * KIB)
    assert checkpoints.save("After", "turn").left_out == (FRAMES,)
    assert checkpoints.save("Keep all", "manual").left_out == ()


def test_a_save_in_the_studio_during_a_runaway_is_kept_and_copies_none_of_it(
    game, checkpoints, store, start
):
    with agents_step(checkpoints):

        def write():
            run_away(game / "art")
            return bool(put(game / "art/7.png", "mine"))

        checkpoints.save_edit("Edited", "art/7.png", write)
        assert is_stored(store, b"mine")
    assert stored_bytes(store) < 40 * KIB


async def test_the_output_of_the_creators_own_command_is_not_copied_either(
    game, checkpoints, store, start, monkeypatch
):
    monkeypatch.setattr(agent_step, "_FOLLOW_AFTER", 0)
    step = checkpoints.begin_creators_step()
    put(game / "levels.txt", "begun")
    await until(lambda: is_stored(store, b"begun"))
    run_away(game / "frames", 100 * KIB)
    step.end()
    assert checkpoints.save("After", "turn").left_out[0].startswith("frames/ (")
    assert stored_bytes(store) < 300 * KIB


def test_a_dev_servers_output_is_held_to_the_same_rule(game, checkpoints, start):
    server, paths = checkpoints.begin_server(), [f"frames/{n}.png" for n in range(30)]
    server.take(["frames", *paths], print), run_away(game / "frames"), server.end()
    assert checkpoints.save("After", "turn").left_out == (FRAMES,)


async def test_a_slow_runaway_spends_only_its_share_and_hides_no_save(
    game, checkpoints, store, start, monkeypatch
):
    monkeypatch.setattr(agent_step, "_FOLLOW_AFTER", 0)
    monkeypatch.setattr(follower, "_FIRST_PAUSE", 0.01)
    with agents_step(checkpoints):
        for number in range(6):
            put(game / f"{number}.png", os.urandom(100 * KIB))
            put(game / "levels.txt", mine := b"mine %d." % number)
            await until(lambda mine=mine: is_stored(store, mine))
        assert stored_bytes(store) < 250 * KIB


def test_what_is_recorded_during_a_command_has_a_budget_in_bytes(checkpoints, start):
    with checkpoints._store() as store, store.folder() as folder:
        folders = store.scan(folder).folders

    def mib_picked(allowance, name):
        paths = [name.format(number, number % 30) for number in range(99)]
        return sum(len(allowance.pick((), {path: MIB}, ROOMY)) for path in paths)

    allowance = Allowance(folders)
    assert mib_picked(allowance, "frames/{}.png") == 8
    assert mib_picked(allowance, "art/{1}.png") == 32
    assert mib_picked(allowance, "levels.txt") == 8
    assert mib_picked(allowance, "each.{}") == 16
    tiny = {f"tiles/{number}": 1 for number in range(3000)}
    assert len(Allowance(folders).pick((), tiny, ROOMY)) == 2048
    assert len(Allowance(folders).pick((), tiny, ROOMY._replace(free=Room(2**40, 320)))) == 10
    allowance.note_written(128 * MIB)  # Half of that is the files.
    assert not allowance.is_spent
    allowance.note_written(1)
    assert allowance.is_spent


def test_a_rewind_copies_no_runaway_that_replaced_files_and_restores_them_once_it_may_delete_it(
    game, checkpoints, store, start
):
    before = picture(game)
    with agents_step(checkpoints):
        run_away(game / "art"), run_away(game / "frames")
    forecast = checkpoints.forecast(start)
    assert (len(forecast.blocked), len(forecast.disposable)) == (30, 60)
    with pytest.raises(StudioError, match=r"could not restore art/ \(30 files\)"):
        checkpoints.rewind(start)
    checkpoints.rewind(start, delete=[each.path for each in forecast.disposable])
    assert (picture(game), stored_bytes(store) < 40 * KIB) == (before, True)


def test_many_files_are_shown_by_their_folder():
    paths = [*(f"out/frames/{n}.png" for n in range(2000)), *(f"{n}.wav" for n in range(21))]
    shown = by_folder([*paths, "film.mp4", "art/sky.psd"])
    assert shown == ["out/frames/ (2,000 files)", "*.wav (21 files)", "film.mp4", "art/sky.psd"]
    assert among_shown([*paths, "film.mp4", "art/node_modules"], shown) == [*paths, "film.mp4"]
