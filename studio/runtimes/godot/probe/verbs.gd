## The verbs of play, as a check and the agent's tool both have them.
##
## GDScript cannot throw. So a verb that cannot be done emits `failed`, and never returns.
extends RefCounted

signal failed(message: String)
signal ticked
signal _never

const PlaypenGame = preload("game.gd")
const PlaypenInput = preload("input.gd")
const PlaypenLink = preload("link.gd")
const PlaypenNotifiers = preload("notifiers.gd")
const PlaypenScreen = preload("screen.gd")

const SEED = 20260101
const MAX_SECONDS = 3600
const MAX_TYPED = 500
const MAX_STOPS = 200
const CLICK_SECONDS = 0.05
const APPEAR_FRAMES = 180  # How long a verb waits for its text, or for the game's scenes.
const SCENE_FRAMES = 600
const WHEEL_NOTCH = 100.0  # In pixels.
const LOADING_PATIENCE = 15.0
const DRAWING_PATIENCE = 60.0  # Without a GPU, a 3D game's first picture compiles its shaders.

var tree: SceneTree
var link: PlaypenLink
var game: PlaypenGame
var screen: PlaypenScreen
var input: PlaypenInput
var notifiers: PlaypenNotifiers
var has_touch := false
var typed_by := {}
var pictures := []

var _loads := 0


func _init(main_loop: SceneTree, to_studio: PlaypenLink):
	tree = main_loop
	link = to_studio
	game = PlaypenGame.new(tree)
	notifiers = PlaypenNotifiers.new(tree)
	screen = PlaypenScreen.new(tree.root)
	input = PlaypenInput.new(tree.root)


func fail(message: String):
	failed.emit(message)
	await _never


func frames(count: int):
	for _each in count:
		await ticked


## Loads the main scene, and runs until it has had its first frame.
func load_game():
	link.beat(LOADING_PATIENCE)
	seed(SEED + _loads)
	if not game.start():
		if link.faults.first_error == null:
			link.faults.add("errors", "The main scene could not be loaded.", "project.godot")
		await fail("The main scene could not be loaded.")
	await ticked
	_loads += 1
	seed(SEED + _loads)  # Many a game calls randomize() as it starts.
	await ticked


func wait(seconds = 1):
	await frames(await _frames_in(seconds))


func until(test, seconds = 10, source := "its test"):
	if test is not Callable:
		await fail("until takes a function of the state, and then seconds.")
	var began := link.frames
	var most: int = await _frames_in(seconds)
	var takes_state: bool = test.get_argument_count() > 0
	while true:
		var now = game.state()
		if game.problem:
			await fail(game.problem)
		# A game that is still starting may not offer its state yet.
		var is_early := takes_state and now == null and link.frames < APPEAR_FRAMES and most > 0
		if not is_early and (await test.call(now) if takes_state else await test.call()):
			return now
		if link.frames - began >= most:
			var seen := "" if now == null else " The state is " + JSON.stringify(now).left(500)
			await fail("It waited %s s, and %s never held.%s" % [seconds, source, seen])
		await ticked


func down(keys):
	await _hold(keys, true)


func up(keys):
	await _hold(keys, false)


func press(keys, seconds = 0.1):
	var count: int = maxi(1, await _frames_in(seconds))
	await _hold(keys, true)
	await frames(count)
	await _hold(keys, false)
	await ticked  # So that a game which polls its input notices.


func type(text):
	if text is not String or text.length() > MAX_TYPED:
		await fail("type takes a text of at most %d characters." % MAX_TYPED)
	for character in text:
		for is_down in [true, false]:
			input.key(typed_by.get(character, ""), is_down, character)
			await ticked


func move(place):
	var to: Vector2 = await _locate(place)
	input.move_mouse(to, to - input.mouse)
	await ticked


func click(place):
	if has_touch:
		await touch([place], CLICK_SECONDS)
	else:
		await move(place)
		await press("MouseLeft", CLICK_SECONDS)


func drag(from, to, seconds = 0.5):
	var stops: Array = await _locate_all(to, MAX_STOPS)
	var at: Vector2 = await _locate(from)
	var count: int = maxi(2, await _frames_in(seconds) / stops.size())
	if not has_touch:
		await move(from)
	await _grab(at, true)
	for stop in stops:
		for left in range(count, 0, -1):
			var next: Vector2 = at.lerp(stop, 1.0 / left)
			if has_touch:
				input.slide(at, next)
			else:
				input.move_mouse(next, next - at)
			at = next
			await ticked
	await _grab(at, false)


func wheel(pixels, place = null):
	var by = Vector2(0, pixels) if _is_number(pixels) else _pair(pixels)
	if by == null:
		await fail("wheel takes pixels down, or [right, down].")
	if place != null:
		await move(place)
	var ways = [[MOUSE_BUTTON_WHEEL_LEFT, MOUSE_BUTTON_WHEEL_RIGHT], [MOUSE_BUTTON_WHEEL_UP, MOUSE_BUTTON_WHEEL_DOWN]]
	for axis in 2:
		for _notch in mini(100, ceili(absf(by[axis]) / WHEEL_NOTCH)):
			input.mouse_button(ways[axis][int(by[axis] > 0)], true)
			input.mouse_button(ways[axis][int(by[axis] > 0)], false)
	await ticked


func look(right, downwards, seconds = 0.1):
	if _pair([right, downwards]) == null:
		await fail("look takes the pixels right and down that the mouse moves.")
	var count: int = maxi(1, await _frames_in(seconds))
	var by := Vector2(right, downwards) / count
	for _each in count:
		input.move_mouse(input.mouse + by, by)
		await ticked


func touch(places, seconds = 0.1):
	if not has_touch:
		await fail("This device has no touch screen. Use phone, phone-wide or tablet.")
	var fingers: Array = await _locate_all(places, 5)
	var count: int = maxi(1, await _frames_in(seconds))
	for is_down in [true, false]:
		for index in fingers.size():
			input.finger(index, fingers[index], is_down)
		await frames(count if is_down else 1)


func gamepad(pad = {}, seconds = 0.1):
	var names := PlaypenInput.PAD_BUTTONS.keys() + PlaypenInput.TRIGGERS.keys()
	var buttons := _list(pad.get("buttons", [])) if pad is Dictionary else [null]
	var axes := _list(pad.get("axes", [])) if pad is Dictionary else []
	var are_axes := axes.size() <= 4 and axes.all(func(axis): return _is_number(axis) and absf(axis) <= 1)
	if not (are_axes and buttons.all(func(name): return name in names)):
		await fail("gamepad takes {buttons, axes}: buttons from %s; axes from -1 to 1." % ", ".join(names))
	var count: int = maxi(1, await _frames_in(seconds))
	for is_down in [true, false]:
		input.gamepad(buttons, axes, is_down)
		await frames(count if is_down else 1)


func scene(name):
	var began := link.frames
	while game.scenes().is_empty() and link.frames - began < APPEAR_FRAMES:
		await ticked
	var scenes := game.scenes()
	if str(name) not in scenes:
		var known := "It has %s." % ", ".join(scenes.keys()) if scenes else "No node has playpen_scenes()."
		await fail("The game has no scene %s. %s" % [_quoted(name), known])
	var way = scenes[str(name)]
	link.beat(LOADING_PATIENCE)
	if way is Callable:
		var done := []
		var jump := func(): done.append(await way.call())
		jump.call()
		began = link.frames
		# A coroutine whose node is freed, as by a change of scene, never ends.
		while done.is_empty() and way.is_valid():
			if link.frames - began > SCENE_FRAMES:
				await fail("The scene %s did not finish starting." % _quoted(name))
			await ticked
	elif way is not String or tree.change_scene_to_file(way) != OK:
		await fail("The scene %s is neither a Callable nor a scene’s path." % _quoted(name))
	await frames(2)


func state():
	var now = game.state()
	if now == null:
		failed.emit(game.problem if game.problem else "No node of the game has playpen_state().")
	return now


## Compiles a GDScript expression into a function of the state. Null if it does not parse.
func compile(source):
	var script := GDScript.new()
	script.source_code = (
		"var _game\nfunc node(path): return _game.node(path)\nfunc get_tree(): return Engine.get_main_loop()\n"
		+ "func value(state): return (%s\n)" % str(source)
	)
	var warned: bool = tree.set_warnings(false)
	link.faults.expression_error = ""
	var error := script.reload()
	tree.set_warnings(warned)
	if error != OK:
		failed.emit("The expression does not parse: " + link.faults.expression_error)
		return null
	var holder = script.new()
	holder._game = game
	return func(now):
		var value = holder.value(now)
		if link.faults.expression_error:
			failed.emit("The expression failed: " + link.faults.expression_error)
		return value


func evaluate(source):
	var expression = compile(source)
	return expression.call(game.state()) if expression else null


func reload():
	await _hold(input.held.keys(), false)
	await ticked
	game.reset()
	await load_game()


func picture(label = "", is_kept := true):
	if screen.can_draw:
		pictures.append(draw(screen.picture.bind(str(label), is_kept)))


## Calls a function that draws, which the game must not notice, and returns its result.
func draw(drawing: Callable):
	link.beat(DRAWING_PATIENCE)
	notifiers.set_muted(true)
	var result = drawing.call()
	notifiers.set_muted(false)
	link.beat()
	return result


func _hold(keys, is_down: bool):
	for code in _list(keys):
		if not input.knows(code):
			await fail("There is no key %s. Name keys as KeyboardEvent.code does, such as KeyA, Digit1, Space or ArrowLeft." % _quoted(code))
	for code in _list(keys):
		input.hold(code, is_down)


func _grab(at: Vector2, is_down: bool):
	if has_touch:
		input.finger(0, at, is_down)
	else:
		input.hold("MouseLeft", is_down)
	await ticked


func _frames_in(seconds):
	if not (_is_number(seconds) and seconds >= 0 and seconds <= MAX_SECONDS):
		await fail("Give from 0 to %d seconds, not %s." % [MAX_SECONDS, _quoted(seconds)])
	return maxi(roundi(seconds * 60), int(seconds > 0))


## Turns a place into pixels. Text is waited for a little.
func _locate(place):
	var at = _pair(place)
	if at != null and at == at.clampf(0, 1):
		return screen.pixel_of(at)
	if place is not String or place.strip_edges().is_empty():
		await fail("A place is [x, y], each from 0 to 1, or a control’s text; not %s." % _quoted(place))
	for _try in APPEAR_FRAMES / 15:
		at = screen.place_of_text(place)
		if at != null:
			return screen.pixel_of(at)
		await frames(15)
	var seen := " | ".join(screen.lines()).left(300)
	var advice := "It says: " + seen if seen else "No text can be read there, so give [x, y]."
	await fail("Nothing that can be clicked on the screen says %s. %s" % [_quoted(place), advice])


func _locate_all(places, most: int):
	var found := []
	for place in [places] if _pair(places) != null else _list(places):
		found.append(await _locate(place))
	if found.is_empty() or found.size() > most:
		await fail("Give from 1 to %d places." % most)
	return found


func _pair(value):
	if value is Array and value.size() == 2 and value.all(_is_number):
		return Vector2(value[0], value[1])
	return Vector2(value) if value is Vector2 or value is Vector2i else null


func _is_number(value) -> bool:
	return value is int or (value is float and is_finite(value))


func _list(value) -> Array:
	return Array(value) if typeof(value) >= TYPE_ARRAY else [value]


func _quoted(value) -> String:
	return JSON.stringify(value).left(80)
