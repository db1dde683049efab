## Runs one check. Its first failure, or the game's first error, ends the process.
extends RefCounted

const PlaypenPlay = preload("play.gd")
const PlaypenVerbs = preload("verbs.gd")
const MAX_FRAMES = 60 * 3600
const IDLE_FRAMES = 60 * 600  # A check may await the game's own signals, but not for ever.

var _verbs: PlaypenVerbs
var _play: PlaypenPlay
var _title := ""
var _is_running := false
var _calls_seen := 0
var _called_at := 0
var _pause_at = null  # The frame after which the studio next wants to see the game.
var _is_filmed := false
var _resting_mouse: Vector2


func _init(verbs: PlaypenVerbs, first_pause, is_filmed: bool):
	_verbs = verbs
	_pause_at = first_pause
	_is_filmed = is_filmed
	_resting_mouse = verbs.input.mouse
	verbs.failed.connect(_fail)


## Loads the check from `files`, which need not be those of the game, and runs it.
func run(name: String, files: Dictionary, is_blind: bool, max_pictures: int):
	var link := _verbs.link
	var folder := OS.get_environment("HOME").path_join("checks").simplify_path()
	link.faults.checks_folder = folder
	link.place = ["checks/" + name, 1]
	_play = PlaypenPlay.new(_verbs, is_blind, max_pictures)
	for path in files:
		DirAccess.make_dir_recursive_absolute(folder.path_join(path).get_base_dir())
		var text: String = files[path].replace("res://checks/", folder + "/")
		FileAccess.open(folder.path_join(path), FileAccess.WRITE).store_string(text)
	var script: GDScript = _verbs.tree.load_leniently(folder.path_join(name))
	if script == null or not script.can_instantiate():
		_fail("It could not be loaded.")
	_title = str(script.get_script_constant_map().get("TITLE", ""))
	link.send("progress", {"title": _title})
	var check = script.new()
	if not check.has_method("run"):
		_fail("It has no “func run(play):”.")
	var start := ["checks/" + name, files[name].get_slice("func run", 0).count("\n") + 1]
	link.place = start
	_is_running = true
	await _verbs.load_game()
	await check.run(_play)
	if _play._busy:
		_fail("It ended before play.%s had. Put “await” before it." % _play._busy)
	if link.faults.first_error != null or _play._expectations == 0:
		link.place = start
		_fail("It has neither an expect nor an until, so it proves nothing.")
	_end(null)


## Fails the check if the frame that has just ended gives cause.
func after_frame():
	var link := _verbs.link
	if _play._busy or _play._calls != _calls_seen:
		_calls_seen = _play._calls
		_called_at = link.frames
	if link.faults.first_error != null:
		_fail("")
	elif link.frames > MAX_FRAMES:
		_fail("It played for more than an hour of the game’s time.")
	elif link.frames - _called_at > IDLE_FRAMES:
		_fail("It waits for something that never comes. Wait with play.wait or play.until.")
	elif _pause_at != null and link.frames >= _pause_at:
		_pause()


## Takes a film's picture or draws the game on its display, and waits to hear of the next pause.
func _pause():
	var seen := {"held": _verbs.input.held.keys()}
	if _verbs.input.mouse != _resting_mouse:
		seen.pointer = [_verbs.input.mouse.x, _verbs.input.mouse.y]
	if not _is_filmed:
		_verbs.draw(_verbs.screen.draw.bind(true))
	elif _verbs.screen.can_draw:
		seen.pictures = [_verbs.draw(_verbs.screen.picture.bind(""))]
	_verbs.link.send("paused", seen)
	_pause_at = _verbs.link.read()[1]


func _fail(message: String):
	var link := _verbs.link
	var failure = link.faults.first_error
	if failure == null:
		failure = {"message": message, "file": link.place[0], "line": link.place[1]}
	if _is_running:
		_verbs.picture("")
	_end(failure)


func _end(failure):
	if _is_running and _pause_at != null and not _is_filmed:
		_pause()  # A watched check ends on its last frame.
	var answer = {"failure": failure, "pictures": _verbs.pictures, "gave_input": _play._gave_input}
	_verbs.link.send("answer", answer)
	_verbs.link.end()
