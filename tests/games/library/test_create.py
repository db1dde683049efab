import os
import shutil
from pathlib import Path

import pytest

from studio.base.errors import StudioError
from studio.games.library.create import create_at, create_named
from studio.games.library.folder_names import name_for
from studio.games.library.starters import find_starter, starters
from tests.support.machine import put


@pytest.mark.parametrize(
    ("idea", "name"),
    [
        ("A fox who collects fireflies on floating islands", "Fox Collects Fireflies"),
        ("Please make me a game about ../../etc/passwd", "Etc Passwd"),
        ('<b>"3D" racing?</b>', "B 3D Racing"),
        ("猫が走るゲーム", "猫が走るゲーム"),
        ("बिल्ली खेल", "बिल्ली खेल"),
        ("cafe\u0301 rush", "Café Rush"),
        ("con", "Con Game"),
        ("🦊❤️ ...", "New Game"),
        ("x" * 999, "X" + "x" * 39),
    ],
)
def test_an_idea_gives_a_name_that_any_disk_takes(idea, name):
    assert name_for(idea) == name


def test_a_name_never_overwrites_a_folder_a_file_or_a_link(tmp_path):
    mine = put(tmp_path / "fox/index.html", "mine")
    put(tmp_path / "Fox 2", "a file")
    (tmp_path / "Fox 3").symlink_to("nowhere")
    assert create_named(tmp_path, "Fox", find_starter("puzzle")) == tmp_path / "Fox 4"
    assert (tmp_path / "Fox 4/index.html").exists()
    assert mine.read_text() == "mine"


def test_a_chosen_folder_must_be_missing_or_empty(tmp_path):
    starter = find_starter("Top Down")
    put(tmp_path / "empty/.DS_Store")
    put(tmp_path / "taken/notes.txt")
    for name in ("empty", "deep/new"):
        assert (create_at(tmp_path / name, starter) / "kit/game.js").exists()
    for name in ("taken", "taken/notes.txt"):
        with pytest.raises(StudioError, match="already exists"):
            create_at(tmp_path / name, starter)
    assert os.listdir(tmp_path / "taken") == ["notes.txt"]


def test_an_unusable_games_folder_is_named(tmp_path):
    with pytest.raises(StudioError, match="AI Games"):
        create_named(put(tmp_path / "AI Games"), "Fox", None)


def test_an_unknown_starter_lists_the_known():
    with pytest.raises(StudioError, match="platformer, top-down, puzzle, three, phaser"):
        find_starter("../common")


def test_a_starter_is_found_by_its_title_or_its_library():
    assert [find_starter(starter.title) for starter in starters()] == starters()
    assert {find_starter(name).name for name in ("three", "three.js", "ThreeJS")} == {"three"}
    assert [each.name for each in starters() if each.needs_packages] == ["three", "phaser"]


def test_a_folder_is_one_game_by_any_spelling_and_is_not_written_to(library, tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (tmp_path / "link").symlink_to(folder)
    game = library.open(folder)
    assert library.open(tmp_path / "link").id == game.id
    assert [each.folder for each in library.games()] == [folder]
    assert os.listdir(folder) == []


def test_a_new_game_where_an_old_one_was_is_another_game(library, tmp_path):
    old = library.open(create_named(tmp_path, "Fox", None), is_new=True)
    shutil.rmtree(old.folder)
    new = library.open(create_named(tmp_path, "Fox", None), is_new=True)
    assert (new.folder, len(library.games())) == (old.folder, 1)
    assert new.id != old.id


def test_places_that_hold_more_than_a_game_are_refused(library, home):
    for place in (home, home.parent, "/", "/usr", "/tmp", home / "studio/data"):
        with pytest.raises(StudioError, match="cannot be a game"):
            library.open(Path(place))
    assert library.games() == []
