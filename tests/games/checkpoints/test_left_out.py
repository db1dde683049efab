"""What is not saved, and that a rewind leaves it alone."""

import json
import os

import pytest

from studio.files.walk import MAX_DEPTH
from studio.games.checkpoints import exclusions
from tests.games.checkpoints.games import picture, remove
from tests.support.machine import put


def package(script):
    return "\ufeff" + json.dumps({"scripts": {"build": script}})


@pytest.mark.parametrize(
    ("manifest", "path", "is_saved"),
    [
        (None, "node_modules/phaser/a.js", False),
        (None, "tools/node_modules/a.js", False),
        (None, ".yarn/cache/a.zip", False),
        (None, ".yarn/patches/a.patch", True),
        (None, "dist/game.js", True),
        (None, "Build/game.wasm", True),
        (None, "vendor/.GIT", False),
        (None, "docs/.vscode/settings.json", True),
        (package("tsc && vite build"), "dist/a.js", False),
        (package("tsc && vite build"), "build/game.wasm", True),
        (package("tsc && vite build"), "lib/dist/phaser.js", True),
        (package("vite build --outDir ./build"), "build/a.js", False),
        (package("vite build --outDir ./build"), "dist/a.js", True),
        (package("esbuild a.js --outfile=out/a.js"), "out/a.js", False),
        (package("react-scripts build"), "build/a.js", False),
        (package("webpack --config build/prod.js"), "build/prod.js", True),
        (package("zip -r game.zip dist"), "dist/game.js", True),
        ("{broken", "dist/game.js", True),
        ('{"scripts": []}', "dist/game.js", True),
    ],
)
def test_packages_and_real_build_output_are_left_out(game, checkpoints, manifest, path, is_saved):
    if manifest:
        put(game / "package.json", manifest)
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
        put(game / f"{number}.bin", "large")
    monkeypatch.setattr(exclusions, "MAX_FILE_BYTES", 4)
    saved = checkpoints.save("First", "manual")
    assert len(saved.left_out) == 100
    monkeypatch.setattr(exclusions, "MAX_FILE_BYTES", 5)
    checkpoints.rewind(saved.id)
    assert len(os.listdir(game)) == 120


def test_a_file_that_outgrew_the_limit_is_not_overwritten(game, checkpoints):
    music = put(game / "music.wav")
    saved = checkpoints.save("Small", "manual")
    os.truncate(music, exclusions.MAX_FILE_BYTES + 1)
    assert checkpoints.changed_by_hand(saved.id) == []
    checkpoints.rewind(saved.id)
    assert music.stat().st_size == exclusions.MAX_FILE_BYTES + 1


@pytest.mark.parametrize("scripts", [("vite build", "true"), ("true", "vite build")])
def test_output_is_left_alone_when_the_rule_changed_in_between(game, checkpoints, scripts):
    put(game / "package.json", package(scripts[0]))
    put(game / "dist/a.js", "old")
    saved = checkpoints.save("First", "manual")
    put(game / "package.json", package(scripts[1]))
    put(game / "dist/a.js", "new")
    put(game / "dist/b.js", "new")
    present, output = picture(game), picture(game / "dist")
    assert checkpoints.changed_by_hand(saved.id) == ["package.json"]
    undo = checkpoints.rewind(saved.id)
    assert picture(game / "dist") == output
    assert (game / "package.json").read_text() == package(scripts[0])
    checkpoints.rewind(undo.id)
    assert picture(game) == present


def test_a_folder_that_holds_something_left_out_does_not_give_way_to_a_file(game, checkpoints):
    put(game / "tools")
    saved = checkpoints.save("First", "manual")
    remove(game / "tools")
    put(game / "tools/node_modules/a.js")
    put(game / "tools/index.js")
    checkpoints.rewind(saved.id)
    assert set(picture(game / "tools")) == {"node_modules", "node_modules/a.js"}


def test_folders_nested_too_deeply_are_left_out(game, checkpoints):
    empty = checkpoints.save("Empty", "manual")
    deepest = put(game.joinpath(*"d" * (MAX_DEPTH + 1), "a"))
    shallower = put(game.joinpath(*"d" * MAX_DEPTH, "a"))
    assert checkpoints.rewind(empty.id).left_out == ("/".join("d" * (MAX_DEPTH + 1)),)
    assert (deepest.exists(), shallower.exists()) == (True, False)
