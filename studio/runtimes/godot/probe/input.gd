## Makes the events of a keyboard, a mouse, fingers and a gamepad. They arrive with the next frame.
extends RefCounted

const MOUSE = {
	"MouseLeft": MOUSE_BUTTON_LEFT,
	"MouseMiddle": MOUSE_BUTTON_MIDDLE,
	"MouseRight": MOUSE_BUTTON_RIGHT,
}
const PAD_BUTTONS = {
	"A": JOY_BUTTON_A, "B": JOY_BUTTON_B, "X": JOY_BUTTON_X, "Y": JOY_BUTTON_Y,
	"LB": JOY_BUTTON_LEFT_SHOULDER, "RB": JOY_BUTTON_RIGHT_SHOULDER,
	"Back": JOY_BUTTON_BACK, "Start": JOY_BUTTON_START,
	"LS": JOY_BUTTON_LEFT_STICK, "RS": JOY_BUTTON_RIGHT_STICK,
	"Up": JOY_BUTTON_DPAD_UP, "Down": JOY_BUTTON_DPAD_DOWN,
	"Left": JOY_BUTTON_DPAD_LEFT, "Right": JOY_BUTTON_DPAD_RIGHT,
}
const TRIGGERS = {"LT": JOY_AXIS_TRIGGER_LEFT, "RT": JOY_AXIS_TRIGGER_RIGHT}

var is_deaf := false  ## Whether events are kept from the game.
var keys := {}  ## By KeyboardEvent.code, Godot's name for the key and its character.
var held := {}
var mouse := Vector2.ZERO

var _root: Window
var _unsent: Array[InputEvent] = []
var _has_moved := false


class PlaypenSink:
	extends Node

	func _init():
		process_mode = PROCESS_MODE_ALWAYS

	func _input(_event):
		get_viewport().set_input_as_handled()


func _init(root: Window):
	_root = root


func knows(code) -> bool:
	return code is String and (code in keys or code in MOUSE)


func hold(code: String, is_down: bool):
	if held.has(code) == is_down:
		return
	if is_down:
		held[code] = true
	else:
		held.erase(code)
	if code in MOUSE:
		mouse_button(MOUSE[code], is_down)
	else:
		key(code, is_down, keys[code][1].to_upper() if _holds("Shift") else keys[code][1])


func key(code: String, is_down: bool, character: String):
	var event := InputEventKey.new()
	if code:
		event.keycode = OS.find_keycode_from_string(keys[code][0])
		event.physical_keycode = event.keycode
		event.key_label = event.keycode
		if event.keycode in [KEY_SHIFT, KEY_CTRL, KEY_ALT]:
			event.location = KEY_LOCATION_LEFT if code.ends_with("Left") else KEY_LOCATION_RIGHT
	event.unicode = character.unicode_at(0) if character >= " " else 0
	event.pressed = is_down
	_queue(event)


func mouse_button(index: MouseButton, is_down: bool):
	var event := InputEventMouseButton.new()
	event.button_index = index
	event.pressed = is_down
	_queue(event)


func move_mouse(to: Vector2, by: Vector2):
	var event := InputEventMouseMotion.new()
	event.relative = by
	event.screen_relative = by
	event.velocity = by * 60
	if Input.mouse_mode != Input.MOUSE_MODE_CAPTURED:
		mouse = to.clamp(Vector2.ZERO, Vector2(_root.size) - Vector2.ONE)
		_has_moved = true
	_queue(event)


func finger(index: int, at: Vector2, is_down: bool):
	var event := InputEventScreenTouch.new()
	event.index = index
	event.position = at
	event.pressed = is_down
	mouse = at
	_has_moved = true
	_queue(event)


func slide(from: Vector2, to: Vector2):
	var event := InputEventScreenDrag.new()
	event.position = to
	event.relative = to - from
	event.screen_relative = to - from
	mouse = to
	_has_moved = true
	_queue(event)


func gamepad(buttons: Array, axes: Array, is_down: bool):
	for name in buttons:
		if name in TRIGGERS:
			_tilt(TRIGGERS[name], float(is_down))
		else:
			var event := InputEventJoypadButton.new()
			event.button_index = PAD_BUTTONS[name]
			event.pressed = is_down
			_queue(event)
	for axis in axes.size():
		_tilt(axis, axes[axis] if is_down else 0)


func send():
	if _unsent.is_empty():
		return
	if not is_deaf:
		if _has_moved:
			_move_pointer()
		Input.use_accumulated_input = true  # Or "just pressed" would be over before the next frame.
		for event in _unsent:
			Input.parse_input_event(event)
	_unsent.clear()
	_has_moved = false


## Moves the display's own pointer, which get_mouse_position() reads, and drops the event of that.
func _move_pointer():
	if DisplayServer.has_feature(DisplayServer.FEATURE_MOUSE_WARP):
		var sink := PlaypenSink.new()
		DisplayServer.warp_mouse(mouse.round())
		DisplayServer.mouse_get_position()  # Waits until the display has done it.
		_root.add_child(sink, false, Node.INTERNAL_MODE_BACK)  # The last node hears first.
		DisplayServer.process_events()
		sink.free()


func _tilt(axis: int, value: float):
	var event := InputEventJoypadMotion.new()
	event.axis = axis as JoyAxis
	event.axis_value = value
	_queue(event)


func _holds(modifier: String) -> bool:
	return held.has(modifier + "Left") or held.has(modifier + "Right")


func _queue(event: InputEvent):
	if event is InputEventWithModifiers:
		event.shift_pressed = _holds("Shift")
		event.ctrl_pressed = _holds("Control")
		event.alt_pressed = _holds("Alt")
	if event is InputEventMouse:
		event.position = mouse
		event.global_position = mouse
		for name in MOUSE:
			event.button_mask |= int(held.has(name)) << (MOUSE[name] - 1)
	_unsent.append(event)
