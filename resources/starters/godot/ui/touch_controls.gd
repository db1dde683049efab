extends Control
## The stick and the button for fingers. They appear with the first touch.

const TRAVEL := 50.0  ## From the stick's middle to full speed.
const NO_FINGER := -1

var _finger := NO_FINGER

@onready var _stick: Sprite2D = $Stick
@onready var _knob: Sprite2D = $Stick/Knob


func _ready() -> void:
	visible = OS.has_feature("mobile")


func _input(event: InputEvent) -> void:
	if event is InputEventScreenTouch:
		show()
		if event.pressed and event.position.distance_to(_stick.global_position) < TRAVEL * 4:
			_finger = event.index
			_steer(event.position - _stick.global_position)
		elif event.index == _finger:
			_finger = NO_FINGER
			_steer(Vector2.ZERO)
	elif event is InputEventScreenDrag and event.index == _finger:
		_steer(event.position - _stick.global_position)


func _steer(by: Vector2) -> void:
	var tilt := (by / TRAVEL).limit_length()
	_knob.global_position = _stick.global_position + tilt * TRAVEL
	var strengths := {"left": -tilt.x, "right": tilt.x, "up": -tilt.y, "down": tilt.y}
	for action: String in strengths:
		if strengths[action] > 0:
			Input.action_press(action, strengths[action])
		else:
			Input.action_release(action)
