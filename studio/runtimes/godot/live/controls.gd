## Makes Godot's events of the creator's keys and mouse.
extends "../probe/input.gd"


func press(key_name: String, place_name: String, side: int, text: String, is_down: bool, is_echo: bool):
	var event := InputEventKey.new()
	event.keycode = OS.find_keycode_from_string(key_name)
	event.physical_keycode = OS.find_keycode_from_string(place_name)
	event.key_label = event.keycode
	event.location = side as KeyLocation
	event.unicode = text.unicode_at(0) if is_down and text >= " " else 0
	event.pressed = is_down
	event.echo = is_echo
	if key_name in ["Shift", "Ctrl", "Alt"]:
		var code := key_name.replace("Ctrl", "Control") + ("Right" if side == 2 else "Left")
		if is_down:
			held[code] = true
		else:
			held.erase(code)
	_queue(event)


func click(code: String, is_down: bool, is_double: bool):
	hold(code, is_down)
	if is_double and _unsent and _unsent[-1] is InputEventMouseButton:
		_unsent[-1].double_click = true


func point(x: float, y: float):
	move_mouse(Vector2(x, y), Vector2(x, y) - mouse)


func look(right: float, down: float):
	mouse = _root.size / 2.0
	move_mouse(mouse, Vector2(right, down))


func wheel(button: int):
	mouse_button(button as MouseButton, true)
	mouse_button(button as MouseButton, false)
