"""The play-test, in a real Godot."""

import os

import pytest

from studio.base.errors import StudioError
from studio.base.records.playtest import Move
from studio.share.page_kit.scenes import visit
from tests.support.machine import descendants
from tests.support.samples.godot import BOX, write_game

MENU = """extends Node2D
var x := 100.0
var screen := "title"
var menu := VBoxContainer.new()
func _ready():
	add_child(menu)
	for label in ["Quit", "Start"]:
		var button := Button.new()
		button.text = label
		button.pressed.connect(get_tree().quit if label == "Quit" else begin)
		menu.add_child(button)
func begin():
	screen = "playing"
	menu.hide()
func _process(delta):
	x += Input.get_axis("ui_left", "ui_right") * SPEED * delta * int(screen == "playing")
	queue_redraw()
func _draw():
	draw_rect(Rect2(x, 200 + randi() % 9, 40, 40), Color.GOLD)
func playpen_state():
	return {"screen": screen}
func playpen_scenes():
	return {"level": begin, "boss": func(): get_parent().roar()}
"""
WATCH = [Move(seconds=0.2)]


def places(errors):
    return [(each.file, each.line) for each in errors]


@pytest.mark.parametrize("speed", [100, pytest.param(0, marks=pytest.mark.full)])
async def test_it_gets_past_a_menu_and_visits_the_scenes(workspace, tmp_path, speed):
    write_game(workspace.game.folder, MENU.replace("SPEED", str(speed)))
    report = await workspace.live.play(tmp_path)
    assert (report.reached_play, report.responds_to_input) == (True, bool(speed))
    assert (report.scenes, len(report.scene_pictures)) == (("level", "boss"), 2)
    assert (len(report.screenshots), report.blank, bool(report.phone_picture)) == (3, False, True)
    [error] = report.errors
    assert (error.line, error.message.startswith("In the scene “boss”")) == (23, True)


async def test_it_finds_errors_in_files_that_play_never_loads(workspace, tmp_path, headless):
    files = {
        "later/boss.gd": "extends Node\n\nfunc (",
        "later/room.tscn": '[gd_scene format=3]\n[node name="A" type="Node2D"]\nposition = Oops(\n',
        "ignored/.gdignore": "",
        "ignored/old.gd": "func (",
    }
    script = BOX + 'func _ready():\n\tload("res://gone.tres")\n\tpush_error("mind")\n'
    write_game(workspace.game.folder, script, files=files)
    report = await workspace.live.play(tmp_path, WATCH)
    assert set(places(report.errors)) == {("later/boss.gd", 3), ("later/room.tscn", 3)}, report
    assert (report.missing, report.ok) == (("gone.tres",), False)
    assert ("mind (push_error)", "main.gd", 10) in [
        (each.message, each.file, each.line) for each in report.logged
    ]
    assert [each.code for each in report.warnings] == ["no_pictures"]


async def test_an_empty_screen_is_blank(workspace, tmp_path):
    write_game(workspace.game.folder, "extends Node2D")
    report = await workspace.live.play(tmp_path, WATCH)
    assert (report.blank, report.ok, report.errors) == (True, False, ())


FLOOD = 'for i in 2000: print("x".repeat(999)); printerr("@playpen {", i); push_error(i)'


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ('OS.crash("")', "crashed"),
        ("get_tree().quit()", "closed itself"),
        pytest.param("while true: pass", "frozen", marks=pytest.mark.full),
        pytest.param('while true: printerr("x".repeat(9999))', "frozen", marks=pytest.mark.full),
        pytest.param(FLOOD, "ok", marks=pytest.mark.full),
    ],
)
async def test_a_runaway_game_gives_a_report_and_leaves_no_process(
    workspace, tmp_path, line, outcome
):
    write_game(workspace.game.folder, f"{BOX}func _ready():\n\t{line}\n")
    report = await workspace.live.play(tmp_path, WATCH)
    assert (report.ok, report.frozen) == (outcome == "ok", outcome == "frozen"), report
    assert outcome in ("ok", "frozen") or outcome in report.errors[-1].message
    assert len(report.logged) <= 50
    left = descendants(os.getpid()).values()
    assert not [each for each in left if "probe/main.gd" in each or "-nolisten\0unix" in each]


@pytest.mark.parametrize(
    "project", ["config_version=5", '[application]\nrun/main_scene="res://no.tscn"']
)
async def test_a_game_with_no_main_scene_gives_a_report(workspace, tmp_path, headless, project):
    write_game(workspace.game.folder, files={"project.godot": project})
    report = await workspace.live.play(tmp_path)
    assert (report.ok, "main scene" in report.errors[0].message) == (False, True)


@pytest.mark.full
async def test_with_no_screen_the_page_kit_says_why_it_has_no_pictures(
    workspace, tmp_path, headless
):
    write_game(workspace.game.folder)
    with pytest.raises(StudioError, match=r"cannot be made here.* no display"):
        await visit(workspace, tmp_path)
