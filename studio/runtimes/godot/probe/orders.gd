## Takes the studio's orders between two frames, so that the game's clock waits for them.
extends RefCounted

const PlaypenCheck = preload("check.gd")
const PlaypenLink = preload("link.gd")
const PlaypenVerbs = preload("verbs.gd")
const LOAD_ALL_MSEC = 20_000

var _link := PlaypenLink.new()
var _tree: SceneTree
var _verbs: PlaypenVerbs
var _check: PlaypenCheck
var _is_busy := false
var _order_number := 0
var _failure = null
var _reseeds := false


func _init(tree: SceneTree):
	_tree = tree
	seed(PlaypenVerbs.SEED)
	RenderingServer.render_loop_enabled = false
	_verbs = PlaypenVerbs.new(tree, _link)
	_verbs.failed.connect(_note_failure)
	tree.frame_ended.connect(_after_frame)
	tree.finalized.connect(_after_quit)
	var settings = _link.read()
	_verbs.input.keys = settings.keys
	_verbs.input.is_deaf = settings.without_input
	_verbs.typed_by = settings.typed_by
	_verbs.has_touch = settings.touch
	_reseeds = settings.reseeds
	Input.emulate_touch_from_mouse = Input.emulate_touch_from_mouse or settings.touch
	_verbs.input.mouse = Vector2(settings.size[0], settings.size[1]) / 2
	if not _verbs.screen.can_draw:
		tree.root.ready.connect(_stand_in_for_window.bind(settings.size))
	_link.beat(PlaypenVerbs.LOADING_PATIENCE)


func _stand_in_for_window(size: Array):
	_tree.root.size = Vector2i(size[0], size[1])
	_tree.root.notification(Node.NOTIFICATION_WM_MOUSE_ENTER)
	_tree.root.notify_mouse_entered()


func _after_frame():
	_link.beat()
	_link.frames += int(_is_busy)
	_verbs.notifiers.after_frame()
	if _check:
		_check.after_frame()
	_verbs.ticked.emit()
	while not _is_busy or _failure != null:
		if _is_busy:
			_answer(null)
		_obey(_link.read())
	if _reseeds:
		seed(PlaypenVerbs.SEED + _link.frames)
	_verbs.input.send()


func _after_quit():
	_link.send("quit")
	_link.end()


func _note_failure(message: String):
	if _failure == null:
		_failure = {"message": message, "file": "", "line": 0}


func _obey(order: Array):
	_is_busy = true
	var number := _order_number
	var own := "order_" + str(order[0])
	var value = await (callv(own, order.slice(1)) if has_method(own) else _verbs.callv(order[0], order.slice(1)))
	if number == _order_number and _failure == null:
		_answer(value if order[0] == "evaluate" or has_method(own) else null)


func _answer(value):
	for waiting in _verbs.ticked.get_connections():  # What is left of a verb that failed.
		_verbs.ticked.disconnect(waiting.callable)
	_verbs.game.problem = ""
	var json := JSON.stringify(_verbs.game.plain(value), "", false)
	_link.send("answer", {"failure": _failure, "value": json, "pictures": _verbs.pictures})
	_verbs.pictures = []
	_failure = null
	_is_busy = false
	_order_number += 1


func order_check(name: String, files: Dictionary, is_blind: bool, max_pictures: int, first_pause, is_filmed: bool):
	_check = PlaypenCheck.new(_verbs, first_pause, is_filmed)
	await _check.run(name, files, is_blind, max_pictures)


func order_untilTrue(source: String, seconds = 10):
	var test = _verbs.compile(source)
	if test:
		var watched = test if "state" in source else func(): return test.call(null)
		await _verbs.until(watched, seconds, source.left(200))


func order_resize(width: int, height: int):
	_tree.root.min_size = Vector2i.ZERO
	_tree.root.size = Vector2i(width, height)
	await _verbs.frames(10)


func order_survey():
	var state = _verbs.game.state_as_json()
	return {
		"view": {
			"state": state if state else "null",
			"stateProblem": _verbs.game.problem,
			"lines": _verbs.screen.lines(),
			"controls": _verbs.screen.controls(),
			"isLocked": Input.mouse_mode == Input.MOUSE_MODE_CAPTURED,
			"hasCanvas": true,
			"scroll": null,
		},
		"scenes": _verbs.game.scenes().keys(),
		"current_scene": _tree.current_scene.scene_file_path if _tree.current_scene else "",
		"can_draw": _verbs.screen.can_draw,
	}


## Loads every script and then every scene, so that those which play did not reach show their errors.
func order_load_all():
	var files := _verbs.game.files()
	var scripts := files.filter(func(path): return path.ends_with(".gd"))
	var ends := Time.get_ticks_msec() + LOAD_ALL_MSEC
	for path in scripts + files.filter(func(path): return not path.ends_with(".gd")):
		if Time.get_ticks_msec() < ends:
			_link.beat(PlaypenVerbs.LOADING_PATIENCE)
			load(path)
