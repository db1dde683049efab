"""Opening a Godot project: what is turned away, the working copy, and the agent's turn."""

import json
import os

import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.playtest import Move
from studio.games.access.restrictions import Restrictions
from studio.runtimes.detect import checkpoints_of
from studio.runtimes.godot.confined.sync import sync
from tests.support.machine import CANARY, put, studio_command
from tests.support.samples.godot import BOX, PROJECT, write_game
from tests.support.samples.plans import set_plan
from tests.support.servers.model_server import Call
from tests.support.turns import write

WATCH = [Move(seconds=0.1)]
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>'


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("path", "project", "words"),
    [
        ("project.godot", "config_version=4", "Godot 3"),
        ("fox/project.godot", PROJECT, "folder inside"),
        ("project.godot", '[application]\nconfig/features=PackedStringArray("4.2", "C#")', "C#"),
        (
            "project.godot",
            "\ufeff"
            + PROJECT.replace("[display]", 'config/features=PackedStringArray("4.99")').replace(
                "\n", "\r\n"
            ),
            "made with Godot 4.99",
        ),
    ],
)
async def test_a_project_that_cannot_play_gets_a_plain_message(workspace, path, project, words):
    put(workspace.game.folder / path, project)
    with pytest.raises(StudioError, match=words):
        await workspace.live.start()


async def test_importing_and_playing_are_confined_and_change_nothing(
    workspace, home, tmp_path, monkeypatch
):
    folder, secret = workspace.game.folder, put(home / "Documents/tax.txt")
    tries = f"""
	FileAccess.open("{folder}/planted", FileAccess.WRITE)
	var got = [OS.get_environment("DISPLAY")]
	for path in ["{secret}", "{folder}/hidden.txt", "res://hidden.txt", "res://open.txt"]:
		got.append(FileAccess.get_file_as_string(path))
"""
    files = {
        "hero.svg": PICTURE,
        "hidden.txt": CANARY,
        "open.txt": "allowed",
        "tool.gd": f"@tool\nextends Node\nfunc _init():{tries}"
        "\tif Engine.is_editor_hint():\n"
        '\t\tFileAccess.open("res://by_tool", FileAccess.WRITE).store_line(str(got))',
        "hero.gd": "class_name Game\nconst LOOK = preload('res://hero.svg')",
    }
    ready = f'func _ready():{tries}\tprinterr(got, FileAccess.get_file_as_string("res://by_tool"), '
    ready += "Game.LOOK.get_width())"
    write_game(folder, BOX + ready, '[autoload]\nTool="*res://tool.gd"\n', files)
    hiding = Restrictions(deny_read=(str(folder / "hidden.txt"),))
    monkeypatch.setattr(workspace.access, "_profile_restrictions", lambda: hiding)
    monkeypatch.setenv("DISPLAY", ":0")
    before = contents(folder)
    report = await workspace.live.play(tmp_path, WATCH)
    said = report.logged[-1].message
    assert (report.ok, said.count("allowed"), said[-1]) == (True, 2, "7"), report
    assert (CANARY in said, '":0"' in said, contents(folder)) == (False, False, before)

    copy = (await workspace.live.start()).copy
    listed = await (await workspace.sandboxes.main()).run(
        ["cat", "open.txt", str(copy / "hero.gd")]
    )
    assert (listed.stdout, (copy / "hero.gd").exists()) == ("allowed", True)


def test_the_copy_follows_the_game_and_is_imported_only_when_it_must_be(tmp_path, home):
    game, holder = write_game(tmp_path / "game"), home / "holder"
    (game / "out").symlink_to(put(home / "tax.txt"))
    (game / "loop").symlink_to(game)
    os.mkfifo(game / "pipe")
    holder.mkdir()

    def is_imported_after(path, content, stamp="a"):
        (game / path).unlink() if content is None else put(game / path, content)
        is_owed = sync(game, holder, stamp)
        (holder / "to-import").unlink(missing_ok=True)
        return is_owed

    assert not is_imported_after(".godot/cache", "x")
    assert sorted(os.listdir(holder / "project")) == ["main.gd", "main.tscn", "project.godot"]
    assert is_imported_after("hero.svg", PICTURE)
    made = put(holder / "project/hero.svg.import")
    assert is_imported_after("hero.gd", "class_name Hero\nvar a")
    assert not is_imported_after("hero.gd", "class_name Hero\nvar b")
    assert ((holder / "project/hero.gd").read_text()[-1], made.exists()) == ("b", True)
    assert is_imported_after("hero.svg", None)
    assert not made.exists()
    assert is_imported_after("notes.md", "x", stamp="other rules")


async def test_checkpoints_skip_godots_cache(bench, tmp_path):
    write_game(bench.folder, files={".godot/imported/a": "x"})
    checkpoints = checkpoints_of(bench.game)
    checkpoints.copy_to(checkpoints.save("First", "manual").id, tmp_path / "copy")
    assert sorted(os.listdir(tmp_path / "copy")) == ["main.gd", "main.tscn", "project.godot"]


async def test_a_turn_is_instructed_for_godot_and_repairs_a_broken_check(bench, headless):
    check = 'func run(play):\n\tawait play.press("ArrowRight")\n'
    check += '\tplay.expect(play.node(".").x > 100, "moved")'
    write_game(bench.folder, files={"checks/move.check.gd": check})
    ending = await bench.turn(
        *(Call("use_skill", {"name": "checks"}), Call("read_file", {"path": "main.gd"})),
        *(write("main.gd", BOX.replace("* 100", "* 0")), "Done."),
        *(write("main.gd", BOX + "\n"), "Mended."),
    )
    sent = json.dumps(bench.server.requests[1])
    assert all(words in sent for words in ("Godot 4 games", "tea.check.gd", "look_up"))
    assert not any(
        words in sent for words in ("check.js", "window.playpen", "use_starter", "sound-in-code")
    )
    [repair] = bench.of(events.Nudged)
    assert ("Not true: moved" in repair.text, ending.checks.passed) == (True, ("move",))


async def test_the_agent_reads_the_installed_class_reference(bench):
    write_game(bench.folder)
    names = ("Timer", "CharacterBody2D.get_node", "lerp", "KinematicBody2D", "Timer.strat")
    results = await bench.results(*(Call("look_up", {"name": name}) for name in names), "Read.")
    wanted = (
        "signal timeout()",
        "Node: func get_node(path: NodePath)",
        "interpolat",
        "StaticBody2D",
        "start",
    )
    for words, result in zip(wanted, results, strict=True):
        assert words in result.text


@pytest.mark.full
async def test_the_agent_plays_step_by_step_and_its_plan_is_proven(bench):
    check = 'func run(play):\n\tawait play.press("ArrowRight")\n'
    write_game(bench.folder)
    steps = [{"do": "press", "keys": "ArrowRight"}, {"do": "evaluate", "text": "node('.').x > 100"}]
    _, played, *_ = await bench.results(
        set_plan({"It moves": "move", "It stands": "idle"}),
        Call("play", {"steps": [*steps, {"do": "picture"}]}),
        write("checks/move.check.gd", check + '\tplay.expect(play.node(".").x > 100)'),
        write("checks/idle.check.gd", check + "\tplay.expect(true)"),
        *("Done.", "Done."),
    )
    assert (played.status, "true" in played.text) == ("ok", True), played
    features = json.loads(studio_command("plan", bench.folder, "--json").stdout)["features"]
    assert [each["status"] == "proven" for each in features] == [True, False], features
