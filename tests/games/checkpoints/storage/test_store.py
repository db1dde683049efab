"""The list of checkpoints, and the store's own troubles."""

import os
import random
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import msgspec
import pygit2
import pytest

from studio.base.errors import StudioError
from studio.games.checkpoints.storage.trees import list_header
from tests.games.checkpoints.games import during_each_write, picture, remove, stored_bytes
from tests.support.machine import put

SAVER = """
import pathlib, sys
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
checkpoints = checkpoints_of(Game("game", pathlib.Path(sys.argv[1]), 0))
assert not checkpoints.recover() and "pygit2" not in sys.modules
checkpoints.save("Process", "manual")
print(flush=True)
for _ in range(29):
    checkpoints.save("Process", "manual")
"""


def refusal(call, *arguments):
    with pytest.raises(StudioError) as caught:
        call(*arguments)
    return caught.value.code


def test_history_is_oldest_first_and_each_save_has_its_own_id(game, checkpoints):
    assert checkpoints.history() == []
    saved = [checkpoints.save("Two\nlines \udcff", "manual"), checkpoints.save("", "turn")]
    saved.append(checkpoints.rewind(saved[0].id))
    assert checkpoints.history() == saved
    assert [each.reason for each in saved] == ["manual", "turn", "before_rewind"]
    assert len({each.id for each in saved}) == 3
    assert saved[0].label == "Two\nlines ?"
    assert datetime.fromisoformat(saved[0].created).utcoffset() == timedelta(0)
    assert picture(game) == {}


def test_an_id_may_be_typed_loosely_but_not_ambiguously(checkpoints):
    saved = [checkpoints.save("Again", "manual") for _ in range(17)]
    assert [checkpoints.find(f" {each.id[:7].upper()}\n") for each in saved] == saved
    starts = [each.id[0] for each in saved]
    assert refusal(checkpoints.find, max(starts, key=starts.count)) == "ambiguous_checkpoint"
    for wrong in ("", " ", "../x", saved[0].id + "0"):
        assert refusal(checkpoints.rewind, wrong) == "no_checkpoint"
    assert checkpoints.history() == saved


def test_threads_and_processes_take_turns(game, checkpoints):
    put(game / "game.js")
    with subprocess.Popen([sys.executable, "-c", SAVER, game], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with ThreadPoolExecutor(4) as pool:
            ours = set(pool.map(checkpoints.save, ["Thread"] * 30, ["manual"] * 30))
    assert other.returncode == 0
    assert len(checkpoints.history()) == 60
    assert ours < set(checkpoints.history())


def test_a_newer_store_is_refused_untouched(checkpoints, store):
    put(store / "format.json", '{"version": 2, "more": true}')
    put(store / "rewind.json", "?")
    before = picture(store)
    assert refusal(checkpoints.save, "New", "manual") == "data_too_new"
    assert refusal(checkpoints.history) == refusal(checkpoints.recover) == "data_too_new"
    assert picture(store) == before


def test_damaged_lines_and_a_spoilt_cache_do_no_harm(game, checkpoints, store):
    put(game / "game.js")
    first = checkpoints.save("First", "manual")
    with (store / "log.jsonl").open("ab") as log:
        log.write(b'\0\xff\n{"type": "sav')
    put(store / "file-stamps", (store / "file-stamps").read_bytes()[:-1] + b"?")
    assert checkpoints.history() == [first]
    second = checkpoints.save("Second", "manual")
    assert checkpoints.history() == [first, second]
    assert second.content == first.content


@pytest.mark.parametrize("left", [b"", b"nonsense", None])
def test_damage_stops_a_rewind_before_it_changes_anything(game, checkpoints, store, left):
    put(game / "game.js", "first")
    first = checkpoints.save("First", "manual")
    for path in store.glob("objects/*/*"):
        if path.name != first.content[2:]:
            path.unlink()
            left is None or path.write_bytes(left)
    put(game / "game.js", "second")
    put(game / "extra.js")
    before = picture(game)
    assert refusal(checkpoints.rewind, first.id) == "checkpoints_damaged"
    assert picture(game) == before
    put(game / "game.js", "first")  # Saving the same bytes again mends the store.
    checkpoints.rewind(first.id)
    assert list(picture(game)) == ["game.js"]


def test_damage_during_a_rewind_costs_only_that_file(game, checkpoints, store, monkeypatch):
    paths = [put(game / name, f"first {name}") for name in ("a", "b", "c")]
    first = checkpoints.save("First", "manual")
    for path in paths:
        path.write_text("second")
    lost = str(pygit2.hash(b"first b"))
    during_each_write(monkeypatch, lambda: remove(store / "objects" / lost[:2] / lost[2:]))
    assert refusal(checkpoints.rewind, first.id) == "rewind_incomplete"
    assert [path.read_text() for path in paths] == ["first a", "second", "first c"]
    assert not checkpoints.recover()


@pytest.mark.parametrize("name", ["Zoë 家", os.fsdecode(b"caf\xe9")])
def test_the_data_folder_may_have_any_name(game, checkpoints, home, monkeypatch, name):
    monkeypatch.setenv("STUDIO_HOME", str(home / name))
    path = put(game / "game.js", "first")
    first = checkpoints.save("First", "manual")
    path.unlink()
    checkpoints.rewind(first.id)
    assert path.read_text() == "first"


def test_a_missing_game_is_not_saved_as_an_empty_one(game, checkpoints, tmp_path):
    saved = checkpoints.save("First", "manual")
    remove(game)
    assert refusal(checkpoints.save, "Gone", "manual") == "no_folder"
    game.symlink_to(tmp_path)
    assert refusal(checkpoints.rewind, saved.id) == "no_folder"
    assert checkpoints.history() == [saved]


def test_a_store_that_cannot_be_written_fails_the_save(game, checkpoints, store):
    checkpoints.save("Empty", "manual")
    put(game / "game.js")
    (store / "objects").chmod(0o500)
    assert refusal(checkpoints.save, "First", "manual") == "checkpoints_unusable"
    (store / "objects").chmod(0o700)
    assert checkpoints.save("First", "manual").left_out == ()


def test_a_library_that_will_not_load_stops_only_comparing(game, checkpoints, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygit2", None)
    put(game / "game.js")
    checkpoints.save("First", "manual")
    [change] = checkpoints.changes(checkpoints.moments()[0])
    assert refusal(checkpoints.compare, change) == "checkpoints_unusable"


def test_objects_are_gits_loose_blobs(game, checkpoints, store):
    put(game / "game.js", "first")
    checkpoints.save("First", "manual")
    database = pygit2.Odb(str(store / "objects"))
    assert database.read(pygit2.hash(b"first"))[1] == b"first"


def test_whatever_is_done_to_an_object_it_is_reported_as_damaged(game, checkpoints, store):
    put(game / "game.js", "first " * 50)
    first = checkpoints.save("First", "manual")
    name = str(pygit2.hash(b"first " * 50))
    path = store / "objects" / name[:2] / name[2:]
    whole, chance = path.read_bytes(), random.Random(1)
    huge = zlib.compress(b"blob %d\0first" % 2**60)
    spoilt = [huge, *(whole[:n] for n in range(len(whole))), b"\xbf" + b"\xff" * 8 + whole]
    for number, data in enumerate([*spoilt, *(chance.randbytes(99) for _ in range(100))]):
        path.write_bytes(data)
        assert refusal(checkpoints.copy_to, first.id, game / str(number)) == "checkpoints_damaged"


def test_a_failed_save_leaves_nothing_behind(game, checkpoints, store):
    checkpoints.save("Empty", "manual")
    before = stored_bytes(store)
    for number in range(3):
        put(game / f"{number}.png", os.urandom(600_000))
    (store / "log.jsonl").chmod(0o400)
    assert refusal(checkpoints.save, "First", "manual") == "checkpoints_unusable"
    assert stored_bytes(store) <= before
    (store / "log.jsonl").chmod(0o600)
    whole, saved = picture(game), checkpoints.save("First", "manual")
    remove(game / "0.png")
    checkpoints.rewind(saved.id)
    assert picture(game) == whole


@pytest.mark.parametrize("length", [0, 15, 16, 2**16 - 1, 2**16])
def test_a_lists_header_is_messagepacks_own(length):
    assert list_header(length) + bytes(length) == msgspec.msgpack.encode([0] * length)
