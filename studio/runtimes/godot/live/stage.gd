## Runs the game in real time for the Play tab. It tells of each frame, and takes orders between two.
extends RefCounted

# With a prefix, as a class of the game's own would win over a name such as Game.
const PlaypenChannel = preload("channel.gd")
const PlaypenConsole = preload("console.gd")
const PlaypenControls = preload("controls.gd")
const PlaypenGame = preload("../probe/game.gd")
const PlaypenSound = preload("sound.gd")
const FRAME_USEC = 16_667  # The display has no refresh to wait for.
const SCENE_WAIT_FRAMES = 180
const OUTPUT_MSEC = 100

var _tree: SceneTree
var _channel := PlaypenChannel.new()
var _console := PlaypenConsole.new("")
var _sound := PlaypenSound.new()
var _controls: PlaypenControls
var _game: PlaypenGame
var _reporter := Thread.new()
var _is_paused := false
var _is_muted := false
var _has_drawn := true
var _due := 0
var _steps_before_pause := 0


func _init(tree: SceneTree):
	_tree = tree
	_controls = PlaypenControls.new(tree.root)
	_game = PlaypenGame.new(tree)
	OS.add_logger(_console)
	_reporter.start(_report)


func start():
	_tree.process_frame.connect(_before_frame)
	RenderingServer.frame_post_draw.connect(_after_drawing)
	_sound.follow_bus()
	if not _game.start():
		_send_output()
		_channel.send("ended", {"has_failed": true})
		_tree.quit()


func end():
	_send_output()
	_channel.send("ended")
	# The scene has gone, and has saved what it saves. Godot would now wait for our threads.
	OS.delay_msec(50)
	OS.kill(OS.get_process_id())


## Stands in for a frame that was not drawn, as a game may draw only when something changes.
func _before_frame():
	if not _has_drawn:
		_between_frames()
	_has_drawn = false


func _after_drawing():
	_has_drawn = true
	_between_frames()


func _between_frames():
	var root := _tree.root
	_channel.send("frame", {
		"is_drawn": _has_drawn,
		"window": [root.position.x, root.position.y, root.size.x, root.size.y],
		"mouse_mode": Input.mouse_mode,
		"cursor": Input.get_current_cursor_shape(),
		"is_3d": root.get_camera_3d() != null,
	})
	_sound.follow_bus()
	if _steps_before_pause:
		Engine.max_physics_steps_per_frame = _steps_before_pause
		_steps_before_pause = 0
	var now := Time.get_ticks_usec()
	_due = maxi(_due + FRAME_USEC, now)
	OS.delay_usec(_due - now)
	_obey()
	if _is_paused:
		_wait_out_pause()
	_controls.send()


func _wait_out_pause():
	AudioServer.lock()
	while _is_paused:
		OS.delay_msec(20)
		_obey()
	AudioServer.unlock()
	_steps_before_pause = Engine.max_physics_steps_per_frame
	Engine.max_physics_steps_per_frame = 1  # Or the game would try to catch up.


func _obey():
	for order in _channel.take_orders():
		if _controls.has_method(order[0]):
			_controls.callv(order[0], order.slice(1))
		else:
			callv("_" + order[0], order.slice(1))


func _pause(is_on: bool):
	_is_paused = is_on


func _mute(is_on: bool):
	_is_muted = is_on


func _resize(width: int, height: int):
	_tree.root.size = Vector2i(width, height)


func _close():
	_is_paused = false
	_tree.root.propagate_notification(Node.NOTIFICATION_WM_CLOSE_REQUEST)
	_tree.root.close_requested.emit()
	_tree.quit()


func _tweaks(number: int, values: Dictionary):
	var takers := _tree.root.find_children("*", "", true, false).filter(
		func(each): return each.has_method(&"playpen_tweaks")
	)
	for each in takers:
		each.playpen_tweaks(values.duplicate())
	_channel.send("answer", {"number": number, "was_taken": not takers.is_empty()})


func _scenes(number: int):
	var names := _game.scenes().keys().map(func(name): return name.left(200))
	_channel.send("answer", {"number": number, "names": names})


func _jump(number: int, name: String):
	for frame in SCENE_WAIT_FRAMES:
		await _tree.process_frame
		if _game.scenes():
			break
	var way = _game.scenes().get(name)
	_channel.send("answer", {"number": number, "was_taken": way is Callable or way is String})
	if way is Callable:
		way.call()
	elif way is String:
		_tree.change_scene_to_file(way)


## Sends the sound and the console from a thread, so that neither waits for a slow frame.
func _report():
	var told := 0
	while true:
		OS.delay_msec(10)
		var samples := _sound.take(not _is_muted)
		if samples:
			var encoded := Marshalls.raw_to_base64(samples)
			_channel.send("sound", {"rate": int(AudioServer.get_mix_rate()), "samples": encoded})
		if Time.get_ticks_msec() - told >= OUTPUT_MSEC:
			told = Time.get_ticks_msec()
			_send_output()


func _send_output():
	if not _console.is_empty():
		_channel.send("output", _console.take())
		FileAccess.open(OS.get_environment("PLAYPEN_LOG"), FileAccess.WRITE)  # Empties it.
