"""What is saved comes back exactly."""

import os
import subprocess
import time

import pytest

from studio.files import folder
from studio.games.checkpoints.storage import stat_cache, store_file
from tests.games.checkpoints.games import picture, remove
from tests.support.machine import put

ODD_NAMES = ["é", "e\u0301", os.fsdecode(b"\xff\xfe"), "a\nb", " ", "-rf", "a\\b", "x" * 255]


@pytest.mark.parametrize("holds_folders", [True, False])
def test_bytes_modes_links_and_names_come_back(game, checkpoints, monkeypatch, holds_folders):
    monkeypatch.setattr(folder, "HOLDS_FOLDERS", holds_folders)
    for name in ODD_NAMES:
        put(game / name / name, os.fsencode(name))
    for mode in (0o600, 0o755, 0o444, 0o664):
        put(game / f"locked/{mode:o}", "a\r\nb\n\0", mode)
    put(game / "pieces.bin", os.urandom(2 * store_file.PIECE_BYTES + 1))
    put(game / "empty", "")
    (game / "private").mkdir(0o700)
    (game / "dangling").symlink_to(os.fsdecode(b"../no/\xff"))
    (game / "loop").symlink_to(".")
    (game / "locked").chmod(0o555)
    saved, before = checkpoints.save("All", "manual"), picture(game)
    for path in game.iterdir():
        remove(path)
    undo = checkpoints.rewind(saved.id)
    assert picture(game) == before
    assert checkpoints.save("Again", "manual").content == saved.content
    checkpoints.rewind(undo.id)
    assert picture(game) == {}


def test_a_file_that_does_not_differ_is_not_rewritten(game, checkpoints):
    same, other = put(game / "src/same.js"), put(game / "src/other.js", "1")
    saved = checkpoints.save("First", "manual")
    other.write_text("2")
    os.utime(same, (5, 5))
    checkpoints.rewind(saved.id)
    assert (same.stat().st_mtime, other.read_text()) == (5, "1")


def test_an_unchanged_file_is_not_read_but_a_restored_mtime_fools_nothing(
    game, checkpoints, monkeypatch
):
    edited, _ = put(game / "a/edited", "1"), put(game / "a/same")
    while not all(stat_cache.is_settled(p.stat(), time.time_ns()) for p in (game / "a").iterdir()):
        time.sleep(0.01)
    first, was = checkpoints.save("First", "manual"), edited.stat()
    opened, open_file = [], folder.Folder.open_file
    monkeypatch.setattr(
        folder.Folder, "open_file", lambda self, name: opened.append(name) or open_file(self, name)
    )
    assert checkpoints.save("Same", "manual").content == first.content
    assert opened == []
    edited.write_text("2")
    os.utime(edited, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert checkpoints.save("Edited", "manual").content != first.content
    assert opened == ["edited"]


def test_an_edit_within_one_tick_of_the_clock_is_seen(game, checkpoints, monkeypatch):
    path = put(game / "game.js", "1")
    tick = path.stat().st_ctime_ns
    monkeypatch.setattr(time, "time_ns", lambda: tick + 1_000_000)
    monkeypatch.setattr(stat_cache, "stamp_of", lambda status: (status.st_size, tick))
    first = checkpoints.save("First", "manual")
    path.write_text("2")
    assert checkpoints.save("Second", "manual").content != first.content


def test_with_no_change_times_steps_go_by_the_date_and_checkpoints_read_all(
    game, checkpoints, monkeypatch
):
    monkeypatch.setattr(stat_cache, "has_change_time", lambda _: False)
    monkeypatch.setattr(stat_cache, "stamp_of", lambda status: (status.st_size, status.st_mtime_ns))
    os.utime(path := put(game / "game.js", "1"), (1, 1))
    first = checkpoints.save("First", "manual")
    os.utime(put(path, "2"), (1, 1))
    checkpoints.save_creators_changes()
    assert checkpoints.history() == [first]
    assert checkpoints.save("Second", "manual").content != first.content
    put(path, "3")
    checkpoints.save_creators_changes()
    assert len(checkpoints.history()) == 3


def test_git_settings_do_not_apply_and_repositories_are_untouched(game, checkpoints, home):
    put(home / ".gitconfig", "[core]\nautocrlf = true\n")
    for repository in (game, game / "vendor"):
        subprocess.run(["git", "init", "-q", repository], check=True)
    put(home / ".gitconfig", "[not a config")
    put(game / ".gitignore", "*\n")
    put(game / ".gitattributes", "* text eol=lf ident\n")
    put(game / "vendor/a.js", "$Id: 1 $\r\n")
    saved = checkpoints.save("First", "manual")
    put(game / ".git/later")
    put(game / "vendor/.git/later")
    expected = picture(game)
    (game / "vendor/a.js").unlink()
    checkpoints.rewind(saved.id)
    assert picture(game) == expected
