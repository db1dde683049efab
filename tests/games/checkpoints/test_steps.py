"""What is recorded around the agent's steps, whose it is, and what of it lasts."""

import errno
import os
import random
import shutil
import time

import pytest

from studio.base.errors import StudioError
from studio.games.checkpoints import Scope, change_watch, recording, server_writes
from studio.games.checkpoints.storage import trees
from tests.games.checkpoints.games import agents_step, picture, remove, stored_bytes, versions_of
from tests.support.machine import put


@pytest.fixture
def start(game, checkpoints):
    for name in ("game.js", "levels.txt", "art/hero.txt"):
        put(game / name, "start")
    return checkpoints.save("Start", "turn").id


@pytest.fixture
def no_dying_time(monkeypatch):
    for module in (recording, server_writes):
        monkeypatch.setattr(module, "DYING_SECONDS", 0)


def kill(step):
    """Leave a step as its studio's death does, and let the clock of file times move on."""
    step._close = lambda _: None
    step.end()
    time.sleep(0.012)


def recorded_midway(checkpoints):
    """Do at once what a command's thread does every so often."""
    with checkpoints._store() as store:
        recording.record_midway(store, None, lambda sizes, _: sizes)


def texts(game):
    return {path: what[2].decode() for path, what in picture(game).items() if what[0] == "file"}


def test_each_save_between_steps_is_a_checkpoint_and_the_creators(
    game, checkpoints, start, tmp_path
):
    for version in ("one", "two"):
        put(game / "levels.txt", version)
        with agents_step(checkpoints):
            put(game / "levels.txt", "agent"), put(game / "game.js", f"agent {version}")
    checkpoints.save("After", "turn")
    assert versions_of(checkpoints, tmp_path / "copy")["levels.txt"] >= {"start", "one", "two"}
    mine = [each for each in checkpoints.moments() if each.checkpoint.label == "Your own changes"]
    assert [[change.path for change in checkpoints.changes(each)] for each in mine] == [
        ["levels.txt"]
    ] * 2
    checkpoints.rewind(start, keep=checkpoints.changed_by_hand(start))
    assert texts(game) == {"game.js": "start", "levels.txt": "two", "art/hero.txt": "start"}


def test_a_file_tool_owns_only_its_file(game, checkpoints, start):
    with agents_step(checkpoints, "src/new/a.js"):
        put(game / "src/new/a.js"), put(game / "src/mine.js"), remove(game / "art")
    assert checkpoints.changed_by_hand(start) == ["art/hero.txt", "src/mine.js"]


@pytest.mark.parametrize("only", [None, "art/hero.txt"])
def test_a_change_in_place_in_a_folder_that_has_long_been_still_is_the_agents(
    game, checkpoints, start, only
):
    put(game / "sounds/a.ogg"), checkpoints.save("More", "manual"), time.sleep(0.06)
    with agents_step(checkpoints, only), (game / "art/hero.txt").open("a") as file:
        file.write("agent"), file.flush(), put(game / "sounds/b.ogg")
    assert checkpoints.changed_by_hand(start) == ["sounds/a.ogg", *["sounds/b.ogg"] * bool(only)]


def test_saving_the_same_bytes_again_changes_nothing(game, checkpoints, start):
    with agents_step(checkpoints):
        put(game / "game.js", "agent")
    for path, text in texts(game).items():
        put(game / "synced", text).replace(game / path)
    assert checkpoints.changed_by_hand(start) == []
    with agents_step(checkpoints):
        pass
    assert len(checkpoints.history()) == 1


@pytest.mark.usefixtures("no_dying_time")
def test_after_a_kill_the_damage_is_the_agents_and_later_work_is_not(game, checkpoints, start):
    step = checkpoints.begin_step()
    remove(game / "art"), put(game / "levels.txt", "spoilt"), put(game / "new/junk")
    kill(step)
    put(game / "game.js", "mine"), put(game / "new/mine")
    assert checkpoints.changed_by_hand(start) == ["game.js", "new/mine"]
    put(game / "levels.txt", "spoilt")
    assert checkpoints.changed_by_hand(start) == ["game.js", "new/mine"]


@pytest.mark.usefixtures("no_dying_time")
def test_a_sync_after_a_kill_does_not_make_the_damage_the_creators(game, checkpoints, start, store):
    step = checkpoints.begin_step()
    put(game / "levels.txt", "spoilt")
    deadline = time.monotonic() + 20
    while not (store / "steps.jsonl").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    kill(step)
    put(game / "levels.txt", "spoilt")
    assert checkpoints.changed_by_hand(start) == []


def test_a_step_whose_end_cannot_be_recorded_is_still_the_agents(game, checkpoints, start, store):
    (store / "pending").mkdir(0o500)
    with agents_step(checkpoints):
        remove(game / "art"), put(game / "game.js", "spoilt")
    with pytest.raises(StudioError):
        checkpoints.begin_step()
    (store / "pending").chmod(0o700)
    assert checkpoints.changed_by_hand(start) == []


def test_the_agents_drafts_are_thinned_away(game, checkpoints, start, store):
    before = stored_bytes(store)
    for _ in range(10):
        with agents_step(checkpoints, "level.bin"):
            put(game / "level.bin", os.urandom(100_000))
    assert stored_bytes(store) > 1_000_000
    last, after = picture(game), checkpoints.save("After", "turn")
    assert 100_000 < stored_bytes(store) - before < 110_000
    assert len(checkpoints.history()) == 2
    checkpoints.rewind(start), checkpoints.rewind(after.id)
    assert picture(game) == last


def test_the_only_copy_from_during_a_command_is_kept(game, checkpoints, start, tmp_path):
    for path, text in [("kept.txt", "stays"), ("levels.txt", "perhaps mine"), ("more.txt", "too")]:
        with agents_step(checkpoints):
            put(game / path, text)
    with agents_step(checkpoints, "levels.txt"):
        put(game / "levels.txt", "agent")
    checkpoints.save("After", "turn")
    assert "perhaps mine" in versions_of(checkpoints, tmp_path / "copy")["levels.txt"]
    assert len(checkpoints.history()) == 3


def test_what_a_command_replaces_as_it_runs_is_kept_unless_it_only_grew(
    game, checkpoints, start, tmp_path
):
    with agents_step(checkpoints):
        for path, text in [("a.log", "1"), ("levels.txt", "mine"), ("a.log", "12")]:
            put(game / path, text), recorded_midway(checkpoints)
        remove(game / "levels.txt"), put(game / "a.log", "1234")
    checkpoints.save("After", "turn")
    assert "mine" in versions_of(checkpoints, tmp_path / "copy")["levels.txt"]
    assert len(checkpoints.history()) == 3


def test_only_what_appeared_during_a_command_is_offered_as_perhaps_the_creators(
    game, checkpoints, start
):
    with agents_step(checkpoints):
        put(game / "levels.txt", "perhaps"), put(game / "art/hero.txt", "perhaps")
    with agents_step(checkpoints, "game.js"):
        put(game / "game.js", "agent")
    put(game / "art/hero.txt", "mine")
    checkpoints.save("After", "turn")
    assert [each.path for each in checkpoints.forecast(start).unsure] == ["levels.txt"]


def test_a_dev_server_goes_on_after_the_checkpoints_are_deleted(
    game, checkpoints, start, store, tmp_path
):
    server = checkpoints.begin_server()
    for name in ("game.js", "levels.txt"):
        shutil.rmtree(store)
        server.take([name], print), put(game / name, "server"), server.release([name])
    server.end()
    assert versions_of(checkpoints, tmp_path / "copy")["levels.txt"] == {"start"}


def test_a_step_of_several_files_owns_those_alone(game, checkpoints, start):
    step = checkpoints.begin_step(Scope("sfx/a.wav", more=("art/hero.txt", "CREDITS.txt")))
    for path in ("sfx/a.wav", "art/hero.txt", "CREDITS.txt", "levels.txt"):
        put(game / path, "new")
    step.end()
    assert checkpoints.changed_by_hand(start) == ["levels.txt"]


def test_step_records_that_a_power_cut_spoilt_stop_no_save(game, checkpoints, start, store):
    time.sleep(0.06)
    with agents_step(checkpoints):
        put(game / "game.js", "agent")
        time.sleep(0.06)  # So that the cache vouches for it.
    for path in store.glob("pending/*"):
        path.write_bytes(b"")
    after = checkpoints.save("After", "turn")
    assert checkpoints.changed_by_hand(start) == []
    checkpoints.rewind(start), checkpoints.rewind(after.id)
    assert texts(game)["game.js"] == "agent"


@pytest.mark.usefixtures("no_dying_time")
@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(n, marks=pytest.mark.full) for n in range(6, 60))]
)
def test_in_any_run_each_version_of_the_creators_is_found_and_is_theirs(
    game, checkpoints, tmp_path, seed, monkeypatch
):
    """`mine` models the creator's last version of each file, which a rewind to the start keeps."""
    if seed % 2:  # As in a large game.
        monkeypatch.setattr(change_watch, "MIN_FILES", 1)
    chance, names = random.Random(seed), ["a", "b", "art/c", "art/deep/d"]
    start, mine, unsaved, owed = checkpoints.save("Start", "turn").id, {}, {}, set()
    server, during = checkpoints.begin_server(), set()
    for number in range(50):
        action = chance.choice(["save", "step"] * 4 + ["server"] * 3 + ["own", "turn", "rewind"])
        if action == "save":
            name = chance.choice(names)
            mine[name] = unsaved[name] = put(game / name, f"mine {number}").read_text()
            continue
        if action == "server":
            name = chance.choice(names)
            server.take([*trees.parents(name), name], lambda _: None)
            owed |= {(name, unsaved.pop(name))} if name in unsaved else set()
            put(game / name, f"server {number}"), chance.random() < 0.2 and remove(game / name)
            if chance.random() < 0.2:
                server.release([]), server._mark.abandon(), time.sleep(0.012)
                server = checkpoints.begin_server()
            else:
                server.release([*trees.parents(name), name])
            continue  # Whatever comes next finds this unrecorded.
        owed |= set(unsaved.items())
        unsaved.clear()
        if action == "turn":
            checkpoints.save("After", "turn")
        elif action == "rewind":
            checkpoints.rewind(start, keep=checkpoints.changed_by_hand(start))
            assert texts(game) == mine
        elif action == "own":  # A command of the creator's replaces what they save meanwhile.
            name, step = chance.choice(names), checkpoints.begin_creators_step()
            owed.add((name, put(game / name, f"mine {number}.").read_text()))
            recorded_midway(checkpoints)
            mine[name] = unsaved[name] = put(game / name, f"own {number}").read_text()
            step.end()
        else:
            name = chance.choice([None, *names])
            step = checkpoints.begin_step(name and Scope(name))
            for path in [name] if name else chance.sample(names, 2):
                put(game / path, f"agent {number}")
            if name is None and chance.random() < 0.3:
                remove(game / "art")
            if name is None and chance.random() < 0.5:  # It counts as the agent's, but is kept.
                during.add(put(game / "e", f"mine {number}.").read_text())
                if chance.random() < 0.5:
                    recorded_midway(checkpoints), put(game / "e", f"agent {number}")
            kill(step) if chance.random() < 0.3 else step.end()
        forecast = checkpoints.forecast(start)
        assert forecast.by_hand == sorted(mine)
        assert during <= {
            checkpoints.read(e.entry).decode() for e in forecast.unsure if e.path == "e"
        }
    server.end(), checkpoints.save("After", "turn")
    owed |= {("e", text) for text in during}
    found = versions_of(checkpoints, tmp_path / "copy")
    assert owed
    assert [(name, text) for name, text in owed if text not in found[name]] == []


def test_what_a_command_left_the_disk_low_with_is_not_copied_until_there_is_room(
    game, checkpoints, store, monkeypatch
):
    def with_free(mib):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: (2**40, 0, mib << 20))

    checkpoints.save("Start", "manual")
    with_free(400)
    step = checkpoints.begin_step()
    put(game / "noise.bin", os.urandom(2**20) * 30)
    step.end()
    put(game / "mine.bin", b"m" * (30 << 20))
    assert checkpoints.save("Low", "manual").left_out == ("noise.bin",)
    assert stored_bytes(store) < 2**19
    with_free(2000)
    assert checkpoints.save("Roomy", "manual").left_out == ()


def test_a_path_is_not_the_dev_servers_for_good_if_the_disk_fills_as_it_writes(
    game, checkpoints, start, monkeypatch
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    server = checkpoints.begin_server()
    server.take(["levels.txt"], print), put(game / "levels.txt", "server")
    with monkeypatch.context() as patch:
        patch.setattr(server_writes.ServerMark, "add", full)
        server.release(["levels.txt"])
    put(game / "levels.txt", "mine")
    assert checkpoints.changed_by_hand(start) == ["levels.txt"]
    server.end()
