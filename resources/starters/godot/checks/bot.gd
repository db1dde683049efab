## Swims with the arrow keys, by the shortest way around rock and urchins.

const KEYS = {
	"ArrowLeft": Vector2.LEFT, "ArrowRight": Vector2.RIGHT,
	"ArrowUp": Vector2.UP, "ArrowDown": Vector2.DOWN,
}

var puffs := true  ## Whether it puffs up when a swimmer is near.

var _play
var _level: Level
var _grid := AStarGrid2D.new()
var _frame := 0


func _init(play):
	_play = play
	_level = play.node("Level")
	_grid.region = Rect2i(Vector2i.ZERO, _level.map.size)
	_grid.diagonal_mode = AStarGrid2D.DIAGONAL_MODE_ONLY_IF_NO_OBSTACLES
	_grid.update()
	for y in _level.map.size.y:
		for x in _level.map.size.x:
			_grid.set_point_solid(Vector2i(x, y), _level.map.rows[y][x] in "#U")


## Finds the nearest node of a group, or null.
func nearest(group: String) -> Node2D:
	var found: Node2D = null
	for each in _level.get_tree().get_nodes_in_group(group):
		if not each.is_queued_for_deletion() and (not found or _distance(each) < _distance(found)):
			found = each
	return found


## Swims to a node until `is_done` holds for the state, and returns that state.
func swim_to(goal, is_done: Callable, seconds := 30):
	var state = await _play.until(func(now): return is_done.call(now) or _steer(goal), seconds)
	_play.up(KEYS.keys() + ["Space"])
	return state


func win_level():
	var state = _play.state()
	var number = state.level
	while state.pearls_left > 0 and state.screen == "play":
		var left = state.pearls_left
		state = await swim_to(nearest("pearls"), func(now): return now.pearls_left < left or now.screen != "play")
	return await swim_to(_level.get_node("Clam"), func(now): return now.level != number or now.screen != "play")


func _steer(goal) -> bool:
	_frame += 1
	if _frame % 3 or not is_instance_valid(goal):
		return false
	var fish := _level.fish
	var path := _grid.get_id_path(_cell(fish), _cell(goal), true)
	var next: Vector2 = LevelMap.centre_of(path[1]) if path.size() > 1 else goal.position
	var way := next - fish.position - fish.velocity * 0.08
	for key in KEYS:
		_hold(key, way.dot(KEYS[key]) > 8)
	var swimmer := nearest("swimmers")
	_hold("Space", puffs and swimmer and _distance(swimmer) < 100 and _frame % 2 == 0)
	return false


func _hold(key: String, is_down: bool):
	if is_down:
		_play.down(key)
	else:
		_play.up(key)


func _cell(node: Node2D) -> Vector2i:
	return Vector2i(node.position / LevelMap.TILE)


func _distance(node: Node2D) -> float:
	return node.position.distance_to(_level.fish.position)
