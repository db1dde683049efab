## Hears what the game prints, besides its errors. Repeats are counted, and a flood is left out.
extends "../probe/faults.gd"

const MAX_LINES = 40  # Between two calls of take().

var _lines := []
var _left_out := 0


func take() -> Dictionary:
	lock.lock()
	var taken := take_unsent().merged({"printed": _lines, "left_out": _left_out})
	_lines = []
	_left_out = 0
	lock.unlock()
	return taken


func is_empty() -> bool:
	return _lines.is_empty() and not has_unsent()


func _log_message(message: String, is_error: bool):
	_note(message.trim_suffix("\n").left(MAX_TEXT), is_error)


func _log_error(function, file, line, code, rationale, notify, type, backtraces):
	if function == "push_warning":
		_note(code.left(MAX_TEXT), true)
	else:
		super(function, file, line, code, rationale, notify, type, backtraces)


func _note(text: String, is_warning: bool):
	lock.lock()
	if _lines and _lines[-1].text == text and _lines[-1].is_warning == is_warning:
		_lines[-1].times += 1
	elif _lines.size() < MAX_LINES:
		var place := _caller(Engine.capture_script_backtraces())
		_lines.append(
			{"text": text, "is_warning": is_warning, "file": place[0], "line": place[1], "times": 1}
		)
	else:
		_left_out += 1
	lock.unlock()
