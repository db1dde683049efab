class_name FollowCamera
extends Camera2D
## Follows its parent within the level, and shakes.

const SKY := 90.0  ## How much is shown above the water.

var _area: Rect2
var _shake := 0.0


func _ready() -> void:
	get_viewport().size_changed.connect(_set_limits)


func _process(delta: float) -> void:
	_shake = move_toward(_shake, 0, 40 * delta)
	offset = Vector2.from_angle(randf() * TAU) * _shake


func keep_within(level: Rect2) -> void:
	_area = level.grow_side(SIDE_TOP, SKY)
	_set_limits()


func shake(pixels: float) -> void:
	_shake = pixels


## A level that is smaller than the window lies in its middle.
func _set_limits() -> void:
	if not is_inside_tree():
		return
	var spare := (get_viewport_rect().size - _area.size).maxf(0) / 2
	limit_left = floori(_area.position.x - spare.x)
	limit_top = floori(_area.position.y - spare.y)
	limit_right = ceili(_area.end.x + spare.x)
	limit_bottom = ceili(_area.end.y + spare.y)
	reset_smoothing()
