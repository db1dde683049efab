"""Checks and steps of play, in a real Godot."""

import json
from pathlib import Path

import pytest

from studio.base.records.checks import CheckRun
from studio.base.records.play import Step
from tests.support.samples.godot import BOX, scene_with, write_game

EVERYTHING = """extends Node2D
var x := 100.0
var seen := {"jumps": 0, "physics_jumps": 0, "clicks": 0, "wheel": 0, "dragged": 0.0,
	"fingers": 0, "pad": 0.0}
var screen := "title"
var first := randi()
var field := LineEdit.new()
func _ready():
	var button := Button.new()
	button.text = "Buy tea"
	button.position = Vector2(250, 20)
	button.focus_mode = Control.FOCUS_NONE
	button.pressed.connect(func(): seen.clicks += 1)
	add_child(button)
	field.placeholder_text = "Name"
	add_child(field)
func _process(delta):
	x += Input.get_axis("ui_left", "ui_right") * 100 * delta
	seen.jumps += int(Input.is_action_just_pressed("ui_select"))
	seen.pad = maxf(seen.pad, Input.get_joy_axis(0, JOY_AXIS_LEFT_Y))
func _physics_process(_delta):
	seen.physics_jumps += int(Input.is_action_just_pressed("ui_select"))
func _input(event):
	if event is InputEventMouseButton and event.pressed:
		seen.wheel += int(event.button_index == MOUSE_BUTTON_WHEEL_DOWN)
	if event is InputEventMouseMotion and event.button_mask:
		seen.dragged += event.relative.x
	if event is InputEventScreenTouch and event.pressed:
		seen.fingers += 1
func playpen_state():
	return seen.merged({"x": x, "screen": screen, "at": Vector2(x, 2), "first": first})
func playpen_scenes():
	return {"shop": func(): screen = "shop", "cave": "res://cave.tscn"}
"""
SAVE = """extends Node
var unsaved := 0
var loads := 0
func _ready():
	loads = FileAccess.get_file_as_string("user://loads").to_int() + 1
	FileAccess.open("user://loads", FileAccess.WRITE).store_string(str(loads))
"""
FILES = {
    "save.gd": SAVE,
    "cave.gd": "extends Node2D\nvar depth := 7",
    "cave.tscn": scene_with("cave.gd"),
}
AUTOLOAD = '[autoload]\nSave="*res://save.gd"\n'
VERBS = """const TITLE = "Every verb"
const Helper = preload("helper.gd")
func run(play):
	await play.press("ArrowRight", 1.0)
	play.expect(is_equal_approx(play.node(".").x, 200), "60 frames: %s" % play.state())
	await play.press("Space")
	play.expect(play.state().jumps == 1 and play.state().physics_jumps == 1, "one jump")
	var steer = func(state):
		play.down("ArrowLeft")
		return state.at.x < Helper.GOAL
	play.expect((await play.until(steer)).x > 148, "it stops at once")
	await play.up("ArrowLeft")
	await play.click("tea")
	await play.drag([0.25, 0.5], [0.75, 0.5])
	play.expect(abs(play.node(".").get_global_mouse_position().x - 299) < 2, "the pointer")
	await play.wheel(200)
	await play.gamepad({"buttons": ["Y"], "axes": [0, 0.5]})
	var now = play.state()
	var counts = [now.clicks, round(now.dragged / 10), now.wheel, now.jumps, now.pad]
	play.expect(counts == [1, 20.0, 2, 2, 0.5], str(now))
	await play.click("Name")
	await play.type("Zoë 1")
	play.expect("Zoë 1" in play.text(), play.text())
	await play.scene("shop")
	play.expect(play.evaluate("state.screen + str(node('.').name)") == "shopMain", "the scene")
	await play.picture("shop")
	await play.scene("cave")
	play.expect(play.node(".").depth == 7, "the cave")
	Save.unsaved = 5
	await play.reload()
	play.expect([Save.loads, Save.unsaved, play.state().screen] == [2, 0, "title"], "a reload")
"""
PHONE = """const DEVICE = "phone"
func run(play):
	await play.click("Buy tea")
	await play.touch([[0.2, 0.8], [0.8, 0.8]])
	var now = play.state()
	play.expect([now.clicks, now.fingers, Save.loads] == [1, 3, 1], str(now))
	play.expect(play.node("/root").size == Vector2i(390, 844), "its size")
	play.picture()
"""


async def run(workspace, pictures, sources, **how):
    files = {f"{name}.check.gd": text for name, text in sources.items()}
    files["helper.gd"] = "const GOAL = 150"
    session, target = await workspace.live.ready_to_play()
    runs = [CheckRun(name, files, **how) for name in sources]
    return await session.check(target, runs, pictures, lambda _: None)


def check_of(*lines):
    return "func run(play):\n" + "".join(f"\t{line}\n" for line in lines)


@pytest.mark.parametrize("draws", [True, pytest.param(False, marks=pytest.mark.full)])
async def test_every_verb_gives_real_input(workspace, tmp_path, request, draws):
    if not draws:
        request.getfixturevalue("headless")
    write_game(workspace.game.folder, EVERYTHING, AUTOLOAD, FILES)
    verbs, phone = await run(workspace, tmp_path, {"verbs": VERBS, "phone": PHONE})
    assert [(each.message, each.line, each.ok) for each in (verbs, phone)] == [("", 0, True)] * 2
    assert (verbs.title, verbs.gave_input, len(verbs.pictures)) == ("Every verb", True, draws)


async def test_a_check_that_fails_headless_is_judged_with_a_display(workspace, tmp_path):
    write_game(workspace.game.folder, BOX + "func _ready():\n\tInput.mouse_mode = 2\n")
    source = check_of("play.expect(Input.mouse_mode == Input.MOUSE_MODE_CAPTURED)")
    assert (await run(workspace, tmp_path, {"a": source}))[0].ok


async def test_a_failure_has_its_place(workspace, tmp_path, headless, monkeypatch):
    monkeypatch.setattr("studio.runtimes.godot.checks._takes_pictures", lambda _: True)  # One run.
    write_game(workspace.game.folder, BOX + "func hurt():\n\tget_parent().nothing()\n")
    wanted = {
        "false": (check_of("await play.wait(1)", 'play.expect(false, "won")'), "Not true: won", 3),
        "late": (check_of("await play.until(func(): return false, 1)"), "never held", 2),
        "empty": ("\n" + check_of("await play.wait(1)"), "proves nothing", 2),
        "unawaited": (check_of("play.wait(1)", "play.expect(true)"), "await", 3),
        "key": (check_of('await play.press("Jump")'), "no key", 2),
        "throws": (check_of("play.expect(true)", 'play.node("No").x = 1'), "null", 3),
        "syntax": (check_of("pass", "func ("), "Parse Error", 3),
        "device": ('\nconst DEVICE = "watch"', "no device", 2),
    }
    sources = {name: each[0] for name, each in wanted.items()}
    sources["game"] = check_of('play.node(".").hurt()', "play.expect(true)")
    *results, in_game = await run(workspace, tmp_path, sources)
    for result, (name, (_, words, line)) in zip(results, wanted.items(), strict=True):
        assert (result.ok, result.file, result.line) == (False, f"checks/{name}.check.gd", line), (
            result
        )
        assert words.lower() in result.message.lower()
    assert (in_game.ok, in_game.file, in_game.line) == (False, "main.gd", 9)


async def test_a_trial_keeps_input_or_sight_from_a_check(workspace, tmp_path, headless):
    write_game(workspace.game.folder)
    moves = check_of('await play.press("ArrowRight")', 'play.expect(play.node(".").x > 100)')
    trials = ({}, {"without_input": True}, {"blind": True})
    results = [(await run(workspace, tmp_path, {"a": moves}, **how))[0] for how in trials]
    assert [(each.ok, each.line) for each in results] == [(True, 0), (False, 3), (False, 3)]


@pytest.mark.full
async def test_a_check_that_hangs_takes_no_other_with_it(workspace, tmp_path):
    write_game(workspace.game.folder)
    sources = {
        "hangs": check_of("await play.wait(1)", "while true: pass"),
        "fails": check_of("play.expect(false)"),
        "passes": check_of("play.expect(true)"),
    }
    hangs, fails, passes = await run(workspace, tmp_path, sources)
    assert ("froze" in hangs.message, hangs.line, passes.ok) == (True, 2, True)
    assert Path(fails.pictures[0]).read_bytes().startswith(b"\x89PNG")


async def test_a_project_that_makes_errors_of_warnings_is_checked(workspace, tmp_path, headless):
    names = ("untyped_declaration", "unsafe_method_access", "return_value_discarded")
    strict = "[debug]\n" + "".join(f"gdscript/warnings/{name}=2\n" for name in names)
    write_game(workspace.game.folder, "extends Node2D\nvar x: int = 3", strict)
    source = check_of("var x = play.evaluate(\"node('.').x\")", "play.expect(x == 3)")
    [result] = await run(workspace, tmp_path, {"a": source})
    assert (result.message, result.ok) == ("", True)


async def test_steps_wait_for_the_agent_and_repeat_exactly(workspace, tmp_path, headless):
    write_game(workspace.game.folder, EVERYTHING, AUTOLOAD, FILES)
    session, target = await workspace.live.ready_to_play()
    async with session.player(target) as player:
        started = await player.start("desktop", tmp_path)
        steps = [
            Step("down", keys="ArrowRight"),
            Step("until", text="state.x > 149.9"),
            Step("until", text="state.x < 0", seconds=0.5),
            Step("evaluate", text="[Save.loads, node('.').position]"),
            Step("evaluate", text="node('No').x"),
            Step("evaluate", text="1 +"),
            Step("scene", text="moon"),
            Step("picture"),
            Step("wait", seconds=1),
        ]
        results = [await player.step(step, tmp_path) for step in steps]
        again = await player.start("desktop", tmp_path)
    assert (started.scenes, started.text) == (("shop", "cave"), "Buy tea\nName")
    assert again == started
    times = [round(each.game_seconds - started.game_seconds, 1) for each in results]
    assert times == [0, 0.5, 1, 1, 1, 1, 1, 1, 2]
    assert json.loads(results[3].value) == [1, {"x": 0, "y": 0}]
    failures = [each.failure.message if each.failure else "" for each in results]
    words = ["", "", "never held", "", "failed", "not parse", "It has shop, cave", "no display", ""]
    assert all(a in b if a else not b for a, b in zip(words, failures, strict=True)), failures
    assert not any(each.errors or each.is_over for each in results)


NOTIFIED = """extends Node2D
var heard := []
var flat := VisibleOnScreenNotifier2D.new()
var deep := VisibleOnScreenNotifier3D.new()
var sleeper := Node2D.new()
func _ready():
	deep.position.z = -5
	sleeper.position.x = 900
	sleeper.add_child(VisibleOnScreenEnabler2D.new())
	for each in [flat, deep, sleeper, Camera3D.new()]:
		add_child(each)
	for each in [flat, deep]:
		each.screen_entered.connect(heard.append.bind("in"))
		each.screen_exited.connect(heard.append.bind("out"))
"""


async def test_nodes_hear_of_the_screen_once_though_few_frames_are_drawn(workspace, tmp_path):
    write_game(workspace.game.folder, NOTIFIED)
    source = check_of(
        'var game = play.node(".")',
        "await play.wait(0.1)",
        "play.picture()",
        'play.expect(game.heard == ["in", "in"] and not game.sleeper.can_process(), game.heard)',
        "game.flat.position.x = -50; game.deep.position.x = 50; game.sleeper.position.x = 9",
        "await play.wait(0.1)",
        'play.expect(game.heard.slice(2) == ["out", "out"] and game.sleeper.can_process())',
        "await RenderingServer.frame_post_draw",
    )
    [result] = await run(workspace, tmp_path, {"a": source})
    assert (result.message, result.line, result.ok) == ("", 0, True)


SCENE_SAVE = """extends Node
var rings := 0
@onready var bell = $Bell
func on_ring():
	rings += 1
"""
SAVE_SCENE = scene_with("save.gd").replace("Node2D", "Node") + (
    '[node name="Bell" type="Timer" parent="."]\nautostart = true\n'
    '[connection signal="timeout" from="Bell" to="." method="on_ring"]\n'
)


async def test_a_reload_renews_an_autoload_that_is_a_scene(workspace, tmp_path, headless):
    files = {"save.gd": SCENE_SAVE, "save.tscn": SAVE_SCENE}
    write_game(workspace.game.folder, BOX, '[autoload]\nSave="*res://save.tscn"\n', files)
    source = check_of(
        "await play.wait(3.5)",
        "await play.reload()",
        "await play.wait(1.5)",
        "play.expect(Save.rings == 1 and Save.bell.is_inside_tree(), Save.rings)",
    )
    [result] = await run(workspace, tmp_path, {"a": source})
    assert (result.message, result.ok) == ("", True)


async def test_a_film_has_ten_pictures_a_second_in_place_of_the_checks_own(workspace, tmp_path):
    write_game(workspace.game.folder)
    source = check_of(
        *('play.picture("own")', "await play.wait(1)", 'await play.press("ArrowRight", 1.05)'),
        "play.expect(true)",
    )
    [filmed] = await run(workspace, tmp_path, {"a": source}, film_from=0.5)
    pictures = [Path(each).read_bytes() for each in filmed.pictures]
    assert (filmed.ok, len(pictures)) == (True, 16)  # From 0.6 s to 2.1 s.
    assert (len(set(pictures[:5])), len(set(pictures[5:]))) == (1, 11)
