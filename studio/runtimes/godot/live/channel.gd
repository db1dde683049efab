## The line to the studio: orders on stdin, and lines of JSON on descriptor 4.
##
## Godot copies all that it prints into its log, and opens no pipe by name, so `cat` carries them.
extends RefCounted

const MAX_ORDER_BYTES = 1 << 16

var _out: FileAccess = OS.execute_with_pipe("sh", ["-c", "exec cat >&4"]).stdio
var _sending := Mutex.new()
var _orders := []
var _taking := Mutex.new()
var _reader := Thread.new()


func _init():
	_reader.start(_read)


func send(kind: String, fields := {}):
	var line := JSON.stringify(fields.merged({"kind": kind})) + "\n"
	_sending.lock()
	_out.store_buffer(line.to_utf8_buffer())
	_sending.unlock()


func take_orders() -> Array:
	_taking.lock()
	var taken := _orders
	_orders = []
	_taking.unlock()
	return taken


## An order ends in a full stop on a line of its own, as a read has a limit.
func _read():
	var pieces := PackedStringArray()
	while true:
		var piece := OS.read_string_from_stdin(MAX_ORDER_BYTES)
		if piece.is_empty():
			OS.kill(OS.get_process_id())
		elif piece != ".":
			pieces.append(piece)
		else:
			var order = JSON.parse_string(Marshalls.base64_to_utf8("".join(pieces)))
			pieces.clear()
			_taking.lock()
			_orders.append(order)
			_taking.unlock()
