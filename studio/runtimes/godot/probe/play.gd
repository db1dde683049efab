## The `play` that a check is given. It keeps count, and notes the line of each call.
extends RefCounted

const PlaypenVerbs = preload("verbs.gd")
const INPUT_VERBS = ["press", "down", "type", "move", "click", "drag", "wheel", "look", "touch", "gamepad"]

var _verbs: PlaypenVerbs
var _is_blind: bool  # Whether the game's state, text and nodes are kept from the check.
var _pictures_left: int
var _busy := ""
var _calls := 0
var _expectations := 0
var _gave_input := false


func _init(verbs: PlaypenVerbs, is_blind: bool, max_pictures: int):
	_verbs = verbs
	_is_blind = is_blind
	_pictures_left = max_pictures


func expect(truth, words = ""):
	_enter("expect")
	_expectations += 1
	if truth is Callable or truth is Signal:
		_verbs.failed.emit("expect was given a function or a signal, which is always true.")
	elif not truth:
		_verbs.failed.emit("Not true: " + (str(words) if words else "what it expects"))


func until(test, seconds = 10):
	_expectations += 1
	if test is not Callable:
		return await _do("until", [test, seconds])
	var takes_state: bool = test.get_argument_count() > 0
	var steering := func(now = {}):  # The test may call verbs as it watches.
		var place := _verbs.link.place
		_busy = ""
		var holds = await test.call({} if _is_blind else now) if takes_state else await test.call()
		if _busy:
			_verbs.failed.emit("play.%s needs “await”." % _busy)
		_busy = "until"
		_verbs.link.place = place
		return holds
	var watched := steering if takes_state else func(): return await steering.call()
	var found = await _do("until", [watched, 0 if _is_blind else seconds])
	return {} if _is_blind else found


func state():
	_enter("state")
	return {} if _is_blind else _verbs.state()


func text():
	_enter("text")
	return "" if _is_blind else "\n".join(_verbs.screen.lines())


func node(path):
	_enter("node")
	return null if _is_blind else _verbs.game.node(path)


func evaluate(source):
	_enter("evaluate")
	return null if _is_blind else _verbs.evaluate(source)


func down(keys):
	_enter("down")
	_verbs.callv("down", [keys])


func up(keys):
	_enter("up")
	_verbs.callv("up", [keys])


func picture(label = ""):
	_enter("picture")
	_pictures_left -= 1
	if _pictures_left < 0:
		_verbs.failed.emit("It takes more than %d pictures." % _verbs.pictures.size())
	_verbs.picture(label)


func wait(seconds):
	await _do("wait", [seconds])


func press(keys, seconds = 0.1):
	await _do("press", [keys, seconds])


func type(words):
	await _do("type", [words])


func move(place):
	await _do("move", [place])


func click(place):
	await _do("click", [place])


func drag(from, to, seconds = 0.5):
	await _do("drag", [from, to, seconds])


func wheel(pixels, place = null):
	await _do("wheel", [pixels, place])


func look(right, downwards, seconds = 0.1):
	await _do("look", [right, downwards, seconds])


func touch(places, seconds = 0.1):
	await _do("touch", [places, seconds])


func gamepad(pad, seconds = 0.1):
	await _do("gamepad", [pad, seconds])


func scene(name):
	await _do("scene", [name])


func reload():
	await _do("reload", [])


func _do(verb: String, given: Array):
	_enter(verb)
	_busy = verb
	var result = await _verbs.callv(verb, given)
	_busy = ""
	return result


func _enter(verb: String):
	var link := _verbs.link
	if link.faults.first_error != null:
		_verbs.failed.emit("")
	for frame in get_stack():
		if frame.source.begins_with(link.faults.checks_folder):
			link.place = [link.faults.relative(frame.source), frame.line]
			break
	if _busy:
		_verbs.failed.emit("play.%s began before play.%s had ended. Put “await” before each." % [verb, _busy])
	_calls += 1
	_gave_input = _gave_input or verb in INPUT_VERBS
