"""The Godot starter in a real Godot. Its planted bugs are in test_checks.py."""

import json
import re
import shutil

import pytest

from studio.games.access.restrictions import Restrictions
from studio.games.library.starters import find_starter
from studio.runtimes.godot.project import read_project
from studio.runtimes.godot.starter_copy import is_untouched_starter
from studio.workspace.tweaks.file import find_tweaks
from tests.support.machine import put, studio_command
from tests.support.samples.godot import use_godot

pytestmark = pytest.mark.parametrize("name", ["godot"])

TWEAKS = """
func swum(play, path):
	var from = play.node(path).position
	await play.press("ArrowRight", 0.5)
	return from.distance_to(play.node(path).position)

func run(play):
	var tweaks = play.node("/root/Tweaks")
	play.expect("Saved title" in play.text(), "the file is read at the start")
	tweaks.playpen_tweaks({"title": "[b]Live", "tagline": "Now", "hearts": "many", "other": 1})
	play.expect("[b]Live\\nNow" in play.text(), "words change on the title screen")
	await play.scene("level-2")
	play.expect(play.state().hearts == 3, "a value of the wrong type is passed over")
	var paths = {"fish": "Fish", "shark": "Things/Shark", "jellyfish": "Things/Jellyfish"}
	for who in paths:
		await play.scene("level-2")
		var usual = await swum(play, "Level/" + paths[who])
		await play.scene("level-2")
		tweaks.playpen_tweaks({who + ".speed": 20})
		play.expect(await swum(play, "Level/" + paths[who]) < usual / 2, who + " slows down")
	var look = play.node("Level/Fish/Look")
	tweaks.playpen_tweaks({"fish.colour": "#00f", "heroPicture": "art/heart.svg"})
	play.expect(look.get_node("%Body").self_modulate == Color.BLUE, "colour")
	play.expect(look.get_node("%Picture").texture and not look.get_node("%Drawn").visible, "own")
	tweaks.playpen_tweaks({"heroPicture": "gone.png", "fish.puffSeconds": 3, "hearts": 7})
	play.expect(look.get_node("%Drawn").visible, "the fish stands in for a missing picture")
	await play.press("Space", 2)
	play.expect(play.state().fish.puffed, "a longer puff")
	tweaks.playpen_tweaks({"endlessHearts": true})
	await play.scene("level-1")
	play.node("Level/Fish").hurt.emit()
	play.expect(play.state().hearts == 7, "more hearts, and none lost")
"""


@pytest.fixture(autouse=True)
def godot(monkeypatch):
    use_godot(monkeypatch)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_its_names_and_defaults_agree_and_nothing_is_generated_or_unused(game, name):
    found = find_tweaks(game, Restrictions())
    assert (found.path, found.mistakes) == ("tweaks.json", ())
    values = {key: each.value for key, each in found.tweaks.items()}
    defaults = re.search(r"= (\{.*?),\n\}", (game / "autoload/tweaks.gd").read_text(), re.DOTALL)
    assert json.loads(defaults[1] + "}") == values
    title = read_project(game).text("application/config/name")
    assert title == values["title"] == find_starter(name).game_name
    files = {path.relative_to(game).as_posix(): data for path, data in files_in(game).items()}
    used = set(re.findall(r'res://([^"]+)"', b"".join(files.values()).decode()))
    unused = {path for path in files.keys() - used if not path.startswith("checks/")}
    assert unused == {".gitignore", "NOTES.md", "project.godot", "level/level_map.gd"}


def test_only_an_untouched_starter_is_shown_without_an_import(game):
    put(game / "assets/mine.png", "mine")
    assert is_untouched_starter(game)
    added = put(game / "things/crab.gd", "extends Node")
    assert not is_untouched_starter(game)
    added.unlink()
    put(game / "levels.json", (game / "levels.json").read_text() + " ")
    assert not is_untouched_starter(game)


def test_its_levels_and_a_painted_one_are_won_and_each_tweak_works(game):
    levels = json.loads((game / "levels.json").read_text())
    levels["levels"].append({"rows": ["F  o", "", "#  #  C"]})
    put(game / "levels.json", json.dumps(levels))
    saved = (game / "tweaks.json").read_text().replace("Pearl Puffer", "Saved title")
    (game / "tweaks.json").write_text(saved, "utf-8-sig", newline="\r\n")
    put(game / "checks/tweaks.check.gd", TWEAKS)
    before = files_in(game)
    done = studio_command("check", game, "levels", "tweaks", seconds=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "2 checks" in done.stdout
    assert files_in(game) == before


@pytest.mark.full
def test_a_play_test_reaches_play_and_every_scene_with_nothing_to_say(game):
    shutil.rmtree(game / "checks")
    report = json.loads(studio_command("playtest", game, "--json", seconds=300).stdout)
    assert (report["ok"], report["responds_to_input"], report["reached_play"]) == (True,) * 3
    assert report["missing"] + report["logged"] + report["warnings"] == []
    assert report["scenes"] == ["level-1", "level-2", "level-3", "win-screen", "lose-screen"]


@pytest.mark.full
def test_it_exports_as_a_linux_program_that_starts(game, tmp_path):
    shutil.rmtree(game / "checks")
    done = studio_command("export", game, tmp_path / "out.zip", "--target", "linux", seconds=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "out.zip").exists()
