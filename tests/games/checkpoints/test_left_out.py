"""What is not saved, and that a rewind leaves it alone."""

import json
import os

import pytest

from studio.base.errors import StudioError
from studio.files.walk import MAX_DEPTH
from studio.games.checkpoints import Checkpoints, exclusions
from studio.games.library import Game
from tests.games.checkpoints.games import agents_step, picture, remove
from tests.support.machine import put


def package(script):
    return "\ufeff" + json.dumps({"scripts": {"build": script}})


@pytest.mark.parametrize(
    ("path", "is_saved"),
    [
        ("node_modules/phaser/a.js", False),
        ("tools/node_modules/a.js", False),
        (".yarn/cache/a.zip", False),
        (".yarn/patches/a.patch", True),
        ("dist/by-hand.txt", True),
        ("vendor/.GIT", False),
        (".godot/imported/a.ctex", False),
        ("docs/.godot", True),
        ("docs/.vscode/settings.json", True),
    ],
)
def test_packages_are_left_out_and_build_output_is_not(game, checkpoints, path, is_saved):
    put(game / "package.json", package("vite build"))
    put(game / path, "old")
    saved = checkpoints.save("First", "manual")
    put(game / path, "new")
    checkpoints.rewind(saved.id)
    assert (game / path).read_text() == ("old" if is_saved else "new")
    assert saved.left_out == ()


def test_protected_names_are_not_saved_removed_or_brought_back(game, checkpoints):
    empty = checkpoints.save("Empty", "manual")
    (game / ".claude").mkdir()
    for name in (".GIT/config", ".VsCode/tasks.json", ".mcp.json", ".envrc"):
        put(game / name)
    saved = checkpoints.save("Protected", "manual")
    assert saved.content == empty.content
    (game / ".envrc").unlink()
    expected = picture(game)
    for checkpoint in (empty, saved):
        checkpoints.rewind(checkpoint.id, keep=[".envrc", "../outside", "", "/"])
        assert picture(game) == expected


def test_large_unreadable_and_special_files_are_listed_and_survive(game, checkpoints):
    empty = checkpoints.save("Empty", "manual")
    put(game / "new/plain")
    put(game / "new/node_modules/a.js")
    put(game / os.fsdecode(b"new/unreadable\xff"), mode=0o000)
    put(game / "new/shut/a").parent.chmod(0o000)
    os.truncate(put(game / "new/film.mp4"), exclusions.MAX_FILE_BYTES + 1)
    os.mkfifo(game / "new/pipe")
    os.mkfifo(game / "package.json")
    (game / "dist").mkdir()
    names = set(os.listdir(game / "new"))
    undo = checkpoints.rewind(empty.id)
    listed = ("new/film.mp4", "new/pipe", "new/shut", "new/unreadable?", "package.json")
    assert undo.left_out == listed
    assert set(os.listdir(game / "new")) == names - {"plain"}
    assert checkpoints.changed_by_hand(undo.id) == []
    (game / "new/shut").chmod(0o700)


def test_the_list_is_bounded_but_everything_left_out_is_known(game, checkpoints, monkeypatch):
    for number in range(120):
        put(game / f"film.{number}", "large")
    monkeypatch.setattr(exclusions, "MAX_FILE_BYTES", 4)
    saved = checkpoints.save("First", "manual")
    assert len(saved.left_out) == 100
    monkeypatch.setattr(exclusions, "MAX_FILE_BYTES", 5)
    checkpoints.rewind(saved.id)
    assert len(os.listdir(game)) == 120


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(exclusions, "MAX_FILE_BYTES", 100)


def swap_for_pipe(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.usefixtures("small_limit")
@pytest.mark.parametrize(
    "spoil",
    [
        lambda game: put(game / "art/deep/hero", "x" * 101),
        lambda game: (put(game / "art/deep/hero", "new"), (game / "art").chmod(0o600)),
        lambda game: [put(game / "art/deep/hero", "new", 0), (game / "art/deep").chmod(0)],
        lambda game: swap_for_pipe(game / "art/deep/hero"),
        lambda game: (put(game / "art/deep/hero", "new"), game.chmod(0)),
    ],
)
def test_what_the_agent_made_unsaveable_is_restored(game, checkpoints, spoil):
    put(game / "art/deep/hero", "mine")
    saved, before = checkpoints.save("First", "manual"), picture(game)
    with agents_step(checkpoints):
        spoil(game)
    forecast = checkpoints.forecast(saved.id)
    assert (forecast.by_hand, forecast.blocked, forecast.unsaved) == ([], [], [])
    checkpoints.rewind(saved.id)
    assert picture(game) == before


@pytest.mark.usefixtures("small_limit")
def test_a_painting_that_outgrew_the_limit_is_kept_or_else_can_be_had_back(game, checkpoints):
    painting = put(game / "sky.psd", "small")
    saved = checkpoints.save("First", "manual")
    painting.write_text(large := "x" * 101)
    assert checkpoints.changed_by_hand(saved.id) == ["sky.psd"]
    checkpoints.rewind(saved.id, keep=["sky.psd"])
    assert painting.read_text() == large
    undo = checkpoints.rewind(saved.id)
    assert painting.read_text() == "small"
    checkpoints.rewind(undo.id)
    assert painting.read_text() == large
    assert checkpoints.save("Again", "manual").left_out == ("sky.psd",)


@pytest.mark.usefixtures("small_limit")
def test_only_large_files_that_came_during_a_step_can_be_deleted_by_a_rewind(game, checkpoints):
    saved = checkpoints.save("Empty", "manual")
    put(game / "mine", "x" * 101)
    with agents_step(checkpoints):
        put(game / "junk", "x" * 101), put(game / "adopted", "x" * 101)
    put(game / "adopted", "x" * 102)
    forecast = checkpoints.forecast(saved.id)
    assert [each.path for each in forecast.disposable] == ["junk"]
    assert forecast.unsaved == ["adopted", "junk", "mine"]
    assert checkpoints.rewind(saved.id).left_out == ("adopted", "junk", "mine")
    checkpoints.rewind(saved.id, delete=forecast.unsaved)
    assert sorted(os.listdir(game)) == ["adopted", "mine"]


def test_output_that_a_checkpoint_left_out_is_left_alone(game, checkpoints):
    """As in the checkpoints of version 0.1.0, which skipped build output."""
    put(game / "dist/a.js", "old"), put(game / "game.js", "old")
    earlier = Checkpoints(Game(game.name, game, 0), lambda name, _: name == "dist")
    saved = earlier.save("First", "manual")
    put(game / "dist/a.js", "new"), put(game / "game.js", "new")
    assert checkpoints.changed_by_hand(saved.id) == ["game.js"]
    undo = checkpoints.rewind(saved.id)
    assert [(game / name).read_text() for name in ("dist/a.js", "game.js")] == ["new", "old"]
    put(game / "dist/a.js", "newest")
    earlier.rewind(undo.id)
    assert (game / "dist/a.js").read_text() == "new"


def test_an_editors_folder_that_a_checkpoint_holds_is_restored(game, checkpoints, monkeypatch):
    """As in the checkpoints of version 0.1.0, which saved it."""
    passwords = put(game / ".godot/export_credentials.cfg", "old")
    with monkeypatch.context() as earlier:
        earlier.setattr(exclusions, "EDITOR_FOLDER", "")
        saved = checkpoints.save("First", "manual")
    put(passwords, "new")
    forecast = checkpoints.forecast(saved.id)
    assert (forecast.by_hand, forecast.blocked) == ([".godot"], [])
    checkpoints.rewind(saved.id, keep=forecast.by_hand)
    assert passwords.read_text() == "new"
    undo = checkpoints.rewind(saved.id)
    assert passwords.read_text() == "old"
    checkpoints.rewind(undo.id)
    assert passwords.read_text() == "new"


def test_a_file_whose_place_holds_something_left_out_is_named(game, checkpoints):
    put(game / "tools")
    saved = checkpoints.save("First", "manual")
    remove(game / "tools")
    put(game / "tools/node_modules/a.js")
    put(game / "tools/index.js")
    assert checkpoints.forecast(saved.id).blocked == ["tools"]
    with pytest.raises(StudioError, match="could not restore tools"):
        checkpoints.rewind(saved.id)
    assert set(picture(game / "tools")) == {"node_modules", "node_modules/a.js"}
    assert checkpoints.rewinds_to(saved.id)[0].missed == ("tools",)


def test_folders_nested_too_deeply_are_left_out(game, checkpoints):
    empty = checkpoints.save("Empty", "manual")
    deepest = put(game.joinpath(*"d" * (MAX_DEPTH + 1), "a"))
    shallower = put(game.joinpath(*"d" * MAX_DEPTH, "a"))
    assert checkpoints.rewind(empty.id).left_out == ("/".join("d" * (MAX_DEPTH + 1)),)
    assert (deepest.exists(), shallower.exists()) == (True, False)
