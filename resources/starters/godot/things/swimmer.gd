class_name Swimmer
extends Area2D
## A creature that swims to and fro. It stings, unless the fish is puffed up.

signal bumped

@export var direction := Vector2.RIGHT
@export var reach := 128.0  ## How far it strays from where it began.
@export var speed_tweak := "shark.speed"

var _time := randf() * TAU

@onready var _home := position
@onready var _sprite: Sprite2D = $Sprite
@onready var _ahead: RayCast2D = $Ahead


func _physics_process(delta: float) -> void:
	_time += delta
	var is_at_surface := direction.y < 0 and position.y < 32
	if _ahead.is_colliding() or is_at_surface or (position - _home).dot(direction) > reach:
		direction = -direction
		_ahead.target_position = -_ahead.target_position
	position += direction * Tweaks.value(speed_tweak) * delta
	_sprite.flip_h = direction.x < 0
	_sprite.scale = Vector2(0.5, 0.5) + Vector2(0.02, -0.025) * sin(_time * 6)


## Sends it spinning out of the level.
func bump(from: Vector2) -> void:
	if not is_in_group("swimmers"):
		return
	remove_from_group("swimmers")
	collision_layer = 0
	set_physics_process(false)
	bumped.emit()
	var away := create_tween().set_parallel().set_ease(Tween.EASE_OUT).set_trans(Tween.TRANS_QUAD)
	away.tween_property(self, "position", position + from.direction_to(position) * 240, 0.7)
	away.tween_property(self, "rotation", TAU * 1.5, 0.7)
	away.tween_property(self, "modulate:a", 0.0, 0.4).set_delay(0.3)
	away.chain().tween_callback(queue_free)
