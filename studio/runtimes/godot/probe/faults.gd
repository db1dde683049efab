## Hears Godot's errors, from any thread, and sorts them into the lists of a report.
extends Logger

const MAX_ENTRIES = 50
const MAX_FOR_A_LINE = 5
const MAX_TEXT = 2000

var lock := Mutex.new()
var first_error = null
var expression_error := ""  ## The first error of a script that has no file.
var checks_folder := ""  ## Where the running check's files are, in place of res://checks.

var _mark: String
var _unsent := {"errors": [], "logged": [], "missing": []}
var _counts := {}
var _in_a_file := RegEx.create_from_string(r"^(res://.+?):(\d+) - (.*)")
var _in_a_scene := RegEx.create_from_string(r"^(.*) \[Resource file (res://.+:\d+)\]$")
var _not_loaded := RegEx.create_from_string(
	r"^(?:Resource file not found: |No loader found for resource: |Cannot open file '"
	+ r"|Failed loading resource: |Attempt to open script ')(res://.+?)(?:'.*| \(expected.*|\.|\. Make.*)?$"
)
var _follows_another := RegEx.create_from_string(
	r"^(Failed to load script|Compile Error: Failed to compile depended|Failed loading resource"
	+ r"|Failed to instantiate an autoload|Shader compilation failed|Condition .(res|err|!?found))"
)


func _init(mark: String):
	_mark = mark


func has_unsent() -> bool:
	return _unsent.values().any(func(list): return not list.is_empty())


func take_unsent() -> Dictionary:
	var taken := _unsent
	_unsent = {"errors": [], "logged": [], "missing": []}
	return taken


## Returns a path as a report has it, or "" if it is not the game's or the check's.
func relative(path: String) -> String:
	if checks_folder and path.begins_with(checks_folder):
		return "checks" + path.trim_prefix(checks_folder)
	return path.trim_prefix("res://").get_slice("::", 0) if path.begins_with("res://") else ""


func add(list: String, message: String, file := "", line := 0):
	var entry = {"message": message.left(MAX_TEXT), "file": file, "line": line}
	if checks_folder:
		entry.message = entry.message.replace(checks_folder, "checks")
	lock.lock()
	var is_new: bool = not _counts.has(entry) and _counts.get(list, 0) < MAX_ENTRIES
	if is_new and (line == 0 or _counts.get([file, line], 0) < MAX_FOR_A_LINE):
		for key in [entry, list, [file, line]]:
			_counts[key] = _counts.get(key, 0) + 1
		_unsent[list].append(message if list == "missing" else entry)
		if list == "errors" and first_error == null:
			first_error = entry
	lock.unlock()


func _log_message(message: String, is_error: bool):
	if is_error and not message.begins_with(_mark):
		add("logged", message.strip_edges())


func _log_error(function, file, line, code, rationale, _notify, type, backtraces):
	if type == ERROR_TYPE_WARNING:
		return
	var message: String = rationale if rationale else code
	if file.begins_with("gdscript://"):
		expression_error = expression_error if expression_error else message
		return
	var place := [relative(file), line] if relative(file) else _caller(backtraces)
	var is_fatal: bool = type == ERROR_TYPE_SCRIPT
	if type == ERROR_TYPE_SHADER:  # The game may be meant for another renderer.
		is_fatal = not ("Compatibility" in message or "supported" in message)
	if function == "push_error":
		message += " (push_error)"  # The game's own words, and not Godot's.
	else:
		message = _in_a_scene.sub(message, "$2 - $1")
		var in_a_file := _in_a_file.search(message)
		var not_loaded := _not_loaded.search(message)
		if in_a_file:
			place = [relative(in_a_file.strings[1]), in_a_file.strings[2].to_int()]
			message = in_a_file.strings[3]
		elif not_loaded and not FileAccess.file_exists(not_loaded.strings[1]):
			add("missing", relative(not_loaded.strings[1]))
			return
		elif first_error != null and _follows_another.search(message):
			return
		is_fatal = is_fatal or in_a_file != null or not_loaded != null
	add("errors" if is_fatal else "logged", message, place[0], place[1])


func _caller(backtraces: Array) -> Array:
	for trace in backtraces:
		for index in trace.get_frame_count():
			if relative(trace.get_frame_file(index)):
				return [relative(trace.get_frame_file(index)), trace.get_frame_line(index)]
	return ["", 0]
