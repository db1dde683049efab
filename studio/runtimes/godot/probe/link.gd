## The probe's line to the studio: orders on stdin, and marked lines of JSON on stderr.
##
## A thread of its own tells how far the game has come, and notices an endless loop.
extends RefCounted

const PlaypenFaults = preload("faults.gd")
const MARK = "@playpen "
const FRAME_PATIENCE = 5.0  # Seconds of the processor's time.
const WAITING_FACTOR = 8  # A main thread that only waits, as on a busy machine, gets longer.
const MAX_ORDER_BYTES = 1 << 16

var faults := PlaypenFaults.new(MARK)
var frames := 0
var place := ["", 0]  ## The file and line of a check's last call.

var _patience := 15.0
var _beats := 0
var _watchdog := Thread.new()


func _init():
	Engine.print_to_stdout = false
	Engine.print_error_messages = true
	OS.add_logger(faults)
	_watchdog.start(_watch)


## Shows that the main thread is alive, and says how long it may now work without doing so again.
func beat(patience := FRAME_PATIENCE):
	_patience = patience
	_beats += 1


## Waits for an order. It ends in a full stop on a line of its own, as a read has a limit.
func read():
	beat(INF)
	var pieces := PackedStringArray()
	while true:
		var piece := OS.read_string_from_stdin(MAX_ORDER_BYTES)
		if piece.is_empty():
			end()
		if piece == ".":
			break
		pieces.append(piece)
	beat()
	return JSON.parse_string(Marshalls.base64_to_utf8("".join(pieces)))


func send(kind: String, fields := {}):
	faults.lock.lock()
	var about = {"kind": kind, "frames": frames, "file": place[0], "line": place[1]}
	Engine.print_error_messages = true
	printerr(MARK + JSON.stringify(about.merged(faults.take_unsent()).merged(fields, true)))
	faults.lock.unlock()


func end():
	OS.kill(OS.get_process_id())


func _watch():
	var seen := -1
	var real_since := 0.0
	var worked_since := 0.0
	while true:
		OS.delay_msec(200)
		var real := Time.get_ticks_msec() / 1000.0
		if _patience < INF and (_beats != seen or faults.has_unsent()):
			send("progress")
		if _beats != seen:
			seen = _beats
			real_since = real
			worked_since = _worked(real)
		elif _worked(real) - worked_since > _patience or real - real_since > _patience * WAITING_FACTOR:
			send("frozen")
			end()


## Returns the seconds that the main thread has worked. Only Linux tells; elsewhere it is a guess.
func _worked(real: float) -> float:
	var file := FileAccess.open("/proc/self/task/%d/stat" % OS.get_process_id(), FileAccess.READ)
	if file == null:
		return real / 2
	var fields := file.get_line().rsplit(") ", true, 1)[1].split(" ")
	return (fields[11].to_int() + fields[12].to_int()) / 100.0
