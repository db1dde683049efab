"""A game that holds links, or changes while it is being saved or rewound."""

import errno
import os

import pytest

from studio.base.errors import StudioError
from studio.files import folder
from studio.games.checkpoints.storage.objects import Objects
from tests.games.checkpoints.games import during_each_write, picture, remove, save_as_agents
from tests.support.machine import CANARY, put


def test_links_out_of_the_game_are_neither_read_nor_written_through(game, checkpoints, tmp_path):
    outside = put(tmp_path / "outside/a").parent
    for name in ("art/a", "soft", "hard"):
        put(game / name, "mine", 0o600)
    saved, before, untouched = checkpoints.save("First", "manual"), picture(game), picture(outside)
    for path in game.iterdir():
        remove(path)
    (game / "art").symlink_to(outside)
    (game / "soft").symlink_to(outside / "a")
    (game / "hard").hardlink_to(outside / "a")
    checkpoints.rewind(saved.id)
    assert (picture(game), picture(outside)) == (before, untouched)


@pytest.mark.parametrize("swap", ["folder for link", "file for link", "file for pipe"])
def test_a_swap_during_a_save_leads_nowhere(game, checkpoints, tmp_path, monkeypatch, swap):
    secret = put(tmp_path / "outside/a")
    path = put(game / "art/a", "mine")
    names_and_statuses, put_object, stored = folder.Folder.names_and_statuses, Objects.put, []

    def list_then_swap(self, *known):
        names, statuses = names_and_statuses(self, *known)
        if swap == "folder for link" and names == ["art"]:
            remove(path.parent)
            path.parent.symlink_to(secret.parent)
        elif names == ["a"]:
            path.unlink()
            path.symlink_to(secret) if swap == "file for link" else os.mkfifo(path)
        return names, statuses

    def note_and_put(self, data, **how):
        stored.append(data)
        return put_object(self, data, **how)

    monkeypatch.setattr(folder.Folder, "names_and_statuses", list_then_swap)
    monkeypatch.setattr(Objects, "put", note_and_put)
    saved = checkpoints.save("Swapped", "manual")
    assert saved.left_out == ("art" if swap == "folder for link" else "art/a",)
    assert CANARY.encode() not in stored


def test_a_swap_during_a_rewind_leads_nowhere(game, checkpoints, tmp_path, monkeypatch):
    outside = put(tmp_path / "outside/a", "2").parent
    put(game / "art/a", "1")
    saved, untouched = checkpoints.save("First", "manual"), picture(outside)
    put(game / "art/a", "2")
    art = game / "art"
    during_each_write(monkeypatch, lambda: art.rename(game / "moved") and art.symlink_to(outside))
    checkpoints.rewind(saved.id)
    assert art.is_symlink()
    assert picture(outside) == untouched


def test_an_editor_that_saves_during_a_rewind_wins(game, checkpoints, monkeypatch):
    path = put(game / "game.js", "1")
    saved = checkpoints.save("First", "manual")
    path.write_text("2")
    during_each_write(monkeypatch, lambda: path.write_text("just now"))
    with pytest.raises(StudioError, match=r"could not restore game\.js"):
        checkpoints.rewind(saved.id)
    assert (os.listdir(game), path.read_text()) == (["game.js"], "just now")


def test_a_path_that_cannot_be_changed_is_named_and_blocks_nothing(game, checkpoints, monkeypatch):
    stuck, free = put(game / "stuck", "1"), put(game / "free", "1")
    saved = checkpoints.save("First", "manual")
    put(stuck, "2"), put(free, "2")
    save_as_agents(checkpoints)
    replace = os.replace

    def refuse(old, new, **where):
        if new == "stuck":
            raise PermissionError(errno.EPERM, "Operation not permitted")
        replace(old, new, **where)

    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(StudioError, match="could not restore stuck"):
        checkpoints.rewind(saved.id)
    assert {name: what[2] for name, what in picture(game).items()} == {"stuck": b"2", "free": b"1"}
    assert not checkpoints.recover()
    assert checkpoints.changed_by_hand(saved.id) == []
